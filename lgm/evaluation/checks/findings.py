"""Does the finding hold? Each one goes through the checks and gets a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lgm.evaluation.checks.balance import power_balance
from lgm.evaluation.checks.claims import (
    Claim,
    check_adjustment,
    check_quality_classifier,
    check_reference,
    check_tradeoff,
)
from lgm.evaluation.checks.power import shares_near
from lgm.evaluation.checks.tested_values import tested_values, tradeoff_values
from lgm.evaluation.design import EDGE_NOUNS
from lgm.evaluation.people import People
from lgm.evaluation.results import Balance, Check, Classification, Finding, GroupTest, Verdict
from lgm.network.measures import ALL_MEASURES, REGION_MEASURES
from lgm.study import Study
from lgm.wording import pair_name


def run_checks(
    study: Study, claims: Sequence[Claim], quality: Sequence[Balance], classifier: Classification | None
) -> list[dict[str, Check]]:
    """The checks of each claim, by name."""
    if not claims:
        return []
    people, level = claims[0].people, claims[0].level
    measures = quality_measures(study, people)
    power = {band: _power(study, band, people, level) for band in {claim.test.band for claim in claims}}
    return [
        {
            "reference": _check_reference(study, claim),
            "quality": check_adjustment(claim, "recording quality", measures, quality),
            "power": check_adjustment(claim, "relative band power", *power[claim.test.band]),
            "quality_classifier": check_quality_classifier(classifier, level),
            "tradeoff": _check_tradeoff(study, claim),
        }
        for claim in claims
    ]


def quality_measures(study: Study, people: People) -> dict[str, np.ndarray]:
    return {name: people.mean(column) for name, column in study.quality.astype(float).items()}


def make_finding(
    test: GroupTest, primary: bool, checks: Mapping[str, Check], level: float, by: str = "group"
) -> Finding:
    if not test.significant:
        checks = {name: _without_outcome(check) for name, check in checks.items()}
    return Finding(test, primary, _sentence(test, level, by), _verdict(test, checks), dict(checks))


def _without_outcome(check: Check) -> Check:
    """Where no difference was found there is none to lose. What the check measured is still given."""
    if check.p_value is None:
        return Check("not applicable", "There is no difference to explain.")
    effect = "" if check.effect is None else f"an effect of {check.effect:+.2f} and "
    sentence = f"There is no difference to explain. This check gave {effect}p = {check.p_value:.2g}."
    return replace(check, outcome="not applicable", sentence=sentence)


def _check_reference(study: Study, claim: Claim) -> Check:
    if _is_of_regions(claim.test):
        return Check("not applicable", "A network between regions is the same under any reference.")
    if (other := study.other_reference) is None:
        reason = study.not_fitted.get("other_reference", "The study was fitted under one reference only.")
        return Check("not checked", reason)
    if (values := tested_values(claim.test, other.networks[claim.test.band])) is None:
        return Check("not checked", f"This could not be measured under the {other.reference} reference.")
    return check_reference(claim, claim.people.mean(values), other.reference)


def _power(
    study: Study, band: str, people: People, level: float
) -> tuple[dict[str, np.ndarray], list[Balance]]:
    """The powers to adjust for, and how they and those of narrower bands differ between the groups."""
    near, inside = ({name: people.mean(v) for name, v in part.items()} for part in shares_near(study, band))
    return near, power_balance(near | inside, people, level)


def _check_tradeoff(study: Study, claim: Claim) -> Check:
    values = (
        None if _is_of_regions(claim.test) else tradeoff_values(claim.test, study.networks[claim.test.band])
    )
    if values is None:
        return Check("not applicable", "No trade-off between edges and hidden variables bears on this.")
    low, _, high = claim.people.mean(values).T
    return check_tradeoff(claim, low, high)


def _is_of_regions(test: GroupTest) -> bool:
    return test.measure in ("region", *REGION_MEASURES)


def _verdict(test: GroupTest, checks: Mapping[str, Check]) -> Verdict:
    outcomes = {check.outcome for check in checks.values()} - {"not applicable"}
    if not test.significant:
        return "no difference found"
    if "failed" in outcomes:
        return "does not hold"
    if "cannot tell" in outcomes:
        return "cannot tell"
    return "holds" if outcomes == {"passed"} else "not fully checked"


def _sentence(test: GroupTest, level: float, by: str) -> str:
    first, second = (f"{by} {name}" if name.isdigit() else name for name in test.pair)
    if test.channels:
        edge = f"The {EDGE_NOUNS[test.measure]} {pair_name(*test.channels)}"
        direction = "stronger" if test.effect.value > 0 else "weaker"
        numbers = f"Cliff's delta {test.effect.value:+.2f}, corrected p = {test.p_corrected:.2g}"
        return f"{edge} is {direction} in {first} than in {second} in the {test.band} band: {numbers}."
    noun, (value, low, high) = ALL_MEASURES[test.measure].noun, test.difference
    form = ".1f" if ALL_MEASURES[test.measure].is_count else ".2g"
    interval = f"uncorrected {1 - level:.0%} interval {low:{form}} to {high:{form}}"
    numbers = f"{first} minus {second} is {value:{form}} ({interval}; corrected p = {test.p_corrected:.2g})"
    if not test.significant:
        return f"No difference in {noun} was found in the {test.band} band: {numbers}."
    direction = (
        "more" if test.effect.value > 0 else "fewer" if ALL_MEASURES[test.measure].is_count else "less"
    )
    return f"{first} has {direction} {noun} than {second} in the {test.band} band: {numbers}."
