"""How many cores one job may use."""

from omegaconf import DictConfig

from lgm.errors import InputError
from lgm.study.workers import count_cores


def cores_for_job(n_jobs: int | None, hydra: DictConfig) -> int:
    """`n_jobs` if the user gave it; otherwise this job's share of the machine."""
    if n_jobs is not None:
        if not isinstance(n_jobs, int) or n_jobs == 0:
            raise InputError(f"n_jobs is {n_jobs!r}. Give a number of cores, or -1 for all.")
        return count_cores(n_jobs)
    launcher = hydra.launcher if hydra.mode.name == "MULTIRUN" else {}
    if "cpus_per_task" in launcher:  # submitit
        return launcher["cpus_per_task"] or 1
    return max(1, count_cores(-1) // count_cores(launcher.get("n_jobs", 1)))
