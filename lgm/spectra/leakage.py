"""Refusing a band that the signals do not hold."""

import numpy as np
from scipy import signal

from lgm.errors import InputError
from lgm.spectra.methods import within

MIN_COHERENCE = 0.15
TOLERATED_SHARE = 0.1
SEGMENTS_JUDGED = 24


def empty_frequencies(data: np.ndarray, scores: np.ndarray, sfreq: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies (B,), and at which the `scores` (p, segments, length) have little to do with the `data`.

    The copula is nonlinear, so it fills frequencies that a filter emptied with products of the others.
    Those products would be fitted as edges and hidden variables.
    """
    chosen = slice(None, None, -(-data.shape[1] // SEGMENTS_JUDGED))
    window = signal.windows.hann(data.shape[-1], sym=False) ** 2  # leaks far less than the tapers do
    before, after = (
        np.fft.rfft(signal.detrend(x[:, chosen], type="constant") * window) for x in (data, scores)
    )
    powers = np.sum(np.abs(before) ** 2, axis=1) * np.sum(np.abs(after) ** 2, axis=1)
    coherence = np.abs(np.sum(before * after.conj(), axis=1)) ** 2 / np.maximum(powers, 1e-300)
    # Extreme marginals lower the coherence at all frequencies alike, which is no sign of a filter.
    typical = np.median(coherence, axis=0)
    return np.fft.rfftfreq(data.shape[-1], 1 / sfreq), typical < MIN_COHERENCE * typical.max()


def check_held(freqs: np.ndarray, is_empty: np.ndarray, bands: list[tuple[float, float]]) -> None:
    for fmin, fmax in bands:
        bins = within(freqs, (fmin, fmax))
        empty = freqs[bins & is_empty]
        if len(empty) > TOLERATED_SHARE * bins.sum():
            raise InputError(
                f"The signals hold almost nothing at {len(empty)} of the {bins.sum()} frequencies in "
                f"{fmin:g}-{fmax:g} Hz (from {empty[0]:.3g} to {empty[-1]:.3g} Hz). If they were filtered, "
                "narrow the band. If other frequencies dwarf it, filter those out with `preprocess`."
            )
