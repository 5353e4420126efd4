"""From posterior draws to a `Network`."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from pyro import poutine
from torch import Tensor

from lgm.devices import as_array
from lgm.errors import ConvergenceWarning
from lgm.estimators.bayes import model
from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.guide import Guide
from lgm.estimators.convex.likelihood import Ranks
from lgm.estimators.convex.refit import Refitter
from lgm.estimators.convex.task import Task
from lgm.network import Network
from lgm.network.models import PrecisionModel
from lgm.trust import Trust

CHUNK = 50
INTERVAL = (0.05, 0.95)
# A shut gate leaves no exact zero, so this much counts as nothing even without a floor on edges.
SHUT_COHERENCE = 0.02
# R² is summed over the other latents one by one, so it can overshoot.
MAX_SHARE = 0.75


class Chunk(NamedTuple):
    """What is kept of n draws for one recording."""

    coherence: Tensor  # (n, 1, E)
    count_probability: Tensor  # (n, 1, R + 1)
    mean_coupling: Tensor  # (1, F, E, parts)
    mean_log_diagonal: Tensor  # (1, F, p)


def chunk_of(draw: model.Draw, coupling: Tensor) -> Chunk:
    coherence = (draw.shrink * coupling).square().sum(-1).mean(-2).sqrt().clamp(max=1)
    kept = (coherence, draw.factors.count_probability, draw.coupling.mean(0), draw.log_diagonal.mean(0))
    return Chunk(*(values.detach() for values in kept))


def variational_chunks(problem: Batch, guide: Guide, n_draws: int, seed: int) -> Iterator[Chunk]:
    """At least `n_draws` draws from the guide, with each pair's spread corrected.

    A mean-field guide gives a pair the spread it would have if all else were known, which is too little.
    So each pair also follows the pull of the other latents of its draw. If they explain a share R² of its
    information, its variance grows by 1 / (1 − R²), as a regression coefficient's does.
    """
    generator = torch.Generator().manual_seed(seed)
    for _ in range(0, n_draws, CHUNK):
        with torch.enable_grad():
            latents = guide.draw(generator, CHUNK // 2)
            draw = poutine.condition(model.model, latents)(problem)
            (slope,) = torch.autograd.grad(draw.factors.log_likelihood.sum(), draw.coupling)
        pull = draw.coupling + slope / guide.coupling_precision - guide.coupling_target
        share = (guide.coupling_precision * pull**2).mean((0, 2, 4), keepdim=True).clamp(max=MAX_SHARE)
        openness = 1 - 1 / guide.unit_coupling(latents["gate"])[1]
        yield chunk_of(draw, draw.coupling + openness * pull / (1 - share).sqrt())


def summarize(
    task: Task, problem: Batch, chunks: Iterable[Chunk], converged: bool, diagnostics: dict[str, Any]
) -> Network:
    """The network of one recording under the built-in model."""
    coherences, counts, couplings, log_diagonals = zip(*chunks, strict=True)
    coherence = as_array(torch.cat(coherences)[:, 0])
    is_edge = torch.as_tensor(edge_probability(coherence, task.trust) > 0.5, device=problem.pairs.device)
    coupling = is_edge[:, None] * torch.stack(couplings).mean(0)
    mean = model.sparse_precision(problem, coupling, torch.stack(log_diagonals).mean(0))[-1]
    distribution = as_array(torch.cat(counts).mean(0)[0, : int(problem.max_hidden) + 1])
    drawn = coherence if problem.has_edges else None
    return posterior_network(task, as_array(mean[0]), drawn, distribution, converged, diagnostics)


def edge_probability(coherence: np.ndarray, trust: Trust) -> np.ndarray:
    """(E,) from draws (n, E) of the pairs' partial coherences."""
    return np.mean(coherence > max(trust.min_coherence, SHUT_COHERENCE), axis=0)


def posterior_network(
    task: Task,
    mean: np.ndarray,
    coherence: np.ndarray | None,
    distribution: np.ndarray,
    converged: bool,
    diagnostics: dict[str, Any],
) -> Network:
    """From the `mean` K (F, p, p), draws (n, E) of the `coherence` if there are edges, and the hidden count's
    `distribution`. The graph holds the pairs that are more likely edges than not."""
    p, known = mean.shape[-1], {"hidden_distribution": distribution}
    if coherence is not None:
        known["edge_probability"] = _symmetric(edge_probability(coherence, task.trust), p)
        known["coherence_interval"] = _symmetric(np.quantile(coherence, INTERVAL, axis=0), p)
    graph = known.get("edge_probability", np.zeros((p, p))) > 0.5
    ranks = Ranks(int(distribution.argmax()) + task.blocks.n_references)
    fit = Refitter(task.blocks, mean).as_it_is(graph, ranks, mean)
    network = task.from_refit(fit, converged, {"penalty_limit": None, **diagnostics}, count_all=True)
    assert isinstance(network.model, PrecisionModel)
    return replace(network, model=replace(network.model, has_edges=coherence is not None)).with_uncertainty(
        **known
    )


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
