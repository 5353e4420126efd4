"""Maximum likelihood on a given graph and rank, which undoes the penalties' shrinkage.

It has no certificate: Newton's method descends from the convex solution to the nearest minimum. The matrices
stay on the estimator's device, and the search that asks for the fits reads them as arrays.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lgm.arrays import diagonals, on_host
from lgm.devices import is_large
from lgm.estimators.convex.information import Entries
from lgm.estimators.convex.likelihood import RankedLikelihood, Ranks, State
from lgm.estimators.convex.newton import descend
from lgm.estimators.convex.wald import EdgeEstimates
from lgm.progress import now_doing
from lgm.solver.batches import joined, squared_magnitude, take
from lgm.spectra.whittle import Blocks, hermitian, partial_coherence

STRONG_PAIR = 3**-0.5
EDGES_ROUNDED_TO = 8
# Blocks are fitted together as long as their information matrices fit in this.
INFORMATION_BYTES = {"cpu": 2**23, "cuda": 2**29}


@dataclass(frozen=True, eq=False)
class Refit:
    """The best fit with the edges of `graph` (p, p) and these `ranks`. `State` describes K, d and W."""

    graph: np.ndarray
    ranks: Ranks
    state: State
    converged: bool

    @cached_property
    def K(self) -> np.ndarray:
        return on_host(self.state.K)

    @cached_property
    def d(self) -> np.ndarray:
        return on_host(self.state.d)

    @property
    def variances(self) -> np.ndarray:
        """(F, p) the diagonal of K⁻¹."""
        return on_host(diagonals(self.state.inverse))

    @property
    def misfit(self) -> float:
        """The mean loss without the prior, which must have no say between rival models."""
        return float(self.state.misfit.mean())

    @property
    def n_edges(self) -> int:
        return int(self.graph.sum()) // 2

    @cached_property
    def strong_pairs(self) -> np.ndarray:
        """(p, p) the edges that alone explain over a third of what is otherwise unknown of their channels."""
        return partial_coherence(self.K) > STRONG_PAIR

    @property
    def edge_share(self) -> float:
        """The share of a typical channel's power, hidden variables aside, that its neighbours explain.

        A strong pair is no sign of a web, so its channels are left out.
        """
        shares = 1 - len(self.K) / np.einsum("fii,fi->i", self.K.real, self.variances)
        unpaired = ~self.strong_pairs.any(axis=1)
        return float(np.median(shares[unpaired])) if unpaired.any() else 0.0


class Refitter:
    """Fits and tests graphs on one recording's blocks."""

    def __init__(self, blocks: Blocks, start: np.ndarray, device: str = "cpu") -> None:
        """`start` (F, p, p) is a first K, whose diagonal sets the prior's scale."""
        self.blocks, self.device = blocks, torch.device(device)
        prior = 1 / np.maximum(usable_diagonal(start), _precision_given_one(blocks))
        offset = blocks.offset.astype(blocks.matrices.dtype)
        self._data = [self.tensor(values) for values in (blocks.matrices, offset, prior, blocks.weights)]

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, device=self.device)

    def likelihood(self, ranks: Ranks) -> RankedLikelihood:
        S, offset, prior, weights = self._data
        return RankedLikelihood(S, offset, prior, weights, self.tensor(np.array(ranks)).expand(len(S), 2))

    def entries(self, graph: np.ndarray) -> Entries:
        n_blocks = len(self.blocks.matrices)
        return Entries.of([graph], [n_blocks], int(np.triu(graph, 1).sum()), self.blocks.parts, self.device)

    def fit(self, graph: np.ndarray, ranks: Ranks, start: np.ndarray) -> Refit:
        return refit_all([Request(self, graph, ranks, start)])[0]

    def as_it_is(self, graph: np.ndarray, ranks: Ranks, K: np.ndarray) -> Refit:
        """Another estimator's K on `graph`, with only the hidden variables fitted."""
        likelihood, on_graph = self.likelihood(ranks), K * (graph | np.eye(len(graph), dtype=bool))
        definite = _definite(self.tensor(hermitian(on_graph)), (1 / likelihood.prior).diag_embed())
        return Refit(graph, ranks, likelihood.evaluate(definite), True)

    @torch.inference_mode()
    def estimates(self, fit: Refit, graph: np.ndarray) -> EdgeEstimates:
        """The edges of `graph`, which holds those of `fit`, one Newton step away and with L left free."""
        entries, state, p = self.entries(graph), fit.state, len(graph)
        values, gradient = entries.pack(state.K), entries.pack(self.likelihood(fit.ranks).gradient(state))
        covariance = values.new_empty(len(values), entries.size, entries.size)
        for some in _groups(entries):
            roots = entries.take(some).information_root(*take(state, some).information_factors())
            covariance[some] = torch.cholesky_inverse(roots)
        stepped = on_host(values - (gradient[:, None] @ covariance)[:, 0])[:, p:]
        rows, columns = np.nonzero(np.triu(graph, 1))
        scales = (fit.K[:, rows, rows] * fit.K[:, columns, columns]).real
        return EdgeEstimates((rows, columns), stepped, on_host(covariance)[:, p:, p:], scales, self.blocks)

    @torch.inference_mode()
    def score(self, fit: Refit) -> np.ndarray:
        """(p, p): the chi-square that each absent edge would gain, were the others to stay as they are."""
        likelihood = self.likelihood(fit.ranks)
        variances = torch.stack([diagonals(G) for G in fit.state.information_factors()], dim=2)
        ratios = squared_magnitude(likelihood.gradient(fit.state)) / (variances @ variances.mT)
        scores = on_host(torch.tensordot(likelihood.weights, ratios, 1))
        return scores + scores.T


class Request(NamedTuple):
    """A refit to be made, from the K `start` (F, p, p)."""

    refitter: Refitter
    graph: np.ndarray
    ranks: Ranks
    start: np.ndarray


def refit_all(requests: Sequence[Request]) -> list[Refit]:
    """Those of like size are fitted as one batch, which changes no answer beyond rounding."""
    batches = defaultdict(list)
    for index, (refitter, graph, _, _) in enumerate(requests):
        n_edges = EDGES_ROUNDED_TO * math.ceil(np.triu(graph, 1).sum() / EDGES_ROUNDED_TO)
        alone = index * is_large(len(graph), refitter.device)
        batches[n_edges, len(graph), refitter.blocks.parts, alone].append(index)
    fits: dict[int, Refit] = {}
    for (n_edges, *_), indices in batches.items():
        now_doing(f"refitting {np.triu(requests[indices[0]].graph).sum()} edges")
        fits.update(zip(indices, _refit_batch([requests[index] for index in indices], n_edges), strict=True))
    return [fits[index] for index in range(len(requests))]


@torch.inference_mode()
def _refit_batch(requests: Sequence[Request], n_edges: int) -> Iterator[Refit]:
    first, counts = requests[0].refitter, [len(request.start) for request in requests]
    entries = Entries.of([one.graph for one in requests], counts, n_edges, first.blocks.parts, first.device)
    fit = joined([one.refitter.likelihood(one.ranks) for one in requests])
    starts = [one.start * (one.graph | np.eye(entries.p, dtype=bool)) for one in requests]
    K = _definite(first.tensor(hermitian(np.concatenate(starts))), (1 / fit.prior).diag_embed())
    parts = [descend(take(fit, some), entries.take(some), K[some]) for some in _groups(entries)]
    state, arrived = joined([state for state, _ in parts]), torch.cat([arrived for _, arrived in parts])
    for one, ends in zip(requests, pairwise(np.cumsum([0, *counts])), strict=True):
        yield Refit(one.graph, one.ranks, take(state, slice(*ends)), bool(arrived[slice(*ends)].all()))


def _definite(K: Tensor, centre: Tensor) -> Tensor:
    """K (F, p, p), drawn toward the prior's `centre` until each block is safely positive definite."""
    margin = 1e-6 * diagonals(K).abs().amax(1, keepdim=True).expand(-1, K.shape[1]).diag_embed()
    while (failed := torch.linalg.cholesky_ex(K - margin).info > 0).any():
        K[failed], margin[failed] = 0.8 * K[failed] + 0.2 * centre[failed], 0.8 * margin[failed]
    return K


def _groups(entries: Entries) -> list[slice]:
    size = max(1, INFORMATION_BYTES[entries.rows.device.type] // (8 * entries.size**2))
    return [slice(first, first + size) for first in range(0, len(entries.rows), size)]


def usable_diagonal(K: np.ndarray) -> np.ndarray:
    """(F, p) the diagonal of a convex solution K, raised where only the offset keeps it positive."""
    diagonal = np.einsum("fii->fi", K).real
    return np.maximum(diagonal, 0.2 * np.median(np.abs(diagonal), axis=1, keepdims=True))


def _precision_given_one(blocks: Blocks) -> np.ndarray:
    """(F, p) a lower bound on K's diagonal: each channel's precision given its best single predictor.

    A penalty shrinks a strong pair's K far below it, and a prior centred there would keep it so.
    """
    S, p = blocks.matrices, blocks.matrices.shape[-1]
    variances = np.einsum("fii->fi", S).real
    explained = np.abs(S) ** 2 / variances[:, None] * ~np.eye(p, dtype=bool)
    return 1 / np.maximum(variances - explained.max(axis=-1), 1e-9) - np.einsum("fii->fi", blocks.offset).real
