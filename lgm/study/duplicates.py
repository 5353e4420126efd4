"""The same recording under two identifiers, also converted, resampled, refiltered or cropped."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, sparse
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from lgm.recordings.signals import Signals
from lgm.recordings.spans import covered

_PEAKS_A_MARK = 7
_MIN_SHARED_MARKS = 5
_MIN_SHARED = 0.2
_MARK_SECONDS = 1200
# A band that resampling and the usual filters leave alone, and the tick of the intervals in seconds.
_BAND, _TICK = (6.0, 20.0), 0.04


def fingerprint(signals: Signals) -> pd.Series:
    """Marks for the rhythm of the strongest bursts in a few bipolar derivations, each with its time.

    A mark is a hash of six successive intervals between bursts. Unrelated recordings share a few by chance.
    """
    sfreq = signals.sfreq
    band_pass = signal.butter(2, np.minimum(_BAND, [sfreq / 8, sfreq / 3]), "band", output="sos", fs=sfreq)
    stop = signals.spans[0, 0] + round(_MARK_SECONDS * sfreq)
    clean = covered(signals.spans, signals.data.shape[1])[:stop]
    marks: dict[int, float] = {}
    for first, second in pairwise(np.argsort(signals.channels)[:5]):
        difference = signals.data[first, :stop][clean] - signals.data[second, :stop][clean]
        power = signal.sosfiltfilt(band_pass, difference, padlen=0) ** 2
        times = _burst_times(power, sfreq)
        if len(times) >= _PEAKS_A_MARK:
            runs = sliding_window_view((np.diff(times) / _TICK).round(), _PEAKS_A_MARK - 1).tolist()
            own = pd.Series(times[: len(runs)], [hash(tuple(run)) for run in runs])
            marks |= own[~own.index.duplicated(keep=False)].to_dict()  # a repeated one has no one time
    return pd.Series(list(marks.values()), np.array(list(marks), np.int64), float)


def _in_step(first: pd.Series, second: pd.Series) -> bool:
    """Whether enough shared marks keep their distance in time. Those of two like heartbeats do not."""
    times = first[first.index.isin(second.index)]
    shifts = (times - second[times.index]).sort_values()
    alike = times.groupby((shifts.diff() > _TICK).cumsum())
    # Marks that overlap agree by construction, so a shift must last for longer than one of them.
    lasting = alike.size()[alike.max() - alike.min() > _PEAKS_A_MARK]
    return bool(lasting.sum() >= _MIN_SHARED / 2 * min(len(first), len(second)))


def _burst_times(power: np.ndarray, sfreq: float) -> np.ndarray:
    """The seconds at which smoothed `power` is highest within half a second, between samples too."""
    smooth = gaussian_filter1d(power, _TICK * sfreq)
    is_peak = (smooth == maximum_filter1d(smooth, 2 * round(sfreq / 4) + 1))[1:-1] & (np.diff(smooth, 2) < 0)
    peaks = np.flatnonzero(is_peak) + 1
    before, at, after = (smooth[peaks + step] for step in (-1, 0, 1))
    return (peaks + (after - before) / (2 * (2 * at - before - after))) / sfreq


def find_duplicates(table: pd.DataFrame, fingerprints: Mapping[int, pd.Series]) -> dict[int, str]:
    """The rows to exclude, with reasons. The first copy stays, unless the copies' labels disagree."""
    rows, names, labels = list(fingerprints), table["recording"], table[["group", "condition"]]
    sizes = np.array([len(marks) for marks in fingerprints.values()])
    codes, distinct = pd.factorize(np.concatenate([marks.index for marks in fingerprints.values()]))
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
        if not _in_step(fingerprints[row], fingerprints[other]):
            continue
        reasons.setdefault(row, f"A duplicate: the same recording as {names[other]}.")
        if not labels.loc[row].equals(labels.loc[other]):
            doubt = "Their groups or conditions differ and only one can be right, so neither is used."
            for one, twin in ((row, other), (other, row)):
                reasons[one] = f"A duplicate: the same recording as {names[twin]}. {doubt}"
    return reasons
