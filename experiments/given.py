"""Every setting that a user gives is acted on, or refused before any job starts.

Hydra's structured configs would check the command alone, and cannot hold a setting that takes one value or
several, or an object that meets a protocol. So each class checks its own.
"""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from lgm.errors import InputError

from . import shipped
from .mistakes import Stop, check_switch, suggest
from .sweep import job_overrides
from .unused import JobSettings, within

OFF_SWITCHES = (
    "resamples",
    "cache_dir",
    "progress",
    "design.checks",
    "design.null_recordings",
    "design.features",
)
# These say only how much to spend on a step. Without the step no result is missing, so a warning will do.
EFFORT = ("cache_dir", "progress", "design.n_permutations")
SWEEP_ONLY = ("hydra/launcher", "hydra.launcher", "hydra/sweeper", "hydra.sweeper")


class CheckSettings(Callback):
    """Runs before the first job. Hydra would turn an Exception from here into a warning, hence `Stop`."""

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        _stop_on_mistake(config, [config], sweep=False)

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        loader, name = GlobalHydra.instance().config_loader(), config.hydra.job.config_name
        try:
            jobs = [
                loader.load_configuration(name, each, RunMode.RUN) for each in job_overrides(config.hydra)
            ]
        except (HydraException, OmegaConfBaseException):
            return  # Hydra composes every job next, and names the mistake itself
        _stop_on_mistake(config, jobs, sweep=True)


def _stop_on_mistake(command: DictConfig, jobs: Sequence[DictConfig], sweep: bool) -> None:
    try:
        _check_hydra_settings(_typed_keys(command), sweep)
        check_given([JobSettings(job) for job in jobs])
    except InputError as error:
        raise Stop from error


def check_given(jobs: Sequence[JobSettings]) -> None:
    """Refuse a setting that none of these jobs would act on. In a sweep, one job that does is enough."""
    unused: dict[str, str] = {}
    used = set()
    for job in jobs:
        _check_not_shadowed(job)
        _check_study_is_kept(job)
        defaults = shipped.settings(job.choices)
        for key in _given(job, defaults):
            value = job.values.get(key)
            if isinstance(defaults.get(key), bool) and not within(key, "data") and "${" not in str(value):
                check_switch(key, value)
            reason = _why_unknown(job, key) or job.why_unused(key) or job.why_overruled(key)
            if reason is None:
                used.add(key)
            elif not _is_off(key, job, defaults):
                unused.setdefault(key, reason)
    refused: dict[str, list[str]] = {}
    for key, reason in unused.items():
        if key in used:
            continue
        if key in EFFORT:
            warnings.warn(f"{key} has no effect: {reason}", stacklevel=2)
        elif _is_own(key) and not suggest(key):
            warnings.warn(f"{key} is no setting of lgm, and is only kept in .hydra/.", stacklevel=2)
        else:
            refused.setdefault(reason, []).append(key)
    if refused:
        raise InputError(
            " ".join(f"{', '.join(keys)} would be ignored: {why}" for why, keys in refused.items())
        )


def _given(job: JobSettings, defaults: dict[str, Any]) -> Iterator[str]:
    """The groups and settings that were typed, or that a user's own files set otherwise than lgm's."""
    typed, usual = _typed_keys(job.config), shipped.default_choices(job.choices.get("preset"))
    chosen = [group for group in usual if group in typed or job.choices.get(group) != usual[group]]
    yield from chosen
    for key, value in job.values.items():
        changed = key not in defaults or value != defaults[key]
        if (changed or within(key, *(typed - usual.keys()))) and not within(key, "hydra"):
            yield key


def _is_off(key: str, job: JobSettings, defaults: dict[str, Any]) -> bool:
    """Whether the setting asks for nothing, which a job that lacks the step duly gives."""
    value = job.values.get(key, True)
    if key in OFF_SWITCHES:
        return not value
    return (value is None or value is False or value == []) and value == defaults.get(key, True)


def _typed_keys(config: DictConfig) -> set[str]:
    typed = [*config.hydra.overrides.task, *config.hydra.overrides.hydra]
    return {o.key_or_group for o in OverridesParser.create().parse_overrides(typed) if not o.is_delete()}


def _is_own(key: str) -> bool:
    """Whether this lies under a top-level key that the user added."""
    return key.split(".")[0] not in shipped.names()


def _why_unknown(job: JobSettings, key: str) -> str | None:
    """The other groups are passed to a constructor, which refuses what it does not know."""
    group, _, name = key.partition(".")
    if job.experiment is None or job.is_referred_to(key):
        return None
    if _is_own(key) or (
        group in ("experiment", "logger")
        and name
        and key not in shipped.settings({"experiment": job.experiment})
    ):
        return f"there is no such setting.{suggest(key)}"
    return None


def _check_hydra_settings(typed: set[str], sweep: bool) -> None:
    if not sweep and (launching := sorted(key for key in typed if within(key, *SWEEP_ONLY))):
        raise InputError(f"{launching[0]} would be ignored: it acts only in a sweep. Add -m.")
    own, other = ("hydra.sweep.dir", "hydra.run.dir") if sweep else ("hydra.run.dir", "hydra.sweep.dir")
    if other in typed and own not in typed:
        raise InputError(f"{other} would be ignored: a {'sweep' if sweep else 'single run'} writes to {own}.")


def _check_not_shadowed(job: JobSettings) -> None:
    """Hydra prefers a built-in file to a user's of the same name, and says nothing."""
    sources = job.config.hydra.runtime.config_sources
    for folder in (Path(source.path) for source in sources if source.provider == "command-line"):
        for group, option in job.choices.items():
            file = folder / group / f"{option}.yaml"
            if option in shipped.options(group) and file.is_file() and folder.resolve() != shipped.FOLDER:
                raise InputError(f"{file} would be ignored: lgm has its own {group}={option}. Rename it.")


def _check_study_is_kept(job: JobSettings) -> None:
    """A job sets aside what its folder holds, and would take the study with it."""
    study, folder = job.values.get("experiment.study"), job.values.get("hydra.run.dir")
    if study and folder and Path(str(study)).expanduser().resolve() == Path(str(folder)).resolve():
        raise InputError("hydra.run.dir is the folder of experiment.study. Give the new results their own.")
