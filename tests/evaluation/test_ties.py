"""Tied counts, against p-values that are known from enumeration or in closed form."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from lgm.evaluation import Design
from lgm.evaluation.checks.balance import measure_balance
from lgm.evaluation.decoding.classification import gain
from lgm.evaluation.people import Term
from lgm.evaluation.results import Estimate
from lgm.evaluation.statistics.group_tests import compare_values
from lgm.evaluation.statistics.ranks import rank_test


def some_differ(people, n_differing):
    """Everybody has a count of their own, and a few have one more in the first group."""
    return people.person + 1.0 * ((people.person < n_differing) & (people.labels == 0))


@pytest.mark.parametrize(("n", "n_differing"), [(30, 0), (30, 4), (14, 5), (300, 6), (40, 40)])
def test_pairs_that_differ_alike_get_the_sign_tests_p_value(make_people, n, n_differing):
    people = make_people(n, n, paired=True)
    exact = min(1, 2 / 2**n_differing)
    assert rank_test(some_differ(people, n_differing), people)[1] == pytest.approx(exact, rel=1e-9, abs=0)
    assert rank_test(some_differ(people, n_differing) / 3, people)[1] == pytest.approx(exact, rel=1e-9, abs=0)


def test_signed_ranks_match_enumeration_even_for_means_of_counts(make_people, rng):
    people = make_people(14, 14, paired=True)
    values = rng.poisson(2 + people.labels) + 7 * people.person
    change = (values[::2] - values[1::2])[values[::2] != values[1::2]]
    ranks = stats.rankdata(np.abs(change))
    sums = np.abs(np.array(list(product((-1, 1), repeat=len(change)))) @ ranks)
    assert rank_test(values / 3, people)[1] == pytest.approx(np.mean(sums >= abs(np.sign(change) @ ranks)))


@pytest.mark.parametrize(("k", "n_differing"), [(3, 3), (3, 4), (4, 3)])
def test_friedmans_test_counts_only_those_who_differ(make_people, k, n_differing):
    people = make_people(*[30] * k, paired=True)
    assert rank_test(some_differ(people, n_differing), people)[1] == pytest.approx(
        k / k**n_differing, rel=0.07
    )


def test_a_covariate_or_a_quality_measure_changes_nothing_of_that(make_people):
    people = make_people(30, 30, paired=True)
    values = some_differ(people, 4)
    assert rank_test(values, people, 1.0 * people.person[:, None])[1] == pytest.approx(0.125, rel=0.07)
    assert measure_balance({"dropped": values}, people, 0.05)[0].p_value == pytest.approx(0.125)


@pytest.mark.parametrize(
    ("n", "ones", "tolerance"), [(12, (9, 4), 1e-9), (40, (12, 5), 1e-9), (150, (20, 10), 0.07)]
)
def test_two_values_give_fishers_exact_test(make_people, n, ones, tolerance):
    values = np.concatenate([np.arange(n) < count for count in ones]) * 1.0
    exact = stats.fisher_exact([[count, n - count] for count in ones]).pvalue
    assert rank_test(values, make_people(n, n))[1] == pytest.approx(exact, rel=tolerance)


@pytest.mark.parametrize(("sizes", "tolerance"), [((4, 9), 1e-9), ((8, 5), 1e-9), ((3, 3, 2), 0.07)])
def test_independent_groups_match_enumeration(make_people, rng, sizes, tolerance):
    people = make_people(*sizes)
    values = rng.poisson(0.7 + people.labels) * 1.0
    exact = stats.permutation_test(
        people.split(values),
        lambda *samples, axis: stats.kruskal(*samples, axis=axis).statistic.round(9),
        alternative="greater",
        n_resamples=np.inf,
    )
    assert rank_test(values, people)[1] == pytest.approx(exact.pvalue, rel=tolerance)


def test_without_ties_the_p_value_is_scipys_exact_one(make_people, rng):
    people = make_people(36, 29)
    values = rng.normal(size=65) + 2 * people.labels
    exact = stats.mannwhitneyu(*people.split(values), method="exact").pvalue
    assert rank_test(values, people)[1] == pytest.approx(exact, rel=1e-6, abs=0)


def test_one_person_who_stands_out_in_count_and_score_is_no_correlation(make_people):
    people = make_people(15, 15)
    alone = 1.0 * (np.arange(30) == 0)
    term = Term("score", replace(people.take(people.labels == 0), score=alone[:15]), np.empty((15, 0)))
    found = compare_values("b", "n_lagged", alone[:15], term, 0.05)
    assert found.p_value == pytest.approx(1 / 15, rel=0.07)
    assert found.effect.low <= 0


@pytest.mark.parametrize(("n_better", "wins"), [(0, False), (4, False), (12, True)])
def test_a_classifier_wins_only_where_mcnemars_exact_test_agrees(make_people, n_better, wins):
    def classifier(correct):
        score = Estimate(correct.mean(), 0, 1)
        return SimpleNamespace(correct=correct, balanced_accuracy=score, variance_inflation=1)

    better, worse = classifier(np.ones(30, bool)), classifier(np.arange(30) * 7 % 30 >= n_better)
    found = gain(better, worse, make_people(15, 15), Design())
    assert (found.low > 0) == wins
    assert found.low < found.value < found.high


def test_the_groups_furthest_apart_are_so_at_equal_covariates(make_people, rng):
    people = make_people(30, 30, 30)
    age = rng.normal(size=90) + 3 * (people.labels == 0)
    values = age + np.array([0, -0.7, 0.7])[people.labels] + rng.normal(0, 0.1, 90)
    assert compare_values("b", "n_edges", values, Term("group", people, age[:, None]), 0.05).pair == (
        "b",
        "d",
    )
