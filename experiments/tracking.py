"""One job as one W&B run."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omegaconf import DictConfig, ListConfig

from lgm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# Without these W&B records the host name, program, command line, paths, git remote and console output.
NOTHING_OF_THE_MACHINE: dict[str, Any] = {
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
    "disable_git": True,
    "disable_code": True,
    "save_code": False,
    "console": "off",
    "host": "hidden",
    # W&B's core uploads the program's path whatever the switches above say.
    "program": "lgm",
    "program_abspath": "lgm",
    "program_relpath": "lgm",
}


@dataclass(frozen=True)
class Tracker:
    """Logs to a W&B run, or nowhere when `run` is None."""

    run: Any = None

    def log_traces(self, traces: "pd.DataFrame | None") -> None:
        """Curves such as the ELBO: a column for each, indexed by step."""
        if self.run is not None and traces is not None:
            for step, values in traces.iterrows():
                self.run.log(values.to_dict(), step=step)

    def log_results(
        self, metrics: Mapping[str, Any], tables: Mapping[str, "pd.DataFrame"], figures: Mapping[str, Path]
    ) -> None:
        if self.run is None:
            return
        import wandb

        media: dict[str, Any] = {f"figures/{name}": wandb.Image(str(path)) for name, path in figures.items()}
        for name, frame in tables.items():
            # W&B drops the rows past this limit without a word.
            wandb.Table.MAX_ROWS = max(wandb.Table.MAX_ROWS, len(frame))
            cells = frame.astype(object).where(frame.notna(), None)
            media[name] = wandb.Table(list(cells.columns), cells.to_numpy().tolist(), allow_mixed_types=True)
            # A bound table is a file of the run. An unbound one becomes an artifact, whose record holds
            # an absolute path and which cannot be synced once the folder has moved.
            media[name].bind_to_run(self.run, name, self.run.step)
        self.run.log({**metrics, **media})


@contextmanager
def tracking(logger: DictConfig, folder: Path, **identity: Any) -> Iterator[Tracker]:
    """A run that ends as failed if the block raises. `identity` is its name, group, job type and config."""
    if logger.mode not in ("offline", "online", "none"):
        raise InputError(f"logger.mode must be offline, online or none, not {logger.mode!r}.")
    if logger.mode == "none":
        yield Tracker()
        return
    wandb = import_wandb()
    withheld = NOTHING_OF_THE_MACHINE if logger.private else {}
    tags = logger.tags if isinstance(logger.tags, ListConfig) else [logger.tags]
    try:
        settings = wandb.Settings(
            silent=logger.mode == "offline",
            project=as_text(logger.project),
            entity=as_text(logger.entity),
            run_tags=tuple(str(tag) for tag in tags if tag is not None) or None,
            **withheld,
        )
    except (ValueError, wandb.Error) as error:
        raise InputError(f"W&B refuses a setting under logger: {error}") from error
    try:
        run = wandb.init(
            mode=logger.mode,
            dir=folder,
            settings=settings,
            **identity,
        )
    except wandb.Error as error:
        raise InputError(f"W&B could not start ({error}). logger=offline needs no account.") from error
    exit_code = 1
    try:
        yield Tracker(run)
        exit_code = 0
    finally:
        # Not `with run`, which would print the traceback of a user's mistake.
        run.finish(exit_code=exit_code)
        wandb.teardown()


def as_text(name: object) -> str | None:
    """The command line reads a name such as 2024 as a number, which W&B refuses."""
    return None if name is None else str(name)


def import_wandb() -> Any:
    """Import W&B with its own telemetry, and its look-up of the container it runs in, turned off."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_DOCKER", "none")
    import wandb

    # Its debug log, which lies in the run's folder, lists paths at lower levels.
    logging.getLogger("wandb").setLevel(logging.WARNING)
    return wandb
