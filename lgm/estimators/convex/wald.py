"""Wald tests of edges, which follow as others are dropped without a new fit."""

import numpy as np

from lgm.spectra.whittle import Blocks


class EdgeEstimates:
    """The Gaussian approximation to the likelihood of E edges, each with k = 1 or 2 real numbers a block.

    Attributes:
        pairs: the rows (E,) and columns (E,) of the edges.
        kept: (E,) those that have not been dropped.
    """

    def __init__(
        self,
        pairs: tuple[np.ndarray, np.ndarray],
        values: np.ndarray,
        covariance: np.ndarray,
        scales: np.ndarray,
        blocks: Blocks,
    ) -> None:
        """`values` (F, kE), real parts first, their `covariance` for one sample, and K_ii K_jj (F, E)."""
        n_blocks, n_edges = scales.shape
        self.pairs, self.kept = pairs, np.ones(n_edges, bool)
        self._covariance, self._scales, self._weights = covariance, scales, blocks.weights
        self._values = values.reshape(n_blocks, blocks.parts, n_edges).copy()
        self._variances = np.einsum("fii->fi", covariance).reshape(self._values.shape).copy()
        # Between an edge's real and imaginary parts.
        self._between = np.diagonal(covariance, n_edges, 1, 2).copy()
        # The covariance that drops have taken is the square of its first rows.
        self._explained, self._n_explained = np.empty(covariance.shape), 0

    def statistics(self) -> np.ndarray:
        """(E,) each edge's chi-square over all blocks, with the other kept edges left free."""
        values, variances = self._values, np.where(self.kept, self._variances, 1)
        squares = values[:, 0] ** 2 / variances[:, 0]
        if values.shape[1] == 2:  # and the imaginary part, given the real one
            slope = self.kept * self._between / variances[:, 0]
            squares += (values[:, 1] - slope * values[:, 0]) ** 2 / (variances[:, 1] - slope * self._between)
        return 2 * self._weights @ squares

    def coherences(self) -> np.ndarray:
        """(E,) each edge's partial coherence, as a root mean square over blocks."""
        return np.sqrt(np.mean(np.sum(self._values**2, axis=1) / self._scales, axis=0))

    def drop(self, edge: int) -> None:
        """Condition the other edges on this one being zero, a part at a time."""
        for part in range(self._values.shape[1]):
            place, earlier = part * len(self.kept) + edge, self._explained[:, : self._n_explained]
            shared = self._covariance[:, place] - (earlier[:, None, :, place] @ earlier)[:, 0]
            deviation = np.sqrt(shared[:, place, None])
            self._explained[:, self._n_explained] = loadings = shared / deviation
            self._n_explained += 1
            loadings = loadings.reshape(self._values.shape)
            self._values -= loadings * (self._values[:, part, edge, None] / deviation)[:, None]
            self._variances -= loadings**2
            if loadings.shape[1] == 2:
                self._between -= loadings[:, 0] * loadings[:, 1]
        self.kept[edge] = False
