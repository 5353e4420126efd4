"""The stretch of a recording that its networks rest on, and the quality of just that stretch."""

from dataclasses import replace

import numpy as np

from lgm.recordings.cleaning.quality import measure_signal
from lgm.recordings.recording import Recording
from lgm.recordings.signals import Signals
from lgm.recordings.spans import covered


def stretch_quality(signals: Signals, recording: Recording, segments: np.ndarray) -> dict[str, float]:
    """The quality of the unfiltered `signals` where `recording`, made from them, has these `segments`.

    `seconds_cut` is what cleaning took from the offered spans between the first segment and the last.
    """
    used = _before_resampling(np.column_stack([segments[:, 0], segments[:, -1] + 1]), recording, signals)
    n_samples = signals.data.shape[1]
    assert signals.offered is not None
    cut = covered(signals.offered, n_samples) & ~covered(signals.spans, n_samples)
    return {
        "seconds_cut": float(cut[used[0, 0] : used[-1, 1]].sum() / signals.sfreq),
        **measure_signal(replace(signals, spans=used), recording.reference == "average"),
    }


def _before_resampling(ranges: np.ndarray, recording: Recording, signals: Signals) -> np.ndarray:
    """Ranges of the recording in samples of the signals. The two have the same spans, at their own rates."""
    holder = np.searchsorted(recording.spans[:, 0], ranges[:, 0], side="right") - 1
    offsets = (ranges - recording.spans[holder, :1]) * signals.sfreq / recording.sfreq
    return np.minimum(signals.spans[holder, :1] + offsets.round().astype(int), signals.spans[holder, 1:])
