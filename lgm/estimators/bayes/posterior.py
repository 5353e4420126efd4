"""From posterior draws to a `Network`."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from pyro import poutine
from torch import Tensor

from lgm.estimators.bayes import model
from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.guide import Guide
from lgm.network import Network
from lgm.spectra import Spectra, whittle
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
    spectra: Spectra, problem: Batch, chunks: Iterable[Chunk], trust: Trust, **extras: Any
) -> Network:
    """The network of one recording. Its graph holds the pairs that are more likely edges than not."""
    coherences, counts, couplings, log_diagonals = zip(*chunks, strict=True)
    coherence = torch.cat(coherences)[:, 0]
    probability = (coherence > max(trust.min_coherence, SHUT_COHERENCE)).double().mean(0)
    distribution = torch.cat(counts).mean(0)[0, : int(problem.max_hidden) + 1]
    n_hidden = int(distribution.argmax())

    coupling = (probability > 0.5)[:, None] * torch.stack(couplings).mean(0)
    mean = model.build(problem, coupling, torch.stack(log_diagonals).mean(0))
    sparse, loadings = mean.sparse[0].cpu().numpy(), mean.factors.loadings(n_hidden)[0].cpu().numpy()
    low_rank, offset = whittle.low_rank_from_loadings(sparse, loadings), problem.offset[0].cpu().numpy()
    # L comes from K alone, so that K − L is positive definite. The offset takes up the slight difference.
    offset = offset + low_rank - whittle.low_rank_from_loadings(sparse + offset, loadings)
    if problem.has_edges:
        interval = np.quantile(coherence.cpu().numpy(), INTERVAL, axis=0)
        extras["edge_probability"] = _symmetric(probability.cpu().numpy(), sparse.shape[-1])
        extras["coherence_interval"] = _symmetric(interval, sparse.shape[-1])
    return Network.from_fit(
        spectra,
        sparse,
        low_rank,
        n_hidden=n_hidden,
        has_edges=problem.has_edges,
        trust=trust,
        offset=offset,
        hidden_distribution=distribution.cpu().numpy(),
        **extras,
    )


def _symmetric(values: np.ndarray, p: int) -> np.ndarray:
    """(..., p, p) from the values (..., E) of the upper triangle."""
    upper = np.zeros((*values.shape[:-1], p, p))
    upper[..., *np.triu_indices(p, 1)] = values
    return upper + upper.mT
