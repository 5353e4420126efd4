"""From a table of recordings to the people that tests and folds count."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lgm.errors import InputError, listed
from lgm.evaluation.design import Design

_CONTROLS = {"c", "cn", "control", "controls", "ctl", "ctrl", "h", "hc", "healthy", "baseline", "rest"}
MOST_NAMED = 20
OTHER_COLUMN = {"group": "condition", "condition": "group"}


@dataclass(frozen=True, eq=False)
class People:
    """One unit for each person and group, sorted by person and then by group.

    Attributes:
        subjects: (n,) names.
        labels: (n,) indices into `groups`.
        rows: for each unit, the positions of its recordings in the study.
        paired: every person has a unit in every group. Otherwise everybody has exactly one.
    """

    by: str
    groups: tuple[str, ...]
    subjects: np.ndarray
    labels: np.ndarray
    rows: tuple[np.ndarray, ...]
    paired: bool
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def person(self) -> np.ndarray:
        """(n,) the number of each unit's person."""
        return np.arange(len(self)) // (len(self.groups) if self.paired else 1)

    @property
    def sizes(self) -> np.ndarray:
        """(k,) people in each group."""
        return np.bincount(self.labels, minlength=len(self.groups))

    def mean(self, per_recording: Any) -> np.ndarray:
        """(recordings, ...) to (n, ...): the mean over each unit's recordings. None becomes NaN."""
        values = np.asarray(per_recording, dtype=float)
        return np.stack([values[rows].mean(axis=0) for rows in self.rows])

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Each group's values; in the same order of people when paired."""
        return [values[self.labels == label] for label in range(len(self.groups))]

    def pair(self, names: Sequence[str]) -> tuple["People", np.ndarray]:
        """Two of the groups, named in their present order, and the mask of their units."""
        first, second = (self.groups.index(name) for name in names)
        keep = np.isin(self.labels, (first, second))
        rows = tuple(self.rows[unit] for unit in np.flatnonzero(keep))
        labels = (self.labels[keep] == second).astype(int)
        return replace(
            self, groups=tuple(names), subjects=self.subjects[keep], labels=labels, rows=rows
        ), keep

    def shuffles(self, count: int, seed: int) -> np.ndarray:
        """(1 + count, n) orders of the units: as they are, then shuffled (within people when paired)."""
        shape = (count, -1, len(self.groups) if self.paired else len(self))
        units = np.arange(len(self))
        shuffled = np.random.default_rng(seed).permuted(np.tile(units, count).reshape(shape), axis=-1)
        return np.vstack([units, shuffled.reshape(count, -1)])


def select_people(recordings: pd.DataFrame, design: Design) -> People:
    """The people that `design` compares. Raises InputError if the table cannot answer it."""
    table = recordings.reset_index(drop=True)
    for column in ("subject", "group", "condition"):
        table[column] = table[column].fillna("").astype(str) if column in table else ""
    for column, only in (("condition", design.condition), ("group", design.group)):
        if only is not None:
            table = table[table[column] == find(str(only), _levels(table, column), column)]
    by = design.by or _compared_column(table, design)
    groups = _groups(table, by, design)

    notes: list[str] = []
    table = _leave_out(table, table[by] == "", f"no {by}", notes)
    table = table[table[by].isin(groups)]
    for name in design.covariates:
        table = _leave_out(table, table[find(name, table.columns, "column")].isna(), f"no {name}", notes)
    n_groups = table.groupby("subject")[by].transform("nunique")
    per_person = n_groups.groupby(table["subject"]).first()
    paired = bool(len(table) and (per_person > 1).mean() >= 0.5)
    if paired:
        table = _leave_out(table, n_groups < len(groups), f"not recorded in every {by}", notes)
    else:
        table = _leave_out(table, n_groups > 1, f"in more than one {by}, while most people are in one", notes)

    _require_people(table, by, groups)
    other = OTHER_COLUMN[by]
    names = _levels(table, other)
    mixed = table[table[other] != ""].groupby(["subject", by])[other].nunique().gt(1).any()
    if mixed and not design.average:
        raise InputError(_which_is_meant(recordings, design, by, names))
    if len(names) > 1:
        how = "averaged within people" if mixed else "pooled"
        notes.append(f"The {other}s {listed(names, MOST_NAMED)} are {how}. design.{other} picks one.")
    units = table.groupby([table["subject"], table[by].map(groups.index)]).groups
    subjects, labels = (np.array(part) for part in zip(*units, strict=True))
    rows = tuple(np.asarray(index) for index in units.values())
    if len(table) > len(units):
        notes.append(f"Several recordings of a person in one {by} are averaged, and count as one.")
    return People(by, groups, subjects, labels.astype(int), rows, paired, tuple(notes))


def find(name: str, known: Iterable[str], what: str) -> str:
    """The known name that equals `name`, apart from letter case if need be."""
    known = list(map(str, known))
    matches = [k for k in known if k == name] or [k for k in known if k.casefold() == name.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    close = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"There is no {what} {name!r}. Found: {listed(known, MOST_NAMED) or 'none'}.{hint}")


def _levels(table: pd.DataFrame, column: str) -> list[str]:
    """A column's values, with controls last so that a difference reads as patients minus controls."""
    return sorted(set(table[column]) - {""}, key=lambda name: (name.casefold() in _CONTROLS, name))


def _compared_column(table: pd.DataFrame, design: Design) -> str:
    """The column that holds the values named in the design, or else the one that varies; group first."""
    named = {name.strip().casefold() for name in design.groups or ()}
    for column in OTHER_COLUMN:
        levels = _levels(table, column)
        if len(levels) > 1 and named <= {name.casefold() for name in levels}:
            return column
    return next((column for column in OTHER_COLUMN if len(_levels(table, column)) > 1), "group")


def _which_is_meant(recordings: pd.DataFrame, design: Design, by: str, names: Sequence[str]) -> str:
    """The question to ask where people were recorded in several `names`, with the answers that work."""
    other = OTHER_COLUMN[by]

    def works(**settings: Any) -> bool:
        try:
            select_people(recordings, replace(design, average=True, **settings))
        except InputError:
            return False
        return True

    choices = [_override(other, name) for name in names if works(**{other: name})]
    pick = f"Pick one with {' or '.join(choices[:5])}, or average" if choices else "Average"
    crossed = recordings.groupby("subject")[by].nunique().gt(1).any()  # the same question would come back
    turn = f" design.by={other} compares the {other}s instead." if works(by=other) and not crossed else ""
    return (
        f"People were recorded in several {other}s ({listed(names, MOST_NAMED)}), so which is meant when "
        f"{by}s are compared? {pick} each person over them with design.average=true.{turn}"
    )


def _override(setting: str, value: str) -> str:
    """As it has to be typed, for the shell and for Hydra."""
    plain = re.fullmatch(r"[A-Za-z][\w-]*|\d+", value, re.ASCII)
    return f"design.{setting}={value}" if plain else f"\"design.{setting}='{value}'\""


def _groups(table: pd.DataFrame, by: str, design: Design) -> tuple[str, ...]:
    levels = _levels(table, by)
    groups = tuple(dict.fromkeys(find(name, levels, by) for name in design.groups or levels))
    if len(groups) < 2:
        raise InputError(
            f"A comparison needs two groups or two conditions. The {by} column has: "
            f"{listed(groups, MOST_NAMED) or 'nothing'}. Use experiment=fit for recordings without groups."
        )
    return groups


def _leave_out(table: pd.DataFrame, mask: pd.Series, reason: str, notes: list[str]) -> pd.DataFrame:
    if mask.any():
        names = listed(table.loc[mask, "subject"].unique(), MOST_NAMED)
        notes.append(f"Left out of the statistics ({reason}): {names}.")
    return table[~mask]


def _require_people(table: pd.DataFrame, by: str, groups: Sequence[str]) -> None:
    for group in groups:
        subjects = table.loc[table[by] == group, "subject"].unique()
        if len(subjects) < 2:
            has = f"one usable person, {subjects[0]}," if len(subjects) else "nobody usable"
            raise InputError(
                f"The {by} {group!r} has {has} and needs two. Check its spelling, or name those to compare "
                f"in design.groups (found: {listed(groups, MOST_NAMED)})."
            )
