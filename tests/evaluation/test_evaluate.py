"""The whole evaluation, on one small fitted study of dipoles in which only the controls are coupled."""

import html
import json
import pickle
import re
from dataclasses import replace
from functools import partial
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from lgm.errors import InputError
from lgm.estimators.convex import FixedPenalties, LatentGraphicalLasso
from lgm.evaluation import FEATURE_SETS, Design, Features, evaluate, observations
from lgm.evaluation.checks.null import compare_with_null
from lgm.evaluation.decoding.classification import _kernels
from lgm.evaluation.decoding.features import feature_blocks
from lgm.evaluation.overview import band_overviews, study_metrics
from lgm.network.measures import MEASURES, Measure
from lgm.network.uncertainty import Uncertainty
from lgm.recordings import Cohort
from lgm.report.figures.study_figures import study_drawings
from lgm.report.pages.study_text import study_page, study_summary
from lgm.report.study_report import StudyReport
from lgm.simulate import from_dipoles
from lgm.study import Controls, run_study

PAIRS = ((3, 14), (5, 12), (8, 18))
QUICK = {"n_permutations": 199, "null_recordings": 0, "features": ()}


def with_model(net, **changes):
    return replace(net, model=replace(net.model, **changes))


def record(seed, coherence):
    return from_dipoles(seed=seed, pairs=PAIRS, coherence=coherence).to_raw()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = pd.DataFrame({"subject": [f"s{i:02d}" for i in range(20)], "group": ["patient", "control"] * 10})
    table["Years"] = 60 + np.arange(20) // 2
    sources = [partial(record, seed, 0.7 * (seed % 2)) for seed in range(20)]
    estimator = LatentGraphicalLasso(selection=FixedPenalties(0.2, 0.3))  # quicker than choosing them
    settings = {"n_jobs": 1, "progress": False, "cache_dir": tmp_path_factory.mktemp("cache")}
    return run_study(
        Cohort(table, sources),
        bands={"broad": (4, 30)},
        estimator=estimator,
        controls=Controls(null_recordings=8),
        **settings,
    )


@pytest.fixture(scope="module")
def evaluation(study):
    return evaluate(study, Design(n_permutations=199, null_recordings=8, scores=["Years"]))


def lagged_finding(evaluation):
    return next(finding for finding in evaluation.findings if finding.test.measure == "n_lagged")


def test_a_difference_in_lagged_coupling_is_found_and_holds(study, evaluation):
    counts = [network.n_lagged for network in study.networks["broad"]]
    metrics = evaluation.metrics()
    assert max(counts[::2]) < min(counts[1::2])
    assert metrics["broad/n_lagged/p_value"] == pytest.approx(2 / comb(20, 10))
    assert metrics["broad/n_lagged/difference_high"] < 0
    assert metrics["broad/n_lagged/holds"] is True, lagged_finding(evaluation).checks
    assert metrics["broad/n_hidden/significant"] is False
    assert metrics["classification/network/balanced_accuracy"] > 0.85
    assert evaluation.findings[0].primary
    assert evaluation.warnings == []


def test_the_planted_pairs_are_the_edges_that_differ(study):
    edges = evaluate(study, Design(**QUICK | {"n_permutations": 999}, checks=False)).edges
    found = edges[edges["significant"] & (edges["kind"] == "lagged")]
    planted = {(study.channels[a], study.channels[b]) for a, b in PAIRS}
    pairs = set(zip(found["channel_a"], found["channel_b"], strict=True))
    assert planted <= pairs
    # A source also shows at the neighbours of its electrode.
    assert all(set(pair) & set(sum(planted, ())) for pair in pairs)
    assert set(found["higher"]) == {"control"}
    checked = evaluate(study, Design(**QUICK)).edges.query("significant and doubt == ''")
    assert set(zip(checked["channel_a"], checked["channel_b"], strict=True)) == planted
    assert (found["effect"] < -0.7).all()


def test_metrics_are_strict_json_without_names(evaluation):
    text = json.dumps(evaluation.metrics(), allow_nan=False)
    assert not [name for name in ("patient", "control", "Years", "s01") if name in text]


def test_a_model_without_edges_has_the_same_keys(study, evaluation):
    networks = {"broad": [with_model(net, has_edges=False) for net in study.networks["broad"]]}
    other = evaluate(
        replace(study, networks=networks), Design(null_recordings=0, scores="Years", checks=False)
    )
    metrics = other.metrics()
    assert metrics.keys() == evaluation.metrics().keys()
    assert metrics["broad/n_edges/p_value"] is metrics["broad/sparsity/accuracy"] is None
    assert metrics["broad/n_lagged/verdict"] == "not fully checked"
    assert any("no primary test" in note for note in other.notes)


def test_repeating_recordings_adds_no_evidence(study):
    doubled = study.take([*range(20)] * 2)
    design = Design(**QUICK | {"features": ["network"]}, checks=False)
    assert evaluate(doubled, design).metrics() == evaluate(study, design).metrics()


def test_the_same_finding_does_not_hold_when_the_groups_were_cleaned_differently(study):
    quality = study.quality.assign(directions_removed=[2, 0] * 10)
    result = evaluate(replace(study, quality=quality), Design(**QUICK))
    assert lagged_finding(result).verdict == "does not hold"
    assert lagged_finding(result).checks["quality"].outcome == "cannot tell"
    assert "directions removed (patient: 2; control: 0)" in result.warnings[0]


def test_the_same_finding_does_not_hold_when_band_power_differs(study):
    summaries = [
        replace(summary, relative_power=summary.relative_power / (1 + row % 2))
        for row, summary in enumerate(study.summaries["broad"])
    ]
    finding = lagged_finding(evaluate(replace(study, summaries={"broad": summaries}), Design(**QUICK)))
    assert finding.checks["power"].outcome in ("failed", "cannot tell")


def test_nor_when_a_rhythm_differs_that_no_fitted_band_singles_out(study):
    def louder(summary, gain):
        freqs, density = summary.spectrum.freqs, summary.spectrum.density
        gains = np.where(np.abs(freqs - 10) < 2, gain, 1)[:, None]
        return replace(summary, spectrum=replace(summary.spectrum, density=density * gains))

    summaries = [louder(summary, 1 + row % 2) for row, summary in enumerate(study.summaries["broad"])]
    result = evaluate(
        replace(study, summaries={"broad": summaries}), Design(**QUICK | {"features": "band_power"})
    )
    assert lagged_finding(result).checks["power"].outcome in ("failed", "cannot tell")
    assert result.classifiers["band_power"].balanced_accuracy.value > 0.9


def test_without_the_other_reference_a_finding_is_not_fully_checked(study):
    finding = lagged_finding(evaluate(replace(study, other_reference=None), Design(**QUICK)))
    assert (finding.checks["reference"].outcome, finding.verdict) == ("not checked", "not fully checked")


def test_a_small_paired_study_says_that_it_cannot_reach_significance(study):
    recordings = study.recordings.assign(subject=[f"p{i // 2}" for i in range(20)])
    recordings.loc[8:, "group"] = ""
    result = evaluate(replace(study, recordings=recordings, nulls={}), Design(checks=False))
    assert result.paired
    assert {test.test for test in result.tests} == {"Wilcoxon signed-rank"}
    assert any("so few people" in warning for warning in result.warnings)
    assert any("dipole null was not run" in note for note in result.notes)


def test_three_groups_get_an_omnibus_test_and_a_verdict_on_the_pair_furthest_apart(study):
    recordings = study.recordings.copy()
    recordings.loc[0:8:2, "group"] = "other"
    result = evaluate(replace(study, recordings=recordings), Design(**QUICK))
    finding = lagged_finding(result)
    assert (finding.test.test, finding.test.pair[1]) == ("Kruskal-Wallis", "control")
    assert result.classifiers["quality"].chance == pytest.approx(1 / 3)


def test_the_dipole_null_has_edges_but_hardly_a_lagged_one(evaluation):
    counts = evaluation.null["broad"].counts.groupby("source").mean()
    assert counts.loc["null", "n_edges"] == pytest.approx(counts.loc["cohort", "n_edges"], rel=0.4)
    assert counts.loc["null", "n_lagged"] < 0.5 < counts.loc["cohort", "n_lagged"]
    edges = evaluation.null["broad"].edges
    assert np.average(edges["distance"], weights=edges["null"]) < 0.7 * edges["distance"].mean()


def test_only_an_edge_that_the_null_lacks_is_in_excess(study):
    networks = study.networks["broad"][::2]
    extra = np.zeros((19, 19))
    extra[0, 18] = extra[18, 0] = 0.01
    cohort = [with_model(net, sparse=net.sparse + extra) for net in networks]
    edges = compare_with_null(cohort, networks, 0.05).edges
    assert edges.loc[edges["excess"], ["channel_a", "channel_b"]].to_numpy().tolist() == [["Fp1", "O2"]]


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_the_transformer_gives_the_features_of_the_folds(study, name):
    X = observations(study)
    transformer = pickle.loads(pickle.dumps(Features(name).fit(X[:15])))
    vectors = transformer.transform(X)
    kernel = _kernels(feature_blocks(name, X), np.arange(15), np.arange(15, 20))[0]
    assert vectors @ vectors[:15].T == pytest.approx(kernel)
    assert len(set(transformer.get_feature_names_out())) == vectors.shape[1]


def test_the_transformer_works_in_a_pipeline_on_plain_networks(study):
    networks = study.networks["broad"]
    pipeline = make_pipeline(Features("network"), RidgeClassifier())
    assert cross_val_score(pipeline, networks, study.recordings["group"], cv=4).mean() > 0.75
    with pytest.raises(InputError, match="channels"):
        Features().fit(networks).transform([replace(networks[0], nodes=networks[0].channels[::-1])])
    with pytest.raises(InputError, match="nothing for the tangent"):
        Features("tangent").fit(networks)


def test_network_features_know_no_power(study, rng):
    net = study.networks["broad"][1]
    gains = rng.uniform(0.5, 2, net.scales.shape)
    outer = gains[:, :, None] * gains[:, None]
    louder = with_model(net, sparse=net.sparse / outer, low_rank=net.low_rank / outer, scales=net.scales * 7)
    before, after = Features().fit(study.networks["broad"]).transform([net, louder])
    assert after == pytest.approx(before, abs=1e-6)


def told(study, evaluation):
    """The terminal's summary and the page."""
    report = StudyReport(study, band_overviews(study), "broad", evaluation.null, evaluation)
    return "\n".join(study_summary(report)), study_page(report, {})


def test_edges_that_differ_are_checked_findings_in_the_summary_and_on_the_page(study):
    evaluation = evaluate(study, Design(**QUICK | {"n_permutations": 999}))
    found = {f.test.channels: f for f in evaluation.findings if f.test.measure == "lagged"}
    summary, page = told(study, evaluation)
    for a, b in PAIRS:
        pair = study.channels[a], study.channels[b]
        assert f"{'–'.join(pair)} is weaker in patient than in control" in found[pair].sentence
        assert found[pair].checks["reference"].outcome == "passed"
        assert found[pair].sentence in html.unescape(page)
    assert re.search(r"\[holds\] \d+ lagged edges are stronger in control", summary)
    assert (evaluation.edges["verdict"] != "no difference found").equals(evaluation.edges["significant"])
    assert evaluation.metrics()["findings/n_significant"] > evaluation.edges["significant"].sum() >= 3


def test_a_null_result_fails_no_check(study):
    recordings = study.recordings.assign(group=["a", "a", "b", "b"] * 5)
    unlike = replace(study, recordings=recordings, quality=study.quality.assign(sfreq=[1, 1, 2, 2] * 5))
    evaluation = evaluate(unlike, Design(**QUICK))
    [finding] = evaluation.findings
    assert finding.verdict == "no difference found"
    assert {check.outcome for check in finding.checks.values()} == {"not applicable"}
    assert finding.checks["quality_classifier"].p_value < 0.05
    assert not re.search(r'class="[^"]*failed', told(unlike, evaluation)[1])


def with_tradeoff(study, lasts):
    """The controls get eight more edges. Unless that `lasts`, cheap hidden variables take them away."""
    base, extra = study.networks["broad"][0], np.zeros((19, 19), bool)
    extra[*np.argwhere(np.triu(~base.adjacency, 1))[:8].T] = True
    networks = []
    for row, net in enumerate(study.networks["broad"]):
        net = with_model(
            net,
            sparse=base.sparse + row % 2 * 0.01 * (extra | extra.T),
            low_rank=base.low_rank,
            strengths=None,
        )
        graphs = np.array([net.adjacency if lasts else base.adjacency, net.adjacency, net.adjacency])
        net = with_model(net, offset=base.offset, scales=base.scales, basis=base.basis)
        networks.append(
            net.with_uncertainty(
                tradeoff_graphs=graphs,
                tradeoff_strengths=graphs * net.strength,
                tradeoff_hidden=net.n_hidden + np.array([2, 0, 0]),
            )
        )
    return replace(study, networks={"broad": networks})


@pytest.mark.parametrize(("lasts", "verdict"), [(True, "holds"), (False, "does not hold")])
def test_counts_and_edges_hold_only_across_the_tradeoff(study, lasts, verdict):
    changed = with_tradeoff(study, lasts)
    evaluation = evaluate(replace(changed, other_reference=changed), Design(**QUICK))
    found = [f for f in evaluation.findings if f.test.measure in ("n_edges", "edge")]
    assert [f.checks["tradeoff"].outcome for f in found] == ["passed" if lasts else "failed"] * 9
    assert {f.verdict for f in found if not f.doubt} == {verdict}
    assert lagged_finding(evaluation).checks["tradeoff"].outcome == "not applicable"
    assert lagged_finding(evaluation).verdict == "holds"
    assert "Lasting edges" in told(changed, evaluation)[1]


def test_the_tables_give_the_range_and_mark_the_lasting_edges(study):
    changed, shared = with_tradeoff(study, lasts=False), study.networks["broad"][0].n_edges
    control, edges = changed.subjects_table().iloc[1], changed.edges_table().query("subject == 's01'")
    assert control[["n_edges_fewest", "n_lasting", "n_edges_most"]].tolist() == [shared, shared, shared + 8]
    assert control["n_hidden_most"] == control["n_hidden_fewest"] + 2
    assert (edges["lasting"].sum(), edges["edge"].sum()) == (shared, shared + 8)
    assert study_metrics(changed)["broad/tradeoff/edges_most"] == shared + 4


def test_a_model_without_hidden_variables_or_a_tradeoff_reports_neither(study):
    networks = [
        replace(with_model(net, n_hidden=0, fits_hidden=False), uncertainty=Uncertainty())
        for net in study.networks["broad"]
    ]
    plain = replace(study, networks={"broad": networks})
    assert plain.subjects_table()[["n_hidden", "countable_hidden", "n_edges_most"]].isna().all(axis=None)
    assert plain.edges_table()["lasting"].isna().all()
    assert (
        study_metrics(plain)["broad/n_hidden/mean"]
        is study_metrics(plain)["broad/tradeoff/edges_most"]
        is None
    )


def test_a_new_measure_is_in_the_tables_tests_checks_figures_and_metrics(study, monkeypatch):
    pull = Measure("lagged strength", lambda net: net.lagged_strength[net.lagged].sum(), is_count=False)
    monkeypatch.setitem(MEASURES, "pull", pull)
    evaluation = evaluate(study, Design(**QUICK, primary_measure="pull"))
    finding = evaluation.findings[0]
    assert finding.sentence.startswith("patient has less lagged strength")
    assert finding.checks["reference"].outcome == "passed"
    assert study.subjects_table()["pull"].tolist() == [pull.of(net) for net in study.networks["broad"]]
    assert evaluation.metrics()["broad/pull/significant"] and study_metrics(study)["broad/pull/mean"] > 0
    assert (
        dict(study_drawings(StudyReport(study, [], "broad", {}, evaluation)))["measures"]()
        .axes[3]
        .get_ylabel()
        == "lagged strength"
    )
