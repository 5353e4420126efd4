"""The two Bayesian estimators. They differ only in whether K may have edges."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np

from lgm.devices import find_device
from lgm.errors import ConvergenceWarning, InputError
from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.guide import Guide
from lgm.estimators.bayes.nuts import run_nuts
from lgm.estimators.bayes.posterior import posterior_network, warn_if_unconverged
from lgm.estimators.bayes.settings import check_settings
from lgm.estimators.bayes.svi import Progress, run_svi, variational_centre, variational_draws
from lgm.estimators.convex import LatentGraphicalLasso
from lgm.estimators.convex.consensus import MOST_CHANNELS
from lgm.estimators.convex.task import Task
from lgm.estimators.parameters import Parameters
from lgm.estimators.protocol import Estimator
from lgm.network import Network
from lgm.progress import now_doing, progress_line
from lgm.spectra import Spectra
from lgm.spectra.whittle import Blocks
from lgm.threads import single_threaded
from lgm.trust import Trust

MAX_BATCH = 16
START_RIDGE = 0.05


@dataclass(frozen=True, kw_only=True)
class _Bayesian(Parameters):
    inference: str = "svi"
    max_steps: int = 2000
    draws: int = 500
    warmup: int = 300
    chains: int = 2
    max_hidden: int | None = None
    start: Estimator | str | None = None
    seed: int = 0
    trust: Trust = field(default_factory=Trust)
    device: str = "cpu"
    has_edges: ClassVar[bool]

    def __post_init__(self) -> None:
        find_device(self.device)
        if self.start not in (None, "cold") and not hasattr(self.start, "fit"):
            raise InputError(f"start must be an estimator, cold or null, not {self.start!r}.")
        check_settings(self, max_steps=1)

    @single_threaded()
    @progress_line()
    def fit(self, spectra: Sequence[Spectra]) -> list[Network]:
        """One network for each of `spectra`, with its posterior fields."""
        tasks = [Task(one, True, self.trust, tol=0, device="cpu") for one in spectra]
        blocks, starts = [task.blocks for task in tasks], self._starts(tasks)
        networks: dict[int, Network] = {}
        for batch in _batches(blocks):
            chosen = [tasks[i] for i in batch], [starts[i] for i in batch]
            networks.update(zip(batch, self._fit_batch(*chosen), strict=True))
        warn_if_unconverged(list(networks.values()), self.inference, "max_steps")
        return [networks[i] for i in range(len(networks))]

    def _starts(self, tasks: Sequence[Task]) -> list[np.ndarray]:
        if self.start == "cold" or (self.start is None and not self.has_edges):
            return [_no_edges(task.blocks) for task in tasks]
        assert not isinstance(self.start, str)
        start = self.start or LatentGraphicalLasso(trust=self.trust, device=self.device)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            networks = start.fit([task.spectra for task in tasks])
        return [network.sparse / task.to_standard for network, task in zip(networks, tasks, strict=True)]

    def _fit_batch(self, tasks: list[Task], starts: list[np.ndarray]) -> Iterator[Network]:
        blocks = [task.blocks for task in tasks]
        problem = Batch.stack(
            blocks, has_edges=self.has_edges, max_hidden=self.max_hidden, trust=self.trust, device=self.device
        )
        firsts = [starts]
        if self.has_edges and self.start is None and problem.matrices.shape[-1] <= MOST_CHANNELS:
            # On so few channels another graph may fit as well, and a run keeps to the mode near its start.
            firsts.append([_no_edges(one) for one in blocks])
        runs = [
            run_svi(problem, problem.start_from(np.array(first)), max_steps=self.max_steps, seed=self.seed)
            for first in firsts
        ]
        for row, own in enumerate(zip(*runs, strict=True)):
            yield self._network(tasks[row], problem.take([row]), own)

    def _network(self, task: Task, problem: Batch, runs: Sequence[tuple[Guide, Progress]]) -> Network:
        (guide, progress), guides = runs[0], [run[0] for run in runs]
        diagnostics: dict[str, Any] = {
            "elbo": progress.elbo,
            "elbo_steps": progress.steps,
            "n_steps": progress.steps[-1],
            "max_hidden": int(problem.max_hidden),
        }
        if self.inference == "svi":
            draws = [variational_draws(problem, one, self.draws, self.seed) for one in guides]
            centre = partial(variational_centre, problem, guide, self.seed)
            return posterior_network(
                task, problem, draws, all(run[1].converged for run in runs), diagnostics, centre
            )
        now_doing("NUTS")
        sampled = [
            run_nuts(problem, one, chains=self.chains, warmup=self.warmup, draws=self.draws, seed=self.seed)
            for one in guides
        ]
        diagnostics |= {
            "r_hat": max(run.r_hat for run in sampled),
            "ess": min(run.ess for run in sampled),
            "divergences": sum(run.divergences for run in sampled),
        }
        converged = all(run.converged for run in sampled)
        return posterior_network(task, problem, [run.chunks for run in sampled], converged, diagnostics)


class BayesianLatentGraph(_Bayesian):
    """A sparse graph under a shrinkage prior, beside hidden factors whose number is inferred.

    Its networks have `edge_probability`, a 90% `coherence_interval` and a `hidden_distribution`.

        net = lgm.fit(raw, estimator=lgm.BayesianLatentGraph(start="cold"))

    The prior is a smooth spike and slab: George and McCulloch, J Am Stat Assoc 88:881, 1993.

    Args:
        inference: "svi", or "nuts" to sample from where SVI ended.
        max_steps: of SVI, which stops earlier once its ELBO has levelled off.
        draws: from the posterior; for NUTS, in each chain.
        warmup, chains: of NUTS.
        max_hidden: the most factors. By default, one less than the directions that the data fill.
        start: an estimator whose K is the first guess; by default the convex one. "cold" starts
            without edges, and so owes nothing to it. Up to 15 channels get both by default, and only the
            edges on which they agree.
        seed: of the estimator's own random numbers.
        trust: the cap on the sample size and the floor on an edge, as for every estimator.
        device: where PyTorch computes.
    """

    has_edges = True


class BayesianFactors(_Bayesian):
    """Factor analysis with an inferred number of factors: the rival in which hidden variables explain all.

    Its networks have a `hidden_distribution` and no graph. The arguments are those of
    `BayesianLatentGraph`, but the default start is diagonal.

        net = lgm.fit(raw, estimator=lgm.BayesianFactors(max_hidden=8))

    Minka, Automatic choice of dimensionality for PCA, NIPS 13, 2000.
    """

    has_edges = False


def _no_edges(blocks: Blocks) -> np.ndarray:
    """A diagonal K (F, p, p) that leaves each channel the variance that the others do not predict."""
    identity = np.eye(blocks.matrices.shape[-1])
    return np.linalg.inv(blocks.matrices + START_RIDGE * identity) * identity


def _batches(blocks: Sequence[Blocks]) -> Iterator[list[int]]:
    """The indices of recordings that can be stacked."""
    alike = defaultdict(list)
    for i, one in enumerate(blocks):
        alike[one.matrices.shape, one.parts, one.n_references].append(i)
    for indices in alike.values():
        for first in range(0, len(indices), MAX_BATCH):
            yield indices[first : first + MAX_BATCH]
