"""A cohort from recordings to networks: common channels and length, batches, the cache."""

from lgm.study.study import Study, run_study

__all__ = ["Study", "run_study"]
