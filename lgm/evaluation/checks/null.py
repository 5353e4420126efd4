"""What geometry alone would give: the study's pipeline on sources that never interact."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from lgm.errors import InputError
from lgm.evaluation.checks.matching import Match, match_head
from lgm.evaluation.design import Design
from lgm.evaluation.results import MATCHED, DipoleNull
from lgm.evaluation.statistics.ranks import holm
from lgm.network import Network
from lgm.network.measures import MEASURES, measure_table, tested_measures
from lgm.recordings.cohorts.cohort import Cohort
from lgm.simulate.dipoles import background_covariances, from_dipoles

if TYPE_CHECKING:
    from lgm.study import Study

_EDGE_COLUMNS = ["channel_a", "channel_b", "distance", "cohort", "null", "p_corrected", "excess"]
_HEADS = 8  # draws of the dipoles, over which the shape of their eigenvalues is averaged


def dipole_null(
    study: "Study",
    bands: Sequence[str],
    n_recordings: int = Design.null_recordings,
    seed: int = 0,
    level: float = 0.05,
    rows: np.ndarray | None = None,
) -> dict[str, DipoleNull]:
    """Set the study's recordings (or these `rows`) beside independent dipoles, in each of `bands`.

    Each person counts once, by their first recording. The null takes their sensor noise and cleaning.
    """
    if not n_recordings:
        return {}
    if study.positions is None:
        raise InputError("It needs the positions of all electrodes.")
    # Longer than needed, since cleaning trims the null as it does the cohort.
    head = study.positions, study.channels, 1.1 * study.seconds + 10, study.sfreq
    seeds = np.random.default_rng(seed).integers(2**32, size=n_recordings).tolist()
    table = pd.DataFrame({"subject": [f"null-{number + 1}" for number in range(n_recordings)]})
    subjects = study.recordings["subject"] if rows is None else study.recordings["subject"].iloc[rows]
    first, nulls = subjects.drop_duplicates().index, {}
    for band in bands:
        matches = _matches(study, study.positions, band, first, n_recordings)
        sources = [
            partial(_raw, head, own, noise, match.mixing)
            for own, (noise, match) in zip(seeds, matches, strict=True)
        ]
        null = study.fit_like(Cohort(table, sources), [band]).networks[band]
        found = compare_with_null([study.networks[band][row] for row in first], null, level, len(bands))
        records = [(noise, m.noise_share, m.common_gain, m.n_removed, m.misfit) for noise, m in matches]
        matched = pd.DataFrame(records, columns=list(MATCHED))
        nulls[band] = replace(found, matched=matched, sentence=f"{found.sentence} {_described(matched)}")
    return nulls


def _matches(
    study: "Study", positions: np.ndarray, band: str, rows: Sequence[int], count: int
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


def _described(matched: pd.DataFrame) -> str:
    usual, shares = matched.median(), 100 * matched["noise_share"]
    return (
        f"The null has the cohort's reference, its sensor noise (a median of {shares.median():.1f}% of the "
        f"null's power in the band, from {shares.min():.1f}% to {shares.max():.1f}%) and its removed "
        f"directions (a median of {usual['directions_removed']:g}). Their smaller eigenvalues agree to "
        f"{usual['misfit']:.1f} dB."
    )


def compare_with_null(
    cohort: Sequence[Network], null: Sequence[Network], level: float, n_bands: int = 1
) -> DipoleNull:
    """Counts side by side, and Fisher's exact test of each edge, corrected over pairs and bands."""
    sources = {"cohort": measure_table(cohort), "null": measure_table(null)}
    counts = pd.concat([table.assign(source=name) for name, table in sources.items()], ignore_index=True)
    has_edges = cohort[0].has_edges
    edges = _edges(cohort, null, level, n_bands) if has_edges else pd.DataFrame(columns=_EDGE_COLUMNS)

    real, simulated = (table.median() for table in sources.values())
    parts = [
        f"{simulated[m]:g} {MEASURES[m].noun} (the cohort: {real[m]:g})"
        for m in tested_measures()
        if pd.notna(real[m])
    ]
    sentence = f"Sources that never interact give a median of {', '.join(parts)}."
    if has_edges:
        sentence += f" Edges more frequent than they explain: {edges['excess'].sum()}."
    return DipoleNull(counts[["source", *tested_measures()]], edges, sentence)


def _edges(cohort: Sequence[Network], null: Sequence[Network], level: float, n_bands: int) -> pd.DataFrame:
    channels, positions = np.array(cohort[0].channels), np.asarray(cohort[0].positions)
    a, b = np.triu_indices(len(channels), 1)
    seen, expected = (np.sum([net.weights[a, b] > 0 for net in nets], axis=0) for nets in (cohort, null))
    chance = stats.hypergeom(len(cohort) + len(null), seen + expected, len(cohort))
    # A pair that is an edge almost never, or almost always, cannot reach the level and need not be paid for.
    possible = chance.sf(np.minimum(seen + expected, len(cohort)) - 1) <= level
    corrected = np.ones(len(seen))
    corrected[possible] = np.minimum(holm(chance.sf(seen - 1)[possible]) * n_bands, 1)
    columns = (
        channels[a],
        channels[b],
        np.linalg.norm(positions[a] - positions[b], axis=1),
        seen / len(cohort),
        expected / len(null),
        corrected,
        corrected <= level,
    )
    return pd.DataFrame(dict(zip(_EDGE_COLUMNS, columns, strict=True)))


def _raw(head: tuple, seed: int, sensor_noise: float, mixing: np.ndarray) -> Any:
    positions, channels, seconds, sfreq = head
    simulation = from_dipoles(positions, channels, seconds, sfreq, seed, sensor_noise=sensor_noise)
    return replace(simulation, data=mixing @ simulation.data).to_raw()
