"""The same recording under two identifiers, also in another format, unit or reference, or cropped."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from scipy.ndimage import maximum_filter1d

from lgm.recordings.signals import Signals
from lgm.recordings.spans import covered

_PEAKS_A_MARK = 7
_MIN_SHARED_MARKS = 5
_MIN_SHARED = 0.2
_MARK_SECONDS = 1200


def fingerprint(signals: Signals) -> np.ndarray:
    """Marks for the rhythm of the steepest moments in a few bipolar derivations.

    A mark is a hash of six successive intervals between such moments, in samples. Unrelated recordings
    share one with a chance near 1e-9.
    """
    lag, width = max(1, round(signals.sfreq / 50)), max(64, round(signals.sfreq / 2))
    stop = signals.spans[0, 0] + round(_MARK_SECONDS * signals.sfreq)
    clean = covered(signals.spans, signals.data.shape[1])[:stop]
    marks = set()
    for first, second in pairwise(np.argsort(signals.channels)[:5]):
        difference = np.subtract(
            signals.data[first, :stop], signals.data[second, :stop], out=np.zeros(len(clean)), where=clean
        )
        slope = np.abs(difference[lag:] - difference[:-lag])
        peaks = np.flatnonzero((slope == maximum_filter1d(slope, width)) & (slope > 0))
        intervals = np.diff(peaks)
        intervals = intervals[intervals > width // 2]  # closer peaks are ties
        if len(intervals) >= _PEAKS_A_MARK - 1:
            marks |= {hash(tuple(run)) for run in sliding_window_view(intervals, _PEAKS_A_MARK - 1).tolist()}
    return np.array(list(marks), dtype=np.int64)


def find_duplicates(table: pd.DataFrame, fingerprints: Mapping[int, np.ndarray]) -> dict[int, str]:
    """The rows to exclude, with reasons. The first copy stays, unless the copies' labels disagree."""
    rows, names, labels = list(fingerprints), table["recording"], table[["group", "condition"]]
    sizes = np.array([len(marks) for marks in fingerprints.values()])
    codes, distinct = pd.factorize(np.concatenate(list(fingerprints.values())))
    holds = sparse.csr_array(
        (np.ones(len(codes), np.int32), codes, np.append(0, sizes.cumsum())), shape=(len(rows), len(distinct))
    )
    shared = sparse.tril(holds @ holds.T, -1)
    same = shared.data >= np.maximum(
        _MIN_SHARED_MARKS, _MIN_SHARED * np.minimum(sizes[shared.row], sizes[shared.col])
    )

    reasons: dict[int, str] = {}
    for later, first in sorted(zip(shared.row[same], shared.col[same], strict=True)):
        row, other = rows[later], rows[first]
        reasons.setdefault(row, f"A duplicate: the same recording as {names[other]}.")
        if not labels.loc[row].equals(labels.loc[other]):
            doubt = "Their groups or conditions differ and only one can be right, so neither is used."
            for one, twin in ((row, other), (other, row)):
                reasons[one] = f"A duplicate: the same recording as {names[twin]}. {doubt}"
    return reasons
