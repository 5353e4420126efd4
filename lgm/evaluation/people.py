"""The people that tests and folds count, and the questions that are put to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import Any, NamedTuple

import numpy as np
from scipy import stats


class Change(NamedTuple):
    """The first of two conditions, or groups, minus the second.

    Attributes:
        within: whether everybody was recorded in both. Otherwise a unit is twice a person's value, with the
            sign of their condition, so that a group's mean is again its change.
    """

    first: str
    second: str
    within: bool


@dataclass(frozen=True, eq=False)
class People:
    """One unit for each person and group, sorted by person and then by group.

    Attributes:
        subjects: (n,) names.
        labels: (n,) indices into `groups`.
        rows: for each unit, the positions of its recordings in the study.
        paired: every person has a unit in every group. Otherwise everybody has exactly one.
        weights: for each unit, those of its recordings. None for equal ones.
        change: what the weights subtract, for an interaction.
        score: (n,) the column `by`, where that is a score. It is then compared within the groups.
    """

    by: str
    groups: tuple[str, ...]
    subjects: np.ndarray
    labels: np.ndarray
    rows: tuple[np.ndarray, ...]
    paired: bool
    notes: tuple[str, ...] = ()
    weights: tuple[np.ndarray, ...] | None = None
    change: Change | None = None
    score: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def person(self) -> np.ndarray:
        """(n,) the number of each unit's person."""
        return np.arange(len(self)) // (len(self.groups) if self.paired else 1)

    @property
    def strata(self) -> np.ndarray:
        """(n,) the units that share an intercept, and may trade places."""
        if self.score is not None:
            return self.labels
        return self.person if self.paired else np.zeros(len(self), dtype=int)

    @property
    def sizes(self) -> np.ndarray:
        """(k,) people in each group."""
        return np.bincount(self.labels, minlength=len(self.groups))

    @property
    def sides(self) -> tuple[str, ...]:
        """The names of those compared."""
        return self.groups if self.score is None else (f"higher {self.by}", f"lower {self.by}")

    @property
    def n_comparisons(self) -> int:
        return comb(len(self.sides), 2)

    @property
    def is_ranked(self) -> bool:
        """Between people, ranks would turn two main effects into an interaction."""
        return self.change is None or self.change.within

    def ranks(self, values: np.ndarray) -> np.ndarray:
        """What is tested of `values` (n, ...)."""
        return stats.rankdata(values, axis=0) if self.is_ranked else values

    def mean(self, per_recording: Any) -> np.ndarray:
        """(recordings, ...) to (n, ...): the weighted mean of each unit's recordings. None becomes NaN."""
        values = np.asarray(per_recording, dtype=float)
        if self.weights is None:
            return np.stack([values[rows].mean(axis=0) for rows in self.rows])
        sums = [np.tensordot(own, values[rows], 1) for rows, own in zip(self.rows, self.weights, strict=True)]
        # Changes that are equal but for rounding must tie.
        unit = np.ldexp(1.0, np.frexp(np.nan_to_num(np.abs(values)).max(axis=0))[1] - 40)
        return np.asarray(np.rint(np.stack(sums) / unit) * unit)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Each side's values; in the same order of people when paired. A score is cut at its mean rank."""
        if self.score is None:
            return [values[self.labels == label] for label in range(len(self.groups))]
        is_high = stats.rankdata(self.score) > (len(self) + 1) / 2
        return [values[is_high], values[~is_high]]

    def take(self, keep: np.ndarray) -> "People":
        """The units of a mask."""
        units = np.flatnonzero(keep)
        return replace(
            self,
            subjects=self.subjects[keep],
            labels=self.labels[keep],
            rows=tuple(self.rows[unit] for unit in units),
            weights=self.weights and tuple(self.weights[unit] for unit in units),
            score=None if self.score is None else self.score[keep],
        )

    def pair(self, names: Sequence[str]) -> tuple["People", np.ndarray]:
        """Two of the sides, named in their present order, and the mask of their units."""
        if self.score is not None:
            return self, np.ones(len(self), bool)
        first, second = (self.groups.index(name) for name in names)
        keep = np.isin(self.labels, (first, second))
        labels = (self.labels[keep] == second).astype(int)
        return replace(self.take(keep), groups=tuple(names), labels=labels), keep

    def shuffles(self, count: int, seed: int) -> np.ndarray:
        """(1 + count, n) orders of the units: as they are, then shuffled within the `strata`."""
        units, rng = np.arange(len(self)), np.random.default_rng(seed)
        shuffled = np.tile(units, (count, 1))
        if self.paired:
            shuffled = rng.permuted(shuffled.reshape(count, -1, len(self.groups)), axis=-1).reshape(count, -1)
        else:
            for inside in self.strata == np.unique(self.strata)[:, None]:
                shuffled[:, inside] = rng.permuted(shuffled[:, inside], axis=1)
        return np.vstack([units, shuffled])


@dataclass(frozen=True, eq=False)
class Term:
    """One question: "group", "condition", "interaction" or a score. `covariates` (n, c) are adjusted for."""

    name: str
    people: People
    covariates: np.ndarray

    @property
    def is_score(self) -> bool:
        return self.people.score is not None

    @cached_property
    def beside_ranks(self) -> np.ndarray:
        """The covariates of a model of ranks: their own ranks, and the squares of those.

        Ranks are far from linear in a skewed covariate, and what a line misses would pass for the effect.
        """
        if not self.people.is_ranked:
            return self.covariates
        ranks = stats.rankdata(self.covariates, axis=0)
        return np.hstack([ranks, ranks**2])
