"""The question put to a study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import pandas as pd

from lgm.errors import InputError, listed
from lgm.evaluation.statistics.multiplicity import NBS_THRESHOLD, check_correction
from lgm.network import Network, graph
from lgm.network.measures import ALL_MEASURES, tested_measures
from lgm.recordings.preprocess import as_list
from lgm.study import Controls

FACTORS = ("group", "condition")
GRAPH_MEASURES = ("degree", "strength", *graph.SHAPES)
EDGE_NOUNS = {"edge": "edge", "lagged": "lagged edge", "marginal": "marginal pair", "region": "coupling"}
FEATURE_SETS = ("sparsity", "network", "regions", "band_power", "coherence", "tangent", "quality")


@dataclass(frozen=True)
class Design:
    """What to compare, and how.

        design = Design(covariates=["age"], correction="fdr")

    Attributes:
        by: the column whose values are compared, "group" or "condition". None takes "group", or
            "condition" where there is one group only. Both together test each, and their interaction.
        groups: the values to compare. A difference is the first minus the second, and the first is the
            positive class. None takes all of them; more than two get an omnibus test.
        condition: use only the recordings made in this condition.
        group: use only the recordings of this group, where conditions or scores are compared.
        group_names, condition_names: new names for values of that column, such as {1: "rest"}. The other
            settings use the new names.
        average: average a person's recordings over conditions (or over groups, where conditions are
            compared). Otherwise a cohort that would need it is refused. Repeats are always averaged.
        covariates: columns that the tests adjust for.
        scores: numeric columns to correlate with each measure and each pair.
        measures: more to test: any of GRAPH_MEASURES, "graph" for them all, or your own functions from a
            Network to a number.
        densities: the shares of all pairs at which efficiency, clustering and modularity are taken.
        contrasts: sets of nodes, one or two at a time, whose mean strengths are tested.
        sets: your own sets for those, such as {"motor": ["C3", "Cz", "C4"]}.
        correction: over the pairs: "fwer", "fdr" or "nbs".
        nbs_threshold: the uncorrected p-value from which "nbs" lets a pair into a component.
        primary_band: the band of the primary test. None takes "broad", or else the first band.
        primary_measure: the measure of the primary test.
        features: the feature sets to classify from. `quality` also runs whenever `checks` is on.
        checks: whether to ask of each finding if it holds.
        null_recordings: simulated recordings in the dipole null of the primary band; 0 for none.
            `controls` hands it to `run_study`.
        n_permutations: behind a classifier's p-value. The pairs get so many more that their corrected
            p-values are as fine.
        level: the chance of any false finding, over all tests. Intervals cover 1 − level.
        seed: of the permutations and the dipole null.
    """

    by: str | Sequence[str] | None = None
    groups: Sequence[str] | None = None
    condition: str | None = None
    covariates: Sequence[str] = ()
    scores: Sequence[str] = ()
    primary_band: str | None = None
    primary_measure: str = "n_edges"
    features: Sequence[str] = FEATURE_SETS
    checks: bool = True
    null_recordings: int = Controls.null_recordings
    n_permutations: int = 999
    level: float = 0.05
    seed: int = 0
    group: str | None = None
    average: bool = False
    group_names: Mapping[Any, Any] = field(default_factory=dict)
    condition_names: Mapping[Any, Any] = field(default_factory=dict)
    measures: Sequence[str | Callable[[Network], float | None]] = ()
    densities: Sequence[float] = graph.DENSITIES
    contrasts: Sequence[Sequence[str]] = ()
    sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    correction: str = "fwer"
    nbs_threshold: float = NBS_THRESHOLD

    def __post_init__(self) -> None:
        for name, value in self._normalised().items():
            object.__setattr__(self, name, value)
        _require_known("by", _names(self.by), FACTORS)
        _require_known("features", self.features, FEATURE_SETS)
        check_correction(self.correction, self.nbs_threshold)
        self._check_measures()
        if self.groups is not None and len(self.groups) < 2 - bool(self.scores):
            raise InputError(f"groups must name at least two groups, not {list(self.groups)}.")
        if not isinstance(self.average, bool):
            raise InputError(f"average must be true or false, not {self.average!r}.")
        if not 0 < self.level < 0.5:
            raise InputError(f"level must lie between 0 and 0.5, not {self.level}.")
        if not 99 <= self.n_permutations <= 100_000:
            raise InputError(f"n_permutations must be from 99 to 100000, not {self.n_permutations}.")
        if self.null_recordings < 0:
            raise InputError(f"null_recordings cannot be negative, and is {self.null_recordings}.")

    def _normalised(self) -> dict[str, Any]:
        """A command line gives one name without brackets, and reads a group called 1 as a number."""
        by, asked = _names(self.by), [self.measures] if callable(self.measures) else as_list(self.measures)
        asked += [name for name in GRAPH_MEASURES if self.primary_measure in (name, f"region_{name}")] * (
            self.primary_measure not in ALL_MEASURES
        )
        measures = [name for one in asked for name in (GRAPH_MEASURES if one == "graph" else [one])]
        contrasts = as_list(self.contrasts)
        is_one = bool(contrasts) and all(isinstance(name, str | int) for name in contrasts)
        return {
            "by": by if len(by) > 1 else next(iter(by), None),
            "groups": None if self.groups is None else _names(self.groups),
            **{name: _names(getattr(self, name)) for name in ("covariates", "scores", "features")},
            **{f"{column}_names": _new_names(column, getattr(self, f"{column}_names")) for column in FACTORS},
            "measures": tuple(one for k, one in enumerate(measures) if one not in measures[:k]),
            "densities": tuple(as_list(self.densities)),
            "contrasts": tuple(dict.fromkeys(map(_names, [contrasts] if is_one else contrasts))),
            "sets": {str(name): _names(nodes) for name, nodes in _mapping("sets", self.sets).items()},
        }

    def _check_measures(self) -> None:
        _require_known("measures", [str(one) for one in self.measures if not callable(one)], GRAPH_MEASURES)
        if not self.densities or not all(isinstance(one, Real) and 0 < one < 1 for one in self.densities):
            raise InputError(f"densities must lie between 0 and 1, not {list(self.densities)}.")
        if wrong := [list(contrast) for contrast in self.contrasts if not 1 <= len(contrast) <= 2]:
            raise InputError(f"A contrast names one set or two, not {wrong[0]}.")
        added = [one for one in self.measures if isinstance(one, str)]
        added += [name for contrast in self.contrasts for name in contrast_names(contrast)]
        known = [*tested_measures(ALL_MEASURES), *added, *(f"region_{name}" for name in added)]
        for name in (own_name(one) for one in self.measures if callable(one)):
            if name in (*known, *ALL_MEASURES, "subject", "band", *FACTORS):
                raise InputError(f"The name {name!r} is taken. Give your measure another as its `name`.")
            known.append(name)
        _require_known("primary_measure", [self.primary_measure], list(dict.fromkeys(known)))

    def relabelled(self, recordings: pd.DataFrame) -> pd.DataFrame:
        """A cohort's table with the new names. One that has them already stays as it is."""
        for column in FACTORS:
            if names := getattr(self, f"{column}_names"):
                found = sorted(set(recordings[column].astype(str)) - {""})
                if unknown := [old for old, new in names.items() if old not in found and new not in found]:
                    raise InputError(
                        f"There is no {column} {unknown[0]!r} to rename. Found: {listed(found)}."
                    )
                recordings = recordings.assign(**{column: recordings[column].astype(str).replace(names)})
        return recordings

    def primary(self, bands: Sequence[str]) -> str:
        """The primary band, given the names of a study's bands."""
        if self.primary_band is None:
            return "broad" if "broad" in bands else bands[0]
        _require_known("primary_band", [self.primary_band], bands)
        return self.primary_band

    def controls(self, bands: Sequence[str]) -> Controls:
        """The control fits that this design needs of a study in these bands, and no others."""
        return Controls(self.checks, self.null_recordings, [self.primary(bands)], self.seed)


def contrast_names(contrast: Sequence[str]) -> list[str]:
    """The measures of one set, or of two: the mean strength between them, and within one minus the other."""
    if len(contrast) == 1:
        return [f"within_{contrast[0]}"]
    return ["_with_".join(contrast), "_minus_".join(contrast)]


def own_name(measure: Any) -> str:
    """Of a user's measure: its `name`, or else that of its function or class."""
    measure = getattr(measure, "func", measure)  # Hydra gives a function as a partial
    return str(getattr(measure, "name", getattr(measure, "__name__", type(measure).__name__)))


def _names(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, as_list(value))))


def _mapping(setting: str, value: Any) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping | None):
        raise InputError(f"{setting} must be a mapping, such as {{name: value}}, not {value!r}.")
    return value or {}


def _new_names(column: str, value: Any) -> dict[str, str]:
    pairs = _mapping(f"{column}_names", value).items()
    names = {str(old): str(new) for old, new in pairs if str(old) != str(new)}
    if both := sorted(names.keys() & set(names.values())):
        raise InputError(f"{column}_names has {both[0]!r} as an old and as a new name. Choose another.")
    return names


def _require_known(setting: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{setting} cannot be {name!r}. Choose from: {', '.join(known)}.")
