"""Small patches of cortex, each with the scalp patterns that a source in or near it could have."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from lgm.errors import InputError, listed
from lgm.head.lead_field import BACKGROUND, LeadField

SPACING = 0.018  # in metres, between the centres of a region's parcels
# Prior weights against the whole cortex. The eyes count as much as a lobe. A source just under a sensor looks
# much like that sensor alone, so the sensors count little, and take only what fits them far better.
EYE_WEIGHT, SENSOR_WEIGHT = 0.1, 1e-4
N_PATTERNS = 12  # kept of each. The rest hold less than the error that is allowed for the sensors


@dataclass(frozen=True, eq=False)
class Parcels:
    """The candidates for a source, at p of a recording's channels.

    Attributes:
        used: (p,) which of the recording's channels these are.
        patterns: (J, p, r). A source in parcel j has the pattern `patterns[j]` times a standard normal.
        labels: (J,) each one's region. The eyes and single sensors, which stand for muscle, are BACKGROUND.
        is_sensor: (J,) which are the single sensors.
        weights: (J,) their shares of the cortex.
        power: (J,) how strongly the sensors see each; 0 for the artefacts.
        places: (J, 3), NaN where unknown.
    """

    used: np.ndarray
    patterns: np.ndarray
    labels: np.ndarray
    is_sensor: np.ndarray
    weights: np.ndarray
    power: np.ndarray
    places: np.ndarray
    is_eeg: bool

    @classmethod
    def of(cls, head: LeadField, channels: Sequence[str], misplacement: float) -> "Parcels":
        """`misplacement` is how far, in metres, the head may be wrong about a source's place."""
        used, gain = shared_gain(head, channels)
        labels, p = np.array(head.labels), len(used)
        cells = _cells(head)
        patterns, power = np.zeros((len(cells), p, N_PATTERNS)), np.zeros(len(cells))
        for j, cell in enumerate(cells):
            near, shares = _neighbourhood(head, cell, misplacement)
            spread = (gain[:, near] * np.sqrt(shares)[:, None]).reshape(p, -1)
            axes, sizes, _ = np.linalg.svd(spread, full_matrices=False)
            patterns[j, :, : len(sizes)] = (axes * sizes)[:, :N_PATTERNS]
            power[j] = np.sum(sizes**2)

        artefacts = np.zeros((p + 1, p, N_PATTERNS))
        artefacts[:p, :, 0] = np.eye(p)
        if head.eyes is not None:
            eyes = head.eyes[[head.channels.index(channels[i]) for i in used], :N_PATTERNS]
            artefacts[p, :, : eyes.shape[1]] = eyes
        artefacts = artefacts[: p + (head.eyes is not None)]
        patterns, n = np.vstack([patterns, artefacts]), len(artefacts)
        patterns -= head.is_eeg * patterns.mean(axis=1, keepdims=True)
        weights = [len(cell) / len(labels) for cell in cells] + [SENSOR_WEIGHT / p] * p + [EYE_WEIGHT]
        places = np.full((len(patterns), 3), np.nan)
        if head.positions is not None:
            places[: len(cells)] = [head.positions[cell].mean(axis=0) for cell in cells]
        return cls(
            used=used,
            patterns=patterns / np.linalg.norm(patterns, axis=(1, 2), keepdims=True),
            labels=np.array([labels[cell[0]] for cell in cells] + [BACKGROUND] * n),
            is_sensor=np.isin(np.arange(len(patterns)), len(cells) + np.arange(p)),
            weights=np.array(weights[: len(patterns)]),
            power=np.pad(power / power.mean(), (0, n)),
            places=places,
            is_eeg=head.is_eeg,
        )

    def sensor_shares(self) -> np.ndarray:
        """(p,) each sensor's share of a typical pattern. Electrodes count alike; MEG has two units."""
        p = self.patterns.shape[1]
        return np.full(p, 1 / p) if self.is_eeg else np.diag(self.background())

    def background(self) -> np.ndarray:
        """(p, p) the covariance of independent sources all over the cortex, with a trace of 1."""
        scaled = self.patterns * np.sqrt(self.power * self.weights)[:, None, None]
        covariance = np.tensordot(scaled, scaled, ((0, 2), (0, 2)))
        return covariance / np.trace(covariance)


def shared_gain(head: LeadField, channels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Which of `channels` the head has, and their gain (p, n, k), under the average reference if EEG."""
    rows = {name.casefold(): row for row, name in enumerate(head.channels)}
    used = np.flatnonzero([name.casefold() in rows for name in channels])
    if 2 * len(used) <= len(channels):
        lacking = listed(name for name in channels if name.casefold() not in rows)
        raise InputError(f"The head model lacks half or more of the channels: {lacking}.")
    gain = head.gain[[rows[name.casefold()] for name in channels if name.casefold() in rows]]
    return used, gain - head.is_eeg * gain.mean(axis=0)


def _cells(head: LeadField) -> list[np.ndarray]:
    """The sources of each parcel. Each new centre is the source of a region furthest from its others."""
    if head.positions is None:
        return list(np.arange(len(head.labels))[:, None])
    cells = []
    for label in dict.fromkeys(head.labels):
        members = np.flatnonzero(np.array(head.labels) == label)
        places = head.positions[members]
        distances = cdist(places, places[[cdist(places, places.mean(axis=0, keepdims=True)).argmin()]])
        while (nearest := distances.min(axis=1)).max() > SPACING:
            distances = np.hstack([distances, cdist(places, places[[nearest.argmax()]])])
        cells += [members[distances.argmin(axis=1) == k] for k in range(distances.shape[1])]
    return cells


def _neighbourhood(head: LeadField, cell: np.ndarray, misplacement: float) -> tuple[np.ndarray, np.ndarray]:
    """The sources that one in `cell` could be mistaken for, and their Gaussian shares."""
    if head.positions is None or not misplacement:
        return cell, np.full(len(cell), 1 / len(cell))
    shares = np.exp(-cdist(head.positions, head.positions[cell], "sqeuclidean") / (2 * misplacement**2))
    shares = shares.sum(axis=1)
    near = np.flatnonzero(shares > 1e-3 * shares.max())
    return near, shares[near] / shares.sum()
