import os
from dataclasses import replace
from functools import partial

import mne
import numpy as np
import pandas as pd
import pytest

import lgm
from lgm.errors import InputError
from lgm.recordings import Cohort, Preprocess, load_recording
from lgm.simulate import simulated_cohort
from lgm.spectra import compute_spectra, split_spectra
from lgm.spectra.copula import GaussianCopula
from lgm.study import Controls, fitting, run_study, survey, workers

BANDS = {"broad": (4, 30), "alpha": (8, 13)}


class Recorder:
    def __init__(self, inner, fails_on=None):
        self.inner, self.fails_on, self.seen = inner, fails_on, []

    def fit(self, spectra):
        self.seen += spectra
        if any(one.digest() == self.fails_on for one in spectra):
            raise InputError("It is too quiet for me.")
        return [replace(network, diagnostics={"pid": os.getpid()}) for network in self.inner.fit(spectra)]


def test_the_estimator_sees_what_one_recording_would_give_on_the_common_channels(raw, study_of, first_pair):
    estimator = Recorder(first_pair())
    study = study_of([raw(0, 30), raw(1).drop_channels("Cz"), raw(2)], estimator=estimator)
    alone = load_recording(raw(0, 30), preprocess=Preprocess(channels=study.channels))
    expected = compute_spectra(alone, study.bands, seconds=20)["broad"]
    np.testing.assert_allclose(estimator.seen[0].matrices, expected.matrices, atol=1e-12)


def test_an_unreadable_or_refused_recording_costs_only_itself(raw, study_of, first_pair, tmp_path):
    (tmp_path / "torn.edf").write_text("0       ")
    sources = [raw(0), tmp_path / "torn.edf", raw(2), raw(3)]
    cursed = compute_spectra(load_recording(raw(2)), BANDS)["alpha"].digest()
    study = study_of(sources, bands=BANDS, estimator=Recorder(first_pair(), cursed))
    assert list(study.recordings["subject"]) == ["s0", "s3"] and len(study.quality) == 2
    torn, refused = study.excluded["reason"]
    assert "torn.edf cannot be read" in torn and refused == "It is too quiet for me."


@pytest.mark.parametrize("fork", [True, False])
def test_workers_give_the_same_study(raw, study_of, first_pair, monkeypatch, fork):
    if fork and not workers.can_fork():
        pytest.skip("workers are not forked here")
    monkeypatch.setattr(workers, "can_fork", lambda: fork)
    sources = [raw(seed, 10) for seed in range(4)]

    class Local:
        def fit(self, spectra):
            from lgm.network import Network

            eyes = [np.zeros_like(one.matrices) + np.eye(6) for one in spectra]
            return [
                Network.from_fit(*pair, diagnostics={"pid": os.getpid()})
                for pair in zip(spectra, eyes, strict=True)
            ]

    alone, shared = (study_of(sources, estimator=Local(), n_jobs=n_jobs) for n_jobs in (1, 2))
    assert shared.spectra_digest == alone.spectra_digest
    pd.testing.assert_frame_equal(shared.subjects_table(), alone.subjects_table())
    assert os.getpid() not in {network.diagnostics["pid"] for network in shared.networks["broad"]}


def test_a_cohort_too_large_to_keep_is_read_again_with_the_same_result(raw, study_of, monkeypatch):
    reads = []

    def source():
        reads.append(1)
        return raw(0).set_annotations(mne.Annotations(5, 1, "bad"))

    copula = GaussianCopula(order="last")  # choosing the order would be one more pass
    kept = study_of([source], copula=copula)
    assert len(reads) == 1
    monkeypatch.setattr(survey, "KEPT_BYTES", 0)
    assert study_of([source], copula=copula).spectra_digest == kept.spectra_digest and len(reads) == 3


def test_batches_are_cut_to_the_budget(raw, study_of, first_pair, monkeypatch):
    monkeypatch.setattr(fitting, "BATCH_BYTES", 750_000)
    study_of([raw(seed) for seed in range(5)])
    assert first_pair.fitted == [2, 2, 1]


def test_held_out_scores_come_from_unseen_data(raw, study_of):
    study = study_of([raw(0)], held_out=True)
    training, held_out = split_spectra(load_recording(raw(0)), study.bands)["broad"]
    network = study.networks["broad"][0]
    assert network.seconds == training.seconds < 20
    assert study.subjects_table()["held_out_log_likelihood"][0] == pytest.approx(
        network.log_likelihood(held_out)
    )


def test_resamples_fill_the_edge_frequencies(raw, study_of):
    assert list(study_of([raw(0)], resamples=20).edges_table()["edge_frequency"]) == [1]


def test_the_tables(raw, study_of, first_pair):
    lagged = raw(1, 60, ["Fp1", "Fp2", "C3", "Cz", "C4", "O1"])
    lagged.apply_function(lambda x: x + np.roll(lagged.get_data("O1")[0], 2), picks="C3")
    columns = {"group": ["A", "B"], "seconds": [1, 2], "age": [60, 70]}
    study = study_of([raw(0, 60), lagged], columns, preprocess=Preprocess(reference="recorded"))

    subjects = study.subjects_table()
    assert subjects[["n_edges", "n_lagged", "seconds", "seconds_covariate", "age"]].to_numpy().tolist() == [
        [1, 0, 60, 1, 60],
        [1, 1, 60, 2, 70],
    ]
    edges = study.edges_table()
    assert edges[["subject", "channel_a", "channel_b", "edge", "lagged", "leader"]].to_numpy().tolist() == [
        ["s0", "Fp1", "Fp2", True, False, ""],
        ["s1", "Fp1", "Fp2", True, False, ""],
        ["s1", "C3", "O1", False, True, "O1"],
    ]
    assert edges["strength"][0] == pytest.approx(0.3) and edges["distance"][0] == pytest.approx(
        0.06, abs=0.005
    )

    edgeless = study_of([raw(0)], estimator=first_pair(has_edges=False))
    assert edgeless.subjects_table()[["n_edges", "sparsity"]].isna().all(axis=None)
    assert edgeless.edges_table().empty and "channel_a" in edgeless.edges_table()


def test_a_refit_equals_a_study_under_that_reference(raw, study_of):
    sources = [raw(0), raw(1, 30)]
    average = study_of(sources, bands=BANDS)
    recorded = study_of(sources, bands=BANDS, preprocess=Preprocess(reference="recorded"))
    assert average.refit("recorded").spectra_digest == recorded.spectra_digest != average.spectra_digest
    assert list(average.refit("recorded", ["alpha"]).networks) == ["alpha"]


def test_as_recorded_the_reference_electrode_has_to_go(raw, study_of):
    study = study_of([raw(seed).set_eeg_reference(["Cz"], verbose="error") for seed in range(2)])
    assert study.notes[0].startswith("Cz is flat in s0, s1")
    assert set(study.channels) - set(study.refit("recorded").channels) == {"Cz"}


def test_another_cohort_gets_the_same_channels_and_length(raw, study_of):
    study = study_of([raw(0, 10).drop_channels("Cz")])
    other = study.fit_like(Cohort(pd.DataFrame({"subject": ["null"]}), [raw(1, 30)]))
    assert (other.channels, other.networks["broad"][0].seconds) == (study.channels, 10)


def test_one_name_is_not_taken_for_a_list_of_letters(raw, study_of):
    assert list(study_of([raw(0)], bands=BANDS).refit("recorded", "alpha").networks) == ["alpha"]
    cohort = Cohort(pd.DataFrame({"subject": list("abc"), "group": ["A", "C", "AC"]}), [None] * 3)
    assert list(cohort.select("group", "AC").table["subject"]) == ["c"]


def test_a_control_that_the_recordings_cannot_have_leaves_its_reason(raw, study_of):
    averaged = raw(0, channels=list("abcdef")).set_eeg_reference(verbose="error")
    study = study_of([averaged], controls=None)
    assert study.other_reference is None and not study.nulls
    assert "came with an average" in study.not_fitted["other_reference"]
    assert "positions" in study.not_fitted["nulls"]


class OnGpu:
    device = "cuda"

    def fit(self, spectra):
        networks = lgm.GraphicalLasso(alpha=0.5).fit(spectra)
        return [replace(net, diagnostics={"process": os.getpid()}) for net in networks]


def test_a_study_on_a_gpu_fits_in_one_process():
    settings = {"regions": None, "controls": Controls.none(), "n_jobs": 2, "progress": False}
    study = run_study(simulated_cohort(2, 20), bands={"broad": (4, 30)}, estimator=OnGpu(), **settings)
    assert {net.diagnostics["process"] for net in study.networks["broad"]} == {os.getpid()}


def test_with_a_gpu_workers_read_and_only_the_study_fits(raw, study_of, monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "can_fork", lambda: False)
    monkeypatch.setattr(survey, "KEPT_BYTES", 0)

    def source(seed, recording):
        (tmp_path / f"{seed}").write_text(f"{os.getpid()} [{os.environ.get('CUDA_VISIBLE_DEVICES')}]")
        return recording

    class OnGpu:
        device = "cuda"

        def fit(self, spectra):
            (tmp_path / f"fitted by {os.getpid()}").touch()
            return lgm.GraphicalLasso(alpha=0.3).fit(spectra)

    sources = [partial(source, seed, raw(seed, 10)) for seed in range(4)]
    study = study_of(sources, estimator=OnGpu(), n_jobs=2)
    readers = [(tmp_path / f"{seed}").read_text().split() for seed in range(4)]
    assert all(int(pid) != os.getpid() and visible == "[]" for pid, visible in readers)
    assert [path.name for path in tmp_path.glob("fitted*")] == [f"fitted by {os.getpid()}"]
    assert len(study.networks["broad"]) == 4
