from dataclasses import replace

import mne
import numpy as np
import pytest

import lgm
from lgm.simulate import from_spectrum


@pytest.fixture(scope="module")
def switching():
    """Edges for 60 s, and then none."""
    on, off = (from_spectrum(19, 120, 1, seed=2, graph_seed=1, edge_gains=gain) for gain in (1, 0))
    return replace(on, data=np.hstack([on.data[:, :7680], off.data[:, 7680:]]))


def test_the_edges_end_when_they_do(switching):
    raw = switching.to_raw().set_annotations(mne.Annotations([95], [20], ["BAD_movement"]))
    series = lgm.over_time(raw, window=30, step=30)
    assert series.times.tolist() == [15, 45, 75] and series.skipped.tolist() == [105]
    assert series.to_dataframe()["n_edges"].tolist() == pytest.approx([19, 19, 0], abs=2)
    assert series.strength[:, switching.adjacency].mean(axis=1) == pytest.approx([0.27, 0.27, 0.03], abs=0.04)
    assert series.caveats == ["Too little clean data around 105 s."]
    assert "4-30 Hz" in series.plot().get_supxlabel()


def test_a_window_that_is_too_short_is_named_or_refused(switching):
    raw = switching.to_raw().crop(0, 17)
    assert "too short for moderate edges" in lgm.over_time(raw, window=8, step=8).summary()
    with pytest.raises(lgm.InputError, match="need 8 s"):
        lgm.over_time(raw, window=6, fmin=8, fmax=13)
    with pytest.raises(lgm.InputError, match="longer than"):
        lgm.over_time(raw, window=60)


def test_in_epochs_it_slides_along_all_trials(switching):
    halves = [half.reshape(19, 60, 128).transpose(1, 0, 2) for half in np.split(switching.data, 2, axis=1)]
    epochs = mne.EpochsArray(np.dstack(halves) * 1e-5, switching.to_raw().info, tmin=-1, verbose="error")
    series = lgm.over_time(epochs, window=1, step=1)
    assert series.times.tolist() == [-0.5, 0.5]
    assert [net.n_edges for net in series.networks] == pytest.approx([19, 0], abs=2)
