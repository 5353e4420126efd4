"""Quality describes the stretch and the channels that were fitted, and nothing else."""

import mne
import numpy as np
import pandas as pd
import pytest

from lgm.recordings import Preprocess


def with_mains(recording, start, stop=np.inf, picks="all"):
    times = recording.times
    line = 1e-5 * np.sin(2 * np.pi * 50 * times) * ((start <= times) & (times < stop))
    gains = iter([1, -1, 2, -2, 3, -3])
    return recording.apply_function(lambda x: x + next(gains) * line, picks=picks)


@pytest.mark.parametrize(
    "options",
    [
        {"seconds": 20},
        {"seconds": 26, "held_out": True},
        {"seconds": 20, "preprocess": Preprocess(resample=100)},
    ],
)
def test_what_follows_the_fitted_stretch_changes_nothing(raw, study_of, options):
    spoilt = with_mains(raw(0, 60), 20).set_annotations(mne.Annotations(40, 5, "bad"))
    found, expected = (study_of([source], **options) for source in (spoilt, raw(0, 60).crop(0, 26)))
    pd.testing.assert_frame_equal(found.quality, expected.quality)


@pytest.mark.parametrize("resample", [None, 100])
def test_what_lies_in_the_stretch_is_measured(raw, study_of, resample):
    spoilt = with_mains(raw(0, 60), 13, 23).set_annotations(mne.Annotations([10, 40], [3, 5], "bad"))
    quality = study_of([spoilt], seconds=20, preprocess=Preprocess(resample=resample)).quality
    assert quality["seconds_cut"][0] == pytest.approx(3, abs=0.02)
    assert quality["mains_power"][0] > 10


def test_the_pauses_of_a_protocol_are_no_cuts(raw, study_of):
    blocks = raw(0, 60).set_annotations(mne.Annotations([0, 30, 34], [10, 12, 2], ["rest", "rest", "bad"]))
    quality = study_of([blocks], preprocess=Preprocess(annotation="rest")).quality
    assert quality["seconds_cut"][0] <= 2.02


def test_channels_that_are_not_fitted_change_nothing(raw, study_of):
    extra = with_mains(raw(0), 0, picks=["Cz", "C3"])
    extra.info["bads"] = ["C3"]
    other = raw(1).drop_channels(["Cz", "C3"])
    found, expected = (study_of([first, other]) for first in (extra, raw(0).drop_channels(["Cz", "C3"])))
    pd.testing.assert_frame_equal(found.quality, expected.quality)
    assert list(found.quality_table()["n_signals"]) == [6, 4]


def test_a_long_recording_has_the_quality_of_its_start(study_of, real_eeg):
    rest = mne.io.read_raw(real_eeg / "eegmat/Subject00_1.edf", preload=True, verbose="error")
    whole, start = (study_of([source], seconds=60) for source in (rest, rest.copy().crop(0, 62)))
    pd.testing.assert_frame_equal(whole.quality, start.quality)
