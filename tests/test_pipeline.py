"""The road from a source to a network, and its record."""

from dataclasses import dataclass

import mne
import numpy as np
import pandas as pd
import pytest

import lgm
from lgm.network import lagged
from lgm.recordings import Cohort
from lgm.simulate import from_spectrum
from lgm.study import Controls, run_study


@dataclass(frozen=True)
class NoEdges:
    def fit(self, spectra):
        return [lgm.Network.from_fit(one, np.zeros_like(one.matrices) + np.eye(8)) for one in spectra]


@pytest.fixture
def raw():
    raw = from_spectrum(8, 30, 1, n_edges=4, seed=0).to_raw()
    return raw.set_annotations(mne.Annotations([0, 9, 21], [9, 3, 0], ["open", "BAD_move", "closed"]))


@pytest.mark.parametrize("resample", [None, 100])
def test_the_record_gives_each_segments_time_and_event(raw, resample):
    record = lgm.fit(raw, preprocess=lgm.Preprocess(resample=resample), estimator=NoEdges()).record
    assert record.segment_times == pytest.approx([0, 2, 4, 6, *range(12, 30, 2)])
    assert record.segment_events == 4 * ("open",) + 4 * ("",) + 5 * ("closed",)
    assert record.cuts == {"marked bad or not selected": 3} and record.resampled_to == resample


def test_epochs_keep_their_own_times_and_events(raw):
    events = np.array([[128 * time, 0, 1 + time % 2] for time in range(1, 28, 3)])
    epochs = mne.Epochs(
        raw.set_annotations(None), events, {"left": 1, "right": 2}, -0.5, 1.5, None, verbose=0
    )
    training, held_out = lgm.split_spectra(lgm.load_recording(epochs), {"b": (4, 30)})["b"]
    assert training.record.segment_times == pytest.approx(np.arange(1, 22, 3) - 0.5)
    assert held_out.record.segment_events == ("left", "right")


def test_a_study_and_a_single_fit_take_the_same_road(raw, tmp_path):
    alone = lgm.fit(raw)
    options = {"estimator": lgm.LatentGraphicalLasso(), "cache_dir": tmp_path, "progress": False}
    for n_cached in (0, 1):
        study = run_study(
            Cohort(pd.DataFrame({"subject": ["a"]}), [raw]),
            controls=Controls.none(),
            bands={"b": (4, 30)},
            **options,
        )
        [net] = study.networks["b"]
        assert study.n_cached == n_cached and net.record == alone.record
        np.testing.assert_allclose(net.sparse, alone.sparse, atol=1e-9)


def test_lags_are_tested_once_and_at_the_callers_rate(raw, monkeypatch):
    rates, bounds = [], lagged._bounds
    monkeypatch.setattr(lagged, "_bounds", lambda *given: rates.append(given[-1]) or bounds(*given))
    net = lgm.fit(raw, estimator=NoEdges(), trust=lgm.Trust(error_rate=0.001), resamples=5)
    assert net.lags_tested and rates == [0.001] and net.trust.error_rate == 0.001
