import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from lgm.evaluation.checks.balance import covariate_balance, measure_balance
from lgm.evaluation.people import Term
from lgm.evaluation.statistics.group_tests import compare_values, corrected_together
from lgm.evaluation.statistics.intervals import area_under_curve, cliffs_delta, mean_difference, wilson
from lgm.evaluation.statistics.ranks import holm, rank_test


def compare_groups(counts, people, covariates, level):
    term = Term("group", people, covariates)
    return corrected_together(
        [compare_values(*key, v, term, level, True) for key, v in counts.items()], level
    )


def compare(values, people, covariates=None):
    covariates = np.empty((len(people), 0)) if covariates is None else covariates
    return compare_groups({("broad", "n_edges"): values}, people, covariates, 0.05)[0]


@pytest.mark.parametrize(
    ("sizes", "paired", "peer"),
    [
        ((14, 11), False, stats.mannwhitneyu),
        ((9, 8, 10), False, stats.kruskal),
        ((15, 15), True, stats.wilcoxon),
        ((9, 9, 9), True, stats.friedmanchisquare),
    ],
)
def test_each_design_gets_its_own_test(make_people, rng, sizes, paired, peer):
    people = make_people(*sizes, paired=paired)
    values = rng.poisson(20, len(people)) + 4.0 * people.labels
    test = compare(values, people)
    assert test.p_value == pytest.approx(peer(*people.split(values)).pvalue, abs=0.015)
    assert test.pair == ("a", people.groups[-1])
    assert test.effect.value < 0
    assert test.difference.value < 0


@pytest.mark.parametrize("paired", [False, True])
def test_equal_counts_give_no_difference_and_an_interval_that_stays_open(make_people, paired):
    test = compare(np.full(24, 3.0), make_people(12, 12, paired=paired))
    assert (test.p_value, test.difference.value, test.effect.value) == (1, 0, 0)
    assert 0.1 < test.difference.high == -test.difference.low < 0.5


def test_a_rare_count_in_a_small_group_gets_its_exact_p_value(make_people):
    values = np.r_[1.0, 1.0, np.zeros(86)]
    assert rank_test(values, make_people(12, 76))[1] == pytest.approx(12 * 11 / (88 * 87))


@pytest.mark.parametrize("paired", [False, True])
def test_covariates_are_adjusted_for_as_by_least_squares(make_people, rng, paired):
    people = make_people(20, 20, paired=paired)
    age = rng.normal(70, 5, 40) + 8 * people.labels
    values = age + rng.normal(0, 2, 40)
    test = compare(values, people, age[:, None])
    intercepts = np.eye(20)[people.person] if paired else np.ones(40)
    predictors = np.column_stack([people.labels == 0, age, intercepts])
    of_ranks = np.column_stack(
        [people.labels == 0, stats.rankdata(age), stats.rankdata(age) ** 2, intercepts]
    )
    assert test.p_value == pytest.approx(sm.OLS(stats.rankdata(values), of_ranks).fit().pvalues[0], abs=0.03)
    assert test.difference[1:] == pytest.approx(sm.OLS(values, predictors).fit().conf_int()[0])
    assert test.p_without_covariates < 0.01 < test.p_value


def test_the_adjusted_effect_is_on_the_scale_of_cliffs_delta(make_people, rng):
    people = make_people(15, 9)
    values = rng.normal(size=24) + people.labels
    assert compare(values, people, np.ones((24, 1))).effect.value == pytest.approx(
        compare(values, people).effect.value
    )


def test_holm_and_wilson_match_their_peers(rng):
    p = rng.uniform(0, 0.2, 12)
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])
    assert wilson(7 / 9, 9, 0.05)[1:] == pytest.approx(stats.binomtest(7, 9).proportion_ci(method="wilson"))


@pytest.mark.parametrize("paired", [False, True])
def test_intervals_cover_the_truth(rng, paired):
    delta = 2 * stats.norm.cdf(1 / np.sqrt(2)) - 1
    covered = []
    for first, second in rng.normal(size=(600, 2, 14)):
        shift, effect = (f(first + 1, second, paired, 0.05) for f in (mean_difference, cliffs_delta))
        covered.append([shift.low <= 1 <= shift.high, effect.low <= delta <= effect.high])
    assert np.mean(covered, axis=0) == pytest.approx(0.955, abs=0.03)


def test_intervals_admit_how_little_few_people_show():
    assert area_under_curve(np.arange(4.0) + 9, np.arange(4.0), 0.05).low < 0.7
    first, second = np.array([1.0, 4, 9]), np.array([0.0, 2, 3, 7])
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert mean_difference(first, second, False, 0.05)[1:] == pytest.approx(welch)


@pytest.mark.parametrize("sizes", [(12, 12), (12, 76), (8, 8, 8)])
def test_few_null_studies_report_a_difference(make_people, rng, sizes):
    people = make_people(*sizes)
    found = []
    for _ in range(150):
        counts = {("band", str(mean)): rng.poisson(mean, len(people)).astype(float) for mean in (2, 5, 30)}
        found.append(
            any(t.significant for t in compare_groups(counts, people, np.empty((len(people), 0)), 0.05))
        )
    assert np.mean(found) <= 0.08


def test_a_quality_measure_that_differs_or_that_one_group_lacks_is_flagged(make_people, rng):
    people = make_people(12, 12)
    noise = rng.normal(size=24)
    measures = {
        "same": noise,
        "constant": np.ones(24),
        "unmeasured": np.full(24, np.nan),
        "noise_floor": 0.5 * people.labels,
        "rate": 250.0 + 250 * people.labels,
        "mains": np.where(people.labels, np.nan, noise),
    }
    flags = {balance.name: balance.differs for balance in measure_balance(measures, people, 0.05)}
    assert flags == {"same": False, "constant": False, "noise_floor": False, "rate": True, "mains": True}


def test_a_confounded_category_is_flagged(make_people):
    people = make_people(36, 29)
    table = pd.DataFrame(
        {"sex": list("F" * 24 + "M" * 12 + "F" * 11 + "M" * 18), "age": [None, *[60, 70] * 32]}
    )
    sex, age = covariate_balance(table, ["sex", "age"], people, 0.05)
    assert sex.summary == {"a": "24 F, 12 M", "b": "11 F, 18 M"}
    assert sex.p_value == pytest.approx(stats.fisher_exact([[24, 12], [11, 18]]).pvalue, abs=0.005)
    assert (sex.differs, age.differs) == (True, False)


def test_the_adjusted_effect_keeps_an_interval_when_the_groups_separate(make_people, rng):
    people = make_people(9, 9)
    effect = compare(1.0 - people.labels, people, rng.normal(size=(18, 1))).effect
    assert effect.value == pytest.approx(1)
    assert effect.low < 0.8
