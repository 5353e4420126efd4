"""The question put to a study."""

from collections.abc import Sequence
from dataclasses import dataclass

from lgm.errors import InputError
from lgm.network.measures import tested_measures
from lgm.study import Controls

EDGE_NOUNS = {"edge": "edge", "lagged": "lagged edge", "region": "coupling"}
FEATURE_SETS = ("sparsity", "network", "regions", "band_power", "coherence", "tangent", "quality")


@dataclass(frozen=True)
class Design:
    """What to compare, and how.

    Attributes:
        by: the column whose values are compared, "group" or "condition". None takes "group", or
            "condition" where there is one group only.
        groups: the values to compare. A difference is the first minus the second, and the first is the
            positive class. None takes all of them; more than two get an omnibus test.
        condition: use only the recordings made in this condition.
        group: use only the recordings of this group, where conditions are compared.
        average: average a person's recordings over conditions (or over groups, where conditions are
            compared). Otherwise a cohort that would need it is refused. Repeats are always averaged.
        covariates: columns that the group tests adjust for.
        scores: numeric columns to correlate with each measure.
        primary_band: the band of the primary test. None takes "broad", or else the first band.
        primary_measure: the measure of the primary test.
        features: the feature sets to classify from. `quality` also runs whenever `checks` is on.
        checks: whether to ask of each finding if it holds.
        null_recordings: simulated recordings in the dipole null of the primary band; 0 for none.
            `controls` hands it to `run_study`.
        n_permutations: label permutations behind the p-values of edges and classifiers.
        level: the chance of any false finding on the scalp, and again between regions.
            Intervals cover 1 − level.
        seed: of the permutations and the dipole null.
    """

    by: str | None = None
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

    def __post_init__(self) -> None:
        # A command line gives one name without brackets, and reads a group called 1 as a number.
        for field in ("groups", "covariates", "scores", "features"):
            value = getattr(self, field)
            if value is not None or field != "groups":
                names = [value] if isinstance(value, str | int) else value or ()
                object.__setattr__(self, field, tuple(dict.fromkeys(map(str, names))))
        _require_known("by", [self.by or "group"], ("group", "condition"))
        _require_known("primary_measure", [self.primary_measure], tested_measures())
        _require_known("features", self.features, FEATURE_SETS)
        if self.groups is not None and len(self.groups) < 2:
            raise InputError(f"groups must name at least two groups, not {list(self.groups)}.")
        if not isinstance(self.average, bool):
            raise InputError(f"average must be true or false, not {self.average!r}.")
        if not 0 < self.level < 0.5:
            raise InputError(f"level must lie between 0 and 0.5, not {self.level}.")
        if not 99 <= self.n_permutations <= 100_000:
            raise InputError(f"n_permutations must be from 99 to 100000, not {self.n_permutations}.")
        if self.null_recordings < 0:
            raise InputError(f"null_recordings cannot be negative, and is {self.null_recordings}.")

    def primary(self, bands: Sequence[str]) -> str:
        """The primary band, given the names of a study's bands."""
        if self.primary_band is None:
            return "broad" if "broad" in bands else bands[0]
        _require_known("primary_band", [self.primary_band], bands)
        return self.primary_band

    def controls(self, bands: Sequence[str]) -> Controls:
        """The control fits that this design needs of a study in these bands, and no others."""
        return Controls(self.checks, self.null_recordings, [self.primary(bands)], self.seed)


def _require_known(setting: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{setting} cannot be {name!r}. Choose from: {', '.join(known)}.")
