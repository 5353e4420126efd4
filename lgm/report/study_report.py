"""What the report of a study is made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lgm.evaluation.people import select_people
from lgm.evaluation.results import DipoleNull, Evaluation
from lgm.report.overview import BandOverview, band_overviews

if TYPE_CHECKING:
    from lgm.study import Study

MOST_EXAMPLES = 4


@dataclass(frozen=True, eq=False)
class StudyReport:
    """`band` is the primary band, and `evaluation` is None for recordings without groups."""

    study: "Study"
    band: str
    nulls: dict[str, DipoleNull]
    evaluation: Evaluation | None = None
    simulated: bool = False

    @cached_property
    def bands(self) -> list[BandOverview]:
        return band_overviews(self.study)

    @cached_property
    def rows(self) -> dict[str, np.ndarray]:
        """The recordings of each group that was compared."""
        if self.evaluation is None:
            return {"Recordings": np.arange(len(self.study.recordings))}
        people = select_people(self.study.recordings, self.evaluation.design)
        return {
            group: np.concatenate(
                [rows for rows, own in zip(people.rows, people.labels, strict=True) if own == i]
            )
            for i, group in enumerate(people.groups)
        }

    @property
    def examples(self) -> list[int]:
        """The first of each group, or the first few: never chosen by how they look."""
        rows = list(self.rows.values())
        return [own[0] for own in rows[:MOST_EXAMPLES]] if self.evaluation else list(rows[0][:MOST_EXAMPLES])
