"""Least squares on smooth curves: a drift, or a sine whose size and phase change slowly."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.linalg import solveh_banded

# Under a high-pass of 1 Hz, these follow a sine of 0.3 Hz to 0.01%, one of 0.5 Hz to 2%, and none above 1 Hz.
DRIFT_KNOT_CYCLES, DRIFT_DEGREE = 0.75, 7
LINE_DEGREE = 3


class Line(NamedTuple):
    """A sine of that `frequency`, in Hz. Removing it takes a band about `width` Hz wide with it."""

    frequency: float
    width: float = 1 / 64


@dataclass(frozen=True, eq=False)
class Curves:
    """The columns of `design` (n, k). Each overlaps only the `reach` columns on either side of it."""

    design: sparse.csr_array
    reach: int

    def fit(self, data: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The sum of curves nearest to each row of `data` (p, n), under `weights` (p, n)."""
        if weights is None:
            moments = self.design.T @ data.T
            coefficients = self._solve(self._products.sum(axis=0)[None], moments)
        else:
            moments = (weights * data) @ self.design
            coefficients = self._solve(weights @ self._products, moments.ravel()).reshape(len(data), -1).T
        return (self.design @ coefficients).T

    @cached_property
    def _products(self) -> sparse.csr_array:
        """(n, (reach + 1) k): each column times itself, then times the next, and so on."""
        n, k = self.design.shape
        padded = sparse.hstack([self.design, sparse.csr_array((n, self.reach))], format="csr")
        return sparse.hstack(
            [self.design * padded[:, at : at + k] for at in range(self.reach + 1)], format="csr"
        )

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """Solve the normal equations of all rows of `grams` as one banded system."""
        bands = np.hstack(list(grams.reshape(len(grams), self.reach + 1, -1)))
        bands[0] = bands[0] * (1 + 1e-10) + 1e-14  # a short span may not tell its curves apart
        return solveh_banded(bands, moments, lower=True)


def drift_curves(spans: np.ndarray, sfreq: float, highpass: float) -> Curves:
    """What a high-pass at that frequency would stop, on the samples of the spans laid end to end."""
    cycle = sfreq / highpass
    return Curves(_splines(spans, DRIFT_KNOT_CYCLES * cycle, DRIFT_DEGREE, cycle / 4), DRIFT_DEGREE)


def line_curves(spans: np.ndarray, sfreq: float, line: Line) -> Curves:
    """A sine with any phase in each span, on the samples of the spans laid end to end."""
    envelopes = _splines(spans, sfreq / line.width, LINE_DEGREE, sfreq / line.width / 4).tocoo()
    phases = 2 * np.pi * line.frequency / sfreq * envelopes.row
    values = np.concatenate([envelopes.data * np.cos(phases), envelopes.data * np.sin(phases)])
    places = np.tile(envelopes.row, 2), np.concatenate([2 * envelopes.col, 2 * envelopes.col + 1])
    design = sparse.csr_array((values, places), shape=(envelopes.shape[0], 2 * envelopes.shape[1]))
    return Curves(design, 2 * LINE_DEGREE + 1)


def _splines(spans: np.ndarray, spacing: float, degree: int, samples_per_degree: float) -> sparse.csr_array:
    """(n, k) B-splines with knots about `spacing` samples apart. Short spans get a lower degree."""
    blocks = [
        _on_span(length, max(1, round(length / spacing)), min(degree, int(length / samples_per_degree)))
        for length in np.diff(spans).ravel().tolist()
    ]
    return sparse.csr_array(sparse.block_diag(blocks, format="csr"))


@lru_cache(maxsize=16)
def _on_span(length: int, n_intervals: int, degree: int) -> sparse.coo_array:
    knots = np.pad(np.linspace(0, length, n_intervals + 1), degree, mode="edge")
    # Extrapolation is never needed, but allowing it skips a slow check.
    return BSpline.design_matrix(np.arange(length) + 0.5, knots, degree, extrapolate=True).tocoo()
