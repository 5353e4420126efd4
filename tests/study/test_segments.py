"""A study cuts everybody's segments alike."""

import mne
import numpy as np
import pandas as pd
import pytest

from lgm.recordings import Cohort
from lgm.spectra import Multitaper, TimeDomain, Welch


def epochs(seed, n_samples, sfreq=128, seconds=48):
    shape = (round(seconds * sfreq / n_samples), 6, n_samples)
    info = mne.create_info(["Fp1", "Fp2", "C3", "Cz", "C4", "O1"], sfreq, "eeg")
    return mne.EpochsArray(1e-5 * np.random.default_rng(seed).standard_normal(shape), info, verbose="error")


class Watcher:
    def __init__(self, inner):
        self.inner, self.layouts = inner, []

    def fit(self, spectra):
        self.layouts += [(s.segment_seconds, s.n_segments, tuple(s.limits.ravel())) for s in spectra]
        return self.inner.fit(spectra)


@pytest.mark.parametrize("spectrum", [Multitaper(), Welch(), TimeDomain()])
def test_groups_with_other_epochs_get_the_same_segments(raw, study_of, first_pair, spectrum):
    sources = [epochs(0, 128), epochs(1, 128), epochs(2, 384), epochs(3, 384), raw(4, 48), raw(5, 48)]
    watcher = Watcher(first_pair())
    study = study_of(sources, {"group": list("AABBCC")}, spectrum=spectrum, estimator=watcher)
    assert study.excluded.empty
    ((seconds, n_segments, _),) = set(watcher.layouts)
    assert (seconds, n_segments) == (study.segment_seconds, study.seconds) == (1, 48)
    assert "segments of 1 s" in study.notes[-1] and "s0, s1." in study.notes[-1]

    study.refit("recorded")
    study.fit_like(Cohort(pd.DataFrame({"subject": ["null"]}), [raw(6, 60)]))
    assert len(watcher.layouts) == 13 and len(set(watcher.layouts)) == 1


def test_epochs_with_both_ends_at_other_rates_get_the_same_frequencies(study_of, first_pair):
    watcher = Watcher(first_pair())
    study = study_of([epochs(0, 129), epochs(1, 501, 500), epochs(2, 513, 256)], estimator=watcher)
    assert study.excluded.empty and len(set(watcher.layouts)) == 1


def test_one_recording_in_crumbs_does_not_cost_the_others_their_resolution(raw, study_of):
    study = study_of([raw(0, 48), raw(1, 48), raw(2, 48), epochs(3, 96)])
    assert list(study.excluded["subject"]) == ["s3"]
    assert study.notes[-1] == "Every recording is cut into segments of 2 s."


def test_epochs_too_short_for_a_band_cost_only_their_recording(raw, study_of):
    study = study_of([raw(0, 48), raw(1, 48), epochs(2, 128)], bands={"slow": (1, 3)})
    assert study.segment_seconds == 2
    (reason,) = study.excluded["reason"]
    assert "1 s are too short for 1-3 Hz" in reason


def test_the_length_is_what_was_really_used(raw, study_of):
    study = study_of([raw(0)], seconds=15)
    assert study.seconds == study.networks["broad"][0].seconds == 14
