"""How much of the lagged part lies between each two parts of the brain."""

from collections.abc import Callable

import numpy as np
import torch
from scipy import special
from torch import Tensor

from lgm.estimators.regions.whitened import Whitened

COVERAGE = 0.9
BLOCKS = 48  # at a time, so that the products stay in a CPU's cache


def energies(gains: Tensor, first: Tensor, second: Tensor | None = None) -> Tensor:
    """(..., n, n) tr(G_a Y G_b Zᵀ), as a mean over the blocks of `first` Y and `second` Z (..., F, q, q).

    With Z = Y, and gains that each pick one signal, it is their squared imaginary coherency.
    """
    gains = gains.to(first.dtype)
    left = torch.einsum("aij,...fjk->...afik", gains, first)
    right = left if second is None else torch.einsum("aij,...fjk->...afik", gains, second)
    return -left.flatten(-3) @ right.mT.flatten(-3).mT / first.shape[-3]


def many_energies(gains: Tensor, lagged: Tensor) -> Tensor:
    """(N, n, n) those of `lagged` (N, F, q, q), a few at a time."""
    return torch.cat([energies(gains, some) for some in lagged.split(max(1, BLOCKS // lagged.shape[1]))])


def strengths(data: Whitened, gains: Tensor) -> np.ndarray:
    """(3, n, n) the root of the energies and the ends of its interval, from a jackknife over stretches.

    Only products of different stretches count, so that noise adds nothing and the value does not drift with
    the length of the data. That estimate can fall below zero and the truth cannot, so its normal
    distribution is cut there, and the median is given.
    """
    parts = data.stretches()
    k = len(parts)
    with_others = energies(gains, parts, data.lagged - parts)
    with_others = ((with_others + with_others.mT) / 2).cpu().numpy() * k / (k - 1)
    energy = with_others.sum(axis=0)
    error = np.maximum(2 * np.sqrt(k) * with_others.std(axis=0, ddof=1), 1e-12)
    levels = np.array([0.5, (1 - COVERAGE) / 2, (1 + COVERAGE) / 2])[:, None, None]
    above = special.log_ndtr(energy / error) + np.log1p(-levels)
    return np.sqrt(np.maximum(energy - error * special.ndtri_exp(above), 0))


def subset_energies(data: Whitened, gains: Tensor) -> Callable[[np.ndarray], np.ndarray]:
    """From masks (B, segments) to their energies (B, n, n), less each segment's product with itself."""
    parts = data.parts * len(data.parts)
    own = many_energies(gains, parts)

    def of_subsets(masks: np.ndarray) -> np.ndarray:
        chosen = parts.new_tensor(masks)
        products = many_energies(gains, torch.tensordot(chosen, parts, 1))
        sizes = chosen.sum(1)[:, None, None]
        return ((products - torch.tensordot(chosen, own, 1)) / (sizes * (sizes - 1))).cpu().numpy()

    return of_subsets


def familywise_p(observed: Tensor, noise: Tensor) -> np.ndarray:
    """(n, n) p-values of `observed` among `noise` (N, n, n), by the largest ratio to a pair's own mean."""
    together = torch.cat([observed[None].to(noise), noise]).cpu().numpy()
    ratios = together / np.maximum(together.mean(axis=0), np.finfo(together.dtype).tiny)
    ratios *= ~np.eye(len(observed), dtype=bool)
    largest = ratios.max(axis=(1, 2))
    return np.mean(largest[:, None, None] >= ratios[0] * (1 - 1e-4), axis=0)
