"""A scale for each channel that a loud shared source does not change."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# A direction counts for at most this many times the median direction's variance.
LOUDEST = 3.0
MAX_ROUNDS, SETTLED = 30, 0.01


class Capped(NamedTuple):
    """M / (s sᵀ) = V diag(λ) Vᴴ, at the scales s for which V diag(min(λ, cap)) Vᴴ has a unit diagonal.

    Attributes:
        scales: (..., p) s.
        values: (..., p) λ, rising.
        directions: (..., p, p) V.
    """

    scales: np.ndarray
    values: np.ndarray
    directions: np.ndarray

    def with_values(self, values: np.ndarray) -> np.ndarray:
        """(..., p, p) V diag(values) Vᴴ."""
        return (self.directions * values[..., None, :]) @ self.directions.conj().mT


def cap_directions(matrices: np.ndarray, cap: Callable[[np.ndarray], np.ndarray]) -> Capped:
    """For Hermitian `matrices` M (..., p, p). `cap` maps the eigenvalues (..., p) to their cap (..., 1)."""
    scales, change = np.sqrt(np.einsum("...ii->...i", matrices).real), np.ones(1)
    for _ in range(MAX_ROUNDS):
        scales = scales * change
        values, directions = np.linalg.eigh(matrices / outer(scales))
        change = np.sqrt(np.abs(directions) ** 2 @ np.minimum(values, cap(values))[..., None])[..., 0]
        if np.abs(change - 1).max() < SETTLED:
            break
    return Capped(scales, values, directions)


def quiet_scales(covariances: np.ndarray, n_filled: int, loudest: float = LOUDEST) -> np.ndarray:
    """(..., p) each channel's amplitude once no direction has over `loudest` times the median variance.

    The median is that of the `n_filled` largest directions of `covariances` (..., p, p): the rest are empty.
    """
    return cap_directions(
        covariances, lambda values: loudest * np.median(values[..., -n_filled:], axis=-1, keepdims=True)
    ).scales


def outer(scales: np.ndarray) -> np.ndarray:
    """(..., p, p) s sᵀ, for s (..., p)."""
    return scales[..., :, None] * scales[..., None, :]
