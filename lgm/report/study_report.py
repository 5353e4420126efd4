"""What the report of a study is made from."""

from dataclasses import dataclass

import numpy as np

from lgm.evaluation.overview import BandOverview
from lgm.evaluation.results import DipoleNull, Evaluation
from lgm.study import Study

MOST_EXAMPLES = 4


@dataclass(frozen=True, eq=False)
class StudyReport:
    """`band` is the primary band, and `evaluation` is None for recordings without groups."""

    study: Study
    bands: list[BandOverview]
    band: str
    nulls: dict[str, DipoleNull]
    evaluation: Evaluation | None = None
    simulated: bool = False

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
