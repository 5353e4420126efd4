"""Wald tests of edges, which follow as others are dropped without a new fit."""

import numpy as np

from lgm.estimators.convex.information import Entries


class EdgeEstimates:
    """The Gaussian approximation to the likelihood of E edges, each with k = 1 or 2 real numbers a block.

    Attributes:
        pairs: the rows (E,) and columns (E,) of the edges.
        kept: (E,) those that have not been dropped.
    """

    def __init__(
        self,
        entries: Entries,
        values: np.ndarray,
        covariance: np.ndarray,
        diagonal: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """`values` (F, n) and their `covariance` (F, n, n) for one sample, K's `diagonal` (F, p), and each
        block's weight (F,) in the likelihood."""
        p, k = entries.p, 1 + entries.is_complex
        rows, columns = self.pairs = entries.rows[p:], entries.columns[p:]
        self.kept = np.ones(len(rows), bool)
        self._places = p + np.arange(k * len(rows)).reshape(k, -1).T  # (E, k)
        self._covariance, self._weights = covariance, weights
        self._values = values[:, self._places]  # (F, E, k)
        self._own = covariance[:, self._places[:, :, None], self._places[:, None]]  # (F, E, k, k)
        self._explained = np.zeros((*self._values.shape, 0))  # the covariance that drops took is its square
        self._scales = diagonal[:, rows] * diagonal[:, columns]

    def statistics(self) -> np.ndarray:
        """(E,) each edge's chi-square over all blocks, with the other kept edges left free."""
        scaled = np.linalg.solve(self._own, self._values[..., None])[..., 0]
        return 2 * self._weights @ np.sum(self._values * scaled, axis=-1)

    def coherences(self) -> np.ndarray:
        """(E,) each edge's partial coherence, as a root mean square over blocks."""
        return np.sqrt(np.mean(np.sum(self._values**2, axis=-1) / self._scales, axis=0))

    def drop(self, edge: int) -> None:
        """Condition the other edges on this one being zero."""
        shared = self._covariance[:, self._places[:, :, None], self._places[edge]]
        shared = shared - self._explained @ self._explained[:, edge, None].mT
        whiten = np.linalg.inv(np.linalg.cholesky(self._own[:, edge]))[:, None]
        loadings = shared @ whiten.mT
        self._values = self._values - (loadings @ whiten @ self._values[:, edge, None, :, None])[..., 0]
        self._own = self._own - loadings @ loadings.mT
        self._explained = np.concatenate([self._explained, loadings], axis=-1)
        self.kept[edge] = False
        self._own[:, ~self.kept] = np.eye(self._own.shape[-1])
