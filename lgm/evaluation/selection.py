"""From a table of recordings to the people that tests and folds count."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lgm.errors import InputError, listed
from lgm.evaluation.design import Design
from lgm.evaluation.people import People

_CONTROLS = {"c", "cn", "control", "controls", "ctl", "ctrl", "h", "hc", "healthy", "baseline", "rest"}
MOST_NAMED = 20
EVERYBODY = "everybody"
OTHER_COLUMN = {"group": "condition", "condition": "group"}


def select_people(recordings: pd.DataFrame, design: Design) -> People:
    """The people that `design` compares in one column. Raises InputError if the table cannot answer it."""
    table = chosen_rows(recordings, design)
    by = design.by if isinstance(design.by, str) else _compared_column(table, design)
    if design.scores and not levels(table, by):
        table = table.assign(**{by: EVERYBODY})
    groups, notes = compared_levels(table, by, design.groups, fewest=2 - bool(design.scores)), list[str]()
    table, paired = one_layout(complete_rows(table, {by: groups}, design, notes), by, groups, notes)
    require_people(table, by, groups)
    other = OTHER_COLUMN[by]
    names = levels(table, other)
    mixed = table[table[other] != ""].groupby(["subject", by])[other].nunique().gt(1).any()
    if mixed and not design.average:
        raise InputError(_which_is_meant(recordings, design, by, names))
    if len(names) > 1:
        how = "averaged within people" if mixed else "pooled"
        notes.append(f"The {other}s {listed(names, MOST_NAMED)} are {how}. design.{other} picks one.")
    people = as_people(table, by, groups, paired)
    if len(table) > len(people):
        notes.append(f"Several recordings of a person in one {by} are averaged, and count as one.")
    return replace(people, notes=tuple(notes))


def chosen_rows(recordings: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Under their new names, and by their positions: the recordings of the design's condition and group."""
    table = recordings.reset_index(drop=True)
    for column in ("subject", "group", "condition"):
        table[column] = table[column].fillna("").astype(str) if column in table else ""
    table = design.relabelled(table)
    for column, only in (("condition", design.condition), ("group", design.group)):
        if only is not None:
            table = table[table[column] == find(str(only), levels(table, column), column)]
    return table


def complete_rows(
    table: pd.DataFrame, compared: Mapping[str, Sequence[str]], design: Design, notes: list[str]
) -> pd.DataFrame:
    """Those that have a `compared` value in each of its columns, and every covariate."""
    for by, groups in compared.items():
        table = leave_out(table, table[by] == "", f"no {by}", notes)
        table = table[table[by].isin(groups)]
    for name in design.covariates:
        table = leave_out(table, table[find(name, table.columns, "column")].isna(), f"no {name}", notes)
    return table


def one_layout(
    table: pd.DataFrame, by: str, groups: Sequence[str], notes: list[str]
) -> tuple[pd.DataFrame, bool]:
    """The people who are in all `groups`, or those who are in one, whichever most are; and if in all."""
    n_groups = table.groupby("subject")[by].transform("nunique")
    per_person = n_groups.groupby(table["subject"]).first()
    if len(table) and (per_person > 1).mean() >= 0.5:
        return leave_out(table, n_groups < len(groups), f"not recorded in every {by}", notes), True
    return leave_out(
        table, n_groups > 1, f"in more than one {by}, while most people are in one", notes
    ), False


def as_people(
    table: pd.DataFrame, by: str, groups: Sequence[str], paired: bool, weights: pd.Series | None = None
) -> People:
    units = table.groupby([table["subject"], table[by].map(list(groups).index)]).groups
    subjects, labels = (np.array(part) for part in zip(*units, strict=True))
    rows = tuple(np.asarray(index) for index in units.values())
    by_unit = None if weights is None else tuple(weights[own].to_numpy(float) for own in rows)
    return People(by, tuple(groups), subjects, labels.astype(int), rows, paired, weights=by_unit)


def find(name: str, known: Iterable[str], what: str) -> str:
    """The known name that equals `name`, apart from letter case if need be."""
    known = list(map(str, known))
    matches = [k for k in known if k == name] or [k for k in known if k.casefold() == name.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    close = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"There is no {what} {name!r}. Found: {listed(known, MOST_NAMED) or 'none'}.{hint}")


def levels(table: pd.DataFrame, column: str) -> list[str]:
    """A column's values, with controls last so that a difference reads as patients minus controls."""
    return sorted(set(table[column]) - {""}, key=lambda name: (name.casefold() in _CONTROLS, name))


def _compared_column(table: pd.DataFrame, design: Design) -> str:
    """The column that holds the values named in the design, or else the one that varies; group first."""
    named = {name.strip().casefold() for name in design.groups or ()}
    for column in OTHER_COLUMN:
        known = levels(table, column)
        if len(known) > 1 and named <= {name.casefold() for name in known}:
            return column
    return next((column for column in OTHER_COLUMN if len(levels(table, column)) > 1), "group")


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
    turn += " design.by=[group,condition] tests both, and their interaction."
    return (
        f"People were recorded in several {other}s ({listed(names, MOST_NAMED)}), so which is meant when "
        f"{by}s are compared? {pick} each person over them with design.average=true.{turn}"
    )


def _override(setting: str, value: str) -> str:
    """As it has to be typed, for the shell and for Hydra."""
    plain = re.fullmatch(r"[A-Za-z][\w-]*|\d+", value, re.ASCII)
    return f"design.{setting}={value}" if plain else f"\"design.{setting}='{value}'\""


def compared_levels(
    table: pd.DataFrame, by: str, named: Sequence[str] | None, fewest: int = 2
) -> tuple[str, ...]:
    known = levels(table, by)
    groups = tuple(dict.fromkeys(find(name, known, by) for name in named or known))
    if len(groups) < fewest:
        raise InputError(
            f"A comparison needs two groups or two conditions. The {by} column has: "
            f"{listed(groups, MOST_NAMED) or 'nothing'}. Name a score in design.scores, or use "
            "experiment=fit for recordings without groups."
        )
    return groups


def leave_out(table: pd.DataFrame, mask: pd.Series, reason: str, notes: list[str]) -> pd.DataFrame:
    if mask.any():
        names = listed(table.loc[mask, "subject"].unique(), MOST_NAMED)
        notes.append(f"Left out of the statistics ({reason}): {names}.")
    return table[~mask]


def require_people(table: pd.DataFrame, by: str, groups: Sequence[str]) -> None:
    for group in groups:
        subjects = table.loc[table[by] == group, "subject"].unique()
        if len(subjects) < 2:
            has = f"one usable person, {subjects[0]}," if len(subjects) else "nobody usable"
            raise InputError(
                f"The {by} {group!r} has {has} and needs two. Check its spelling, or name those to compare "
                f"in design.groups (found: {listed(groups, MOST_NAMED)})."
            )
