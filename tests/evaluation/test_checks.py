import numpy as np
import pytest

from lgm.evaluation.checks.balance import measure_balance
from lgm.evaluation.checks.claims import (
    Claim,
    check_adjustment,
    check_quality_classifier,
    check_reference,
    check_tradeoff,
)
from lgm.evaluation.checks.findings import make_finding
from lgm.evaluation.people import Term
from lgm.evaluation.results import Check
from lgm.evaluation.sentences import of_measure
from lgm.evaluation.statistics.group_tests import compare_values, corrected_together
from lgm.network.measures import MEASURES


def claim_of(values, people):
    none = np.empty((len(people), 0))
    test = compare_values("broad", "n_edges", values, Term("group", people, none), 0.05, is_count=True)
    return Claim(corrected_together([test], 0.05)[0], values, people, none, 0.05)


def adjust(values, confound, people):
    confounds = {"noise": confound}
    return check_adjustment(
        claim_of(values, people), "noise", confounds, measure_balance(confounds, people, 0.05)
    )


@pytest.mark.parametrize(("sizes", "paired"), [((12, 12), False), ((14, 14), True), ((12, 12, 12), False)])
def test_a_confound_measured_with_error_does_not_pass_and_a_true_effect_does(make_people, rng, sizes, paired):
    """Regression alone passes most of the first kind: within a group, the measure is all error."""
    people = make_people(*sizes, paired=paired)
    passed = []
    for scatter, error in rng.normal(size=(40, 2, len(people))):
        values, cause = scatter + 3 * people.labels, 2.5 * people.labels
        passed.append(
            [adjust(values, confound, people).outcome == "passed" for confound in (cause + error, error)]
        )
    confounded, true = np.mean(passed, axis=0)
    assert confounded <= 0.05
    assert true >= 0.9


def test_an_effect_that_a_confound_carries_fails(make_people, rng):
    people = make_people(100, 100)
    confound = rng.normal(size=200) + 0.7 * people.labels
    assert adjust(confound + rng.normal(0, 0.3, 200), confound, people).outcome == "failed"


def test_what_cannot_be_adjusted_for_never_passes(make_people, rng):
    people = make_people(12, 12)
    values = rng.normal(size=24) + 5 * people.labels
    assert adjust(values, 250.0 + 250 * people.labels, people).outcome == "cannot tell"
    assert adjust(values, np.full(24, np.nan), people).outcome == "not checked"
    assert check_quality_classifier(None, 0.05).outcome == "not checked"


def test_the_reference_check_wants_the_sign_and_the_size(make_people, rng):
    people = make_people(40, 40)
    scatter = rng.normal(size=80)
    claim = claim_of(scatter + 3 * people.labels, people)
    same, smaller, flipped = (
        check_reference(claim, scatter + s * people.labels, "recorded") for s in (2, 0.2, -3)
    )
    assert [same.outcome, smaller.outcome, flipped.outcome] == ["passed", "failed", "failed"]
    assert "changes sign" in flipped.sentence


@pytest.mark.parametrize(
    ("shift", "outcomes", "verdict"),
    [
        (20, ["passed", "passed"], "holds"),
        (20, ["passed", "not checked"], "not fully checked"),
        (20, ["passed", "not applicable"], "holds"),
        (20, [], "not fully checked"),
        (20, ["cannot tell", "not checked"], "cannot tell"),
        (20, ["cannot tell", "failed"], "does not hold"),
        (-10, ["passed", "passed"], "no difference found"),
    ],
)
def test_only_a_significant_finding_that_passes_every_check_holds(make_people, shift, outcomes, verdict):
    people = make_people(10, 10)
    test = claim_of(np.arange(20.0) + shift * people.labels, people).test
    checks = {str(i): Check(outcome, "") for i, outcome in enumerate(outcomes)}
    finding = make_finding(test, of_measure(test, people, MEASURES["n_edges"], 0.05), True, checks)
    assert finding.verdict == verdict
    assert finding.sentence.startswith("a has fewer edges than b" if shift > 0 else "No difference in edges")


def test_the_tradeoff_check_goes_by_its_worse_end(make_people):
    people = make_people(10, 10)
    clear, doubtful, none = (np.arange(20.0) % 10 + shift * people.labels for shift in (5, 2.5, 0))
    ends = (clear, clear), (clear, doubtful), (none, clear), (clear, -clear)
    checks = [check_tradeoff(claim_of(clear, people), *values) for values in ends]
    assert [check.outcome for check in checks] == ["passed", "cannot tell", "failed", "failed"]
    assert "priced high against edges, the effect changes sign" in checks[-1].sentence
