"""Attempts to explain a finding by the reference, the recording quality or band power."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
from scipy import stats

from lgm.evaluation.balance import describe, ranked
from lgm.evaluation.group_tests import effect_size
from lgm.evaluation.people import People
from lgm.evaluation.ranks import rank_test
from lgm.evaluation.regression import adjusted_difference, can_adjust, f_test
from lgm.evaluation.results import Balance, Check, Classification, GroupTest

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

    def corrected(self, p_value: float) -> float:
        """For having picked the pair of groups that lie furthest apart."""
        return min(1.0, p_value * comb(len(self.people.groups), 2))


def check_reference(claim: Claim, values: np.ndarray, reference: str) -> Check:
    """Whether the effect keeps its sign and size in `values` (n,), found under the other `reference`."""
    two, keep = claim.people.pair(claim.test.pair)
    before = claim.test.effect.value
    after = effect_size(values[keep], two, claim.covariates[keep], claim.level).value
    p_value = claim.corrected(rank_test(values[keep], two, claim.covariates[keep])[1])
    kept = after * before >= KEPT_SHARE * before**2 > 0
    change = "keeps its sign and size" if kept else "changes sign" if after * before < 0 else "shrinks"
    sentence = (
        f"Under the {reference} reference the effect {change if before else 'is'}{_change(before, after)}"
    )
    return Check("passed" if kept else "failed", sentence, after, p_value)


def check_adjustment(
    claim: Claim, what: str, confounds: Mapping[str, np.ndarray], balances: Sequence[Balance]
) -> Check:
    """Whether the effect survives adjustment for `confounds`, (n,) each, given how `balances` came out."""
    two, keep = claim.people.pair(claim.test.pair)
    measured = [ranked(values[keep]) for values in confounds.values() if not np.isnan(values).all()]
    if not measured:
        return Check("not checked", f"There is no measure of {what}.")
    apart = [describe(b) for b in balances if b.differs and b.separation >= TOO_SEPARATE]
    too_separate = f"The groups differ too much in {' and '.join(apart)} to rule that out as the cause."
    covariates = claim.covariates[keep]
    extended = np.column_stack([covariates, *measured])
    if not can_adjust(two, extended):
        return Check(
            "cannot tell", too_separate if apart else f"Too few comparable people to adjust for {what}."
        )

    ranks = stats.rankdata(claim.values[keep])
    plain, adjusted = (adjusted_difference(ranks, two, c, claim.level).value for c in (covariates, extended))
    share = adjusted / plain if abs(plain) > 1e-9 else 0.0
    before = claim.test.effect.value
    after, p_value = float(np.clip(before * share, -1, 1)), claim.corrected(f_test(ranks, two, extended))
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


def check_quality_classifier(classifier: Classification | None, level: float) -> Check:
    """Whether the recording set-up alone tells the groups apart."""
    if classifier is None:
        return Check("not checked", "There are too few people for the quality classifier.")
    result = f"(balanced accuracy {classifier.balanced_accuracy.value:.2f}, p = {classifier.p_value:.2g})"
    if classifier.p_value <= level:
        sentence = f"Recording quality alone tells the groups apart {result}, so the set-up may be the cause."
        return Check("failed", sentence, p_value=classifier.p_value)
    sentence = f"Recording quality alone does not tell the groups apart {result}."
    return Check("passed", sentence, p_value=classifier.p_value)


def _change(before: float, after: float) -> str:
    return f": {after:+.2f}, from {before:+.2f}."
