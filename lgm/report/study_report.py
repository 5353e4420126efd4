"""What the report of a study is made from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lgm.evaluation.overview import BandOverview, band_overviews
from lgm.evaluation.results import DipoleNull, Evaluation
from lgm.study import Study

MOST_EXAMPLES = 4


@dataclass(frozen=True, eq=False)
class StudyReport:
    """`band` is the primary band, and `evaluation` is None for recordings without groups."""

    study: Study
    band: str
    nulls: dict[str, DipoleNull]
    evaluation: Evaluation | None = None
    simulated: bool = False

    @cached_property
    def bands(self) -> list[BandOverview]:
        return band_overviews(self.study)

    @property
    def rows(self) -> dict[str, np.ndarray]:
        """The recordings of each group that was compared."""
        return (
            self.evaluation.rows if self.evaluation else {"Recordings": np.arange(len(self.study.recordings))}
        )

    @property
    def examples(self) -> list[int]:
        """The first of each group, or the first few: never chosen by how they look."""
        rows = list(self.rows.values())
        return [own[0] for own in rows[:MOST_EXAMPLES]] if self.evaluation else list(rows[0][:MOST_EXAMPLES])
