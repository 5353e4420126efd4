import mne
import numpy as np
import pandas as pd
import pytest

from lgm.errors import InputError
from lgm.recordings import Preprocess
from lgm.recordings.formats.reading import read_signals
from lgm.study.duplicates import find_duplicates, fingerprint


def reasons(study):
    return dict(zip(study.excluded["subject"], study.excluded["reason"], strict=True))


def test_a_very_short_recording_goes_and_a_slightly_short_one_sets_the_length(raw, study_of):
    sources = [raw(seed, seconds) for seed, seconds in enumerate([30, 30, 30, 24, 8])]
    study = study_of(sources)
    assert [network.seconds for network in study.networks["broad"]] == [24] * 4
    assert "8 s" in reasons(study)["s4"] and "24 s" in study.notes[0] and "s3" in study.notes[0]
    assert list(study.quality_table()["seconds_kept"]) == [30, 30, 30, 24]
    assert list(reasons(study_of(sources, seconds=26))) == ["s3", "s4"]


def test_a_condition_that_is_short_throughout_stays(raw, study_of):
    sources = [raw(seed, seconds) for seed, seconds in enumerate([40, 40, 40, 10, 10])]
    study = study_of(sources, {"condition": ["rest"] * 3 + ["sums"] * 2})
    assert study.excluded.empty and study.seconds == 10


def test_a_missing_electrode_costs_whichever_loses_less(raw, study_of):
    sources = [raw(0).drop_channels("C3"), *(raw(seed, 10) for seed in range(1, 8))]
    few, many = study_of(sources[:4]), study_of(sources)
    assert few.excluded.empty and "C3" not in few.channels
    assert any("s0: C3" in note for note in few.notes)
    assert "C3" in many.channels and "C3" in reasons(many)["s0"]


def test_a_group_with_fewer_electrodes_stays(raw, study_of):
    sources = [raw(seed, 10).pick(range(6 if seed < 5 else 3)) for seed in range(7)]
    study = study_of(sources, {"group": list("AAAAABB")})
    assert study.excluded.empty and set(study.channels) == {"Fp1", "Fp2", "C3"}


def test_copies_are_caught_in_another_format_unit_and_crop(raw, study_of, tmp_path):
    original = raw(0, 40)
    copy = original.copy().crop(3.3).reorder_channels(original.ch_names[::-1]).apply_function(lambda x: 3 * x)
    copy.export(tmp_path / "copy.edf", verbose="error")
    sources = [original, raw(1, 40), tmp_path / "copy.edf", raw(2, 40)]
    assert reasons(study_of(sources)) == {"s2": "A duplicate: the same recording as s0."}
    assert set(reasons(study_of(sources, {"group": list("AABB")}))) == {"s0", "s2"}


def duplicates_among(*sources):
    marks = [fingerprint(read_signals(source, 128, Preprocess())) for source in sources]
    table = pd.DataFrame({"recording": range(len(marks)), "group": "", "condition": ""})
    return set(find_duplicates(table, dict(enumerate(marks))))


def test_resampled_and_refiltered_copies_of_real_eeg_are_duplicates(real_eeg):
    rest = mne.io.read_raw(real_eeg / "eegmat/Subject00_1.edf", preload=True, verbose="error")
    copies = [
        rest.copy().crop(50.3, 70).set_eeg_reference(verbose="error"),
        rest.copy().resample(128),
        rest.copy().filter(2, 30, method="iir", phase="forward", verbose="error"),
    ]
    assert duplicates_among(rest, real_eeg / "eegmat/Subject00_2.edf", *copies) == {2, 3, 4}


def test_like_heartbeats_make_no_duplicates():
    rng, recordings = np.random.default_rng(0), []
    for seconds in (900, 900, 30):
        beats = np.zeros(128 * seconds)
        beats[(128 * np.cumsum(rng.normal(0.9, 0.02, seconds))).astype(int)] = 20
        pulses = np.outer([1, -1, 2, 0, 1], np.convolve(beats, np.ones(4), "same"))
        recordings.append(pulses + rng.standard_normal(pulses.shape))
    assert duplicates_among(*recordings, recordings[0][:, 1000:5000]) == {3}


def test_when_nothing_can_be_used_the_cause_is_named(raw, study_of):
    with pytest.raises(InputError, match=r"None of the 2 recordings.*Nyquist"):
        study_of([raw(0), raw(1)], bands={"gamma": (30, 80)})
    with pytest.raises(InputError, match="no two channels in common"):
        study_of([raw(0), raw(1, channels=["E1", "E2", "E3"])])
    with pytest.raises(InputError, match="must be two frequencies"):
        study_of([raw(0)], bands={"alpha": np.array([8])})
