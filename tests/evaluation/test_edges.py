import bct
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import CompareMeans

from lgm.evaluation import Design
from lgm.evaluation.people import Term
from lgm.evaluation.statistics.edges import PAIR, compare_pairs


def compare(strengths, people, covariates=None, error_share=1.0, **settings):
    """The tests, given (bands, n, p, p) strengths."""
    names, (a, b) = "uvwxyzabcdefghij", np.triu_indices(strengths.shape[-1], 1)
    rows = [
        (str(band), "edge", names[i], names[j])
        for band in range(len(strengths))
        for i, j in zip(a, b, strict=True)
    ]
    term = Term("group", people, np.empty((len(people), 0)) if covariates is None else covariates)
    design = Design(**{"n_permutations": 199} | settings)
    return compare_pairs(
        pd.DataFrame(rows, columns=PAIR), np.hstack(strengths[..., a, b]), term, people, design, error_share
    )


def one_edge(values, people, covariates=None):
    strengths = np.zeros((1, len(people), 6, 6))
    strengths[0, :, 0, 1] = values
    return compare(strengths, people, np.empty((len(people), 0)) if covariates is None else covariates).iloc[
        0
    ]


def differing(*arguments, **settings):
    edges = compare(*arguments, **settings)
    return edges.loc[edges["significant"], ["band", "channel_a", "channel_b", "higher"]].to_numpy().tolist()


@pytest.mark.parametrize(("sizes", "paired"), [((24, 8), False), ((16, 16), True), ((10, 10, 10), False)])
def test_one_planted_edge_is_found_and_false_ones_are_rare(make_people, rng, sizes, paired):
    people, found = make_people(*sizes, paired=paired), []
    for _ in range(80):
        strengths = rng.normal(size=(2, len(people), 6, 6))
        strengths[1, people.labels == 1, 2, 4] += 5
        found.append(differing(strengths, people, np.empty((len(people), 0))))
    assert np.mean([["1", "w", "y", "b"] in edges for edges in found]) > 0.9
    assert np.mean([len(edges) > 1 for edges in found]) <= 0.12


def test_an_edge_that_follows_a_covariate_goes_when_it_is_adjusted_for(make_people, rng):
    people = make_people(40, 40)
    women = np.r_[np.ones(34), np.zeros(40), np.ones(6)]
    strengths = rng.normal(size=(1, 80, 6, 6))
    strengths[0, :, 0, 1] += 5 * women
    assert differing(strengths, people, np.empty((80, 0))) == [["0", "u", "v", "a"]]
    assert ["0", "u", "v", "a"] not in differing(strengths, people, women[:, None])


@pytest.mark.parametrize(("sizes", "paired"), [((40, 40), False), ((40, 40), True), ((30, 30, 30), False)])
def test_the_higher_group_is_the_one_that_is_higher_at_equal_covariates(make_people, rng, sizes, paired):
    people = make_people(*sizes, paired=paired)
    age = rng.normal(size=len(people)) + 2.5 * (people.labels == 0)
    values = 20 + age + 1.0 * (people.labels == 1) + rng.normal(0, 0.1, len(people))
    plain, adjusted = one_edge(values, people), one_edge(values, people, age[:, None])
    assert (plain["higher"], adjusted["higher"], adjusted["significant"]) == ("a", "b", True)
    assert adjusted["effect"] < 0 < plain["effect"]


@pytest.mark.parametrize(
    ("sizes", "paired"), [((9, 14), False), ((9, 5, 14), False), ((20, 20), True), ((20,) * 3, True)]
)
def test_the_effect_is_cliffs_delta_against_the_rest(make_people, rng, sizes, paired):
    people = make_people(*sizes, paired=paired)
    values = 10.0 * people.person + rng.poisson(2 + 2 * (people.labels == 0)) + 1
    first, *rest = people.split(values)
    signs = np.sign(first - np.array(rest) if paired else first[:, None] - np.concatenate(rest))
    assert one_edge(values, people)["effect"] == pytest.approx(signs.mean())


def test_a_covariate_does_not_break_the_ties_of_people_without_the_edge(make_people, rng):
    people = make_people(30, 30, paired=True)
    values = 1.0 * ((people.person < 4) & (people.labels == 0))
    assert (
        abs(one_edge(values, people, (people.labels + rng.normal(size=60))[:, None])["effect"])
        <= 4 / 30 + 1e-9
    )


def test_means_intervals_and_raw_p_values_match_statsmodels(make_people, rng):
    people, age = make_people(25, 18), rng.normal(size=(43, 1))
    strengths = rng.normal(size=(1, 43, 5, 5)) * (1 + people.labels[:, None, None]) + 0.5 * age[..., None]
    plain, adjusted = (compare(strengths, people, own, n_permutations=19_999) for own in (None, age))
    predictors = sm.add_constant(np.column_stack([people.labels == 0, age]))
    for row, values in enumerate(strengths[0][:, *np.triu_indices(5, 1)].T):
        first, second = people.split(values)
        welch = CompareMeans.from_data(first, second).tconfint_diff(usevar="unequal")
        assert tuple(plain.loc[row, ["mean_a", "mean_b", "low", "high"]]) == pytest.approx(
            (first.mean(), second.mean(), *welch)
        )
        assert tuple(adjusted.loc[row, ["low", "high"]]) == pytest.approx(
            sm.OLS(values, predictors).fit().conf_int()[1]
        )
        on_ranks = sm.OLS(
            stats.rankdata(values),
            np.column_stack([predictors[:, :2], stats.rankdata(age), stats.rankdata(age) ** 2]),
        ).fit()
        assert adjusted["p_value"][row] == pytest.approx(on_ranks.pvalues[1], abs=0.015)


def test_the_false_discovery_rate_is_benjamini_and_hochbergs(make_people, rng):
    people, strengths = make_people(30, 30), rng.normal(size=(1, 60, 12, 12))
    strengths[0, people.labels == 0, :2] += 0.8
    table = compare(strengths, people, correction="fdr", n_permutations=49_999)
    np.testing.assert_allclose(
        table["p_corrected"], multipletests(table["p_value"], method="fdr_bh")[1], atol=0.012
    )
    assert table["significant"].sum() > compare(strengths, people)["significant"].sum() > 0


@pytest.mark.parametrize("paired", [False, True])
def test_the_network_based_statistic_matches_bctpy(make_people, rng, paired):
    people, strengths = make_people(14, 14, paired=paired), rng.normal(size=(28, 10, 10))
    for node in range(5):
        strengths[people.labels == 0, node, node + 1] += 1.1
    table = compare(strengths[None], people, correction="nbs", nbs_threshold=0.05, n_permutations=9999)
    ranks = np.triu(stats.rankdata(strengths, axis=0), 1)
    first, second = (own.T for own in people.split(ranks + ranks.mT))
    threshold = stats.t.isf(0.025, 13 if paired else 26)
    _, components, null = bct.nbs_bct(first, second, threshold, 400, "right", paired, seed=0)
    upper = components[np.triu_indices(10, 1)]
    largest = upper == np.bincount(upper[upper > 0].astype(int)).argmax()
    assert largest.sum() >= 4
    np.testing.assert_array_equal(table["component"] == 1, largest)
    # Each sign has components of its own here, so either one may give the largest.
    one_sided = np.mean(null >= largest.sum())
    assert table.loc[largest, "p_corrected"].to_numpy() == pytest.approx(1 - (1 - one_sided) ** 2, abs=0.05)


def test_a_component_does_not_reach_into_another_band(make_people, rng):
    people, strengths = make_people(20, 20), rng.normal(size=(2, 40, 6, 6))
    strengths[0, people.labels == 0, 0, 1:4] += 5
    strengths[1, people.labels == 0, 0, 1:3] += 5
    found = compare(strengths, people, correction="nbs", nbs_threshold=1e-4).query("component > 0")
    assert found.groupby(["component", "band"]).size().to_dict() == {(1, "0"): 3, (2, "1"): 2}


def test_a_share_of_the_level_costs_no_resolution(make_people, rng):
    people, strengths = make_people(30, 30), rng.normal(size=(1, 60, 6, 6))
    strengths[0, people.labels == 0, 0, 1:3] += [9, 0.65]
    whole, tenth = (compare(strengths, people, error_share=share, n_permutations=999) for share in (1, 0.1))
    assert whole["p_corrected"][0] == pytest.approx(0.001) == tenth["p_corrected"][0]
    assert whole["p_corrected"][1] > 0.01
    assert tenth["p_corrected"][1] == pytest.approx(min(1, 10 * whole["p_corrected"][1]), rel=0.5)
