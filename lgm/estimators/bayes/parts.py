"""The parts of a Pyro model of one recording: its data, a K that is always valid, and the likelihood.

docs/bayes.md builds a model from them. The hidden variables are integrated out, so a model is a prior on K.
"""

from dataclasses import dataclass

import pyro
import torch
from torch import Tensor

from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.factors import integrate_factors
from lgm.estimators.bayes.model import sparse_precision
from lgm.estimators.bayes.posterior import CHUNK, posterior_network
from lgm.estimators.convex.task import Task
from lgm.network import Network
from lgm.spectra import Spectra
from lgm.trust import Trust

K_SITE = "lgm_precision"


@dataclass(frozen=True, eq=False)
class Data:
    """One band of one recording, on a scale where K's diagonal is near 1 whatever loud sources there are.

        data = lgm.bayes.Data.of(spectra)

    Attributes:
        n_blocks, n_channels, n_pairs: F, p and E = p (p − 1) / 2. Pairs are in the order of `triu_indices`.
        parts: the real numbers in an entry of K: 2, or 1 in the time domain.
        task, batch: what the likelihood reads.
    """

    n_blocks: int
    n_channels: int
    n_pairs: int
    parts: int
    task: Task
    batch: Batch

    @classmethod
    def of(cls, spectra: Spectra, trust: Trust | None = None, max_hidden: int | None = None) -> "Data":
        task = Task(spectra, True, trust or Trust(), tol=0, device="cpu")
        batch = Batch.stack(
            [task.blocks], has_edges=True, max_hidden=max_hidden, trust=task.trust, device="cpu"
        )
        n_blocks, p, _ = task.blocks.matrices.shape
        return cls(n_blocks, p, batch.pairs.shape[1], batch.parts, task, batch)


def positive_definite(data: Data, couplings: Tensor, log_diagonal: Tensor) -> Tensor:
    """K (F, p, p) = D (I + cW) D, from any `couplings` W (F, E, parts) and `log_diagonal` (F, p) of D².

    A coupling's size is about its pair's partial coherence. The factor c is 1 until I + W is nearly singular.

        K = lgm.bayes.positive_definite(data, couplings, log_diagonal)
    """
    return sparse_precision(data.batch, couplings.double(), log_diagonal.double())[-1]


def whittle(data: Data, precision: Tensor) -> None:
    """Observe the spectra, given the `precision` K (F, p, p) and any number of hidden variables.

    Most of the precision of nearly equal channels is taken as known, and K holds the rest.

        lgm.bayes.whittle(data, K)

    Whittle, Ark Mat 2:423, 1953.
    """
    pyro.deterministic(K_SITE, torch.view_as_real(precision) if precision.is_complex() else precision)
    pyro.factor("lgm_whittle", integrate_factors(data.batch, precision[None]).log_likelihood[0])


def network_from_draws(data: Data, draws: Tensor, converged: bool = True, **diagnostics: object) -> Network:
    """The network of posterior `draws` (n, F, p, p) of K. An edge is most likely above the floor.

        net = lgm.bayes.network_from_draws(data, draws)

    Args:
        converged, diagnostics: of your own inference, for the network to report.
    """
    return posterior_network(data.task, data.batch, [draws.split(CHUNK)], converged, diagnostics)
