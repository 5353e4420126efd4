"""Which settings a job would not act on, and why."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeGuard

from omegaconf import DictConfig, OmegaConf

from . import shipped

# What each experiment reads. These list what is used, so a new setting is refused until it is put here.
EVERY_JOB = ("experiment", "logger", "preset", "n_jobs", "hydra")
FITTING = ("preprocess", "bands", "copula", "spectrum", "estimator", "regions", "progress")
STUDY = (
    *FITTING,
    "data",
    "events",
    "seconds",
    "held_out",
    "resamples",
    "cache_dir",
    "scheduler",
    "trust.error_rate",
    "trust.shrinkage",
)
PRIMARY_BAND = ("design._target_", "design.primary_band")
CHOSEN_RECORDINGS = ("design.condition", "design.group", "design.condition_names", "design.group_names")
PERMUTATIONS = tuple(
    f"design.{name}" for name in ("correction", "nbs_threshold", "n_permutations", "level", "seed")
)
DIPOLE_NULL = ("design.null_recordings", "design.level", "design.seed")
READS = {
    "cohort": (*STUDY, "design"),
    "fit": (*STUDY, *PRIMARY_BAND, *CHOSEN_RECORDINGS, *DIPOLE_NULL),
    "evaluate": ("design",),
    "contrast": (*FITTING, "data", "events", "trust.error_rate", "design._target_", *PERMUTATIONS),
    "recovery": (*FITTING, *PRIMARY_BAND),
    "benchmark": (*(name for name in FITTING if name != "regions"), "data", *PRIMARY_BAND),
    "compare": (),
    "workspace": ("bands", *PRIMARY_BAND),
}
# These act only where another setting refers to them, as in `selection: ${selection}`.
BY_REFERENCE = ("selection", "trust", "device")
INSTEAD = {
    "fit": {"design": "It compares nothing: experiment=cohort does, given two groups or conditions."},
    "contrast": {"": "It compares the trials of one recording."},
    "evaluate": {"": "It takes the networks as they were fitted."},
    "recovery": {
        "seconds": "Use experiment.seconds.",
        "design.seed": "Use experiment.seed.",
        "": "It scores its own simulated recordings, which the settings under experiment describe.",
    },
    "compare": {
        "design.primary_band": "Use experiment.band.",
        "bands": "Use experiment.band.",
        "": "It reads the results of a finished sweep: give that setting to the sweep.",
    },
}


def within(key: str, *parents: str) -> bool:
    return any(key == parent or key.startswith(f"{parent}.") for parent in parents)


@dataclass(frozen=True, eq=False)
class JobSettings:
    """One job's configuration, with its `hydra` node."""

    config: DictConfig

    @cached_property
    def values(self) -> dict[str, Any]:
        """By dotted key, with references left as they were written."""
        unresolved: Any = OmegaConf.to_container(self.config)
        return dict(shipped.leaves(unresolved))

    @cached_property
    def choices(self) -> Mapping[str, Any]:
        return dict(self.config.hydra.runtime.choices)

    @cached_property
    def experiment(self) -> str | None:
        """None for a user's own, which may read anything."""
        run = self.values.get("experiment.run")
        return next((name for name in READS if run == f"lgm.experiments.{name}.run"), None)

    def is_referred_to(self, key: str) -> bool:
        return any(within(key, target) or within(target, key) for target in self._references)

    def why_unused(self, key: str) -> str | None:
        """The reason, or None if this job acts on the setting or group `key`."""
        if self.experiment is None or self.is_referred_to(key):
            return None
        read = (*EVERY_JOB, *READS[self.experiment])
        if within(key, *BY_REFERENCE) and "estimator" in read and key not in read:
            return f"estimator={self.choices.get('estimator')} does not take it."
        if not (within(key, *read) or any(within(part, key) for part in read)):
            hints = INSTEAD.get(self.experiment, {})
            hint = next((hint for part, hint in hints.items() if not part or within(key, part)), "")
            return f"experiment={self.experiment} does not use it. {hint}".strip()
        return None

    def why_overruled(self, key: str) -> str | None:
        """The reason, if another of the job's settings leaves this one with nothing to do."""
        return next((why for parts, why in self._overruled() if within(key, *parts)), None)

    @cached_property
    def _references(self) -> set[str]:
        """Whatever the settings that are read refer to, however indirectly."""
        reached = {*EVERY_JOB, *READS.get(self.experiment or "", ())}
        found: set[str] = set()
        # Of `trust`, the regions take only the error rate.
        values = dict(self.values) | {"regions.trust": "${trust.error_rate}"}
        while True:
            texts = (str(value) for key, value in values.items() if within(key, *reached, *found))
            more = {name for text in texts for name in re.findall(r"\$\{(?:oc\.select:)?([\w.]+)", text)}
            if more <= found:
                return found
            found |= more

    def _overruled(self) -> Iterator[tuple[tuple[str, ...], str]]:
        value = self.values.get
        if value("logger.mode") == "none":
            names = shipped.names("logger") - {"mode", "private"}
            yield tuple(f"logger.{name}" for name in names), "logger=none logs nothing."
        if value("estimator._target_") == "lgm.GraphicalLasso":
            prices = ("selection.beta", "selection.rank_price", "selection.rank_price_spread")
            yield prices, "estimator=glasso has no hidden variables to penalise."
        is_convex = value("estimator._target_") in ("lgm.LatentGraphicalLasso", "lgm.GraphicalLasso")
        if is_convex and value("selection._target_") in ("lgm.FixedPenalties", "lgm.ExtendedBIC"):
            yield ("trust.min_coherence",), "that selection keeps every edge of a convex solution."
        if str(value("estimator._target_")).startswith("lgm.") and value("estimator.inference") == "svi":
            yield ("estimator.warmup", "estimator.chains"), "it needs estimator.inference=nuts."
        if value("estimator._target_") == "lgm.PyroEstimator" and value("estimator.inference") == "nuts":
            of_svi = ("estimator.guide", "estimator.steps", "estimator.learning_rate")
            yield of_svi, "it needs estimator.inference=svi."
        if value("spectrum._target_") == "lgm.TimeDomain":
            yield tuple(f"regions.{name}" for name in shipped.names("regions")), "spectrum=time has no lags."
        if self.experiment == "recovery":
            yield (
                ("regions.atlas", "regions.lead_field", "regions.most_overlap"),
                "recovery scores the template's lobes.",
            )
        if self.experiment == "benchmark" and self.choices.get("data") == "simulated":
            yield (
                tuple(key for key in self.values if within(key, "data")),
                "a benchmark makes its own signals.",
            )
        if value("estimator._target_") in ("lgm.ImaginaryCoherence", "lgm.WPLI"):
            yield ("trust.min_coherence",), "a test of lags has no floor."
        if value("design.correction") != "nbs":
            yield ("design.nbs_threshold",), "it needs design.correction=nbs."
        if not value("design.contrasts"):
            yield ("design.sets",), "name the sets to test in design.contrasts."
        if not value("design.measures") and str(value("design.primary_measure")).startswith("n_"):
            yield ("design.densities",), "name a graph measure in design.measures."
        if value("preprocess.artefact_factor") is None:
            yield ("preprocess.artefact_spread",), "preprocess.artefact_factor=null cuts no artefacts."

        bands = {key: limits for key, limits in self.values.items() if key.startswith("bands.")}
        if self.experiment in ("recovery", "benchmark", "workspace") and bands:
            first = "bands.broad" if "bands.broad" in bands else next(iter(bands))
            primary = f"bands.{band}" if (band := value("design.primary_band")) else first
            others = tuple(key for key in bands if key != primary)
            yield others, f"experiment={self.experiment} takes one band: name it in design.primary_band."
            bands = {primary: bands.get(primary)}
        highpass, lowpass = value("preprocess.highpass"), value("preprocess.lowpass")
        for key, limits in bands.items():
            if isinstance(limits, list) and limits and all(map(_is_number, limits)):
                why = f"the filter widens to hold {key}={limits}. Change that band, or drop it with '~{key}'."
                if _is_number(highpass) and highpass > limits[0]:
                    yield ("preprocess.highpass",), why
                if _is_number(lowpass) and lowpass < limits[-1]:
                    yield ("preprocess.lowpass",), why


def _is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float)
