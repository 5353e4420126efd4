"""Everything that a study does to each of its recordings."""

from dataclasses import dataclass
from pathlib import Path

from lgm.errors import InputError
from lgm.estimators.regions.through_head import ThroughHead
from lgm.pipeline import Pipeline
from lgm.recordings.preprocess import check_positive


@dataclass(frozen=True, kw_only=True)
class Settings(Pipeline):
    """The pipeline, and the other arguments of `run_study`."""

    regions: ThroughHead | None
    seconds: float | None
    held_out: bool
    cache_dir: Path | None
    n_jobs: int | None
    progress: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.estimator, ThroughHead):
            raise InputError("A study fits regions beside a scalp network. Give this estimator as `regions`.")
        if not isinstance(self.regions, ThroughHead | None):
            raise InputError(f"regions must be a RegionGraph, a Beamformer or None, not {self.regions!r}.")
        if self.seconds is not None:
            check_positive("seconds", self.seconds)

    @property
    def uses_gpu(self) -> bool:
        devices = (getattr(step, "device", "cpu") for step in (self.estimator, self.regions))
        return any(str(device).startswith("cuda") for device in devices)
