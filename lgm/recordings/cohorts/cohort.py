"""A cohort: who was recorded, and where each recording is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import pandas as pd

from lgm.errors import InputError
from lgm.recordings.events import named_epochs
from lgm.recordings.preprocess import as_list

KEYS = ("recording", "subject", "group", "condition")


@dataclass(frozen=True, eq=False)
class Cohort:
    """Recordings that have not been read yet.

        cohort = Cohort(pd.DataFrame({"subject": ["a", "b"]}), [raw, "rest.edf"])

    Attributes:
        table: a row per recording. `recording` (unique), `subject`, `group` and `condition` are text, and
            empty where there is none; only `subject` must be given. Other columns are covariates.
        sources: for each row, anything that `load_recording` takes and that can be pickled.
        sfreq: the rate of the sources that state none.
        excluded: (subject, recording, reason) for what was set aside while the cohort was put together.
        notes: sentences on what was done to the table.
        events: what `with_events` was given.
    """

    table: pd.DataFrame
    sources: Sequence[Any]
    sfreq: float | None = None
    excluded: Sequence[tuple[str, str, str]] = field(default_factory=tuple)
    notes: Sequence[str] = field(default_factory=tuple)
    events: Mapping[str, list[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if "subject" not in self.table or len(self.table) != len(self.sources):
            raise InputError("A cohort needs a table with a subject column and a row for each source.")
        if not len(self.table):
            first = f" {self.excluded[0][1]}: {self.excluded[0][2]}" if self.excluded else ""
            raise InputError(f"The cohort has no recordings.{first}")
        table = self.table.reset_index(drop=True)
        for key in KEYS:
            table[key] = table[key].astype("string").fillna("").astype(str) if key in table else ""
        fallback = (table["subject"] + "_" + table["condition"]).where(
            table["condition"] != "", table["subject"]
        )
        table["recording"] = _unique(table["recording"].where(table["recording"] != "", fallback))
        object.__setattr__(self, "table", table[[*KEYS, *(name for name in table if name not in KEYS)]])

    def __len__(self) -> int:
        return len(self.table)

    def select(self, column: str, values: Iterable[object]) -> "Cohort":
        """The recordings with one of these values, such as the groups to compare."""
        column = find_name(column, self.table.columns, "column")
        found = self.table[column].astype(str)
        keep = found.isin([find_name(value, sorted(set(found) - {""}), column) for value in as_list(values)])
        return replace(self, table=self.table[keep], sources=list(compress(self.sources, keep)))

    def with_events(self, events: Mapping[Any, Any]) -> "Cohort":
        """Each recording's epochs as conditions, from {name: [event, start, end]} in seconds.

        Where the recordings differ in a condition already, it goes before the new one, as in "task after".
        """
        named = [named_epochs(source, events) for source in self.sources]
        table = self.table.loc[self.table.index.repeat(len(events))]
        names = [name for own in named for name in own]
        before = table["condition"] + " " if table["condition"].nunique() > 1 else ""
        table = table.assign(
            condition=before + pd.Series(names, table.index), recording=table["recording"] + "_" + names
        )
        given = {str(name): as_list(parts) for name, parts in events.items()}
        return replace(
            self, table=table, sources=[one for own in named for one in own.values()], events=given
        )

    @property
    def covariates(self) -> tuple[str, ...]:
        return tuple(self.table.columns[len(KEYS) :])


def find_name(name: object, known: Iterable[str], what: str) -> str:
    """The known name that is this one, apart from letter case and stray spaces if need be."""
    name, known = str(name).strip(), list(known)
    matches = [name] if name in known else [other for other in known if other.casefold() == name.casefold()]
    if not matches:
        raise InputError(f"There is no {what} {name!r}. There are: {', '.join(known[:30]) or 'none'}.")
    return matches[0]


def _unique(names: pd.Series) -> pd.Series:
    while names.duplicated().any():
        repeat = names.groupby(names).cumcount()
        names = names.where(repeat == 0, names + "_" + (repeat + 1).astype(str))
    return names
