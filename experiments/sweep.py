"""What a sweep planned, and how each of its jobs ended."""

import hashlib
import json
import shlex
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, ClassVar

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from lgm.errors import InputError

from . import shipped
from .typed import as_typed

RECORD = "run.json"
TRACEBACK = "error.txt"
EARLIER = "earlier-"


@dataclass(frozen=True)
class SweepJob:
    """A planned job. `overrides` are those that the sweep varies; `record` is its run.json, if it started."""

    number: int
    overrides: tuple[str, ...]
    folder: Path | None
    record: dict[str, Any]

    @property
    def name(self) -> str:
        return " ".join(self.overrides) or f"job {self.number}"

    @property
    def is_study(self) -> bool:
        return self.problem is None and "spectra_digest" in self.record

    @property
    def is_scored(self) -> bool:
        """Whether it is a finished benchmark or recovery."""
        return self.problem is None and bool({"scores", "recovery"} & set(self.record.get("tables", ())))

    @property
    def problem(self) -> str | None:
        """Why there are no results, or None if there are."""
        status = self.record.get("status")
        if status == "failed":
            traced = self.folder is not None and (self.folder / TRACEBACK).is_file()
            return f"failed: {self.record['reason']}" + f" (traceback in {TRACEBACK})" * traced
        return {None: "never started", "running": "still running, or killed", "finished": None}.get(
            status, status
        )


def read_sweep(folder: Path) -> list[SweepJob]:
    """Every job that the sweep in `folder` planned, in Hydra's order."""
    if not (folder / "multirun.yaml").is_file():
        raise InputError(f"{folder} is not a sweep's folder: it has no multirun.yaml.")
    hydra = OmegaConf.load(folder / "multirun.yaml").hydra
    paths = [path for path in folder.rglob(RECORD) if not path.parent.name.startswith(EARLIER)]
    records = [(path.parent, json.loads(path.read_text("utf-8"))) for path in paths]
    jobs = []
    for number, overrides in enumerate(_planned(hydra)):
        # A folder that was swept into twice can hold jobs of the earlier sweep.
        own = (r for r in records if r[1]["job"] == number and set(overrides) <= set(r[1]["overrides"]))
        jobs.append(SweepJob(number, overrides, *next(own, (None, {}))))
    return jobs


def sweep_folder(named: str | None) -> Path:
    """The folder that the user named, or else that of the latest sweep."""
    if named is not None:
        return Path(str(named)).expanduser()
    plans = list(Path("multirun").glob("*/*/multirun.yaml"))
    if not plans:
        raise InputError("There is no sweep under multirun/. Name its folder with experiment.sweep=FOLDER.")
    return max(plans, key=lambda path: path.stat().st_mtime).parent


def group_name(folder: Path) -> str:
    """One name for a sweep's W&B runs that gives nothing of its path away."""
    return "sweep-" + hashlib.sha256(bytes(folder.resolve())).hexdigest()[:8]


class SweepSummary(Callback):
    """Notes the folder as a sweep starts, because Hydra's closing callback is skipped when a job fails."""

    pending: ClassVar[list[DictConfig]] = []

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.pending.append(config)

    @classmethod
    def finish_pending(cls) -> list[str]:
        """Say how the sweep ended. Returns the arguments of the command that ranks a benchmark's jobs."""
        config = cls.pending.pop() if cls.pending else None
        if config is None or not any((folder := Path(config.hydra.sweep.dir)).rglob(RECORD)):
            return []
        jobs = read_sweep(folder)
        finished = [job for job in jobs if job.problem is None]
        print(f"\nSweep: {len(finished)} of {len(jobs)} jobs finished.")
        for job in jobs:
            if job.problem:
                print(f"  #{job.number} {job.name}: {job.problem}")
        compare = ["experiment=compare", f"experiment.sweep={folder}"]
        if any("scores" in job.record.get("tables", ()) for job in finished):
            fixed = (o for o in _overrides(config.hydra).values() if not o.is_sweep_override())
            logger = [str(o.input_line) for o in fixed if o.key_or_group.split(".")[0] == "logger"]
            return [*map(as_typed, [*compare, f"hydra.run.dir={folder / 'leaderboard'}"]), *logger]
        if any(job.is_study or job.is_scored for job in finished):
            print(f"Compare them: lgm {shlex.join(compare)}")
        return []


def job_overrides(hydra: DictConfig) -> list[list[str]]:
    """All the overrides of each job of the sweep that is about to start."""
    fixed = [str(o.input_line) for o in _overrides(hydra).values() if not o.is_sweep_override()]
    return [[*fixed, *swept] for swept in _planned(hydra)]


def _planned(hydra: DictConfig) -> list[tuple[str, ...]]:
    """The product of the swept values."""
    swept = {key: override for key, override in _overrides(hydra).items() if override.is_sweep_override()}
    return list(product(*([f"{key}={value}" for value in _values(o, hydra)] for key, o in swept.items())))


def _values(override: Override, hydra: DictConfig) -> list[str]:
    if not isinstance(pattern := override.value(), Glob):
        return list(override.sweep_string_iterator())
    group = override.key_or_group
    folders = [Path(source.path) for source in hydra.runtime.config_sources if source.schema == "file"]
    own = {path.stem for folder in folders for path in (folder / group).glob("*.yaml")}
    return pattern.filter(sorted(own.union(shipped.options(group))))


def _overrides(hydra: DictConfig) -> dict[str, Override]:
    """The command line overrules a preset, key by key."""
    plan: Any = OmegaConf.to_container(hydra)
    preset = [f"{key}={values}" for key, values in (plan["sweeper"].get("params") or {}).items()]
    overrides = OverridesParser.create().parse_overrides(preset + plan["overrides"]["task"])
    return {override.get_key_element(): override for override in overrides}
