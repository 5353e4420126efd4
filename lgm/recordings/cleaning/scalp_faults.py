"""Scalp electrodes that are bridged, or were dead before a re-reference. Neither is flat or a copy.

Both are judged on what no reference changes: the covariance under the average one.
"""

from typing import NamedTuple

import mne
import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import pearsonr

from lgm.recordings.signals import Signals

# A recording shows volume conduction if a typical channel's correlations fall this surely with distance.
CONDUCTED = 0.5
# Against a typical channel's least electrical distance. Real bridges have up to 0.04 of it, and other pairs
# over 0.17. Without volume conduction neighbours are unrelated, and only a correlation of 0.998 tells.
BRIDGED, BRIDGED_UNCONDUCTED = 0.07, 0.002
# Against the median channel: a dead electrode's fit to its place, or its variance.
DEAD = 1 / 4
# With fewer, a median says too little about the typical channel.
FEWEST_CHANNELS = 8


class ScalpFaults(NamedTuple):
    """Attributes:
    reasons: why each faulty electrode is to be left out.
    misplaced: those whose signal does not fit their place, in a recording that shows no re-reference.
    """

    reasons: dict[str, str]
    misplaced: list[str]


def scalp_faults(signals: Signals, names: list[str], sample: np.ndarray, calm: np.ndarray) -> ScalpFaults:
    """Among the electrodes `names`, from a `sample` (p, m) of them and the same without its loud sources."""
    if not signals.scalp or len(names) < FEWEST_CHANNELS:
        return ScalpFaults({}, [])
    fit = _fit_to_place(calm, [signals.positions.get(name) for name in names])
    is_conducted = np.median(fit) > CONDUCTED
    # A fault counts only if it shows both with and without the loud sources.
    closeness = np.maximum(_closeness(sample), _closeness(calm))
    bridged = closeness < (BRIDGED if is_conducted else BRIDGED_UNCONDUCTED)
    if is_conducted and (doubtful := ~bridged & (closeness < 2 * BRIDGED)).any():
        bridged |= doubtful & _bridged_by_mne(signals.pick(names))
    later, earlier = np.nonzero(np.tril(bridged, -1))
    reasons = {names[i]: f"bridged to {names[j]}" for i, j in zip(later[::-1], earlier[::-1], strict=True)}

    live = np.array([name not in reasons for name in names])
    is_dead = np.zeros(len(names), bool)
    is_dead[live] = _is_centre(sample[live]) & _is_centre(calm[live])
    is_dead &= ~(is_conducted & (fit > CONDUCTED))  # ICA too can take all of a channel's own signal
    # One faulty electrode misfits alone. Where many do, as after ICA took strong sources, none is to blame.
    is_misplaced = live & (np.quantile(fit, 0.25) > CONDUCTED) & (fit < DEAD * np.median(fit))
    if signals.rereferenced or _is_averaged(sample):
        is_dead |= is_misplaced
    is_dead &= [name not in (signals.flat_reference, signals.stated_reference) for name in names]
    reasons |= dict.fromkeys(np.compress(is_dead, names).tolist(), "as if dead before a re-reference")
    return ScalpFaults(reasons, np.compress(is_misplaced & ~is_dead, names).tolist())


def _averaged(sample: np.ndarray) -> np.ndarray:
    return np.cov(sample - sample.mean(axis=0))


def _is_averaged(sample: np.ndarray) -> bool:
    """Whether the channels' sum is among the weaker directions. Against one electrode it is a strong one."""
    covariance = np.cov(sample)
    return bool(covariance.sum() / len(sample) < np.median(np.linalg.eigvalsh(covariance)))


def _closeness(sample: np.ndarray) -> np.ndarray:
    """(p, p) the variance of each pair's difference, over a typical channel's least."""
    covariance = _averaged(sample)
    distances = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
    np.fill_diagonal(distances, np.inf)
    return distances / np.median(distances.min(axis=1))


def _bridged_by_mne(signals: Signals) -> np.ndarray:
    """(p, p) MNE's verdict on the first minute. It goes by microvolts, and so does better on faint EEG."""
    bridged = np.zeros((len(signals.channels),) * 2, bool)
    if signals.seconds < 8:  # its filter, and its density over epochs of 2 s, need that much
        return bridged
    lengths = np.diff(signals.spans).ravel()
    kept = np.minimum(lengths, round(60 * signals.sfreq) - (lengths.cumsum() - lengths))
    pieces = [
        signals.data[:, start : start + n]
        for start, n in zip(signals.spans[:, 0], kept, strict=True)
        if n > 0
    ]
    data = np.hstack([piece - piece.mean(axis=1, keepdims=True) for piece in pieces])
    raw = mne.io.RawArray(data, mne.create_info(len(data), signals.sfreq, "eeg"), verbose="error")
    top = min(30, signals.sfreq / 3)
    for pair in mne.preprocessing.compute_bridged_electrodes(raw, h_freq=top, verbose="error")[0]:
        bridged[pair] = True
    return bridged | bridged.T


def _fit_to_place(sample: np.ndarray, places: list[np.ndarray | None]) -> np.ndarray:
    """(p,) how surely a channel's correlation with the others falls with their distance, from −1 to 1.

    A dead electrode has the signal of the first reference, which lay somewhere else.
    """
    if any(place is None for place in places):
        return np.zeros(len(places))
    distances = cdist(*2 * [np.array(places)])
    others = np.argsort(distances, axis=1)[:, 1:]
    correlations = np.take_along_axis(np.corrcoef(sample - sample.mean(axis=0)), others, axis=1)
    return -pearsonr(correlations, np.take_along_axis(distances, others, axis=1), axis=1).statistic


def _is_centre(sample: np.ndarray) -> np.ndarray:
    """(p,) whether a channel is quiet, and has nothing of its own: it is minus the mean of the others.

    Beside p unrelated channels, that gives it p times their precision, which it owes to all of them alike.
    ICA can give a channel such a precision too, but from weights of either sign that cancel.
    """
    covariance = _averaged(sample)
    variances, precision = np.diag(covariance), np.linalg.pinv(covariance, 1e-6, hermitian=True)
    own = np.diag(precision)
    against = np.maximum(precision - np.diag(own), 0).sum(axis=1)
    is_quiet, is_predicted = (
        variances < DEAD * np.median(variances),
        DEAD * len(sample) * np.median(own) < own,
    )
    return is_quiet & is_predicted & (against < DEAD * own)
