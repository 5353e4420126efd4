"""What geometry alone would give: the study's pipeline on sources that never interact."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from lgm.errors import InputError
from lgm.evaluation.counts import network_counts
from lgm.evaluation.design import MEASURES, NOUNS, Design
from lgm.evaluation.ranks import holm
from lgm.evaluation.results import DipoleNull
from lgm.network import Network
from lgm.recordings.cohort import Cohort
from lgm.simulate.dipoles import from_dipoles

if TYPE_CHECKING:
    from lgm.study import Study

_EDGE_COLUMNS = ["channel_a", "channel_b", "distance", "cohort", "null", "p_corrected", "excess"]


def dipole_null(
    study: "Study",
    bands: Sequence[str],
    n_recordings: int = Design.null_recordings,
    seed: int = 0,
    level: float = 0.05,
    rows: np.ndarray | None = None,
) -> dict[str, DipoleNull]:
    """Set the study's recordings (or these `rows`) beside independent dipoles, in each of `bands`.

    Each person counts once, by their first recording.
    """
    if not n_recordings:
        return {}
    if study.positions is None:
        raise InputError("It needs the positions of all electrodes.")
    # Longer than needed, since cleaning trims the null as it does the cohort.
    head = study.positions, study.channels, 1.1 * study.seconds + 10, study.sfreq
    seeds = np.random.default_rng(seed).integers(2**32, size=n_recordings).tolist()
    table = pd.DataFrame({"subject": [f"null-{number + 1}" for number in range(n_recordings)]})
    null = study.fit_like(Cohort(table, [partial(_raw, *head, seed=s) for s in seeds]), list(bands))

    subjects = study.recordings["subject"] if rows is None else study.recordings["subject"].iloc[rows]
    first = subjects.drop_duplicates().index
    return {
        band: compare_with_null(
            [study.networks[band][row] for row in first], null.networks[band], level, len(bands)
        )
        for band in bands
    }


def compare_with_null(
    cohort: Sequence[Network], null: Sequence[Network], level: float, n_bands: int = 1
) -> DipoleNull:
    """Counts side by side, and Fisher's exact test of each edge, corrected over pairs and bands."""
    sources = {"cohort": network_counts(cohort), "null": network_counts(null)}
    counts = pd.concat([table.assign(source=name) for name, table in sources.items()], ignore_index=True)
    has_edges = cohort[0].has_edges
    edges = _edges(cohort, null, level, n_bands) if has_edges else pd.DataFrame(columns=_EDGE_COLUMNS)

    real, simulated = (table.median() for table in sources.values())
    parts = [f"{simulated[m]:g} {NOUNS[m]} (the cohort: {real[m]:g})" for m in MEASURES if pd.notna(real[m])]
    sentence = f"Sources that never interact give a median of {', '.join(parts)}."
    if has_edges:
        sentence += f" Edges more frequent than they explain: {edges['excess'].sum()}."
    return DipoleNull(counts[["source", *MEASURES]], edges, sentence)


def _edges(cohort: Sequence[Network], null: Sequence[Network], level: float, n_bands: int) -> pd.DataFrame:
    channels, positions = np.array(cohort[0].channels), np.asarray(cohort[0].positions)
    a, b = np.triu_indices(len(channels), 1)
    seen, expected = (
        np.sum([net.partial_coherence[a, b] > 0 for net in nets], axis=0) for nets in (cohort, null)
    )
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


def _raw(positions: np.ndarray, channels: Sequence[str], seconds: float, sfreq: float, seed: int) -> Any:
    return from_dipoles(positions, channels, seconds, sfreq, seed).to_raw()
