"""Bridged electrodes, and those that were dead before a re-reference."""

from dataclasses import replace

import mne
import numpy as np
import pytest

import lgm
from lgm.simulate import from_dipoles, from_spectrum
from lgm.simulate.recovery import dice
from lgm.simulate.trouble import add_source


def noise_like(data, size, rows=1):
    return size * data.std() * np.random.default_rng(0).standard_normal((rows, data.shape[1]))


@pytest.mark.parametrize(("truth", "size"), [(from_spectrum, 0.01), (from_dipoles, 0.05)])
@pytest.mark.parametrize("source", [0, 10])
def test_one_of_two_bridged_electrodes_is_left_out_and_named(truth, size, source):
    truth = truth(seconds=30, seed=1)
    data = add_source(truth.data, source)
    assert not lgm.load_recording(replace(truth, data=data).to_raw()).dropped
    data[3:5] = data[3:5].mean(axis=0) + noise_like(truth.data, size, 2)
    first, second = truth.channels[3:5]
    assert f"{second} (bridged to {first})" in lgm.fit(replace(truth, data=data).to_raw()).summary()


def test_real_bridges_are_those_that_mne_finds(real_eeg):
    raw = mne.io.read_raw(real_eeg / "eegmmidb/S004R02.edf", preload=True, verbose="error")
    mne.datasets.eegbci.standardize(raw)
    pairs = mne.preprocessing.compute_bridged_electrodes(raw, verbose="error")[0]
    expected = {raw.ch_names[j]: f"bridged to {raw.ch_names[i]}" for i, j in pairs}
    assert len(expected) == 3 and lgm.load_recording(raw).dropped == expected


@pytest.mark.parametrize("reference", ["average", ["Cz"], ["T7", "T8"]])
def test_an_electrode_that_was_dead_before_a_rereference_gives_no_edges(reference):
    truth = from_spectrum(19, 60, 1, n_edges=0, seed=2)
    truth.data[4] = noise_like(truth.data, 0.01)
    net = lgm.fit(truth.to_raw().set_eeg_reference(reference, verbose="error"))
    assert set(truth.channels) - set(net.channels) == {"Fz"} and not net.n_edges


@pytest.mark.parametrize("dead", ["Fz", "O1"])
def test_in_real_eeg_it_is_told_by_its_place(real_eeg, dead):
    raw = mne.io.read_raw(real_eeg / "eegmat/Subject01_1.edf", preload=True, verbose="error").crop(0, 60)
    raw.pick(range(19)).rename_channels(lambda name: name.removeprefix("EEG "))
    expected = lgm.fit(raw.copy().drop_channels(dead))
    raw.apply_function(lambda x: 0 * x, picks=[dead]).set_eeg_reference("average", verbose="error")
    exported = mne.io.RawArray(raw.get_data(), mne.create_info(raw.ch_names, 500, "eeg"), verbose="error")
    net = lgm.fit(exported)
    assert net.channels == expected.channels and dice(net.adjacency, expected.adjacency) == 1


def test_swapped_labels_under_a_recorded_reference_get_a_note():
    truth = from_dipoles(seconds=30, seed=3)
    front, back = truth.channels.index("Fp1"), truth.channels.index("O2")
    truth.data[[front, back]] = truth.data[[back, front]]
    recording = lgm.load_recording(
        replace(truth, data=truth.data - 2 * truth.data[9] + noise_like(truth.data, 1)).to_raw()
    )
    assert not recording.dropped and "Fp1, O2" in recording.notes[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seconds", [1, 2])
def test_epochs_get_the_verdict_of_their_raw_on_a_doubtful_bridge(real_eeg, seconds):
    path = real_eeg / "ds004504/sub-001/eeg/sub-001_task-eyesclosed_eeg.edf"
    raw = mne.io.read_raw(path, preload=True, verbose="error").crop(0, 50)
    raw.apply_function(lambda x: 0.3 * x + 0.7 * raw.get_data("Fp1")[0], picks=["Fp2"])
    epochs = mne.make_fixed_length_epochs(raw, seconds, preload=True, verbose="error")
    assert lgm.load_recording(epochs).dropped == lgm.load_recording(raw).dropped == {"Fp2": "bridged to Fp1"}


@pytest.mark.parametrize("amplitude", [3, 10, 30])
def test_a_loud_source_makes_no_electrode_look_dead(real_eeg, amplitude):
    raw = mne.io.read_raw(real_eeg / "eegmat/Subject01_2.edf", preload=True, verbose="error").pick(range(19))
    for seed in range(4):
        loud = add_source(raw.get_data(), amplitude, "zero_sum", seed)
        assert not lgm.load_recording(mne.io.RawArray(loud, raw.info, verbose="error")).dropped
