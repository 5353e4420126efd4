"""Pauses, the places of annotations, and files that end early."""

import shutil
from datetime import UTC, datetime

import edfio
import mffpy
import mne
import numpy as np
import pytest
from scipy.io import loadmat, savemat

import lgm
from lgm.recordings import file_cohort
from lgm.recordings.formats.reading import read_signals
from lgm.study import Controls, run_study

# Pauses of 100 s after the tenth second, and of half a second after the twentieth.
STARTS = [k + 100 * (k >= 10) + 0.5 * (k >= 20) for k in range(30)]


def spans(source, **settings):
    signals = read_signals(source, None, lgm.Preprocess(**settings))
    return (signals.spans / signals.sfreq).round(2).tolist()


def test_an_edf_breaks_at_pauses_that_nobody_annotated(write_edf, tmp_path):
    assert spans(write_edf(tmp_path / "a.edf", starts=STARTS)) == [[0, 10], [10, 20], [20, 30]]
    assert spans(write_edf(tmp_path / "b.edf", starts=[k + 0.25 for k in range(30)])) == [[0, 30]]


@pytest.mark.parametrize("as_object", [False, True])
def test_annotations_fall_on_their_samples(write_edf, tmp_path, as_object):
    events = [(8, 104, "open"), (115, 8.5, "closed"), (125.5, 1, "BAD_blink")]
    source = write_edf(tmp_path / "a.edf", starts=STARTS, events=events)
    if as_object:
        source = mne.io.read_raw(source, verbose="error")
        source.annotations.append(2, 1, "BAD_mine")
    assert spans(source, annotation="open") == [[8, 10], [10, 12]]
    assert spans(source, annotation="closed") == [[15, 20], [20, 23]]
    assert spans(source)[-2:] == [[20, 25], [26, 30]]
    assert ([0, 2] in spans(source)) == as_object
    assert read_signals(source, None, lgm.Preprocess()).notes == ()


def test_a_cropped_and_resampled_object_keeps_its_pauses(write_edf, tmp_path):
    path = write_edf(tmp_path / "a.edf", starts=STARTS, events=[(115, 3, "closed")])
    raw = mne.io.read_raw(path, preload=True, verbose="error").crop(5, 25, include_tmax=False).resample(64)
    assert spans(raw) == [[0, 5], [5, 15], [15, 20]] and spans(raw, annotation="closed") == [[10, 13]]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_an_annotation_is_found_in_either_encoding(write_edf, tmp_path, encoding):
    path = write_edf(tmp_path / "a.edf", events=[(5, 4, "Augen geöffnet")], encoding=encoding)
    assert spans(path, annotation="Augen geöffnet") == [[5, 9]]
    with pytest.raises(lgm.InputError, match="there are: Augen geöffnet"):
        spans(path, annotation="zu", reader_options={"encoding": encoding})


def test_biosemi_marks_a_pause_in_its_status_channel(noise, tmp_path):
    status = np.zeros(3840)
    status[:128] = status[1280:1408] = 1 << 16
    limits = {"physical_range": (-(2**23), 2**23 - 1)}
    signals = [
        edfio.BdfSignal(x, 128, label=name) for x, name in zip(noise, ["Fz", "Cz", "Pz"], strict=False)
    ]
    edfio.Bdf([*signals, edfio.BdfSignal(status, 128, label="Status", **limits)]).write(tmp_path / "a.bdf")
    assert spans(tmp_path / "a.bdf") == [[0, 10], [10, 30]]


@pytest.mark.parametrize("pause", [0, 3])
def test_an_egi_recording_breaks_where_it_was_paused(tmp_path, pause):
    writer, samples = mffpy.Writer(str(tmp_path / "a.mff")), mffpy.bin_writer.BinWriter(250)
    for offset in (None, pause * 10**6):
        samples.add_block(np.random.default_rng(0).standard_normal((33, 1000), np.float32), offset)
    writer.addxml("fileInfo", recordTime=datetime(2020, 1, 2, 3, 4, 5, 6, UTC))
    writer.add_coordinates_and_sensor_layout("HydroCel GSN 32 1.0")
    writer.addbin(samples)
    writer.write()
    assert spans(tmp_path / "a.mff") == [[0, 4], [4 + pause, 8 + pause]]
    signals = read_signals(tmp_path / "a.mff", None, lgm.Preprocess())
    assert len(signals.positions) == len(signals.channels) == 33


def test_ant_marks_pauses_by_its_own_codes(real_eeg):
    ant = mne.io.read_raw_ant(real_eeg / "formats" / "test_CA_208.cnt", verbose="error")
    ant.set_annotations(mne.Annotations([1, 2], 0, ["__", "Amplifier reconnected"]))
    assert [start for start, _ in spans(ant)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "is_cut"),
    [("BAD_blink", True), ("Bad Interval/", True), ("badsegment", True), ("baddeley_task", False)],
)
def test_bad_is_a_word(make_raw, text, is_cut):
    assert (len(spans(make_raw().set_annotations(mne.Annotations(5, 2, text)))) == 2) == is_cut


def test_a_truncated_file_is_used_and_says_so(write_edf, tmp_path):
    whole = write_edf(tmp_path / "whole.edf").read_bytes()
    (path := tmp_path / "cut.edf").write_bytes(whole[: int(0.72 * len(whole))])
    assert "cut short: it holds 21 s of 30 s" in lgm.fit(path).summary()
    options = {"estimator": lgm.GraphicalLasso(), "cache_dir": None, "progress": False}
    study = run_study(file_cohort(path), controls=Controls.none(), bands={"broad": (4, 30)}, **options)
    assert "cut: The file is cut short: it holds 21 s of 30 s." in study.notes


def test_other_readers_are_heard_too(make_raw, tmp_path):
    make_raw().save(path := tmp_path / "any name.fif", verbose="error")
    assert lgm.load_recording(path).notes == ()
    path.write_bytes(path.read_bytes()[:-20])
    assert "The reader warns" in lgm.fit(path).summary()


def test_a_truncated_ant_file_is_refused(real_eeg, tmp_path):
    path = shutil.copyfile(real_eeg / "formats" / "test_CA_208.cnt", tmp_path / "a.cnt")
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(lgm.InputError, match="cut short"):
        lgm.load_recording(path)


def test_a_truncated_brainvision_file_is_used_unless_it_lost_channels(make_raw, tmp_path):
    mne.export.export_raw(header := tmp_path / "a.vhdr", make_raw(), verbose="error")
    text, data = header.read_text("utf-8"), tmp_path / "a.eeg"
    assert lgm.load_recording(header).notes == ()
    data.write_bytes(data.read_bytes()[: 20 * 128 * 8 * 4 + 5])
    assert lgm.load_recording(header).notes == ("The file is cut short: it holds 20 s.",)
    text = text.replace("NumberOfChannels", "DataPoints=3840\nNumberOfChannels")
    header.write_text(text, "utf-8")
    assert lgm.load_recording(header).notes == ("The file is cut short: it holds 20 s of 30 s.",)
    header.write_text(text.replace("Orientation=MULTIPLEXED", "Orientation=VECTORIZED"), "utf-8")
    with pytest.raises(lgm.InputError, match="cut short"):
        lgm.load_recording(header)


def test_a_truncated_eeglab_data_file_is_used(make_raw, tmp_path):
    mne.export.export_raw(header := tmp_path / "a.set", make_raw(), verbose="error")
    expected = lgm.load_recording(mne.io.read_raw(header, verbose="error").crop(0, 20, include_tmax=False))
    fields = {name: value for name, value in loadmat(header).items() if name[0] != "_"}
    fields["data"].astype("<f4").T.ravel()[: 20 * 128 * 8 + 3].tofile(tmp_path / "a.fdt")
    savemat(header, fields | {"data": "a.fdt"})
    recording = lgm.load_recording(header)
    assert recording.notes == ("The file is cut short: it holds 20 s of 30 s.",)
    np.testing.assert_allclose(recording.data, expected.data, atol=1e-10)
