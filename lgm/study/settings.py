"""Everything that a study does to each of its recordings."""

from dataclasses import dataclass
from pathlib import Path

from lgm.pipeline import Pipeline
from lgm.recordings.preprocess import check_positive


@dataclass(frozen=True, kw_only=True)
class Settings(Pipeline):
    """The pipeline, and the other arguments of `run_study`."""

    seconds: float | None
    held_out: bool
    cache_dir: Path | None
    n_jobs: int | None
    progress: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seconds is not None:
            check_positive("seconds", self.seconds)
