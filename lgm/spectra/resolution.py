"""What the length of a segment costs: short ones smooth widely, so that their coefficients share samples."""

import math

import numpy as np

from lgm.errors import InputError
from lgm.spectra.spectra import Spectra

# A count is lowered only beyond this factor, so that recordings cut alike have equal counts.
TOLERANCE = 1.05
# Neighbouring blocks always share a little. A sum over blocks may vary this much more than if they did not.
MOST_SHARED = 1.35
SERIES_JUDGED = 2000


def check_resolved(waves: np.ndarray, band: tuple[float, float], sfreq: float) -> None:
    """Refuse a band that the tapers of `waves` (K, B, length) smooth together with 0 Hz or the Nyquist.

    There a coefficient mixes with its own mirror image, and holds more of other bands than of this one.
    """
    length = waves.shape[-1]
    window = np.sum(np.abs(np.fft.fft(waves[:, 0], 2 * length)) ** 2, axis=0)
    # The width, in Hz, of a flat window that smooths as much.
    width = sfreq / (2 * length) * window.sum() ** 2 / np.sum(window**2)
    room = min(band[1], sfreq / 2 - band[0])
    if width > room:
        seconds = length / sfreq
        raise InputError(
            f"Segments of {seconds:.3g} s are too short for {band[0]:g}-{band[1]:g} Hz: their tapers smooth "
            f"over {width:.2g} Hz. Leave that band out (bands=broad, or fmin and fmax), or give epochs, "
            f"segments and Welch windows {math.ceil(10 * width / room) / 10:g} times their length."
        )


def checked_counts(spectra: Spectra, n_training: int) -> np.ndarray:
    """(F,) the samples a segment, lowered to what the first `n_training` segments bear out.

    The tapers' own count holds for a flat spectrum far from 0 Hz. Short segments break that: blocks overlap,
    slow waves leak upwards, and a removed mean or a filter's edge leaves few shapes that a segment can take.
    """
    judged = min(n_training, max(2, SERIES_JUDGED // len(spectra.channels)))
    chance = _chance_covariance(spectra.take(np.linspace(0, n_training - 1, judged).astype(int)))
    # A chi-square's variance follows the length of each row, and its far tail the largest eigenvalue.
    counts = np.minimum(spectra.samples_per_segment, TOLERANCE / np.linalg.norm(chance, axis=1))
    return counts * min(1, MOST_SHARED / np.linalg.norm(chance * np.sqrt(np.outer(counts, counts)), 2))


def _chance_covariance(spectra: Spectra) -> np.ndarray:
    """(F, F) how two unrelated signals' coherency covaries between blocks, where m samples would give I / m.

    It is ‖H_fg‖² / (tr H_ff tr H_gg) for each real part, H being the covariance of the real and imaginary
    parts of one segment's coefficients.
    """
    blocks = [block.reshape(len(block), -1, block.shape[-1]) for block in spectra.blocks()]
    if not spectra.is_real:
        blocks = [np.hstack([block.real, block.imag]) for block in blocks]
    starts = np.cumsum([0] + [block.shape[1] for block in blocks[:-1]])
    series = _whitened(np.hstack(blocks), spectra.subspace.basis)

    power = np.add.reduceat(series**2, starts, axis=1)
    shared = np.add.reduceat(np.add.reduceat((series.T @ series) ** 2, starts), starts, axis=1)
    own = power.T @ power  # each series' product with itself would bias both sums
    covariance = (shared - own) / (np.outer(power.sum(axis=0), power.sum(axis=0)) - own)
    return covariance * (1 if spectra.is_real else 2)


def _whitened(parts: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """(segments × q, c) the principal components of `parts` (segments, c, p), so that no loud one decides."""
    rows = parts.reshape(-1, len(basis))
    variances, axes = np.linalg.eigh(basis.T @ (rows.T @ rows) @ basis)
    filters = basis @ axes / np.sqrt(np.maximum(variances, np.finfo(float).eps * variances[-1]))
    return (filters.T @ parts.mT).reshape(-1, parts.shape[1])
