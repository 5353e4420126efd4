"""Columns of the cohort table as numbers for each person."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.evaluation.people import People, Term
from lgm.evaluation.selection import find
from lgm.evaluation.statistics.regression import can_adjust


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
            parts.append(replace(people, weights=None).mean(pd.get_dummies(column)))
    return np.hstack(parts)


def check_adjustable(term: Term, names: Sequence[str]) -> None:
    pairs = map(term.people.pair, combinations(term.people.groups, 2))
    if term.covariates.size and not all(can_adjust(two, term.beside_ranks[keep]) for two, keep in pairs):
        raise InputError(
            f"Cannot adjust for {', '.join(names) or 'the other factor'}: that leaves no difference in "
            f"{term.people.by} to test, or too few people. Name fewer in design.covariates."
        )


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
