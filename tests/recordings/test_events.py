"""Epochs around events, against MNE's."""

import mne
import numpy as np
import pandas as pd
import pytest

import lgm
from lgm.recordings import Cohort
from lgm.recordings.formats.reading import read_signals
from lgm.simulate import from_spectrum


def read(source):
    return read_signals(source, None, lgm.Preprocess())


def mne_epochs(raw, tmin, tmax):
    events, names = mne.events_from_annotations(raw, verbose="error")
    return mne.Epochs(
        raw, events, {"go": names["go"]}, tmin, tmax - 1 / 128, baseline=None, preload=True, verbose="error"
    )


@pytest.fixture
def raw():
    raw = from_spectrum(19, 40).to_raw()
    onsets = [0.5, 5, 6.5, 12, 20, 24.5, 30, 39.5]
    raw.set_annotations(
        mne.Annotations([*onsets, 8, 20.25], [0] * 9 + [0.5], ["go"] * 8 + ["stop", "BAD_blink"])
    )
    return raw.crop(0.25)


@pytest.mark.parametrize("window", [(-1, 0), (0, 1), (-1, 2)])
def test_they_are_those_that_mne_cuts(raw, window):
    ours, theirs = read(lgm.Around(raw, "go", window)), read(mne_epochs(raw, *window))
    np.testing.assert_array_equal(ours.data, theirs.data)
    np.testing.assert_array_equal(ours.spans, theirs.spans)
    np.testing.assert_array_equal(ours.trials.onsets, theirs.trials.onsets)
    assert "do not lie in unbroken data" in ours.notes[0]


def test_given_epochs_are_cropped_even_where_they_overlap(raw):
    epochs = mne_epochs(raw, -1, 2)
    np.testing.assert_array_equal(
        read(lgm.Around(epochs, "go", (-1, 0))).data, read(epochs.copy().crop(-1, -1 / 128)).data
    )
    np.testing.assert_array_equal(read(lgm.Around(epochs, "go")).spans, read(epochs).spans)
    with pytest.raises(lgm.InputError, match="inside the epochs, -1 to 2 s"):
        read(lgm.Around(epochs, "go", (1, 3)))


def test_a_trigger_channel_gives_events(raw):
    codes = np.zeros((1, raw.n_times))
    codes[0, 300:305], codes[0, 900:905], codes[0, 1500] = 7, 8, 7
    trigger = mne.io.RawArray(codes, mne.create_info(["STI"], 128, "stim"), raw.first_samp, verbose="error")
    signals = read(lgm.Around(raw.copy().add_channels([trigger], force_update_info=True), 7, (0, 1)))
    np.testing.assert_array_equal(signals.data, raw.get_data()[:, np.r_[300:428, 1500:1628]])


def test_a_cohort_gets_a_condition_for_each(raw):
    cohort = Cohort(pd.DataFrame({"subject": ["a", "b"]}), [raw, raw]).with_events(
        {"before": ["go", -1, 0], "after": ["go", 0, 1]}
    )
    assert cohort.table["recording"].tolist() == ["a_before", "a_after", "b_before", "b_after"]
    assert [source.window for source in cohort.select("condition", "after").sources] == [(0, 1)] * 2


@pytest.mark.parametrize(
    ("event", "window", "message"),
    [
        ("went", (0, 1), "there are: go, stop"),
        ("go", None, "needs a window"),
        ("go", (1, 0), "later end"),
        ("go", (0, 1000), "in seconds"),
    ],
)
def test_a_wrong_event_or_window_is_named(raw, event, window, message):
    with pytest.raises(lgm.InputError, match=message):
        read(lgm.Around(raw, event, window))


def test_windows_of_one_length_have_as_many_samples(raw):
    assert len({read(lgm.Around(raw, "go", ends)).trials.length for ends in ((0.2, 0.8), (-0.6, 0))}) == 1
