"""What an experiment is given, and what it hands back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

if TYPE_CHECKING:
    import pandas as pd

    from lgm.drawing.style import Picture
    from lgm.study import Study


@dataclass(frozen=True)
class Job:
    config: DictConfig
    folder: Path
    cores: int
    choices: Mapping[str, str]

    @property
    def is_simulated(self) -> bool:
        return self.choices["data"] == "simulated"

    @property
    def events(self) -> Any:
        events = self.config.events
        return OmegaConf.to_container(events, resolve=True) if OmegaConf.is_config(events) else events

    def build(self, group: str) -> Any:
        """The object that a config group describes."""
        return instantiate(self.config[group], _convert_="all")

    def build_regions(self) -> Any:
        """The estimator of regions; None for `regions=none`, whose file is empty."""
        return self.build("regions") if self.config.get("regions") else None


@dataclass(frozen=True)
class Results:
    """All that an experiment found, for the job to write, log and print.

    Attributes:
        summary: lines for the terminal.
        page: report.html.
        tables: by name, each written as NAME.csv.
        study: saved as study.zip, and each of its networks as networks/RECORDING.BAND.npz.
        logged: the tables for W&B, without whatever is private.
        figures: by name, each written as PNG and PDF. None names a subject.
        withheld: the figures that W&B does not get.
        traces: the ELBO of each band, by step.
        record: what run.json keeps for `experiment=compare`.
    """

    summary: Sequence[str]
    page: str | None = None
    metrics: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, "pd.DataFrame"] = field(default_factory=dict)
    study: "Study | None" = None
    logged: Mapping[str, "pd.DataFrame"] = field(default_factory=dict)
    figures: Mapping[str, "Picture"] = field(default_factory=dict)
    traces: "pd.DataFrame | None" = None
    record: Mapping[str, Any] = field(default_factory=dict)
    withheld: Collection[str] = ()
