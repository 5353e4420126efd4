"""Maximum likelihood on a given graph and rank, which undoes the penalties' shrinkage.

L is eliminated as in the convex problem, with β = 0 and only the r largest d kept. That is not convex and
has no certificate: Fisher scoring climbs from the convex solution to the nearest maximum.

A weak prior, κ [tr(K D) − log det K] with D diagonal, keeps K positive definite and finite where the data
say nothing: along removed directions, and where a hidden variable coincides with one channel.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from lgm.convex.information import Entries
from lgm.whittle import Blocks, hermitian

PRIOR_WEIGHT = 0.01
MAX_STEPS = 100
# Stop when a further step would add less than this to a block's log-likelihood.
TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Refit:
    """Attributes:
    graph: (p, p) bool.
    rank: of L, the reference included.
    sparse: (F, p, p) K.
    loss: (F,) the negative log-likelihood of a complex sample, with the prior.
    d: (F, p) the eigenvalues of S (K + C), falling: each direction's power against K's own.
    W: (F, p, p) their eigenvectors, with W Wᴴ = (K + C)⁻¹.
    """

    graph: np.ndarray
    rank: int
    sparse: np.ndarray
    loss: np.ndarray
    d: np.ndarray
    W: np.ndarray
    converged: bool = False

    def hidden_loadings(self, reference: np.ndarray) -> np.ndarray:
        """(F, p, r) A, strongest first, where the covariance is (K + C)⁻¹ + AAᴴ up to the `reference`."""
        W = self.W[..., : self.rank]
        loadings = W * np.sqrt(np.maximum(self.d[:, None, : self.rank] - 1, 0))
        if not reference.size:
            return loadings
        # In the basis W the reference is one direction among the strongest: keep what lies across it.
        direction = np.linalg.solve(self.W, reference)[:, : self.rank]
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
        across = (np.eye(self.rank) - direction @ direction.conj().mT) @ np.linalg.solve(self.W, loadings)[
            :, : self.rank
        ]
        axes, sizes, _ = np.linalg.svd(across)
        return W @ (axes * sizes[:, None])[..., :-1]


class Refitter:
    """Fits and tests graphs on one recording's blocks."""

    def __init__(self, blocks: Blocks, start: np.ndarray) -> None:
        """`start` (F, p, p) is a first K, whose diagonal sets the prior's scale."""
        self.blocks = blocks
        diagonal = np.einsum("fii->fi", start).real
        diagonal = np.maximum(diagonal, 0.2 * np.median(diagonal, axis=1, keepdims=True))
        self.centre = diagonal[:, :, None] * np.eye(start.shape[-1])
        self.prior = np.linalg.inv(self.centre)

    def fit(self, graph: np.ndarray, rank: int, start: np.ndarray) -> Refit:
        entries = Entries.of(graph, self.blocks.parts == 2)
        K = self._feasible(start * (graph | np.eye(len(graph), dtype=bool)))
        loss, d, W = self._evaluate(K, rank, slice(None))
        active = np.arange(len(K))
        for _ in range(MAX_STEPS):
            gradient = entries.pack(self._gradient(K[active], d[active], W[active], rank, active))
            factors = self._factors(entries, K[active], d[active], W[active], rank)
            steps = np.array(
                [cho_solve(c, -g, check_finite=False) for c, g in zip(factors, gradient, strict=True)]
            )
            unfinished = -np.sum(gradient * steps, axis=1) * self.blocks.weights[active] > TOLERANCE
            active, moves = active[unfinished], entries.expand(steps[unfinished])
            if not active.size:
                break
            waiting = active
            for _ in range(30):
                trial = self._evaluate(K[waiting] + moves, rank, waiting)
                better = trial[0] < loss[waiting]
                K[waiting[better]] += moves[better]
                for values, new in zip((loss, d, W), trial, strict=True):
                    values[waiting[better]] = new[better]
                waiting, moves = waiting[~better], moves[~better] / 3
                if not waiting.size:
                    break
        return Refit(graph, rank, K, loss, d, W, converged=not active.size)

    def wald(self, fit: Refit) -> np.ndarray:
        """(p, p): each edge's chi-square, summed over blocks, with L and the other edges left free."""
        entries = Entries.of(fit.graph, self.blocks.parts == 2)
        factors = self._factors(entries, fit.sparse, fit.d, fit.W, fit.rank)
        statistics = np.zeros(fit.graph.shape)
        for factor, x, weight in zip(factors, entries.pack(fit.sparse), self.blocks.weights, strict=True):
            covariance = cho_solve(factor, np.eye(len(x)), check_finite=False)
            statistics[np.triu(fit.graph, 1)] += 2 * weight * entries.wald(x, covariance)
        return statistics + statistics.T

    def score(self, fit: Refit) -> np.ndarray:
        """(p, p): the chi-square that each absent edge would gain at least, the others staying as they are."""
        gradient = self._gradient(fit.sparse, fit.d, fit.W, fit.rank, slice(None))
        variances = np.einsum(
            "fii->fi", _visible(fit.d, fit.W, fit.rank)
        ).real + PRIOR_WEIGHT**0.5 * np.einsum("fii->fi", self.prior)
        squared = np.abs(gradient) ** 2 / (variances[:, :, None] * variances[:, None])
        return 2 * np.einsum("f,fij->ij", self.blocks.weights, squared)

    def _feasible(self, K: np.ndarray) -> np.ndarray:
        """K, moved toward the prior's centre until it is positive definite."""
        K = hermitian(K)
        while (indefinite := np.linalg.eigvalsh(K)[:, 0] <= 1e-9).any():
            K[indefinite] = 0.8 * K[indefinite] + 0.2 * self.centre[indefinite]
        return K

    def _evaluate(self, K: np.ndarray, rank: int, which: np.ndarray | slice) -> tuple[np.ndarray, ...]:
        spectrum = np.linalg.eigvalsh(K)
        definite = spectrum[:, 0] > 1e-9
        K = np.where(definite[:, None, None], K, self.centre[which])
        R = np.linalg.cholesky(K + self.blocks.offset[which])
        d, V = np.linalg.eigh(R.conj().mT @ self.blocks.matrices[which] @ R)
        d, V = d[:, ::-1], V[..., ::-1]
        # A direction that L absorbs costs 1 + log d in place of d.
        absorbed = np.where(np.arange(d.shape[1]) < rank, np.maximum(d, 1), 1)
        loss = np.sum(d / absorbed + np.log(absorbed) - 2 * np.log(np.einsum("fii->fi", R).real), axis=1)
        prior = np.einsum("fii,fii->f", K, self.prior[which]).real - np.log(np.abs(spectrum) + 1e-300).sum(
            axis=1
        )
        return np.where(definite, loss + PRIOR_WEIGHT * prior, np.inf), d, np.linalg.solve(R.conj().mT, V)

    def _gradient(
        self, K: np.ndarray, d: np.ndarray, W: np.ndarray, rank: int, which: np.ndarray | slice
    ) -> np.ndarray:
        misfit = np.where(_is_hidden(d, rank), 0, d - 1)
        return (W * misfit[:, None]) @ W.conj().mT + PRIOR_WEIGHT * (self.prior[which] - np.linalg.inv(K))

    def _factors(
        self, entries: Entries, K: np.ndarray, d: np.ndarray, W: np.ndarray, rank: int
    ) -> Iterator[tuple]:
        """The Cholesky factor of each block's information, one at a time because they can be large."""
        for covariances in np.stack([_visible(d, W, rank), PRIOR_WEIGHT**0.5 * np.linalg.inv(K)], axis=1):
            yield cho_factor(entries.information(covariances).T, overwrite_a=True, check_finite=False)


def _is_hidden(d: np.ndarray, rank: int) -> np.ndarray:
    return (np.arange(d.shape[1]) < rank) & (d > 1)


def _visible(d: np.ndarray, W: np.ndarray, rank: int) -> np.ndarray:
    """The covariance along the directions that L does not absorb. Only these inform about K."""
    return (W * ~_is_hidden(d, rank)[:, None]) @ W.conj().mT
