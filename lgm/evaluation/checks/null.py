"""The cohort beside its dipole null: sources that never interact, through the same pipeline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from lgm.evaluation.design import Design
from lgm.evaluation.results import DipoleNull
from lgm.evaluation.statistics.ranks import holm
from lgm.network import Network
from lgm.network.measures import MEASURES, measure_table, tested_measures
from lgm.study import Controls, Study
from lgm.study.null import fit_null
from lgm.study.shelf import pick

_EDGE_COLUMNS = ["channel_a", "channel_b", "distance", "cohort", "null", "p_corrected", "excess"]


def dipole_null(
    study: Study,
    bands: Sequence[str],
    n_recordings: int = Controls.null_recordings,
    seed: int = 0,
    level: float = 0.05,
) -> dict[str, DipoleNull]:
    """Set the study beside independent dipoles in each of `bands`. A null that it lacks is fitted now.

        null = dipole_null(study, ["alpha"])["alpha"]

    Args:
        n_recordings, seed: of the simulated people.
        level: of the test for edges that are more frequent than in the null.
    """
    bands = (
        Controls(null_recordings=n_recordings, null_bands=bands).for_bands(list(study.bands)).null_bands or ()
    )
    for band in bands:
        held = study.nulls.get(band)
        if not held or (len(held.matched), held.seed) != (n_recordings, seed):
            study = replace(study, nulls=study.nulls | {band: fit_null(study, band, n_recordings, seed)})
    return {band: _beside_null(study, band, None, level, len(bands)) for band in bands}


def primary_null(
    study: Study, design: Design, rows: np.ndarray | None = None
) -> tuple[dict[str, DipoleNull], list[str]]:
    """The null that the study holds for the primary band, beside these recordings, and notes on it."""
    band, asked = design.primary(list(study.bands)), design.null_recordings
    if not asked:
        return {}, []
    if band not in study.nulls:
        reason = study.not_fitted.get("nulls", f"The study was fitted without one for the {band} band.")
        return {}, [f"The dipole null was not run. {reason}"]
    held, seed = len(study.nulls[band].matched), study.nulls[band].seed
    notes = [f"The dipole null has {held} recordings, not {asked}"] * (held != asked)
    notes += [f"The dipole null has the seed {seed}, not {design.seed}"] * (seed != design.seed)
    notes = [f"{note}: that is set when the study is fitted." for note in notes]
    return {band: _beside_null(study, band, rows, design.level, 1)}, notes


def _beside_null(study: Study, band: str, rows: np.ndarray | None, level: float, n_bands: int) -> DipoleNull:
    """Each person counts once, by their first recording."""
    subjects = study.recordings["subject"] if rows is None else study.recordings["subject"].iloc[rows]
    cohort, null = pick(study.networks[band], subjects.drop_duplicates().index), study.nulls[band]
    found = compare_with_null(cohort, null.networks, level, n_bands)
    return replace(found, matched=null.matched, sentence=f"{found.sentence} {_described(null.matched)}")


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
