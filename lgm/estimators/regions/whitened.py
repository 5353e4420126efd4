"""The lagged part of a recording, against its zero-lag background.

Independent sources give a real spectral matrix, however many there are. So the real part is the hidden
background, and whitens the data. What is left to explain is Y = Im S, one antisymmetric matrix a block.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from lgm.errors import InputError
from lgm.head.parcels import Parcels
from lgm.network.lagged import amplifier_delays
from lgm.spectra import Spectra

# Against the median direction's variance: below this, cleaning has emptied a direction.
EMPTIED = 0.01
FEWEST_DIMENSIONS = 4
# The flips that are expected beyond the test's level. Fewer would leave its threshold to chance.
FLIPS_BEYOND = 4
MOST_FLIPS = 2000
STRETCHES = 12


@dataclass(frozen=True, eq=False)
class Whitened:
    """Attributes:
    filters: (q, p) from the sensors' signals to these.
    whitener: (q, p) from a source's pattern at the sensors to its pattern here.
    signals: (segments, tapers, B, q) the coefficients, weighted as in the blocks.
    matrices: (F, q, q) their spectral matrices, whose real parts are near the identity.
    parts: (n, F, q, q) what each distinct segment adds to Y.
    flipped: (N, F, q, q) Y with random segments reversed in time. Without lags, each is as likely as Y.
    noise: (N, F, q, q) the same of the segments' deviations from their mean: Y's errors, lags or none.
    """

    spectra: Spectra
    filters: Tensor
    whitener: Tensor
    signals: Tensor
    matrices: Tensor
    parts: Tensor
    flipped: Tensor
    noise: Tensor

    @classmethod
    def of(
        cls, spectra: Spectra, parcels: Parcels, error_rate: float, max_dimensions: int, device: torch.device
    ) -> "Whitened":
        coefficients, lost = _aligned(spectra, parcels, error_rate)
        weights = (
            np.sqrt(spectra.segment_weights)[:, None, None, None] * np.sqrt(spectra.bin_weights)[:, None]
        )
        signals = torch.as_tensor(coefficients * weights, device=device)
        blocks = [slice(*ends) for ends in pairwise(spectra.bounds.tolist())]
        real = torch.stack([_cross(signals[:, :, block].flatten(0, 2)).real for block in blocks])
        filters, whitener = _whiten(real, torch.as_tensor(lost, device=device), parcels, max_dimensions)

        real = filters @ real @ filters.T
        levels = (torch.einsum("fii->f", real) / len(filters)).sqrt()
        by_block = [
            signals[:, :, block] @ (filters.T / level).to(signals.dtype)
            for block, level in zip(blocks, levels, strict=True)
        ]
        signals, parts = torch.cat(by_block, 2), torch.stack([_cross(x.flatten(1, 2)) for x in by_block], 1)
        # A resample's copies of one segment are reversed together.
        distinct = torch.as_tensor(np.unique(spectra.segment_ids, return_inverse=True)[1], device=device)
        lagged = parts.imag.new_zeros((int(distinct.max()) + 1, *parts.shape[1:]))
        lagged.index_add_(0, distinct, parts.imag)
        n_flips = min(round(FLIPS_BEYOND / error_rate), MOST_FLIPS) - 1
        signs = torch.as_tensor(np.random.default_rng(0).choice([-1, 1], (n_flips, len(lagged)))).to(lagged)
        flipped = torch.tensordot(signs.float(), lagged.float(), 1)
        noise = flipped - (signs.mean(1)[:, None, None, None] * lagged.sum(0)).float()
        return cls(spectra, filters, whitener, signals, parts.sum(0), lagged, flipped, noise)

    @property
    def lagged(self) -> Tensor:
        """(F, q, q) Y."""
        return self.matrices.imag

    def levellers(self) -> Tensor:
        """(F, q, q) the inverse root of each block's real part, under which Y's noise is alike everywhere.

        The ridge is what sampling adds to the spread of the eigenvalues.
        """
        variances, axes = torch.linalg.eigh(self.matrices.real)
        ridge = len(self.filters) / (2 * variances.new_tensor(self.spectra.n_samples)[:, None])
        return (axes / ((variances + ridge) / (1 + ridge)).sqrt()[:, None]) @ axes.mT

    def stretches(self) -> Tensor:
        """(k, F, q, q) what each of a few long stretches adds to Y."""
        return torch.stack([own.sum(0) for own in self.parts.tensor_split(min(STRETCHES, len(self.parts)))])


def _cross(rows: Tensor) -> Tensor:
    """(..., p, p) from (..., m, p)."""
    return rows.mT @ rows.conj()


def _aligned(spectra: Spectra, parcels: Parcels, error_rate: float) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients with an amplifier's delays undone, and the reference's patterns (p, k)."""
    assert spectra.linear is not None
    coefficients, lost = spectra.linear[..., parcels.used], np.ones((len(parcels.used), int(parcels.is_eeg)))
    if parcels.is_eeg and (delays := amplifier_delays(spectra, error_rate)) is not None:
        turned = np.exp(-2j * np.pi * np.outer(spectra.bin_freqs, delays[parcels.used]))
        # A reference that was subtracted after the delays now has the pattern `turned` in each bin.
        axes, sizes, _ = np.linalg.svd(np.vstack([turned.real, turned.imag]).T, full_matrices=False)
        return coefficients * turned, axes[:, sizes > 0.01 * sizes[0]]
    return coefficients, lost


def _whiten(real: Tensor, lost: Tensor, parcels: Parcels, max_dimensions: int) -> tuple[Tensor, Tensor]:
    """Filters (q, p) for the signals, from their real spectra (F, p, p), and the same for a source's pattern.

    The two differ after ICA, which also takes from each pattern its part in the removed components. Their
    patterns are lost, so those are used that the head's own background would give them.
    """
    contrasts = torch.linalg.qr(lost, mode="complete").Q[:, lost.shape[1] :]
    # Magnetometers and gradiometers differ in their unit. Electrodes keep theirs, and their reference.
    scales = torch.ones_like(real[0, 0]) if parcels.is_eeg else real.mean(0).diagonal().sqrt()
    contrasts = contrasts / scales[:, None]
    real = contrasts.T @ real @ contrasts
    variances, axes = torch.linalg.eigh((real / torch.einsum("fii->f", real)[:, None, None]).mean(0))
    n_empty = int((variances < EMPTIED * variances[variances > 1e-10 * variances[-1]].median()).sum())
    if len(variances) - n_empty < FEWEST_DIMENSIONS:
        raise InputError(f"Regions need {FEWEST_DIMENSIONS} independent channels beside the reference.")
    axes = contrasts @ axes
    filters = (axes / variances.abs().sqrt())[:, max(n_empty, len(variances) - max_dimensions) :].T
    removed, background = axes[:, :n_empty], torch.as_tensor(parcels.background(), device=real.device)
    patterns = background @ removed @ torch.linalg.pinv(removed.T @ background @ removed, hermitian=True)
    return filters, filters - filters @ patterns @ removed.T
