"""Attempts to explain a finding by the reference, recording quality, band power or the fit's trade-off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lgm.evaluation.checks.balance import describe, ranked
from lgm.evaluation.people import People
from lgm.evaluation.results import Balance, Check, Classification, GroupTest
from lgm.evaluation.statistics.effects import effect_size
from lgm.evaluation.statistics.permutation import MOST_SHUFFLES
from lgm.evaluation.statistics.ranks import rank_test
from lgm.evaluation.statistics.regression import adjusted_difference, can_adjust

# An effect keeps its size if at least this much of it is left.
KEPT_SHARE = 0.5
# From this Cliff's delta on, a confound that differs leaves too few comparable people to adjust for it.
# Its measure is only a noisy sign of the real cause, and regression hands the rest to the group.
TOO_SEPARATE = 0.5


@dataclass(frozen=True, eq=False)
class Claim:
    """A test with what it was made from: `values` (n,) and `covariates` (n, c) of all the `people`."""

    test: GroupTest
    values: np.ndarray
    people: People
    covariates: np.ndarray
    level: float

    def p_value(self, values: np.ndarray, covariates: np.ndarray) -> float:
        """Of the test's pair of groups, corrected for having picked the two that lie furthest apart."""
        two, keep = self.people.pair(self.test.pair)
        n_pairs = self.people.n_comparisons
        # Only the side of the level matters: a hundred shuffles are expected beyond it.
        most = min(MOST_SHUFFLES, round(100 * n_pairs / self.level))
        return min(1.0, n_pairs * rank_test(values[keep], two, covariates[keep], most)[1])

    def retest(self, values: np.ndarray) -> tuple[float, float]:
        """The effect and the p-value that other `values` (n,) give."""
        two, keep = self.people.pair(self.test.pair)
        effect = effect_size(values[keep], two, self.covariates[keep], self.level).value
        return effect, self.p_value(values, self.covariates)

    def keeps(self, effect: float) -> bool:
        """Whether another `effect` keeps the sign and size of the test's."""
        return effect * self.test.effect.value >= KEPT_SHARE * self.test.effect.value**2 > 0


def check_reference(claim: Claim, values: np.ndarray, reference: str) -> Check:
    """Whether the effect keeps its sign and size in `values` (n,), found under the other `reference`."""
    after, p_value = claim.retest(values)
    sentence = f"Under the {reference} reference the effect {_fate(claim, after)}"
    return Check("passed" if claim.keeps(after) else "failed", sentence, after, p_value)


def check_tradeoff(claim: Claim, low: np.ndarray, high: np.ndarray) -> Check:
    """Whether the effect lasts in the values (n,) found with hidden variables priced `low` and `high`."""
    ends = {"low": claim.retest(low), "high": claim.retest(high)}
    price = min(ends, key=lambda end: ends[end][0] * claim.test.effect.value)
    after, p_value = ends[price][0], max(p for _, p in ends.values())
    if not claim.keeps(after):
        sentence = f"With hidden variables priced {price} against edges, the effect {_fate(claim, after)}"
        return Check("failed", sentence, after, p_value)
    where = "the trade-off between edges and hidden variables"
    if p_value > claim.level:
        sentence = f"At one end of {where}, the effect could be chance (p = {p_value:.2g})."
        return Check("cannot tell", sentence, after, p_value)
    return Check("passed", f"Across {where} the effect {_fate(claim, after)}", after, p_value)


def check_adjustment(
    claim: Claim, what: str, confounds: Mapping[str, np.ndarray], balances: Sequence[Balance]
) -> Check:
    """Whether the effect survives adjustment for `confounds`, (n,) each, given how `balances` came out."""
    two, keep = claim.people.pair(claim.test.pair)
    scaled = ranked if two.is_ranked else np.nan_to_num
    measured = [scaled(values) for values in confounds.values() if not np.isnan(values).all()]
    if not measured:
        return Check("not checked", f"There is no measure of {what}.")
    apart = [describe(b) for b in balances if b.differs and b.separation >= TOO_SEPARATE]
    differ = f"The {two.by}s differ too much in" if two.score is None else f"{two.by} goes too closely with"
    too_separate = f"{differ} {' and '.join(apart)} to rule that out as the cause."
    extended = np.column_stack([claim.covariates, *measured])
    if not can_adjust(two, extended[keep]):
        return Check(
            "cannot tell", too_separate if apart else f"Too few comparable people to adjust for {what}."
        )

    ranks = two.ranks(claim.values[keep])
    plain, adjusted = (
        adjusted_difference(ranks, two, c[keep], claim.level).value for c in (claim.covariates, extended)
    )
    share = adjusted / plain if abs(plain) > 1e-9 else 0.0
    before = claim.test.effect.value
    after, p_value = float(np.clip(before * share, -1, 1)), claim.p_value(claim.values, extended)
    if share < KEPT_SHARE:
        return Check(
            "failed",
            f"Adjusted for {what}, little of the effect is left{_change(before, after)}",
            after,
            p_value,
        )
    if apart:
        return Check("cannot tell", too_separate, after, p_value)
    if p_value > claim.level:
        sentence = f"Adjusted for {what}, the effect could be chance (p = {p_value:.2g})."
        return Check("cannot tell", sentence, after, p_value)
    return Check("passed", f"It survives adjustment for {what}{_change(before, after)}", after, p_value)


def check_quality_classifier(classifier: Classification | None, level: float, by: str = "group") -> Check:
    """Whether the recording set-up alone tells the groups apart."""
    if classifier is None:
        return Check("not checked", "There are too few people for the quality classifier.")
    result = f"(balanced accuracy {classifier.balanced_accuracy.value:.2f}, p = {classifier.p_value:.2g})"
    if classifier.p_value <= level:
        sentence = f"Recording quality alone tells the {by}s apart {result}, so the set-up may be the cause."
        return Check("failed", sentence, p_value=classifier.p_value)
    sentence = f"Recording quality alone does not tell the {by}s apart {result}."
    return Check("passed", sentence, p_value=classifier.p_value)


def _fate(claim: Claim, after: float) -> str:
    before = claim.test.effect.value
    change = "changes sign" if after * before < 0 else "shrinks" if before else "is"
    return ("keeps its sign and size" if claim.keeps(after) else change) + _change(before, after)


def _change(before: float, after: float) -> str:
    return f": {after:+.2f}, from {before:+.2f}."
