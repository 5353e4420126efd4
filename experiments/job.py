"""One job from start to end: its record, its W&B run, its experiment and its files."""

import sys
import time
import traceback
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.utils import get_method
from omegaconf import DictConfig, OmegaConf

from lgm.errors import InputError
from lgm.files import write_text

from .context import Job, Results
from .folder import set_aside_earlier_run, write_json, write_results
from .mistakes import Stop, explain
from .privacy import public_choices, public_config, public_overrides, run_name
from .sweep import RECORD, TRACEBACK, group_name, sweep_folder
from .tracking import Tracker, as_text, tracking


def run_job(config: DictConfig) -> None:
    """Hydra's task. Whatever happens, run.json and the W&B run say how the job ended."""
    hydra: Any = HydraConfig.get()
    folder, in_sweep = Path(hydra.runtime.output_dir), hydra.mode.name == "MULTIRUN"
    overrides: Any = OmegaConf.to_container(hydra.overrides.task)
    record: dict[str, Any] = {"job": hydra.job.num if in_sweep else None, "overrides": overrides}
    set_aside_earlier_run(folder)
    write_json(folder / RECORD, record | {"status": "running"})
    # A plug-in's module may lie beside its YAML.
    for source in hydra.runtime.config_sources:
        if source.provider == "command-line" and source.path not in sys.path:
            sys.path.append(source.path)
    try:
        settings: Any = OmegaConf.to_container(config, resolve=True)
        choices = {key: value for key, value in hydra.runtime.choices.items() if not key.startswith("hydra/")}
        logged = {"choice": public_choices(choices)} | public_config(settings, choices["data"] == "simulated")
        if choices["experiment"] == "evaluate":  # the other settings are not those of its study
            logged = {name: logged[name] for name in ("experiment", "design")} | {
                "choice": {"experiment": "evaluate"}
            }
        record["public_overrides"] = named_by = public_overrides(overrides, logged)
        if not config.logger.private:
            logged, named_by = {"choice": choices} | settings, overrides
        identity = _identity(config, hydra, run_name(named_by), logged)
        with tracking(config.logger, folder, **identity) as tracker:
            results = _run(config, hydra, tracker)
    except KeyboardInterrupt:
        write_json(folder / RECORD, record | {"status": "interrupted"})
        raise
    except Exception as error:
        mistake = explain(error)
        reason = mistake or f"{type(error).__name__}: {error}"
        write_json(folder / RECORD, record | {"status": "failed", "reason": reason})
        if mistake is None:
            # Hydra shows only the first failure of a sweep.
            write_text(folder / TRACEBACK, traceback.format_exc())
            raise
        # A sweep must go on, and its workers send errors back pickled, without their causes.
        raise (InputError(mistake) if in_sweep else Stop()) from error
    write_json(
        folder / RECORD, record | {"status": "finished", "tables": list(results.tables), **results.record}
    )
    closing = [f"Report: {folder / 'report.html'}"] if results.page else []
    print("\n".join([*results.summary, *closing]), flush=True)


def _run(config: DictConfig, hydra: DictConfig, tracker: Tracker) -> Results:
    start = time.perf_counter()
    # PyTorch loads here, and not for --help.
    from lgm.devices import find_device
    from lgm.progress import progress_line
    from lgm.threads import single_threaded

    from .cores import cores_for_job

    find_device(config.device)
    job = Job(
        config, Path(hydra.runtime.output_dir), cores_for_job(config.n_jobs, hydra), hydra.runtime.choices
    )
    experiment = get_method(config.experiment.run)
    # Studies have bars of their own.
    with single_threaded(), progress_line(config.progress and job.choices["experiment"] == "contrast"):
        results: Results = experiment(job)
    metrics = {**results.metrics, "run/seconds": time.perf_counter() - start}
    figures = write_results(results, metrics, job.folder)
    tracker.log_traces(results.traces)
    public = {name: path for name, path in figures.items() if name not in results.withheld}
    tracker.log_results(metrics, results.logged, public)
    return results


def _identity(config: DictConfig, hydra: DictConfig, name: str, logged: dict[str, Any]) -> dict[str, Any]:
    """The name, group, type and config of the W&B run."""
    group = None
    if hydra.mode.name == "MULTIRUN":
        name, group = f"#{hydra.job.num} {name}".strip(), group_name(Path(hydra.sweep.dir))
    elif hydra.runtime.choices["experiment"] == "compare":
        group = group_name(sweep_folder(config.experiment.sweep))
    return {
        "name": as_text(config.logger.name) or name or "default",
        "group": as_text(config.logger.group) or group,
        "job_type": logged["choice"]["experiment"],
        "config": logged,
    }
