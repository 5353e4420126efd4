import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lgm.errors import InputError
from lgm.evaluation.comparison import Variant, compare_variants, edge_agreement

PEOPLE = ["a", "b", "c", "d"]


def variant(*, metrics=None, edges=(), held_out=None, spectra="same", data="same", has_edges=True):
    subjects = pd.DataFrame({"subject": PEOPLE, "recording": PEOPLE, "band": "broad"})
    subjects["n_edges"] = 1 if has_edges else np.nan
    if held_out is not None:
        subjects["held_out_log_likelihood"] = held_out
    table = pd.DataFrame(list(edges), columns=["recording", "channel_a", "channel_b", "strength"])
    return Variant("name", metrics or {}, subjects, table.assign(band="broad"), None, data, spectra)


def finding(p):
    return {"broad/n_edges/p_corrected": p, "broad/n_edges/significant": p <= 0.05}


def test_the_correction_counts_the_variants_that_did_not_finish():
    variants = [variant(metrics=finding(p)) for p in (0.02, 0.001, 0.6)]
    comparison = compare_variants(variants, "broad", n_tried=4)
    assert list(comparison.table["n_edges_p_over_variants"]) == pytest.approx([0.08, 0.004, 1])
    assert list(comparison.findings["significant"]) == [False, True]
    assert comparison.metrics()["compare/n_missing"] == 1


def test_a_metric_that_does_not_apply_stays_missing():
    table = compare_variants([variant(metrics={"broad/n_edges/p_corrected": None})], "broad", 1).table
    assert table[["n_edges", "n_edges_p_over_variants"]].isna().all(axis=None)


def test_likelihoods_are_ranked_only_on_the_same_spectra():
    best, worse = np.array([1.0, 5.0, 2.0, 7.0]), np.array([0.9, 4.7, 1.8, 7.1])
    variants = [
        variant(held_out=worse),
        variant(held_out=best + 99, spectra="other"),
        variant(held_out=best),
        variant(),
    ]
    table = compare_variants(variants, "broad", 4).table
    np.testing.assert_array_equal(table["held_out_rank"], [2, np.nan, 1, np.nan])
    paired = stats.ttest_rel(worse, best).confidence_interval()
    assert list(table.loc[0, ["held_out_gap_low", "held_out_gap_high"]]) == pytest.approx(paired)


def test_agreement_is_the_mean_dice_of_edges():
    first = variant(edges=[("a", "x", "y", 0.3), ("a", "x", "z", 0.3), ("b", "x", "y", 0.3)])
    lagged_only = ("b", "x", "y", 0.0)
    edges = [("a", "y", "x", 0.2), lagged_only]
    assert edge_agreement(first, variant(edges=edges), "broad") == pytest.approx((2 / 3 + 0) / 2)
    assert np.isnan(edge_agreement(first, variant(edges=edges, data="other people"), "broad"))
    assert np.isnan(edge_agreement(first, variant(has_edges=False), "broad"))


def test_an_unknown_band_is_named():
    with pytest.raises(InputError, match=r"'gamma'.*broad"):
        compare_variants([variant()], "gamma", 1)


def test_a_variant_in_which_only_single_edges_differ_has_a_finding():
    metrics = finding(0.6) | {"broad/edges/p_corrected": 0.004, "broad/edges/significant": True}
    findings = compare_variants([variant(metrics=metrics)], "broad", 2).findings
    assert findings[["measure", "p_over_variants"]].to_numpy().tolist() == [["edges", 0.008]]
