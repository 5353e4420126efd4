"""Telling the reference electrode, which is flat by definition, from a dead one."""

import re

import numpy as np

from lgm.recordings.electrodes import derivation
from lgm.recordings.signals import Signals


def reference_electrode(signals: Signals, sample: np.ndarray, flat: list[str], live: list[str]) -> str | None:
    """The flat channel that is the recording's reference, if there is one.

    Args:
        sample: (p, m) band-passed samples of all the channels, under the recorded reference.
    """
    words = re.findall(r"\w+", signals.stated_reference or "")
    stated = {
        pair[0] if (pair := derivation(word)) else word for word in words if derivation(word) or word in flat
    }
    if len(stated) == 1 and stated <= set(flat):
        return stated.pop()
    if not flat or len(live) < 3 or (stated and not signals.rereferenced):
        return None

    data = sample[[signals.channels.index(name) for name in live]]
    covariance = data @ data.T
    # MNE records that it re-referenced, and a channel that was dead before that is flat no longer.
    if signals.rereferenced and len(flat) == 1 and _is_common(covariance):
        return flat[0]
    if not all(name in signals.positions for name in live):
        return None
    places = np.array([signals.positions[name] for name in live])
    scores = {
        name: _likeness(covariance, places, signals.positions[name])
        for name in flat
        if name in signals.positions
    }
    return max((name for name in scores if scores[name] > 0), key=scores.__getitem__, default=None)


def _is_common(covariance: np.ndarray) -> bool:
    """Whether the channels share a signal, as they do against one electrode: that electrode's own."""
    return bool(covariance.mean() > np.quantile(np.diag(covariance), 0.25) / 5)


def _likeness(covariance: np.ndarray, places: np.ndarray, place: np.ndarray) -> float:
    """Positive if a potential of zero at `place` looks like an electrode's among those at `places`."""
    distance = np.maximum(np.linalg.norm(places - place, axis=1), 1e-3)
    between = np.maximum(np.linalg.norm(places[:, None] - places, axis=2), 1e-3)
    np.fill_diagonal(between, np.inf)
    neighbours, their_neighbours = (d**-4 / (d**-4).sum(axis=-1, keepdims=True) for d in (distance, between))
    unexplained = np.eye(len(places)) - their_neighbours

    # How far zero is from what its neighbours predict, against their own errors and against the average.
    error = neighbours @ covariance @ neighbours
    against_neighbours = error / (neighbours @ np.diag(unexplained @ covariance @ unexplained.T))
    against_average = error / covariance.mean()
    if against_neighbours > 4 or against_average > 1.5:
        return 0.0

    variance = np.diag(covariance)
    typical_difference = np.median(variance[:, None] + variance - 2 * covariance, axis=1)
    growth = np.corrcoef(np.log(variance / typical_difference), np.log(distance))[0, 1]
    return float(growth - 0.4 * against_average)
