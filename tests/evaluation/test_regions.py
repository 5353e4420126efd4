"""A study whose groups differ in one coupling between lobes."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import lgm
from lgm.evaluation import Design, evaluate
from lgm.evaluation.overview import band_overviews
from lgm.recordings import Cohort
from lgm.report.figures.study_figures import study_figures
from lgm.report.pages.study_text import study_page, study_summary
from lgm.report.study_report import StudyReport
from lgm.simulate.cortex import from_cortex, sphere_patches
from lgm.study import Controls, Study, run_study

PAIR = ("frontal-lh", "parietal-rh")
OPTIONS = {
    "bands": {"broad": (4, 30)},
    "estimator": lgm.GraphicalLasso(alpha=0.5),
    "n_jobs": 1,
    "progress": False,
}
OPTIONS["controls"] = Controls.none()
DESIGN = Design(null_recordings=0, features=["regions"])


def record(seed, **settings):
    head = sphere_patches()
    head = replace(head, inner=head.inner & np.isin(head.lobes, PAIR))
    return from_cortex(head, 60, coherence=0.7 * (seed % 2), seed=seed, **settings).signals.to_raw()


def cohort(n, source=record):
    table = pd.DataFrame({"subject": [f"s{i}" for i in range(n)], "group": ["patient", "control"] * (n // 2)})
    return Cohort(table, [partial(source, seed) for seed in range(n)])


@pytest.fixture(scope="module")
def study():
    return run_study(cohort(20), **OPTIONS)


def test_the_planted_pair_differs_holds_and_classifies(study):
    evaluation = evaluate(study, DESIGN)
    best = evaluation.regions.edges.sort_values(["p_corrected", "effect"]).iloc[0]
    assert (best["channel_a"], best["channel_b"], best["higher"], best["verdict"]) == (
        *PAIR,
        "control",
        "holds",
    )
    metrics = evaluation.metrics()
    assert metrics["broad/n_region_edges/significant"] and metrics["broad/regions/n_holding"] >= 1
    assert metrics["classification/regions/balanced_accuracy"] > 0.85
    assert evaluation.findings[0].primary and evaluation.findings[0].test.measure == "n_edges"

    report = StudyReport(study, band_overviews(study), "broad", {}, evaluation)
    figures = study_figures(report)
    page = study_page(report, figures)
    assert page.index("on a brain") < page.index("Box plots") and "between 10 regions" in page
    assert "frontal-lh – parietal-rh" in " ".join(study_summary(report))


def test_no_pair_that_the_planted_one_leaks_into_holds():
    """The beamformer explains no leakage away, so the check must."""
    study = run_study(cohort(20, partial(record, pair_power=0.3)), **OPTIONS, regions=lgm.Beamformer())
    for correction in ("fwer", "nbs"):
        pairs = evaluate(study, replace(DESIGN, features=(), correction=correction)).regions.edges
        found = pairs[pairs["significant"]].set_index(["channel_a", "channel_b"])["verdict"]
        assert len(found) > 1 and found[found == "holds"].index.tolist() == [PAIR], found


def test_regions_share_the_level_with_the_scalp(study):
    with_regions, without = (evaluate(one, DESIGN) for one in (study, replace(study, regions={})))
    assert [test.p_value for test in with_regions.tests] == [test.p_value for test in without.tests]
    table = with_regions.table
    holm = multipletests(table["p_value"], method="holm")[1]
    np.testing.assert_allclose(table["p_corrected"], np.minimum(2 * holm, 1))
    assert {"n_lagged", "region_strength"} <= set(table["measure"])
    assert with_regions.metrics().keys() == without.metrics().keys()


def test_they_are_saved_and_tabled(study, tmp_path):
    study.save(tmp_path)
    table = Study.load(tmp_path).region_edges_table()
    assert len(table) == 20 * 45
    found = table[table["edge"] & (table["group"] == "control")]
    assert (found[["node_a", "node_b"]] == list(PAIR)).all(axis=1).sum() >= 8
    assert found["delay"].between(0.005, 0.03).all() and (found["leader"] != "").all()


def test_a_study_that_cannot_have_them_goes_on_and_says_why():
    def unnamed(seed):
        return record(seed).set_montage(None).rename_channels(lambda name: f"x{name}")

    study = run_study(cohort(2, unnamed), **OPTIONS)
    assert not study.regions and any("No network between regions" in note for note in study.notes)
    with pytest.raises(lgm.InputError, match="as `regions`"):
        run_study(cohort(2), **OPTIONS | {"estimator": lgm.RegionGraph()})
