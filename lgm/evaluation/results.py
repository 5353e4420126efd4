"""What an evaluation finds. `Evaluation` holds it all."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from lgm.evaluation.design import Design
from lgm.evaluation.people import People, Term
from lgm.network.measures import Measure

Outcome = Literal["passed", "failed", "cannot tell", "not checked", "not applicable"]
Verdict = Literal["holds", "does not hold", "cannot tell", "not fully checked", "no difference found"]
CHECKS = ("reference", "quality", "power", "quality_classifier", "tradeoff", "specificity")


class Estimate(NamedTuple):
    """A value and its interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class GroupTest:
    """One measure in one band, compared between the groups or correlated with a score.

    Attributes:
        test: the test's name, for a Methods paragraph.
        medians: of each group.
        pair: the two groups that `difference` and `effect` describe, first minus second. Of more than two
            groups these are the two furthest apart, and the intervals are widened for that choice.
        difference: in the measure's own unit (the difference of means, or a regression coefficient).
        effect: Cliff's delta, P(first > second) − P(first < second), from −1 to 1. For a score, it and
            `difference` are Spearman's ρ.
        p_value: adjusted for the design's covariates, not corrected for the number of tests.
        p_without_covariates: the same as `p_value` where there are none.
        p_corrected: over all of the study's tests; `significant` goes by this one.
        channels: the pair whose strength was tested, where `measure` is "edge", "lagged" or "region".
        term: "group", "condition", "interaction" or a score's name.
        pairs: that pair, or those of a component, whose mean strength was then tested.
    """

    band: str
    measure: str
    test: str
    medians: dict[str, float]
    pair: tuple[str, str]
    difference: Estimate
    effect: Estimate
    p_value: float
    p_without_covariates: float
    p_corrected: float
    significant: bool
    channels: tuple[str, str] | None = None
    term: str = "group"
    pairs: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Correlation:
    """Spearman's correlation of a measure with a score, within groups and given the covariates.

    `pooled` ignores the groups, so any group difference in both shows up in it.
    """

    band: str
    measure: str
    score: str
    n: int
    rho: Estimate
    pooled: float
    p_value: float
    p_corrected: float
    significant: bool


@dataclass(frozen=True)
class Balance:
    """Whether a quality measure or covariate differs between the groups.

    `summary` is each group's median, or its counts for a category. `separation` is the largest size of
    Cliff's delta between two groups: 0 for none, 1 where they do not overlap.
    """

    name: str
    summary: dict[str, str]
    separation: float
    p_value: float
    p_corrected: float
    differs: bool


@dataclass(frozen=True, eq=False)
class Classification:
    """How well one feature set tells the groups apart in people that it was not trained on.

    Attributes:
        sensitivity, specificity: recall of the first and of the second group; None for more than two.
        chance: the balanced accuracy of guessing.
        chance_accuracy: the accuracy of always naming the largest group.
        p_value: of the balanced accuracy, by permutation.
        p_corrected: over all the study's classifiers.
        correct: (n,) whether each row of `Evaluation.people` was classified correctly.
        variance_inflation: how much more the balanced accuracy varies over permutations than independent
            trials would. The intervals are widened by it.
    """

    accuracy: Estimate
    balanced_accuracy: Estimate
    auc: Estimate
    sensitivity: Estimate | None
    specificity: Estimate | None
    chance: float
    chance_accuracy: float
    p_value: float
    p_corrected: float
    correct: np.ndarray
    variance_inflation: float = 1.0


@dataclass(frozen=True)
class Check:
    """One attempt to explain a finding away, with the effect and p-value that it left."""

    outcome: Outcome
    sentence: str
    effect: float | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Finding:
    """The primary test or a significant one, in a sentence, with its `checks` by the names in CHECKS."""

    test: GroupTest
    primary: bool
    sentence: str
    verdict: Verdict
    checks: dict[str, Check]

    @property
    def doubt(self) -> str:
        """Why the difference may not be its own, if that is so."""
        check = self.checks.get("specificity")
        return check.sentence if check and check.outcome in ("cannot tell", "failed") else ""


@dataclass(frozen=True, eq=False)
class DipoleNull:
    """One band of the cohort beside simulated sources that never interact.

    Attributes:
        counts: a row per person or simulated recording: source ("cohort" or "null"), n_edges, n_hidden,
            n_lagged.
        edges: a row per channel pair: channel_a, channel_b, distance (metres), cohort and null (how often
            it is an edge), p_corrected, excess (more frequent than the null explains). Empty for a model
            without edges.
        matched: that of `NullFits`.
    """

    counts: pd.DataFrame
    edges: pd.DataFrame
    sentence: str
    matched: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True, eq=False)
class Family:
    """The tests of one kind of network. `Evaluation` describes the fields."""

    values: pd.DataFrame
    tests: list[GroupTest]
    edges: pd.DataFrame
    correlations: list[Correlation]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Everything that `evaluate` found.

        significant = evaluate(study).table.query("significant")

    Attributes:
        by: the column compared; of two, the first.
        groups: how many people each of its groups has, in the order compared.
        paired: whether the same people are in every group.
        people: a row per person and group: subject, group, n_recordings. Where both columns are compared,
            a row per condition too.
        rows: for each group, or each group and condition, the positions of its recordings in the study.
        values: `people` in each band, with a column for each measure. These are the numbers tested (means
            over a person's recordings); NaN where the model has none.
        tests: for each band, each measure that the model has, and each term but the scores.
        findings: the primary test first, then the significant measures, then the significant pairs.
        edges: a row per term, band, kind ("edge" or "lagged") and channel pair. docs/statistics.md has
            its columns.
        regions: the same four for the networks between regions, if the study has them. Their pairs are of the
            kind "region".
        table: a row for each test and correlation of a measure, as in tests.csv.
        cells: the rows of `people`, as tests see them.
        terms: the questions. The classifiers, `quality` and `covariates` go with the first.
        measures: by name. `measured` has their values (recordings,) by band and name.
        quality, covariates: whether each of these differs between the groups.
        sparsity_classifiers: the paper's classifier, by band.
        classifiers: by feature set, over all bands. One that could not run is absent, and in `notes`.
        network_gain: balanced accuracy of `network` minus that of `band_power`.
        validation: the cross-validation's name, for a Methods paragraph.
        null: the dipole null of the primary band, under its name. Empty without positions.
        warnings: sentences for the first screen: what differs between the groups besides the brain.
        notes: sentences on what was averaged, left out or not run.
    """

    design: Design
    by: str
    groups: dict[str, int]
    paired: bool
    bands: tuple[str, ...]
    primary_band: str
    people: pd.DataFrame
    rows: dict[str, np.ndarray]
    values: pd.DataFrame
    tests: list[GroupTest]
    findings: list[Finding]
    edges: pd.DataFrame
    correlations: list[Correlation]
    regions: Family | None
    table: pd.DataFrame
    cells: People
    terms: list[Term]
    measures: dict[str, Measure]
    measured: dict[tuple[str, str], np.ndarray]
    quality: list[Balance]
    covariates: list[Balance]
    sparsity_classifiers: dict[str, Classification]
    classifiers: dict[str, Classification]
    network_gain: Estimate | None
    validation: str
    null: dict[str, DipoleNull]
    warnings: list[str]
    notes: list[str]
    flat: dict[str, float | int | bool | str | None] = field(default_factory=dict, repr=False)

    @property
    def families(self) -> list[Family]:
        """The scalp's tests, and then those of the regions."""
        scalp = Family(self.values, self.tests, self.edges, self.correlations)
        return [scalp, self.regions] if self.regions else [scalp]

    @property
    def all_correlations(self) -> list[Correlation]:
        """Those of the scalp, and then of the regions."""
        return [one for family in self.families for one in family.correlations]

    def metrics(self) -> dict[str, float | int | bool | str | None]:
        """Flat metrics. The keys depend on the bands and the design, never on the estimator."""
        return dict(self.flat)
