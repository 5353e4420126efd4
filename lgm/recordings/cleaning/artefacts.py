"""Gross artefacts: stretches far louder than the recording's other stretches."""

import numpy as np

from lgm.recordings import spans as sp
from lgm.recordings.cleaning.filters import BandPass
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.signals import Signals

WINDOW_SECONDS = 0.25
ALONE = 2.5  # how much louder one channel must be than two at once: alone, it cannot fake an edge
_SAMPLES_AT_ONCE = 2**16


def window_length(sfreq: float) -> int:
    return max(round(WINDOW_SECONDS * sfreq), 16)


def judging_filter(sfreq: float) -> BandPass:
    """Blind to drift and mains, and short, so that a spike does not ring far."""
    highpass = min(4.0, sfreq / 16)
    return BandPass(sfreq, highpass, 42.0, drift=highpass / 8)


def cut_artefacts(signals: Signals, preprocess: Preprocess) -> Signals:
    """Cut the windows that pass the limit in two channels, or far pass it in one."""
    if preprocess.artefact_factor is None:
        return signals
    windows, power = _window_power(signals, signals.reference(preprocess.reference) == "average")
    loudness = np.log(np.maximum(power, np.finfo(float).tiny)) / 2
    lower, median, upper = np.quantile(loudness, [0.25, 0.5, 0.9], axis=1, keepdims=True)
    # Artefacts in over a tenth of the windows reach the 90th percentile, but not the lower quartile.
    spread = np.minimum(upper - median, 3 * (median - lower))
    limit = np.maximum(np.log(preprocess.artefact_factor), preprocess.artefact_spread * spread)
    excess = loudness - median - limit
    loud = ((excess > 0).sum(axis=0) >= 2) | (excess > np.log(ALONE)).any(axis=0)
    margin = window_length(signals.sfreq) // 2
    unwanted = sp.covered(windows[loud] + [-margin, margin], signals.data.shape[1])
    return signals.within(sp.at_least(sp.cut(signals.spans, unwanted), 2 * margin), "of artefacts")


def _window_power(signals: Signals, average: bool) -> tuple[np.ndarray, np.ndarray]:
    """(k, 2) windows that tile the spans, and each channel's mean square in them, (p, k)."""
    length, band_pass = window_length(signals.sfreq), judging_filter(signals.sfreq)
    step = max(1, _SAMPLES_AT_ONCE // length)
    windows, power = [], []
    for start, stop in signals.spans:
        edges = np.linspace(start, stop, max((stop - start) // length, 1) + 1).round().astype(int)
        for first in range(0, len(edges) - 1, step):
            part = edges[first : first + step + 1]
            # Four windows on either side cover the filter's reach.
            low, high = max(start, part[0] - 4 * length), min(stop, part[-1] + 4 * length)
            data = band_pass(signals.data[:, low:high])[:, part[0] - low : part[-1] - low]
            if average:
                data = data - data.mean(axis=0)
            windows.append(np.column_stack([part[:-1], part[1:]]))
            power.append(np.add.reduceat(data**2, part[:-1] - part[0], axis=1) / np.diff(part))
    return np.vstack(windows), np.hstack(power)
