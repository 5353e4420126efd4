"""A cohort from recordings to networks: common channels and length, the cache, control fits, storage."""

from lgm.study.controls import Controls
from lgm.study.run import run_study
from lgm.study.study import Study

__all__ = ["Controls", "Study", "run_study"]
