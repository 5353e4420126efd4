"""Does the finding hold? Each one goes through the checks and gets a verdict."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from lgm.errors import InputError
from lgm.evaluation.balance import measure_balance
from lgm.evaluation.checks import Claim, check_adjustment, check_quality_classifier, check_reference
from lgm.evaluation.counts import testable, values_table
from lgm.evaluation.design import NOUNS
from lgm.evaluation.people import People
from lgm.evaluation.results import Balance, Check, Classification, Finding, GroupTest, Verdict

if TYPE_CHECKING:
    from lgm.study import Study


def run_checks(
    study: "Study", claims: Sequence[Claim], quality: Sequence[Balance], classifier: Classification | None
) -> list[dict[str, Check]]:
    """The checks of each claim, by name."""
    if not claims:
        return []
    people, level = claims[0].people, claims[0].level
    measures = quality_measures(study, people)
    return [
        {
            "reference": reference,
            "quality": check_adjustment(claim, "recording quality", measures, quality),
            "power": _check_power(study, claim),
            "quality_classifier": check_quality_classifier(classifier, level),
        }
        for claim, reference in zip(claims, _check_references(study, claims), strict=True)
    ]


def quality_measures(study: "Study", people: People) -> dict[str, np.ndarray]:
    return {name: people.mean(column) for name, column in study.quality.astype(float).items()}


def make_finding(
    test: GroupTest, primary: bool, checks: Mapping[str, Check], level: float, by: str = "group"
) -> Finding:
    return Finding(test, primary, _sentence(test, level, by), _verdict(test, checks), dict(checks))


def _check_references(study: "Study", claims: Sequence[Claim]) -> list[Check]:
    other = "recorded" if study.reference == "average" else "average"
    bands = list(dict.fromkeys(claim.test.band for claim in claims))
    try:
        refitted = study.refit(other, bands)
    except InputError as error:
        return [Check("not checked", f"The {other} reference could not be tried. {error}")] * len(claims)
    if reason := _no_comparison(study, refitted, bands[0]):
        return [Check("not checked", reason)] * len(claims)
    counts = testable(values_table(refitted.networks, claims[0].people))
    return [
        check_reference(claim, counts[key], other)
        if (key := (claim.test.band, claim.test.measure)) in counts
        else Check("not checked", f"This could not be measured under the {other} reference.")
        for claim in claims
    ]


def _no_comparison(study: "Study", refitted: "Study", band: str) -> str | None:
    if list(refitted.recordings["recording"]) != list(study.recordings["recording"]):
        return "Some recordings could not be fitted under the other reference."
    pairs = zip(study.summaries[band], refitted.summaries[band], strict=True)
    if all(
        np.linalg.norm(a.covariance - b.covariance) < 1e-3 * np.linalg.norm(a.covariance) for a, b in pairs
    ):
        return "The recordings came with an average reference, so there is no other to try."
    return None


def _check_power(study: "Study", claim: Claim) -> Check:
    """Adjust for the band's relative power, and look at the bands inside it too.

    A wide band's share of the power hardly moves when a rhythm within it does.
    """
    low, high = study.bands[claim.test.band]
    powers = {
        f"relative {band} power": claim.people.mean([s.relative_power.mean() for s in study.summaries[band]])
        for band, (start, stop) in study.bands.items()
        if low <= start and stop <= high
    }
    powers = {
        name: values.round(9) for name, values in powers.items()
    }  # a band of everything has a share of 1
    own = f"relative {claim.test.band} power"
    return check_adjustment(
        claim, own, {own: powers[own]}, measure_balance(powers, claim.people, claim.level)
    )


def _verdict(test: GroupTest, checks: Mapping[str, Check]) -> Verdict:
    outcomes = {check.outcome for check in checks.values()}
    if not test.significant:
        return "no difference found"
    if "failed" in outcomes:
        return "does not hold"
    if "cannot tell" in outcomes:
        return "cannot tell"
    return "holds" if outcomes == {"passed"} else "not fully checked"


def _sentence(test: GroupTest, level: float, by: str) -> str:
    first, second = (f"{by} {name}" if name.isdigit() else name for name in test.pair)
    noun, (value, low, high) = NOUNS[test.measure], test.difference
    interval = f"{1 - level:.0%} interval {low:.1f} to {high:.1f}"
    numbers = f"{first} minus {second} is {value:.1f} ({interval}; corrected p = {test.p_corrected:.2g})"
    if not test.significant:
        return f"No difference in {noun} was found in the {test.band} band: {numbers}."
    direction = "more" if test.effect.value > 0 else "fewer"
    return f"{first} has {direction} {noun} than {second} in the {test.band} band: {numbers}."
