import edfio
import mne
import numpy as np
import pytest

from lgm.errors import InputError
from lgm.recordings import Preprocess, load_recording


@pytest.mark.parametrize(
    ("file", "n_channels", "located"),
    [
        ("formats/eeglab_data.set", 30, True),
        ("formats/multiple_annotation_chans.bdf", 10, True),
        ("formats/test_reduced.edf", 124, False),
        ("formats/duplicate_channel_labels.edf", 2, True),
        ("formats/test.eeg", 26, True),
        ("formats/eeg-eye-state.csv", 13, True),
        ("formats/OpenBCI_GUI-v6-blinks-jawClench-alpha.txt", 8, False),
        ("eegmat/Subject01_1.edf", 19, True),
        ("eegmmidb/S001R01.edf", 63, True),  # one pair is bridged
    ],
)
def test_real_files_give_their_scalp_channels(real_eeg, file, n_channels, located):
    recording = load_recording(real_eeg / file, sfreq=250 if "OpenBCI" in file else 128)
    assert len(recording.channels) == n_channels
    assert (recording.positions is not None) == located


def test_one_signal_in_two_formats_is_the_same(real_eeg):
    native, edf = (load_recording(real_eeg / f"formats/MB0400FU.{suffix}") for suffix in ("EEG", "EDF"))
    assert native.channels == edf.channels and len(edf.channels) == 19
    np.testing.assert_allclose(native.data, edf.data, atol=0.01 * edf.data.std())


def test_an_epoched_file_has_a_span_for_each_epoch(real_eeg):
    recording = load_recording(real_eeg / "formats/eeglab_data_epochs_ica.set")
    assert len(recording.channels) == 30
    np.testing.assert_array_equal(recording.spans[:, 1], 384 * np.arange(1, 81))


@pytest.mark.parametrize("name", ["a_raw.fif", "a.vhdr", "a.set", "a.edf"])
def test_a_saved_raw_equals_the_object(make_raw, tmp_path, name):
    raw = make_raw().set_annotations(mne.Annotations(10, 2, "BAD_move"))
    (raw.save if name.endswith("fif") else raw.export)(tmp_path / name, verbose="error")
    expected, found = load_recording(raw), load_recording(tmp_path / name)
    assert found.spans.tolist() == [[0, 1280], [1536, 3840]]
    np.testing.assert_allclose(found.data, expected.data, atol=1e-8)


def test_the_source_is_left_as_it_was(noise, make_raw):
    raw, array = make_raw(), noise.copy()
    assert load_recording(raw).reference == "average"
    assert load_recording(array, sfreq=128).reference == "recorded"
    np.testing.assert_array_equal(array, noise)
    np.testing.assert_array_equal(raw.get_data(), 1e-5 * noise)


def test_annotations_cut_and_select_in_a_cropped_raw(make_raw):
    raw = make_raw(first_samp=1000)
    onsets, durations = [2, 4, 8, 12, 20, 25], [0, 1, 3, 0, 2, 1]
    raw.set_annotations(
        mne.Annotations(onsets, durations, ["open", "bad", "boundary", "closed", "open", "x"])
    )
    assert (load_recording(raw).spans / 128).tolist() == [[0, 4], [5, 8], [8, 30]]
    selected = load_recording(raw, preprocess=Preprocess(annotation="Open"))
    assert (selected.spans / 128).tolist() == [[2, 4], [5, 8], [8, 12], [20, 22]]
    with pytest.raises(InputError, match="closed, open"):
        load_recording(raw, preprocess=Preprocess(annotation="shut"))


def test_overlapping_epochs_count_each_sample_once(make_raw, noise, tmp_path):
    epochs = mne.make_fixed_length_epochs(make_raw(), 4, overlap=2, verbose="error")
    epochs.save(tmp_path / "a-epo.fif", verbose="error")
    assert load_recording(tmp_path / "a-epo.fif").seconds == 30
    made_up_events = mne.EpochsArray(np.stack(np.split(noise, 10, axis=1)), epochs.info, verbose="error")
    assert load_recording(made_up_events).seconds == 30


def test_types_and_bad_channels(make_raw):
    raw = make_raw(
        ["Fz", "Cz", "Pz", "C1", "C2", "A1", "M1", "M2"], ["eeg"] * 3 + ["seeg"] * 3 + ["mag", "grad"]
    )
    raw.info["bads"] = ["Cz"]
    assert load_recording(raw).channels == ("Fz", "Pz")
    depth = load_recording(raw, preprocess=Preprocess(picks="seeg"))
    assert (depth.channels, depth.positions, depth.reference) == (("C1", "C2", "A1"), None, "recorded")
    assert load_recording(raw, preprocess=Preprocess(picks="meg")).channels == ("M1", "M2")
    with pytest.raises(InputError, match=r"preprocess\.picks"):
        load_recording(raw.drop_channels(["Fz", "Cz", "Pz"]))


def test_the_low_pass_of_an_edf_file_is_that_of_its_eeg(noise, tmp_path):
    filters = {"Resp": "LP:5Hz", "Fz": "HP:0.5Hz LP:35Hz", "Cz": "HP:0.5Hz LP:35Hz", "Pz": "HP:0.5Hz LP:35Hz"}
    signals = [
        edfio.EdfSignal(row, 128, label=label, prefiltering=text)
        for row, (label, text) in zip(noise, filters.items(), strict=False)
    ]
    edfio.Edf(signals).write(tmp_path / "a.edf")
    assert load_recording(tmp_path / "a.edf", fmax=30).lowpass == 35


@pytest.mark.parametrize(
    ("source", "sfreq", "message"),
    [
        (np.zeros((5000, 19)), 128, "transposed"),
        (np.broadcast_to(0.0, (600, 10**4)), 128, "limit of 512"),
        (np.broadcast_to(0.0, (19, 10**8)), 128, "limit of 24 hours"),
        (np.broadcast_to(0.0, (500, 10**7)), 1000, "values"),
        (np.zeros((3, 500)), 128, "flat"),
        (np.zeros((3, 500), complex), 128, "real numbers"),
        (np.zeros(500), 128, "shape"),
        (np.zeros((3, 500)), None, "sfreq"),
        (np.zeros((3, 500)), -1, "positive"),
        (np.arange(12.0).reshape(2, 6) ** 2, 128, "Too little data"),
        ("absent.edf", None, "no file"),
    ],
)
def test_bad_input_is_refused_with_its_cause(source, sfreq, message):
    with pytest.raises(InputError, match=message):
        load_recording(source, sfreq=sfreq)


@pytest.mark.parametrize("name", ["a.edf", "a.set", "a.vhdr", "a.fif", "a.npy", "a.csv", "a.docx"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"not a recording")
    with pytest.raises(InputError, match=name):
        load_recording(tmp_path / name, sfreq=128)
