"""Measures that follow the equipment more than the brain."""

import numpy as np
from scipy import fft

from lgm.recordings import spans as sp
from lgm.recordings.filters import MAINS
from lgm.recordings.signals import Signals

EEG_BAND = (4, 30)
ABOVE_THE_BANDS = (35, 45)
_SAMPLE_SECONDS = 120


def measure_quality(signals: Signals, average: bool) -> dict[str, float]:
    """The quality table's row. Powers are taken before filtering, and are NaN above the Nyquist frequency.

    `mains_power` is the height of the 50 or 60 Hz line over its neighbourhood, and `high_frequency_power`
    the density at 35-45 Hz over that at 4-30 Hz. Both are in dB, and are medians over the channels.
    """
    freqs, power = _power(signals, average)

    def ratio(above: np.ndarray, below: np.ndarray) -> float:
        if not (above.any() and below.any()):
            return np.nan
        return float(np.median(10 * np.log10(power[:, above].mean(axis=1) / power[:, below].mean(axis=1))))

    def between(low: float, high: float) -> np.ndarray:
        return (low <= freqs) & (freqs <= high)

    lines = [ratio(between(f - 1, f + 1), between(f - 5, f + 5) & ~between(f - 2, f + 2)) for f in MAINS]
    return {
        "seconds_kept": signals.seconds,
        "channels_dropped": signals.n_faulty,
        "mains_power": float(np.fmax.reduce(lines)),
        "high_frequency_power": ratio(between(*ABOVE_THE_BANDS), between(*EEG_BAND)),
        "sfreq": signals.sfreq,
        "n_signals": signals.n_signals,
    }


def _power(signals: Signals, average: bool) -> tuple[np.ndarray, np.ndarray]:
    length = min(max(round(signals.sfreq), 16), int(np.diff(signals.spans).max()))
    windows = signals.data[:, sp.windows(signals.spans, length, _SAMPLE_SECONDS)]
    windows -= windows.mean(axis=2, keepdims=True)
    if average:
        windows -= windows.mean(axis=0)
    spectra = fft.rfft(windows * np.hanning(length))
    power = (spectra.real**2 + spectra.imag**2).mean(axis=1)
    return fft.rfftfreq(length, 1 / signals.sfreq), np.maximum(power, np.finfo(float).tiny)
