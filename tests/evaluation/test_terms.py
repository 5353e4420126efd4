"""Crossed designs and scores, against statsmodels and SciPy."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from lgm.errors import InputError
from lgm.evaluation import Design
from lgm.evaluation.statistics.group_tests import compare_values
from lgm.evaluation.terms import lay_out

CROSSED = ["group", "condition"]


def cohort(rng, within, sizes=(14, 11), conditions="xy"):
    """With large main effects, and none of their interaction. `within` names what varies in a person."""
    rows = [
        {
            "subject": f"{group * ('group' not in within)}{condition * ('condition' not in within)}{number}",
            "group": group,
            "condition": condition,
        }
        for (group, size), condition in product(zip("ab", sizes, strict=True), conditions)
        for number in range(size)
    ]
    table = pd.DataFrame(rows).sample(frac=1, random_state=0, ignore_index=True)
    table["age"] = table["subject"].map(dict(zip(table["subject"], rng.normal(size=len(table)), strict=True)))
    table["y"] = (
        3 * (table["group"] == "a")
        + 5 * (table["condition"] == "x")
        + table["age"]
        + rng.normal(size=len(table))
    )
    return table


def tested(table, **settings):
    terms = lay_out(table, Design(**settings)).terms
    return {term.name: compare_values("b", "y", term.people.mean(table["y"]), term, 0.05) for term in terms}


tested.__test__ = False


def test_a_mixed_design_compares_means_and_changes(rng):
    table = cohort(rng, ["condition"])
    tests, wide = (
        tested(table, by=CROSSED),
        table.pivot(index=["group", "subject"], columns="condition", values="y"),
    )
    change, mean = wide["x"] - wide["y"], wide.mean(axis=1)
    assert list(tests) == ["group", "condition", "interaction"]
    assert tests["group"].p_value == pytest.approx(
        stats.mannwhitneyu(mean["a"], mean["b"], method="exact").pvalue
    )
    assert tests["condition"].p_value == pytest.approx(stats.wilcoxon(change, method="exact").pvalue)
    assert tests["interaction"].p_value == pytest.approx(
        stats.mannwhitneyu(change["a"], change["b"], method="exact").pvalue
    )
    model = smf.ols(
        "y ~ C(subject) + C(condition) + both",
        table.assign(both=1.0 * (table["group"] + table["condition"] == "ax")),
    )
    assert tests["interaction"].difference.value == pytest.approx(model.fit().params["both"])


def test_its_covariates_adjust_the_change(rng):
    table = cohort(rng, ["condition"])
    wide = table.pivot(index=["group", "subject", "age"], columns="condition", values="y").reset_index()
    wide = wide.assign(change=wide["x"] - wide["y"], a=1.0 * (wide["group"] == "a"))
    test = tested(table, by=CROSSED, covariates="age")["interaction"]
    assert test.difference[1:] == pytest.approx(
        tuple(smf.ols("change ~ a + age", wide).fit().conf_int().loc["a"])
    )
    assert test.p_value == pytest.approx(
        smf.ols("change.rank() ~ a + age.rank() + I(age.rank() ** 2)", wide).fit().pvalues["a"], abs=0.03
    )


def test_between_people_it_is_the_two_way_analysis_of_covariance(rng):
    table = cohort(rng, []).iloc[3:].reset_index(drop=True)
    table = table.assign(a=1.0 * (table["group"] == "a"), x=1.0 * (table["condition"] == "x"))
    tests = tested(table, by=CROSSED, covariates="age")
    full, additive = (smf.ols(formula, table).fit() for formula in ("y ~ a * x + age", "y ~ a + x + age"))
    assert tests["interaction"].difference == pytest.approx((full.params["a:x"], *full.conf_int().loc["a:x"]))
    assert tests["interaction"].p_value == pytest.approx(full.pvalues["a:x"], abs=0.03)
    assert tests["group"].difference[1:] == pytest.approx(tuple(additive.conf_int().loc["a"]))


def test_within_people_it_has_the_interval_of_the_repeated_measures_test(rng):
    table = cohort(rng, CROSSED, sizes=(12, 12))
    value, _, high = tested(table, by=CROSSED)["interaction"].difference
    peer = AnovaRM(table, "y", "subject", CROSSED).fit().anova_table.loc["group:condition", "F Value"]
    assert (value / (high - value) * stats.t.isf(0.025, 11)) ** 2 == pytest.approx(peer)


@pytest.mark.parametrize("within", [[], ["group"], ["condition"], CROSSED])
def test_a_planted_interaction_has_its_size_and_sign(rng, within):
    table = cohort(rng, within, sizes=(20, 20))
    assert tested(table, by=CROSSED)["interaction"].p_value > 0.01
    table["y"] += 4 * (table["group"] + table["condition"] == "ax")
    test = tested(table, by=CROSSED)["interaction"]
    assert test.difference.low < 4 < test.difference.high and test.effect.value > 0.3 and test.p_value < 0.001


def test_repeated_recordings_do_not_tip_a_main_effect(rng):
    table = cohort(rng, ["condition"])
    repeated = pd.concat([table, table.query("group == 'a' and condition == 'x'")], ignore_index=True)
    assert tested(repeated, by=CROSSED)["group"].difference == pytest.approx(
        tested(table, by=CROSSED)["group"].difference
    )


def test_more_conditions_are_each_set_against_the_last(rng):
    tests = tested(cohort(rng, ["condition"], conditions="xyz"), by=CROSSED)
    assert list(tests)[2:] == ["interaction: x minus z", "interaction: y minus z"]


def test_an_empty_combination_is_named(rng):
    with pytest.raises(InputError, match="'b, y' has nobody"):
        tested(cohort(rng, []).query("group != 'b' or condition != 'y'"), by=CROSSED)


def test_one_group_with_a_score_is_the_partial_rank_correlation(rng):
    table = cohort(rng, [], sizes=(30, 5), conditions="x")
    table["score"] = np.where(table.index == 0, np.nan, table["age"] + rng.normal(size=35))
    own = table.query("group == 'a'").dropna()
    for settings in ({"group": "a"}, {"groups": ["a"]}):
        [test] = tested(table, scores="score", covariates="age", **settings).values()
        peer = smf.ols("y.rank() ~ score.rank() + age.rank() + I(age.rank() ** 2)", own).fit()
        assert test.effect.value == pytest.approx(
            peer.tvalues.iloc[1] / np.hypot(peer.tvalues.iloc[1], np.sqrt(peer.df_resid))
        )
        assert test.p_value == pytest.approx(peer.pvalues.iloc[1], abs=0.03)
    assert list(tested(table.drop(columns=CROSSED), scores="score")) == ["score"]


def test_a_score_is_correlated_within_the_groups_in_which_it_varies(rng):
    table = cohort(rng, [], sizes=(30, 30), conditions="x")
    table = table.assign(MMSE=np.where(table["group"] == "a", rng.normal(18, 3, 60), 30), flat=1.0)
    tests, patients = tested(table, scores=["MMSE", "flat"]), table.query("group == 'a'")
    assert list(tests) == ["group", "MMSE"]
    assert tests["MMSE"].effect.value == pytest.approx(
        stats.spearmanr(patients["y"], patients["MMSE"]).statistic
    )
    with pytest.raises(InputError, match="nothing to test"):
        tested(table, group="b", scores="MMSE")


def test_a_condition_can_be_relabelled(rng):
    table = cohort(rng, ["condition"], conditions="12")
    design = Design(by="condition", condition_names={1: "rest", 2: "task"})
    assert lay_out(table, design).terms[0].people.groups == ("task", "rest")
    assert design.relabelled(design.relabelled(table)).equals(design.relabelled(table))
    with pytest.raises(InputError, match="no condition '3'"):
        lay_out(table, Design(condition_names={3: "rest"}))
    with pytest.raises(InputError, match="as an old and as a new name"):
        Design(condition_names={1: 2, 2: 1})


@pytest.mark.parametrize("settings", [{}, {"group": "a", "scores": "score"}])
def test_a_skewed_covariate_is_adjusted_away(rng, settings):
    table, found = cohort(rng, [], sizes=(60, 60), conditions="x"), []
    for cause, first, second in rng.normal(size=(40, 3, 120)):
        table = table.assign(dose=np.exp(cause), y=cause + first / 2, score=cause + second / 2)
        table["group"] = "a" if settings else np.where(table["score"] > 0, "a", "b")
        [test] = tested(table, covariates="dose", **settings).values()
        found.append(test.p_value <= 0.05)
    assert np.mean(found) <= 0.15


def test_a_score_names_whom_it_leaves_out_and_is_not_its_own_covariate(rng):
    table = cohort(rng, [], conditions="x")
    table["MMSE"] = np.where(table["group"] == "a", rng.normal(size=25), 30)
    table.loc[table["subject"] == "ax3", "MMSE"] = np.nan
    _, score, age = lay_out(table, Design(scores=["MMSE", "age"], covariates="age")).terms
    assert "ax3" in score.people.notes[0] and "constant in b" in score.people.notes[1]
    assert score.covariates.size and not age.covariates.size
