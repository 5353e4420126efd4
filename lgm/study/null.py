"""What geometry alone would give: the study's pipeline on sources that never interact."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.recordings import Cohort
from lgm.simulate.dipoles import background_covariances, from_dipoles
from lgm.study.matching import Match, match_head
from lgm.study.study import NullFits, Study

MATCHED = ("sensor_noise", "noise_share", "common_gain", "directions_removed", "misfit")
_HEADS = 8  # draws of the dipoles, over which the shape of their eigenvalues is averaged


def fit_null(study: Study, band: str, n_recordings: int, seed: int) -> NullFits:
    """Independent dipoles, with the sensor noise and cleaning of each person's first recording."""
    if study.positions is None:
        raise InputError("It needs the positions of all electrodes.")
    # Longer than needed, since cleaning trims the null as it does the cohort.
    head = study.positions, study.channels, 1.1 * study.seconds + 10, study.sfreq
    seeds = np.random.default_rng(seed).integers(2**32, size=n_recordings).tolist()
    table = pd.DataFrame({"subject": [f"null-{number + 1}" for number in range(n_recordings)]})
    first = study.recordings["subject"].drop_duplicates().index
    matches = _matches(study, study.positions, band, first, n_recordings)
    # Under the average reference the recorded one leaves no trace, unless cleaning acted on it.
    is_averaged, identity = study.reference == "average", np.eye(len(study.channels))
    sources = [
        partial(_raw, head, own, noise, identity if is_averaged and not match.n_removed else match.mixing)
        for own, (noise, match) in zip(seeds, matches, strict=True)
    ]
    records = [(noise, m.noise_share, m.common_gain, m.n_removed, m.misfit) for noise, m in matches]
    networks = study.fit_like(Cohort(table, sources), [band]).networks[band]
    return NullFits(networks, pd.DataFrame(records, columns=list(MATCHED)), seed)


def _matches(
    study: Study, positions: np.ndarray, band: str, rows: Sequence[int], count: int
) -> list[tuple[float, Match]]:
    """The sensor noise and match of `count` of these recordings, evenly from the cleanest to the noisiest."""
    low, high = study.bands[band]
    heads = background_covariances(positions, (low, high), study.sfreq, _HEADS)
    n_samples, summaries, networks = (
        2 * (high - low) * study.seconds,
        study.summaries[band],
        study.networks[band],
    )
    matches = [
        match_head(summaries[r].covariance, networks[r].basis.shape[1], n_samples, heads) for r in rows
    ]
    matches.sort(key=lambda match: match.noise_share)
    chosen = [matches[int((number + 0.5) * len(matches) / count)] for number in range(count)]
    # White noise has only part of its power in the band.
    unit = np.einsum("hii->hi", heads).mean() * study.sfreq / 2 / (high - low)
    return [(float(np.sqrt(unit * m.noise_share / (1 - m.noise_share))), m) for m in chosen]


def _raw(head: tuple, seed: int, sensor_noise: float, mixing: np.ndarray) -> Any:
    positions, channels, seconds, sfreq = head
    simulation = from_dipoles(positions, channels, seconds, sfreq, seed, sensor_noise=sensor_noise)
    return replace(simulation, data=mixing @ simulation.data).to_raw()
