"""From posterior draws to a `Network`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from pyro import poutine
from torch import Tensor

from lgm import whittle
from lgm.bayes import model
from lgm.bayes.guide import Guide
from lgm.bayes.problem import Problem
from lgm.network import Network
from lgm.spectra import Spectra
from lgm.trust import Trust

Latents = dict[str, Tensor]

CHUNK = 50
INTERVAL = (0.05, 0.95)
# A shut gate leaves no exact zero, so this much counts as nothing even without a floor on edges.
SHUT_COHERENCE = 0.02


def guide_draws(guide: Guide, n_draws: int, seed: int) -> Iterator[Latents]:
    """At least `n_draws` values of the latents, in chunks (CHUNK, B, ...)."""
    generator = torch.Generator().manual_seed(seed)
    for _ in range(0, n_draws, CHUNK):
        trace = poutine.trace(guide).get_trace(generator, CHUNK // 2)
        yield {name: site["value"].detach() for name, site in trace.iter_stochastic_nodes()}


@torch.no_grad()
def summarize(
    spectra: Spectra, problem: Problem, chunks: Iterable[Latents], trust: Trust, **extras: Any
) -> Network:
    """The network of one recording. Its graph holds the pairs that are more likely edges than not."""
    i, j = problem.pairs
    coherences, counts, coupling, log_diagonal = [], [], 0, 0
    for latents in chunks:
        draw = poutine.condition(model.model, latents)(problem)
        coherences.append(draw.coherency[:, 0][..., i, j].abs().square().mean(1).sqrt())
        counts.append(draw.factors.count_probability[:, 0])
        coupling = coupling + draw.coupling.sum(0)
        log_diagonal = log_diagonal + draw.log_diagonal.sum(0)
    coherence = torch.cat(coherences)
    probability = (coherence > max(trust.min_coherence, SHUT_COHERENCE)).double().mean(0)
    distribution = torch.cat(counts).mean(0)[: int(problem.max_hidden) + 1]
    n_hidden = int(distribution.argmax())

    on_graph = (probability > 0.5)[:, None]
    mean = model.build(problem, on_graph * coupling / len(coherence), log_diagonal / len(coherence))
    sparse, loadings = mean.sparse[0].cpu().numpy(), mean.factors.loadings(n_hidden)[0].cpu().numpy()
    if problem.has_edges:
        interval = np.quantile(coherence.cpu().numpy(), INTERVAL, axis=0)
        extras["edge_probability"] = _symmetric(probability.cpu().numpy(), sparse.shape[-1])
        extras["coherence_interval"] = _symmetric(interval, sparse.shape[-1])
    return Network.from_fit(
        spectra,
        sparse,
        whittle.low_rank_from_loadings(sparse, loadings),
        n_hidden=n_hidden,
        has_edges=problem.has_edges,
        trust=trust,
        hidden_distribution=distribution.cpu().numpy(),
        **extras,
    )


def _symmetric(values: np.ndarray, p: int) -> np.ndarray:
    """(..., p, p) from the values (..., E) of the upper triangle."""
    upper = np.zeros((*values.shape[:-1], p, p))
    upper[..., *np.triu_indices(p, 1)] = values
    return upper + upper.mT
