import json

import mne
import numpy as np
import pytest

import lgm
from lgm.simulate.simulation import TEN_TWENTY

INFO = mne.create_info(list(TEN_TWENTY), 128, "eeg")
UNFILTERED = lgm.Preprocess(highpass=None, lowpass=None, reference="recorded")


def noise(n_epochs=120, length=128, seed=0):
    return np.random.default_rng(seed).standard_normal((n_epochs, 19, length))


def response(channels=(2, 9, 15), size=2.0):
    wave, times = np.zeros((19, 128)), np.arange(128) / 128 - np.array([[0.30], [0.32], [0.34]])
    wave[list(channels)] = size * np.exp(-((times / 0.08) ** 2) / 2) * np.sin(2 * np.pi * 8 * times)
    return wave


def as_epochs(data, kinds=1):
    events = np.column_stack(np.broadcast_arrays(1000 * np.arange(len(data)), 0, kinds))
    return mne.EpochsArray(1e-5 * data, INFO, events, verbose="error")


def loaded(source):
    return lgm.load_recording(source, preprocess=UNFILTERED)


@pytest.mark.parametrize("reference", ["average", "recorded"])
def test_the_response_to_each_kind_is_no_edge_unless_it_is_kept(reference):
    kinds = np.arange(120) % 2
    epochs = as_epochs(noise() + (2 * kinds[:, None, None] - 1) * response(), kinds + 1)
    net = lgm.fit(epochs, reference=reference)
    assert net.n_edges == net.n_lagged == net.n_hidden == 0
    assert lgm.fit(epochs, reference=reference, preprocess=lgm.Preprocess(keep_evoked=True)).n_lagged > 0


@pytest.mark.parametrize("kinds", [1, np.arange(120) // 2 + 1, np.arange(120) + 1])
def test_a_huge_response_changes_nothing(kinds):
    plain, evoked = (loaded(as_epochs(noise() + response(size=size), kinds)) for size in (0, 100))
    assert evoked.seconds == 120
    np.testing.assert_allclose(np.diff(evoked.data[:, :128]), np.diff(plain.data[:, :128]), atol=1e-10)


def test_an_artefact_is_cut_from_its_own_epoch_and_leaves_no_mark_on_others():
    data = noise() + response(size=50) + 1000 * noise(length=1, seed=1)
    data[7, :, 40] += 1e4 * np.random.default_rng(0).standard_normal(19)
    recording = loaded(as_epochs(data))
    assert 118.5 <= recording.seconds < 120
    assert np.std(1e5 * recording.data[:, :128] - noise()[0], axis=1).max() < 0.15


def test_the_responses_of_overlapping_epochs_are_separated():
    rng = np.random.default_rng(0)
    onsets, kinds = 64 + np.cumsum(rng.integers(70, 120, 150)), rng.integers(1, 3, 150)
    data = rng.standard_normal((19, onsets[-1] + 256))
    for onset, kind in zip(onsets, kinds, strict=True):
        data[:, onset : onset + 128] += response((kind, 9, 15 + kind), 10)
    raw = mne.io.RawArray(1e-5 * data, INFO, verbose="error")
    epochs = mne.Epochs(raw, np.column_stack([onsets, 0 * onsets, kinds]), None, -0.25, 1.25, verbose="error")
    recording = loaded(epochs)
    rest = np.hstack([np.diff(recording.data[:, start:stop]) for start, stop in recording.spans])
    np.testing.assert_allclose(1e5 * rest.std(axis=1), 2**0.5, rtol=0.05)


def test_a_lone_epoch_is_left_as_it_is():
    data = noise(20)
    recording = loaded(as_epochs(data, [2] + [1] * 19))
    np.testing.assert_allclose(1e5 * recording.data[:, :128], data[0])
    assert loaded(as_epochs(noise(1, 1280))).independent_share == 1


def test_each_mean_costs_one_epoch_of_samples():
    def n_samples(**settings):
        recording = lgm.load_recording(epochs, preprocess=lgm.Preprocess(**settings))
        return lgm.compute_spectra(recording, {"b": (4, 30)})["b"].n_samples

    epochs = as_epochs(noise(), np.arange(120) // 3 + 1)
    np.testing.assert_allclose(n_samples(), n_samples(keep_evoked=True) * 2 / 3)


def test_a_bids_file_of_epochs_loses_its_response(tmp_path):
    stem = tmp_path / "sub-01/eeg/sub-01_task-a"
    stem.parent.mkdir(parents=True)
    signs = np.resize([1, -1], 40)
    data = np.hstack(list(noise(40) + signs[:, None, None] * response(size=10)))
    raw = mne.io.RawArray(1e-5 * data, INFO, verbose="error")
    raw.set_annotations(mne.Annotations(np.arange(40) + 0.1, 0, signs.astype(str)))
    raw.export(f"{stem}_eeg.set", verbose="error")
    description = {"RecordingType": "epoched", "EpochLength": 1}
    stem.with_name(f"{stem.name}_eeg.json").write_text(json.dumps(description))
    assert loaded(f"{stem}_eeg.set").data.std(axis=1).max() < 1.05e-5


def coloured_epochs(seconds, exponent, seed):
    freqs = np.maximum(np.fft.rfftfreq(128 * 120, 1 / 128), 0.2)
    data = np.fft.irfft(np.fft.rfft(noise(1, 128 * 120, seed)[0]) * freqs ** (-exponent / 2))
    return as_epochs(data.reshape(19, -1, round(128 * seconds)).swapaxes(0, 1))


@pytest.mark.parametrize("spectrum", [lgm.Multitaper(), lgm.Welch()])
def test_epochs_too_short_for_the_band_are_refused(spectrum):
    with pytest.raises(lgm.InputError, match=r"0\.5 s are too short for 1-4 Hz.*bands=broad"):
        lgm.fit(coloured_epochs(0.5, 0, 0), fmin=1, fmax=4, spectrum=spectrum)


@pytest.mark.parametrize(
    ("seconds", "exponent", "band"), [(0.25, 0, (4, 30)), (0.5, 2, (4, 8)), (1, 1, (1, 4)), (2, 2, (1, 4))]
)
def test_chance_coherence_in_short_epochs_is_what_the_counts_say(seconds, exponent, band):
    scores = []
    for seed in range(3):
        epochs = coloured_epochs(seconds, exponent, seed)
        recording = lgm.load_recording(epochs, preprocess=lgm.Preprocess(reference="recorded"))
        spectra = lgm.compute_spectra(recording, {"b": band})["b"]
        scales = np.sqrt(np.einsum("fii->fi", spectra.matrices).real / np.sqrt(spectra.n_samples)[:, None])
        scores.append((spectra.matrices / scales[:, :, None] / scales[:, None])[:, *np.triu_indices(19, 1)])
    between_blocks = np.atleast_2d(np.cov(np.hstack(scores)).real)
    assert np.linalg.norm(between_blocks) / np.sqrt(len(between_blocks)) < 1.15
    assert 0.85 < np.linalg.eigvalsh(between_blocks)[-1] < 1.55
