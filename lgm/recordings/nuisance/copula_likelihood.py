"""The likelihood of signals whose scores z are N(0, Ω⁻¹), as a function of the signals.

With s = dz/dx, a sample's log-likelihood is −½ zᵀΩz + Σ log sᵢ. Lowering xᵢ raises it by
sᵢ (Ωz)ᵢ − dsᵢ/dzᵢ, with the information sᵢ² Ωᵢᵢ + (dsᵢ/dzᵢ)². So the densest part of a marginal decides.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, softmax

_KNOT_SCORES = np.linspace(-2.6, 2.6, 13)


class Derivatives(NamedTuple):
    """Attributes:
    slopes: (p, n) s.
    precision: (p, p) Ω.
    gradient: (p, n) what lowering each value gains, less the channel's mean: the level is open.
    information: (p, n).
    """

    slopes: np.ndarray
    precision: np.ndarray
    gradient: np.ndarray
    information: np.ndarray


def derivatives(data: np.ndarray) -> Derivatives:
    """At `data` (p, n), with its own marginals and Ω."""
    p, n = data.shape
    order = np.argsort(data) + n * np.arange(p)[:, None]
    knot_slopes = np.diff(_KNOT_SCORES) / np.diff(_knots(data.take(order)))
    levels, kernels, kernel_slopes = _by_rank(n)
    scores, slopes, bends = np.zeros((3, p, n))
    for values, by_rank in (
        (scores, levels),
        (slopes, knot_slopes @ kernels),
        (bends, knot_slopes @ kernel_slopes),
    ):
        values.ravel()[order] = by_rank
    precision = np.linalg.inv(scores @ scores.T / n + 0.01 * np.eye(p))
    gradient = slopes * (precision @ scores) - bends
    information = slopes**2 * np.diag(precision)[:, None] + bends**2
    return Derivatives(slopes, precision, gradient - gradient.mean(axis=1, keepdims=True), information)


def log_density(data: np.ndarray, precision: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The log-likelihood (m,) of other samples (p, m), with z linear between the quantiles of `data`."""
    knots = _knots(np.sort(data))
    slopes = np.diff(_KNOT_SCORES) / np.diff(knots)
    intercepts, log_slopes = _KNOT_SCORES[:-1] - slopes * knots[:, :-1], np.log(slopes)

    def of(samples: np.ndarray) -> np.ndarray:
        piece = np.sum(samples > knots.T[1:-1, :, None], axis=0, dtype=np.int8)
        piece = piece + slopes.shape[1] * np.arange(len(knots))[:, None]
        scores = intercepts.take(piece) + slopes.take(piece) * samples
        return log_slopes.take(piece).sum(axis=0) - np.einsum("it,it->t", scores, precision @ scores) / 2

    return of


def _knots(rising: np.ndarray) -> np.ndarray:
    """(p, knots) the quantiles of sorted rows, parted a little because tied values have no width."""
    quantiles = rising[:, (ndtr(_KNOT_SCORES) * rising.shape[1]).astype(int)]
    return quantiles + 1e-4 * rising.std(axis=1, keepdims=True) * np.arange(len(_KNOT_SCORES))


@lru_cache(maxsize=1)
def _by_rank(n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each rank's score (n,), and kernels (knots − 1, n) that carry s smoothly to it, with their slopes."""
    levels = ndtri(np.arange(1, n + 1) / (n + 1))
    middles = (_KNOT_SCORES[1:] + _KNOT_SCORES[:-1]) / 2
    kernels = softmax(-(((levels - middles[:, None]) / np.diff(_KNOT_SCORES)[:, None]) ** 2), axis=0)
    return levels, kernels, np.gradient(kernels, levels, axis=1)
