import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from lgm.errors import InputError
from lgm.evaluation import Design, check_design
from lgm.evaluation.selection import select_people


def cohort(**columns):
    subjects = [f"s{i}" for i in range(8)]
    return pd.DataFrame({"subject": subjects, "group": ["control"] * 4 + ["patient"] * 4} | columns)


def test_controls_come_second_unless_the_order_is_named():
    assert select_people(cohort(), Design()).groups == ("patient", "control")
    assert select_people(cohort(), Design(groups=["Control", "patient"])).groups == ("control", "patient")


def test_groups_named_by_numbers_are_found():
    assert select_people(cohort(group=["1"] * 4 + ["2"] * 4), Design(groups=[2, 1])).groups == ("2", "1")


@pytest.mark.parametrize(
    ("table", "design", "message"),
    [
        (cohort(), {"groups": ["patinet", "control"]}, "'patinet'.*Did you mean 'patient'"),
        (cohort(group=["control"] * 4 + ["patient"] * 3 + ["patinet"]), {}, "'patinet' has one.*s7"),
        (cohort(group="control"), {}, "two groups.*control"),
        (cohort(group=""), {}, "two groups"),
        (cohort(), {"condition": "rest"}, "no condition 'rest'"),
        (cohort(age=range(8)), {"covariates": "aeg"}, "no column 'aeg'"),
        (cohort(site=list("xxxxyyyy")), {"covariates": ["site"]}, "Cannot adjust for site"),
        (cohort(age=[*range(7), "old"]), {"covariates": ["age"]}, "'age'.*'old'"),
        (cohort(sex=list("FM") * 4), {"scores": ["sex"]}, "'sex' must hold numbers"),
        (cohort(), {"primary_band": "gamma"}, "gamma"),
        (cohort(), {"features": ["power"]}, "'power'"),
        (cohort(), {"groups": "patient"}, "at least two"),
        (cohort(), {"level": 5}, "level"),
        (cohort(), {"n_permutations": 5}, "n_permutations"),
    ],
)
def test_a_design_that_the_table_cannot_answer_is_refused_by_name(table, design, message):
    with pytest.raises(InputError, match=message):
        check_design(table, Design(**design), ["broad"])


def test_recordings_of_one_person_are_averaged():
    table = pd.concat([cohort(), cohort().iloc[[0, 0]]])
    people = select_people(table, Design())
    assert people.sizes.tolist() == [4, 4]
    assert people.mean(np.arange(10))[0] == pytest.approx((0 + 8 + 9) / 3)
    assert "averaged" in people.notes[0]


def test_conditions_of_one_group_are_paired_and_an_incomplete_person_is_named():
    table = pd.concat([cohort(group="", condition="rest"), cohort(group="", condition="task").iloc[1:]])
    people = select_people(table, Design())
    assert (people.by, people.groups, people.paired) == ("condition", ("task", "rest"), True)
    assert people.sizes.tolist() == [7, 7]
    assert people.notes[0].endswith("s0.")
    assert (people.subjects[people.shuffles(20, seed=0)] == people.subjects).all()


def test_a_condition_is_picked_before_groups_are_compared():
    table = pd.concat([cohort(condition="open"), cohort(condition="closed")])
    people = select_people(table, Design(condition="closed"))
    assert not people.paired
    assert sorted(np.concatenate(people.rows)) == list(range(8, 16))


def test_people_in_two_groups_or_none_or_without_a_covariate_are_left_out_and_named():
    extra = pd.DataFrame({"subject": ["s0", "s8"], "group": ["patient", ""], "age": 1})
    table = pd.concat([cohort(age=[*range(7), None]), extra])
    people = select_people(table, Design(covariates=["Age"]))
    assert set(people.subjects) == {f"s{i}" for i in range(1, 7)}
    assert [note[-3:-1] for note in people.notes] == ["s8", "s7", "s0"]


def crossed(first="closed", second="open"):
    return pd.concat([cohort(condition=first), cohort(condition=second)])


CROSSOVER = pd.concat([cohort(group=g, condition=c) for g in ("drug", "placebo") for c in ("closed", "open")])


@pytest.mark.parametrize(
    ("table", "design", "n_answers"),
    [
        (crossed(), {"groups": ["patient", "control"]}, 3),
        (crossed(), {}, 4),
        (crossed("eyes, closed", "1.50"), {"by": "group"}, 4),
        (crossed().iloc[:9], {}, 2),  # one person has a second condition, which cannot be picked
        (CROSSOVER, {"by": "condition"}, 3),
    ],
)
def test_averaging_over_the_other_column_is_refused_with_answers_that_work(table, design, n_answers):
    with pytest.raises(InputError, match="which is meant") as refusal:
        check_design(table, Design(**design))
    answers = re.findall(r'"design[^"]+"|design\.\w+=\w+', str(refusal.value))
    assert len(answers) == n_answers
    for answer in OverridesParser.create().parse_overrides(shlex.split(" ".join(answers))):
        setting = {answer.key_or_group.removeprefix("design."): answer.value()}
        check_design(table, Design(**design | setting))


def test_what_is_averaged_or_pooled_on_request_is_said():
    averaged = select_people(crossed(), Design(average=True))
    assert averaged.rows[0].tolist() == [0, 8]
    assert "closed, open are averaged" in averaged.notes[0]
    pooled = select_people(crossed(), Design(groups=["open", "closed"]))
    assert (pooled.by, pooled.sizes.tolist()) == ("condition", [8, 8])
    assert "patient, control are pooled" in pooled.notes[0]
    assert set(select_people(crossed(), Design(group="patient")).subjects) == {"s4", "s5", "s6", "s7"}
