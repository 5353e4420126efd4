"""Which edges to add, drop or exchange, by a quadratic model of the likelihood over all pairs.

Beside hidden variables, or a near copy of its channel, a wrong edge can do most of a true one's work. The
true one then gains too little to enter, and the wrong one too much to leave. Only an exchange finds it.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lgm.arrays import on_host
from lgm.estimators.convex.refit import Refit, Refitter

# The model's memory grows as p⁴. With more channels, hidden variables seldom leave an edge a substitute.
MOST_CHANNELS = 24
# The prior would outvote the data between two such edges. This share of it keeps the model definite.
RIDGE = 0.3


class Gains(NamedTuple):
    """Chi-squares over all blocks, with L and the other edges left free, for E edges and A absent pairs.

    Attributes:
        adding: (A,) what each absent pair would gain.
        keeping: (E,) what each edge does gain.
        exchanging: (E, A) the gain of having the absent pair in place of the edge.
    """

    adding: np.ndarray
    keeping: np.ndarray
    exchanging: np.ndarray


class Quadratic:
    """The loss near a fit as ½ xᵀHx − bᵀx, in the numbers x of K on the complete graph."""

    @torch.inference_mode()
    def __init__(self, refitter: Refitter, fit: Refit) -> None:
        self.p, state = len(fit.graph), fit.state
        entries = refitter.entries(~np.eye(self.p, dtype=bool))
        of_data, of_prior = state.information_factors()
        self._H = entries.information(of_data, RIDGE**0.5 * of_prior)
        x = entries.pack(state.K)
        x[:, : self.p] /= 2  # `expand` doubles the diagonal
        self._b = (self._H @ x[..., None])[..., 0] - entries.pack(state.weighted(state.d - 1))
        self._weights = 2 * refitter.tensor(refitter.blocks.weights)
        # Where the k real numbers of each pair lie in x.
        self._places = np.arange(self.p, entries.size).reshape(entries.parts, -1)

    @torch.inference_mode()
    def gains(self, kept: np.ndarray) -> Gains:
        """For the graph whose edges are the pairs `kept` (P,), in the order of `triu_indices`."""
        H, b, edges, absent = self._H, self._b, self._places[:, kept], self._places[:, ~kept]
        (k, n_absent), F = absent.shape, len(H)
        inside = np.concatenate([np.arange(self.p), edges.ravel()])
        rows = H[:, inside]
        across = rows[:, :, absent.ravel()]
        covariance = torch.cholesky_inverse(torch.linalg.cholesky_ex(rows[:, :, inside]).L)
        values, slopes = covariance @ b[:, inside, None], covariance @ across
        # Each absent pair's score, and the information about it that the graph leaves.
        score = (b[:, absent.ravel()] - (values.mT @ across)[:, 0]).view(F, k, n_absent)
        shape = (F, len(inside), k, n_absent)
        explained = (across.view(shape)[:, :, :, None] * slopes.view(shape)[:, :, None]).sum(1)
        information = H[:, absent[:, None], absent] - explained
        # Without an edge of standardised values z, and slopes B on the absent pairs, those gain Bᵀz and BᵀB.
        own = self.p + np.arange(edges.size).reshape(edges.shape).T
        whiten = torch.linalg.inv(torch.linalg.cholesky_ex(covariance[:, own[:, :, None], own[:, None]]).L)
        z, B = whiten @ values[:, own], (whiten @ slopes[:, own]).view(F, len(own), k, k, n_absent)
        in_its_place = _chi_square(
            score[:, None] + (B * z[..., None]).sum(2),
            information[:, None] + (B[:, :, :, :, None] * B[:, :, :, None]).sum(2),
        )
        keeping = z.square().sum((2, 3))
        by_block = _chi_square(score, information), keeping, in_its_place - keeping[..., None]
        return Gains(*(on_host(torch.tensordot(self._weights, part, 1)) for part in by_block))

    def path(self, graph: np.ndarray, prices: np.ndarray, n_moves: int) -> list[np.ndarray]:
        """The graphs (p, p) after each best move from `graph`, while one gains. Edge n costs `prices[n]`."""
        pairs, graphs = np.triu_indices(self.p, 1), []
        for _ in range(n_moves):
            edges, absent = np.flatnonzero(graph[pairs]), np.flatnonzero(~graph[pairs])
            if not (len(edges) and len(absent)):
                break
            adding, keeping, exchanging = self.gains(graph[pairs])
            out, into = np.unravel_index(exchanging.argmax(), exchanging.shape)
            gain, changed = max(
                (exchanging[out, into], [edges[out], absent[into]]),
                (adding.max() - prices[len(edges)], [absent[adding.argmax()]]),
                (prices[len(edges) - 1] - keeping.min(), [edges[keeping.argmin()]]),
            )
            if not gain > 0:
                break
            ends = np.array(pairs)[:, changed]
            graph = graph.copy()
            graph[ends, ends[::-1]] ^= True
            graphs.append(graph)
        return graphs


def _chi_square(score: Tensor, information: Tensor) -> Tensor:
    """sᵀM⁻¹s (..., A), for a `score` s (..., k, A) and its `information` M (..., k, k, A); k is 1 or 2."""
    s, M = score.movedim(-2, 0), information.movedim((-3, -2), (0, 1))
    first = s[0] ** 2 / M[0, 0]
    if len(s) == 1:
        return first
    slope = M[0, 1] / M[0, 0]
    return first + (s[1] - slope * s[0]) ** 2 / (M[1, 1] - slope * M[0, 1])
