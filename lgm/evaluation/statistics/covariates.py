"""Columns of the cohort table as numbers for each person."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.evaluation.design import Design
from lgm.evaluation.people import People, find, select_people
from lgm.evaluation.statistics.regression import can_adjust


def check_design(recordings: pd.DataFrame, design: Design, bands: Sequence[str] = ()) -> None:
    """Raise InputError if the cohort's table cannot answer `design`. Call it before fitting anything."""
    if bands:
        design.primary(list(bands))
    people = select_people(recordings, design)
    covariate_matrix(recordings, people, design.covariates)
    for name in design.scores:
        score_values(recordings, people, name)


def is_numeric(column: pd.Series) -> bool:
    """Whether everything that is filled in is a number."""
    return bool(_numbers(column.dropna()).notna().all())


def covariate_matrix(recordings: pd.DataFrame, people: People, names: Sequence[str]) -> np.ndarray:
    """(n, c): numeric covariates as they are, and an indicator for each category of the others."""
    parts = [np.empty((len(people), 0))]
    for name in names:
        column = recordings[find(name, recordings.columns, "column")]
        # A few words among numbers would turn every age into a category.
        if _numbers(column).count() > column.count() / 2:
            parts.append(score_values(recordings, people, name)[:, None])
        else:
            parts.append(people.mean(pd.get_dummies(column)))
    matrix = np.hstack(parts)
    pairs = map(people.pair, combinations(people.groups, 2))
    if names and not all(can_adjust(two, matrix[keep]) for two, keep in pairs):
        raise InputError(
            f"Cannot adjust for {', '.join(names)}: that leaves no difference in {people.by} to test, "
            "or too few people. Name fewer in design.covariates."
        )
    return matrix


def score_values(recordings: pd.DataFrame, people: People, name: str) -> np.ndarray:
    """(n,) a numeric column, with NaN where a person has no value."""
    column = recordings[find(name, recordings.columns, "column")]
    numbers = _numbers(column)
    words = column[column.notna() & numbers.isna()]
    if len(words):
        raise InputError(f"The column {name!r} must hold numbers or empty cells, but has {words.iloc[0]!r}.")
    return np.array([numbers.iloc[rows].mean() for rows in people.rows], dtype=float)


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))
