"""A cohort: who was recorded, and where each recording is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from lgm.errors import InputError

KEYS = ("recording", "subject", "group", "condition")


@dataclass(frozen=True, eq=False)
class Cohort:
    """Recordings that have not been read yet.

    Attributes:
        table: a row per recording. `recording` (unique), `subject`, `group` and `condition` are text, and
            empty where there is none; only `subject` must be given. Other columns are covariates.
        sources: for each row, anything that `load_recording` takes and that can be pickled.
        sfreq: the rate of the sources that state none.
        excluded: (subject, recording, reason) for what was set aside while the cohort was put together.
        notes: sentences on what was done to the table.
    """

    table: pd.DataFrame
    sources: Sequence[Any]
    sfreq: float | None = None
    excluded: Sequence[tuple[str, str, str]] = field(default_factory=tuple)
    notes: Sequence[str] = field(default_factory=tuple)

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

    @property
    def covariates(self) -> tuple[str, ...]:
        return tuple(self.table.columns[len(KEYS) :])


def _unique(names: pd.Series) -> pd.Series:
    while names.duplicated().any():
        repeat = names.groupby(names).cumcount()
        names = names.where(repeat == 0, names + "_" + (repeat + 1).astype(str))
    return names
