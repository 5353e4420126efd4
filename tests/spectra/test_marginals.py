"""A small seeded version of each row of scripts/measure_marginals.py, mostly judged on the scores."""

from dataclasses import replace

import mne
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, signal

import lgm
from lgm.recordings import Cohort
from lgm.simulate import from_spectrum
from lgm.simulate.recovery import dice
from lgm.spectra.scores import gaussian_scores
from lgm.study import Controls, run_study

TRUTH = from_spectrum(seed=3)
TIMES = np.arange(7680) / 128
PATTERN = np.random.default_rng(0).standard_normal((19, 1))
PHASES = np.random.default_rng(1).uniform(0, 2 * np.pi, (19, 1))
BAND = {"band": (4, 30)}
forms = pytest.mark.parametrize("form", ["array", "Raw"])


def source_of(data, form):
    if form == "array":
        return data
    return replace(TRUTH, data=data).to_raw()


def load(data, form="Raw", **settings):
    return lgm.load_recording(source_of(data, form), sfreq=128, preprocess=lgm.Preprocess(**settings))


def scored(recording, order="auto"):
    segments = lgm.Multitaper().segments(recording)
    return gaussian_scores(recording, segments, len(segments), lgm.GaussianCopula(order))


def mismatch(first, second):
    """The share of the power at 4-30 Hz that the typical channel does not have in common."""
    a, b = (np.fft.rfft(x.reshape(len(x), -1, 256) * np.hanning(256))[..., 8:61] for x in (first, second))
    product, left, right = (np.sum(x * y.conj(), axis=(1, 2)).real for x, y in ((a, b), (a, a), (b, b)))
    return np.median(1 - product**2 / (left * right))


def sine(hz):
    return np.sin(2 * np.pi * hz * TIMES + PHASES)


@forms
@pytest.mark.parametrize("marginals", ["lognormal", "cubed", "mixed"])
def test_bent_marginals_give_the_scores_of_the_gaussian_signals(marginals, form):
    expected = load(TRUTH.data / TRUTH.data.std(axis=1, keepdims=True), form).data
    recording = load(TRUTH.with_marginals(marginals).data, form)
    found = scored(recording)
    assert found.record.order == "first"
    assert mismatch(found.scores, expected) < 0.03 < mismatch(scored(recording, "last").scores, expected)


def test_removing_drift_makes_no_source_out_of_a_strong_hidden_variable():
    truth = from_spectrum(n_edges=0, hidden_power=10, seed=7)
    expected = load(truth.data, "array").data
    scores = scored(load(truth.with_marginals("skewed").data, "array")).scores
    a, b = (np.fft.rfft(x)[:, 240:1800] for x in (scores, expected))
    a /= np.sum(a * b.conj(), axis=1, keepdims=True).real / np.sum(abs(b) ** 2, axis=1, keepdims=True)
    assert linalg.eigvalsh(a @ a.conj().T, b @ b.conj().T).max() < 1.3


@pytest.mark.parametrize("seed", range(2))
def test_log_normal_eeg_without_edges_gets_none(seed):
    net = lgm.fit(from_spectrum(n_edges=0, marginals="lognormal", seed=seed).to_raw())
    assert (net.n_edges, net.n_hidden) == (0, 2)


def test_a_log_normal_network_is_recovered_through_drift_and_mains():
    data = TRUTH.with_marginals("lognormal").data + 20 * sine(0.2) + 20 * sine(50)
    net = lgm.fit(source_of(data, "Raw"))
    assert dice(net.adjacency, TRUTH.adjacency) >= 0.95 and net.n_hidden == 2
    record = net.record
    assert (record.order, record.highpass, record.lowpass, record.lines) == ("first", 1, 42, (50.0,))
    assert not (record.still_skewed or record.n_added_sources or record.without_evoked)
    assert record.reference == "average" and not record.notch


@pytest.mark.parametrize("marginals", ["gaussian", "lognormal"])
@pytest.mark.parametrize(
    "nuisance",
    [
        10 * sine(0.3),
        PATTERN * TIMES,
        100 * PATTERN * np.exp(-TIMES / 5),
        10 * np.sin(2 * np.pi * 59.93 * TIMES),
        10 * np.sin(2 * np.pi * 50 * TIMES + np.cos(TIMES / 8) + PHASES),
    ],
    ids=["sine", "ramp", "exponential", "common mains", "wandering mains"],
)
def test_drift_and_mains_leave_the_scores_alone(marginals, nuisance):
    data = TRUTH.with_marginals(marginals).data
    assert mismatch(scored(load(data + data.std() * nuisance)).scores, scored(load(data)).scores) < 1e-3


@forms
def test_a_line_in_the_band_is_named_and_joins_no_channels(form):
    data = np.random.default_rng(2).standard_normal((19, 7680))
    data[:4] += 2 * sine(16.7)[:4]
    removed, kept = (
        lgm.fit(source_of(data, form), sfreq=128, preprocess=lgm.Preprocess(keep_lines=keep))
        for keep in (False, True)
    )
    assert (removed.n_edges, removed.n_lagged, removed.n_hidden) == (0, 0, 0)
    assert removed.record.lines == (16.7,)
    assert kept.n_edges + kept.n_lagged + kept.n_hidden > 0 and not kept.record.lines


def test_in_short_epochs_a_line_is_told_from_a_rhythm_by_its_steadiness():
    rng = np.random.default_rng(4)
    rhythm = signal.lfilter(*signal.iirpeak(10, 20, fs=128), rng.standard_normal(7680))
    data = rng.standard_normal((19, 7680)) + 30 * PATTERN * rhythm + sine(21.3)
    epochs = data.reshape(19, 60, 128).swapaxes(0, 1)[rng.permutation(60)]
    recording = lgm.load_recording(mne.EpochsArray(1e-5 * epochs, TRUTH.to_raw().info, verbose="error"))
    assert recording.lines == pytest.approx([21.3], abs=0.1)


def test_a_line_in_many_channels_is_found_in_a_short_recording():
    data = from_spectrum(64, 20).data
    data += 5 * np.sin(2 * np.pi * 16.7 * TIMES[:2560] + np.arange(64)[:, None])
    assert lgm.load_recording(data, sfreq=128).lines == pytest.approx([16.7], abs=0.01)


def test_the_evoked_response_leaves_after_a_copula_that_comes_first():
    def epochs(data):
        data = 1e-5 * data.reshape(19, 15, 512).swapaxes(0, 1)
        return lgm.load_recording(mne.EpochsArray(data, TRUTH.to_raw().info, verbose="error"))

    gaussian = TRUTH.data + np.tile(np.hanning(512) * sine(8)[:, :512], 15) / 2
    assert mismatch(scored(epochs(np.exp(gaussian))).scores, epochs(gaussian).data) < 0.05


def test_real_alpha_is_no_line_but_hides_none(real_eeg):
    for path in [*real_eeg.glob("eegmmidb/*R02.edf"), *sorted(real_eeg.glob("ds004504/*/eeg/*.edf"))[-3:]]:
        assert not [hz for hz in lgm.load_recording(path).lines if 4 < hz < 30]
    raw = mne.io.read_raw(real_eeg / "eegmmidb" / "S001R02.edf", preload=True, verbose="error").crop(0, 60)
    raw.apply_function(lambda x: x + 2e-5 * np.sin(2 * np.pi * 10.3 * raw.times), picks=["O1..", "Oz.."])
    assert [hz for hz in lgm.load_recording(raw).lines if 4 < hz < 30] == pytest.approx([10.3], abs=0.01)


GAUSSIAN = signal.lfilter([1], [1, -0.7], np.random.default_rng(5).standard_normal(7680))
BLINKS = np.convolve(np.random.default_rng(6).random(7680) < 1 / 200, np.hanning(40), "same")


@forms
@pytest.mark.parametrize(("course", "size"), [(GAUSSIAN, 10), (GAUSSIAN, 30), (BLINKS, 5), (BLINKS, 30)])
def test_under_a_loud_source_the_scores_are_linear(course, size, form):
    data = TRUTH.data + size * TRUTH.data.std() * PATTERN * course / course.std()
    recording = load(data, form, artefact_factor=None)
    standardised = (recording.data.T - recording.data.mean(axis=1)) / recording.data.std(axis=1)
    assert_allclose(scored(recording).scores, standardised.T, atol=1e-9)


@pytest.mark.parametrize("reached", [[0, 1], list(range(3, 19))], ids=["two channels", "all but three"])
def test_a_loud_source_costs_no_channel(reached):
    data = TRUTH.data.copy()
    data[reached] += 40 * data.std() * np.resize([1, -0.8], len(reached))[:, None] * GAUSSIAN / GAUSSIAN.std()
    assert load(data).dropped == {}
    data[2] *= 0.001
    assert list(load(data).dropped) == ["F7"]


def test_real_eeg_is_ranked_last_unless_a_loud_source_is_added(real_eeg):
    recording = lgm.load_recording(min(real_eeg.glob("ds004504/*/eeg/*.edf")))
    loud = 10 * recording.data.std() * PATTERN * np.resize(GAUSSIAN, recording.data.shape[1])
    assert scored(recording).record.order == "last"
    assert scored(replace(recording, data=recording.data + loud)).record.order == "linear"


def test_no_copula_means_none():
    recording = load(TRUTH.with_marginals("lognormal").data)
    none, linear = (
        lgm.compute_spectra(recording, BAND, copula=copula)["band"]
        for copula in (lgm.NoCopula(), lgm.GaussianCopula("linear"))
    )
    assert none.record.order == "linear" and none.digest() == linear.digest()


def test_changed_data_are_what_is_analysed():
    recording = load(TRUTH.with_marginals("lognormal").data)
    recording.data[[0, 1]] = recording.data[[1, 0]]
    assert_array_equal(scored(recording).scores, lgm.GaussianCopula().scores(recording.data))
    with pytest.raises(lgm.InputError, match="cannot come first"):
        scored(recording, "first")
    with pytest.raises(lgm.InputError, match="auto, first, last or linear"):
        lgm.GaussianCopula("second")


def test_a_copula_that_comes_first_reads_neither_held_out_data_nor_other_spans():
    data = TRUTH.with_marginals("lognormal").data
    recordings = [load(x, "array") for x in (data, np.hstack([data[:, :5760], data[::-1, 5760:] + 1]))]
    (training, held_out), (same, other) = (lgm.split_spectra(one, BAND)["band"] for one in recordings)
    assert training.record.order == "first"
    assert_allclose(training.matrices, same.matrices)
    assert not np.allclose(held_out.matrices, other.matrices)
    first, second = (scored(replace(one, spans=np.array([[100, 3000]]))).scores for one in recordings)
    assert_allclose(first, second)


def test_held_out_scores_follow_the_training_marginals():
    recording = load(TRUTH.with_marginals("lognormal").data, "array")
    scores = gaussian_scores(recording, lgm.Multitaper().segments(recording), 22, lgm.GaussianCopula()).scores
    assert mismatch(scores[:, 22 * 256 :], TRUTH.data[:, 22 * 256 :]) < 0.03


def test_a_notch_holds_when_the_copula_comes_first():
    found = scored(load(TRUTH.with_marginals("lognormal").data, notch=20))
    freqs, power = signal.welch(found.scores, 128, nperseg=512)
    assert found.record.order == "first"
    assert power[:, freqs == 20].mean() < 0.01 * power[:, freqs == 24].mean()


@pytest.mark.parametrize(("n_bent", "order"), [(1, "last"), (2, "first")])
def test_a_study_takes_one_order_for_everybody(n_bent, order):
    raws = [
        from_spectrum(
            6, 30, 0, n_edges=2, marginals="lognormal" if k < n_bent else "gaussian", seed=k
        ).to_raw()
        for k in range(3)
    ]
    cohort = Cohort(pd.DataFrame({"subject": list("abc")}), raws)
    study = run_study(
        cohort, controls=Controls.none(), bands=BAND, estimator=lgm.GraphicalLasso(), n_jobs=1, progress=False
    )
    assert [net.record.order for net in study.networks["band"]] == 3 * [order]
