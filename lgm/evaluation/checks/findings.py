"""Does the finding hold? Each one goes through the checks and gets a verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from lgm.evaluation.checks.balance import measure_balance, power_balance
from lgm.evaluation.checks.claims import (
    Claim,
    check_adjustment,
    check_quality_classifier,
    check_reference,
    check_tradeoff,
)
from lgm.evaluation.checks.leakage import CARRIED, Leakage
from lgm.evaluation.checks.power import shares_near
from lgm.evaluation.checks.tested_values import tested_values, tradeoff_values
from lgm.evaluation.people import Term
from lgm.evaluation.results import Balance, Check, Classification, Finding, GroupTest, Verdict
from lgm.network import Network
from lgm.network.measures import Measure, mean_strength
from lgm.study import Study

Confounds = tuple[dict[str, np.ndarray], list[Balance]]


@dataclass(frozen=True, eq=False)
class Checker:
    """The checks of one term's findings. `classifier` gives that of the recording set-up, when needed."""

    study: Study
    term: Term
    measures: Mapping[str, Measure]
    level: float
    classifier: Callable[[], Classification | None]

    def run(self, test: GroupTest, networks: Sequence[Network]) -> dict[str, Check]:
        """By name, for a test of these `networks`."""
        people = self.term.people
        values = people.mean(tested_values(test, networks, self.measures))
        claim = Claim(test, values, people, self.term.beside_ranks, self.level)
        return {
            "reference": self._reference(claim, networks),
            "quality": check_adjustment(claim, "recording quality", *self.quality),
            "power": check_adjustment(claim, "relative band power", *self._power(test.band)),
            "quality_classifier": Check("not applicable", "A score has no groups to classify.")
            if self.term.is_score
            else check_quality_classifier(self.classifier(), self.level, people.by),
            "tradeoff": self._tradeoff(claim, networks),
            "specificity": self._specificity(claim, networks),
        }

    def leaks(self, test: GroupTest) -> list[Check]:
        """For each of the test's pairs, if they are of a kind that leaks."""
        if not test.pairs or test.measure == "marginal":
            return []
        leakage = self._leakage(test.band, test.measure, sides=test.pair)
        return [leakage.check(pair, np.sign(test.effect.value)) for pair in test.pairs]

    @cached_property
    def quality(self) -> Confounds:
        people = self.term.people
        measures = {name: people.mean(column) for name, column in self.study.quality.astype(float).items()}
        return measures, measure_balance(measures, people, self.level)

    @cached_property
    def _power(self) -> Callable[[str], Confounds]:
        """For a band: the powers to adjust for, and how they and those of narrower bands differ."""

        @cache
        def of_band(band: str) -> Confounds:
            people, shares = self.term.people, shares_near(self.study, band)
            near, inside = ({name: people.mean(v) for name, v in part.items()} for part in shares)
            return near, power_balance(near | inside, people, self.level)

        return of_band

    @cached_property
    def _leakage(self) -> Callable[..., Leakage]:
        return cache(partial(Leakage.of, self.study, term=self.term))

    def _reference(self, claim: Claim, networks: Sequence[Network]) -> Check:
        if networks[0].has_regions:
            return Check("not applicable", "A network between regions is the same under any reference.")
        if (other := self.study.other_reference) is None:
            usual = "The study was fitted under one reference only."
            return Check("not checked", self.study.not_fitted.get("other_reference", usual))
        values = claim.people.mean(tested_values(claim.test, other.networks[claim.test.band], self.measures))
        if np.isnan(values).any():
            return Check("not checked", f"This could not be measured under the {other.reference} reference.")
        return check_reference(claim, values, other.reference)

    def _tradeoff(self, claim: Claim, networks: Sequence[Network]) -> Check:
        if (values := tradeoff_values(claim.test, networks, self.measures)) is None:
            return Check("not applicable", "No trade-off between edges and hidden variables bears on this.")
        low, _, high = claim.people.mean(values).T
        if np.isnan(low + high).any():
            return Check("not checked", "This cannot be measured at other prices of hidden variables.")
        return check_tradeoff(claim, low, high)

    def _specificity(self, claim: Claim, networks: Sequence[Network]) -> Check:
        test = claim.test
        if test.measure == "marginal" and test.pairs:
            return Check("cannot tell", CARRIED)
        if checks := self.leaks(test):
            n_own = sum(check.outcome == "passed" for check in checks)
            if len(checks) == 1 or not n_own:
                return checks[0]
            return Check("passed", f"Of its {len(checks)} pairs, {len(checks) - n_own} may be leakage.")
        if not test.pairs and self.measures[test.measure].is_shape:
            # Where all pairs are weaker, more of the strongest ones are noise, and the graph is more random.
            level = {"mean strength": claim.people.mean(list(map(mean_strength, networks)))}
            return check_adjustment(
                claim, "mean strength", level, measure_balance(level, claim.people, self.level)
            )
        return Check("not applicable", "Neither leakage nor the mean strength bears on this.")


def make_finding(test: GroupTest, sentence: str, primary: bool, checks: Mapping[str, Check]) -> Finding:
    if not test.significant:
        checks = {name: _without_outcome(check) for name, check in checks.items()}
    return Finding(test, primary, sentence, _verdict(test, checks), dict(checks))


def _without_outcome(check: Check) -> Check:
    """Where no difference was found there is none to lose. What the check measured is still given."""
    if check.p_value is None:
        return Check("not applicable", "There is no difference to explain.")
    effect = "" if check.effect is None else f"an effect of {check.effect:+.2f} and "
    sentence = f"There is no difference to explain. This check gave {effect}p = {check.p_value:.2g}."
    return replace(check, outcome="not applicable", sentence=sentence)


def _verdict(test: GroupTest, checks: Mapping[str, Check]) -> Verdict:
    outcomes = {check.outcome for check in checks.values()} - {"not applicable"}
    if not test.significant:
        return "no difference found"
    if "failed" in outcomes:
        return "does not hold"
    if "cannot tell" in outcomes:
        return "cannot tell"
    return "holds" if outcomes == {"passed"} else "not fully checked"
