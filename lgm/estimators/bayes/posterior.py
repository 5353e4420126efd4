"""From posterior draws of K to a `Network`."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lgm.arrays import on_host
from lgm.errors import ConvergenceWarning
from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.factors import integrate_factors
from lgm.estimators.convex.consensus import MOST_CHANNELS
from lgm.estimators.convex.likelihood import Ranks
from lgm.estimators.convex.refit import STRONG_PAIR, Refitter
from lgm.estimators.convex.task import Task
from lgm.network import Network
from lgm.network.limits import ENOUGH_REDUNDANCY, redundancy
from lgm.network.models import PrecisionModel
from lgm.spectra.loudness import outer
from lgm.spectra.whittle import partial_coherence

CHUNK = 50
INTERVAL = (0.05, 0.95)
# A shut gate leaves no exact zero, so this much counts as nothing even without a floor on edges.
SHUT_COHERENCE = 0.02


class Kept(NamedTuple):
    """What is kept of n draws.

    Attributes:
        inferred: (n, E) the pairs' partial coherences in the drawn K.
        whole: (n, E) the same with the known precision of near copies.
        unshrunk: (n, E) the same again, had each pair in turn a flat prior.
        counts: (n, R + 1) the probabilities of the hidden count.
        total: (1, F, p, p) the sum of the draws.
    """

    inferred: Tensor
    whole: Tensor
    unshrunk: Tensor
    counts: Tensor
    total: Tensor


def posterior_network(
    task: Task,
    problem: Batch,
    runs: Sequence[Iterable[Tensor]],
    converged: bool,
    diagnostics: dict[str, Any],
    centre: Callable[[np.ndarray], Tensor] | None = None,
) -> Network:
    """From equally long `runs`, each of chunks (n, F, p, p) of draws.

    An edge's probability is the lowest that any run gives it, and the graph holds those above one half.
    `centre` gives the K (F, p, p) to report on a graph (p, p). By default that is the draws' mean.
    """
    generator, blocks = torch.Generator().manual_seed(0), task.blocks
    parts = zip(*(_kept(problem, chunk.detach(), generator) for chunk in chain(*runs)), strict=True)
    inferred, whole, unshrunk, counts, totals = (on_host(torch.cat(part)) for part in parts)
    copies = on_host(problem.near_copies[0])
    mean, p = totals.sum(axis=0) / len(counts) + copies, copies.shape[-1]
    distribution = counts.mean(axis=0)[: int(problem.max_hidden) + 1]
    known, graph = {"hidden_distribution": distribution}, np.zeros((p, p), bool)
    if problem.has_edges:
        # A near copy makes its channel's other edges look faint, so the floor is for the drawn K too.
        is_edge = np.maximum(inferred, whole) > max(task.trust.min_coherence, SHUT_COHERENCE)
        known["edge_probability"] = _symmetric(np.mean(np.split(is_edge, len(runs)), axis=1).min(axis=0), p)
        # A sparse prior shuts a true edge that noise has weakened. The data must rule it out themselves.
        low, high = np.quantile(whole, INTERVAL, axis=0)
        high = np.maximum(high, np.quantile(unshrunk, INTERVAL[1], axis=0))
        known["coherence_interval"] = _symmetric(np.array([low, high]), p)
        graph = known["edge_probability"] > 0.5
    found, n_hidden = {"penalty_limit": None, **diagnostics}, int(distribution.argmax())
    ranks = Ranks(n_hidden + blocks.n_references)
    is_unchecked = redundancy(blocks.n_dimensions, n_hidden, graph.sum() // 2) < ENOUGH_REDUNDANCY
    if problem.has_edges and p <= MOST_CHANNELS and ranks.strong and is_unchecked:
        graph &= partial_coherence(mean) > STRONG_PAIR
        found |= {"too_few_channels": True, "penalty_limit": STRONG_PAIR}
    mean = on_host(centre(graph)) + copies if centre else mean
    fit = Refitter(blocks, mean).as_it_is(graph, ranks, mean)
    network = task.from_refit(fit, converged, found, count_all=True)
    assert isinstance(network.model, PrecisionModel)
    model = replace(network.model, has_edges=problem.has_edges)
    return replace(network, model=model).with_uncertainty(**known)


def _kept(problem: Batch, K: Tensor, generator: torch.Generator) -> Kept:
    """With B the covariance that no factor covers, K_ij has the information w B_ii B_jj."""

    def noise(shape: torch.Size, dtype: torch.dtype) -> Tensor:
        return torch.randn(shape, generator=generator, dtype=dtype).to(K.device)

    factors, (i, j) = integrate_factors(problem, K[:, None]), problem.pairs
    samples = (2 / problem.parts * problem.weights[0])[:, None, None]
    # The known precision is that of a residual, which so many samples leave this uncertain.
    whole = K + problem.near_copies[0] * (noise(K[..., :1, :1].shape, samples.dtype) / samples.sqrt()).exp()
    variances = factors.residual_covariance()[:, 0].diagonal(dim1=-2, dim2=-1).real
    information = outer(variances).clamp(min=1e-12)
    step = factors.slope()[:, 0] / information + noise(K.shape, K.dtype) / (samples * information).sqrt()

    def coherences(entries: Tensor, within: Tensor) -> Tensor:
        scales = outer(within.diagonal(dim1=-2, dim2=-1).real)
        return (entries.abs().square() / scales)[..., i, j].mean(1).sqrt().clamp(max=1)

    sizes = coherences(K, K), coherences(whole, whole), coherences(whole + step, whole)
    return Kept(*sizes, factors.count_probability[:, 0], K.sum(0, keepdim=True))


def _symmetric(values: np.ndarray, p: int) -> np.ndarray:
    """(..., p, p) from the values (..., E) of the upper triangle."""
    upper = np.zeros((*values.shape[:-1], p, p))
    upper[..., *np.triu_indices(p, 1)] = values
    return upper + upper.mT


def warn_if_unconverged(networks: Sequence[Network], inference: str, steps_setting: str) -> None:
    if n_failed := sum(not network.converged for network in networks):
        remedy = steps_setting if inference == "svi" else "warmup and draws"
        message = f"{n_failed} of {len(networks)} Bayesian fits did not converge. Raise {remedy}."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
