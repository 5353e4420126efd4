"""Everything that a study does to each of its recordings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from lgm.devices import is_on_gpu
from lgm.errors import InputError
from lgm.estimators.regions.through_head import ThroughHead
from lgm.pipeline import Pipeline
from lgm.recordings.preprocess import check_positive
from lgm.study.cluster import run_on_cluster
from lgm.study.workers import count_workers, run_tasks

Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Settings(Pipeline):
    """The pipeline, and the other arguments of `run_study`."""

    regions: ThroughHead | None
    seconds: float | None
    held_out: bool
    cache_dir: Path | None
    n_jobs: int | None
    scheduler: str | None
    progress: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.estimator, ThroughHead):
            raise InputError("A study fits regions beside a scalp network. Give this estimator as `regions`.")
        if not isinstance(self.regions, ThroughHead | None):
            raise InputError(f"regions must be a RegionGraph, a Beamformer or None, not {self.regions!r}.")
        if not isinstance(self.scheduler, str | None):
            raise InputError(
                f"scheduler must be an address, such as tcp://host:8786, not {self.scheduler!r}."
            )
        if self.seconds is not None:
            check_positive("seconds", self.seconds)

    @property
    def uses_gpu(self) -> bool:
        return is_on_gpu(self.estimator) or is_on_gpu(self.regions)

    def run(self, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        """Each task's result in order, from the scheduler's workers or from this machine's."""
        if self.scheduler:
            return run_on_cluster(tasks, self.scheduler, self.estimator)
        return run_tasks(tasks, count_workers(self.n_jobs))
