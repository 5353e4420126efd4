"""What may reach W&B by default. These list what is allowed, so a new setting or column stays home."""

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.utils import get_object

from . import shipped

if TYPE_CHECKING:
    import pandas as pd

HIDDEN = "hidden"
METHOD = {"preprocess", "bands", "copula", "spectrum", "estimator", "selection", "regions", "trust"}
NUMBERS_ONLY = {"experiment", "design", "seconds", "held_out", "resamples", "seed"}
CHOICES = METHOD | {"experiment", "data", "design", "logger", "preset", "device"}
CHOICES |= {"experiment.simulators", "experiment.marginals"}
CHOICES |= {
    "design.by",
    "design.features",
    "design.primary_band",
    "design.correction",
}
# How a job is run, which says nothing of what it computes.
PLUMBING = {"logger", "n_jobs", "scheduler", "cache_dir", "progress", "hydra"}
WORD = re.compile(r"[\w+-]+")


def public_value(key: str, value: Any, simulated: bool = False) -> Any:
    """The value of the setting `key`, with all that could name a person or a place replaced."""
    if key == "regions.lead_field" and value:  # its files and labels are a person's
        return HIDDEN
    if key == "design.primary_measure":
        return value if _is_built_in(value) else HIDDEN
    if isinstance(value, Mapping):
        known = _names_in_code(key, value)
        kept = {
            name: public_value(f"{key}.{name}", item, simulated)
            for name, item in value.items()
            if name in known
        }
        return kept or HIDDEN
    if isinstance(value, list):
        return [public_value(key, item, simulated) for item in value]
    group = key.split(".")[0]
    is_method = group in METHOD or key in CHOICES or (group == "data" and simulated)
    if value is None or (key.endswith("._target_") and re.fullmatch(r"[\w.]+", str(value))):
        return value
    if isinstance(value, str):
        return value if is_method and WORD.fullmatch(value) else HIDDEN
    return value if is_method or group in NUMBERS_ONLY else HIDDEN


def _is_built_in(measure: Any) -> bool:
    from lgm.evaluation.design import GRAPH_MEASURES  # not for --help
    from lgm.network.measures import ALL_MEASURES

    return measure in list(ALL_MEASURES) or str(measure).removeprefix("region_") in GRAPH_MEASURES


def _names_in_code(key: str, mapping: Mapping[Any, Any]) -> set[Any]:
    """The keys that a program defines. Any other key is the user's data, and can be a person's name."""
    if key == "bands":  # they name the metrics too
        return set(mapping)
    if key == "experiment":
        return shipped.names(key)
    if "_target_" not in mapping:
        return set()
    try:
        return {"_target_", *inspect.signature(get_object(mapping["_target_"])).parameters}
    except Exception:  # building it will say what is wrong
        return {"_target_"}


def public_config(config: Mapping[str, Any], simulated: bool) -> dict[str, Any]:
    known = shipped.names() - PLUMBING
    return {key: public_value(key, value, simulated) for key, value in config.items() if key in known}


def public_choices(choices: Mapping[str, str | None]) -> dict[str, str | None]:
    """The option chosen in each of lgm's own groups."""
    return {group: public_value(group, choices.get(group)) for group in shipped.default_choices()}


def public_overrides(overrides: Sequence[str], public: Mapping[str, Any]) -> list[str]:
    """Those that say nothing but what the `public` config, with its choices under "choice", says anyway."""
    told = dict(shipped.leaves(public)) | dict(public["choice"])
    return [
        text
        for text, override in zip(overrides, _parsed(overrides), strict=True)
        if override.key_or_group in told and told[override.key_or_group] == override.value()
    ]


def run_name(overrides: Sequence[str]) -> str:
    """The overrides that bear on the result."""
    return " ".join(
        f"{override.key_or_group}={override.get_value_element_as_str()}"
        for override in _parsed(overrides)
        if re.split(r"[./]", override.key_or_group)[0] not in PLUMBING and not override.is_delete()
    )


def _parsed(overrides: Sequence[str]) -> list[Override]:
    return OverridesParser.create().parse_overrides(list(overrides))


def public_subjects(subjects: "pd.DataFrame") -> "pd.DataFrame":
    """Groups and measures alone, sorted by value so that a row's place does not tell whose it is."""
    from lgm.network.measures import MEASURES, REGION_MEASURES  # not for --help

    public = ["band", "group", "n_channels", "seconds", *MEASURES, *REGION_MEASURES, "converged"]
    columns = [name for name in public if name in subjects]
    return subjects[columns].sort_values(columns, ignore_index=True)
