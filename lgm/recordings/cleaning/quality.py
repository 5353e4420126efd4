"""Measures that follow the equipment more than the brain."""

import numpy as np
from scipy import fft

from lgm.recordings import spans as sp
from lgm.recordings.cleaning.filters import MAINS
from lgm.recordings.signals import Signals

EEG_BAND = (4, 30)
ABOVE_THE_BANDS = (35, 45)
_SAMPLE_SECONDS = 120


def measure_quality(signals: Signals, average: bool) -> dict[str, float]:
    """What is known of one recording on its own."""
    return describe_file(signals) | measure_signal(signals, average)


def describe_file(signals: Signals) -> dict[str, float]:
    """Facts of the whole file. They also cover what a study leaves unused, so they can explain no finding."""
    return {
        "seconds_kept": signals.seconds,
        "channels_dropped": signals.n_faulty,
        "n_signals": signals.n_signals,
    }


def measure_signal(signals: Signals, average: bool) -> dict[str, float]:
    """Measures of these channels within these spans, before filtering. NaN above the Nyquist frequency.

    `mains_power` is the height of the 50 or 60 Hz line over its neighbourhood, and `high_frequency_power`
    the density at 35-45 Hz over that at 4-30 Hz. Both are in dB, and are medians over the channels.
    `noise_floor` is the second ratio for the weakest spatial direction, where sensor noise shows first.
    """
    freqs, spectra = _spectra(signals, average)
    power = np.maximum((spectra.real**2 + spectra.imag**2).mean(axis=1), np.finfo(float).tiny)

    def ratio(above: np.ndarray, below: np.ndarray) -> float:
        if not (above.any() and below.any()):
            return np.nan
        return float(np.median(10 * np.log10(power[:, above].mean(axis=1) / power[:, below].mean(axis=1))))

    def between(low: float, high: float) -> np.ndarray:
        return (low <= freqs) & (freqs <= high)

    lines = [ratio(between(f - 1, f + 1), between(f - 5, f + 5) & ~between(f - 2, f + 2)) for f in MAINS]
    return {
        "mains_power": float(np.fmax.reduce(lines)),
        "high_frequency_power": ratio(between(*ABOVE_THE_BANDS), between(*EEG_BAND)),
        "noise_floor": _noise_floor(spectra[:, :, between(*ABOVE_THE_BANDS)], power[:, between(*EEG_BAND)]),
        "sfreq": signals.sfreq,
    }


def _noise_floor(high: np.ndarray, eeg_power: np.ndarray) -> float:
    coefficients = high.reshape(len(high), -1)
    if not (coefficients.any() and eeg_power.size):
        return np.nan
    powers = np.linalg.eigvalsh((coefficients @ coefficients.conj().T).real / coefficients.shape[1])
    # Directions that a reference or ICA removed hold only rounding.
    typical = np.median(powers[powers > 1e-9 * powers[-1]])
    return float(10 * np.log10(powers[powers > 1e-3 * typical][0] / eeg_power.mean()))


def _spectra(signals: Signals, average: bool) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and the coefficients (p, windows, frequencies) of one-second windows."""
    length = min(max(round(signals.sfreq), 16), int(np.diff(signals.spans).max()))
    windows = signals.data[:, sp.windows(signals.spans, length, _SAMPLE_SECONDS)]
    windows -= windows.mean(axis=2, keepdims=True)
    if average:
        windows -= windows.mean(axis=0)
    return fft.rfftfreq(length, 1 / signals.sfreq), fft.rfft(windows * np.hanning(length))
