"""A scale for each channel that a loud shared source does not change."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lgm.arrays import Array, diagonals, library_of, on_device, on_host

# A direction counts for at most this many times the median direction's variance.
LOUDEST = 3.0
MAX_ROUNDS, SETTLED = 30, 0.01


class Capped(NamedTuple):
    """M / (s sᵀ) = V diag(λ) Vᴴ, at the scales s for which V diag(min(λ, cap)) Vᴴ has a unit diagonal.

    Attributes:
        scales: (..., p) s.
        values: (..., p) λ, rising.
        directions: (..., p, p) V, on the device of M.
    """

    scales: np.ndarray
    values: np.ndarray
    directions: Array

    def with_values(self, values: np.ndarray) -> np.ndarray:
        """(..., p, p) V diag(values) Vᴴ."""
        V = self.directions
        return on_host((V * on_device(values, V.device)[..., None, :]) @ V.conj().mT)


def cap_directions(matrices: Array, cap: Callable[[np.ndarray], np.ndarray]) -> Capped:
    """For Hermitian `matrices` M (..., p, p). `cap` maps the eigenvalues (..., p) to their cap (..., 1)."""
    scales, change = np.sqrt(on_host(diagonals(matrices))), np.ones(1)
    xp, device = library_of(matrices), matrices.device
    for _ in range(MAX_ROUNDS):
        scales = scales * change
        rising, directions = xp.linalg.eigh(matrices / outer(on_device(scales, device)))
        values = on_host(rising)
        capped = on_device(np.minimum(values, cap(values)), device)
        change = np.sqrt(on_host(abs(directions) ** 2 @ capped[..., None]))[..., 0]
        if np.abs(change - 1).max() < SETTLED:
            break
    return Capped(scales, values, directions)


def quiet_scales(covariances: Array, n_filled: int, loudest: float = LOUDEST) -> np.ndarray:
    """(..., p) each channel's amplitude once no direction has over `loudest` times the median variance.

    The median is that of the `n_filled` largest directions of `covariances` (..., p, p): the rest are empty.
    """
    return cap_directions(
        covariances, lambda values: loudest * np.median(values[..., -n_filled:], axis=-1, keepdims=True)
    ).scales


def outer(scales: Array) -> Array:
    """(..., p, p) s sᵀ, for s (..., p)."""
    return scales[..., :, None] * scales[..., None, :]
