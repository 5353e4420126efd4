"""What may reach W&B by default. These list what is allowed, so a new setting or column stays home."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.overrides_parser import OverridesParser

if TYPE_CHECKING:
    import pandas as pd

HIDDEN = "hidden"
METHOD = {"preprocess", "bands", "copula", "spectrum", "estimator", "selection", "trust"}
NUMBERS_ONLY = {"experiment", "design", "seconds", "held_out", "resamples", "seed"}
CHOICES = METHOD | {"experiment", "data", "preset", "device", "experiment.simulators", "experiment.marginals"}
CHOICES |= {"design.by", "design.features", "design.primary_band", "design.primary_measure"}
# How a job is run, which says nothing of what it computes.
PLUMBING = {"logger", "n_jobs", "cache_dir", "progress", "hydra"}
MEASURES = ["n_channels", "seconds", "n_edges", "sparsity", "n_hidden", "n_lagged", "converged"]
WORD = re.compile(r"[\w+-]+")


def public_value(key: str, value: Any, simulated: bool = False) -> Any:
    """The value of the setting `key`, with all that could name a person or a place replaced."""
    if isinstance(value, Mapping):
        return {name: public_value(f"{key}.{name}", item, simulated) for name, item in value.items()}
    if isinstance(value, list):
        return [public_value(key, item, simulated) for item in value]
    group = re.split(r"[.@]", key)[0]
    is_method = group in METHOD or key in CHOICES or (group == "data" and simulated)
    if value is None or key.endswith("._target_"):
        return value
    if isinstance(value, str):
        return value if is_method and WORD.fullmatch(value) else HIDDEN
    return value if is_method or group in NUMBERS_ONLY else HIDDEN


def public_config(config: Mapping[str, Any], simulated: bool) -> dict[str, Any]:
    return {key: public_value(key, value, simulated) for key, value in config.items() if key not in PLUMBING}


def run_name(overrides: Sequence[str], *, private: bool = True, simulated: bool = False) -> str:
    """The overrides that bear on the result. Unless asked, those with a private value are left out."""
    shown = [
        f"{override.key_or_group}={override.get_value_element_as_str()}"
        for override in OverridesParser.create().parse_overrides(list(overrides))
        if re.split(r"[./]", key := override.key_or_group)[0] not in PLUMBING
        and not override.is_delete()
        and (not private or public_value(key, override.value(), simulated) == override.value())
    ]
    return " ".join(shown)


def public_subjects(subjects: "pd.DataFrame") -> "pd.DataFrame":
    """Groups and measures alone, sorted by value so that a row's place does not tell whose it is."""
    columns = [name for name in ["band", "group", *MEASURES] if name in subjects]
    return subjects[columns].sort_values(columns, ignore_index=True)
