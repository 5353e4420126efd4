"""The band-power baseline uses the usual bands, whatever is fitted."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lgm.evaluation import observations
from lgm.evaluation.checks.power import baseline_shares, shares_near, usual_bands
from lgm.evaluation.decoding.features import feature_blocks
from lgm.recordings import Recording
from lgm.spectra import band_summaries

BROAD = {"broad": (4, 30)}


def recording(sfreq=128, lowpass=None, epoch=60, alpha=0):
    """White noise, whose power in a band is in proportion to its width."""
    time = np.arange(60 * sfreq) / sfreq
    data = np.random.default_rng(0).normal(size=(3, len(time))) + alpha * np.sin(2 * np.pi * 10.5 * time)
    starts = np.arange(0, len(time), round(epoch * sfreq))
    spans = np.column_stack([starts, starts + round(epoch * sfreq)])
    return Recording(data, sfreq, tuple("abc"), spans, lowpass=lowpass)


def study_of(bands, *recordings):
    each = [band_summaries(one, bands) for one in recordings]
    summaries = {band: [own[band] for own in each] for band in bands}
    return SimpleNamespace(
        bands=bands,
        summaries=summaries,
        networks={},
        regions={},
        quality=pd.DataFrame({"x": [0] * len(each)}),
    )


def test_the_features_are_the_same_whatever_is_fitted():
    broad, narrow = (
        feature_blocks("band_power", observations(study_of(bands, recording())))
        for bands in (BROAD, {"alpha": (9, 11), "theta": (4, 8)})
    )
    assert [band for _, band in broad] == ["delta", "theta", "alpha", "beta"]
    assert np.exp(list(broad.values())).mean(axis=(1, 2)) == pytest.approx(
        np.array([3, 4, 5, 17]) / 29, rel=0.1
    )
    assert np.array(list(narrow.values())) == pytest.approx(np.array(list(broad.values())))


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ({"lowpass": 20}, {"delta": (1, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 20)}),
        ({"sfreq": 24}, {"delta": (1, 4), "theta": (4, 8), "alpha": (8, 11.5)}),
        ({"epoch": 0.25}, {"theta": (4, 8), "alpha": (8, 13), "beta": (13, 28)}),
    ],
)
def test_one_recording_that_holds_less_cuts_the_bands_for_all(limit, expected):
    study = study_of({"fitted": (5, 11)}, recording(), recording(**limit))
    assert usual_bands(study) == expected
    widths = np.diff(list(expected.values()))
    shares = np.mean(list(baseline_shares(study).values()), axis=2)
    assert shares == pytest.approx(np.tile(widths / widths.sum(), 2), abs=0.04)


def test_a_fitted_band_beyond_the_usual_ones_joins_the_baseline():
    assert list(baseline_shares(study_of({"gamma": (30, 45)}, recording())))[3:] == [
        "beta",
        "gamma (30-45 Hz)",
    ]


def test_the_power_check_sees_a_rhythm_inside_a_broad_band():
    near, _ = shares_near(study_of(BROAD, recording(), recording(alpha=1)), "broad")
    ratios = {name.split()[1]: louder / plain for name, (plain, louder) in near.items()}
    assert ratios.keys() == {"broad", "theta", "alpha", "beta"}
    assert ratios["broad"] < 1.1 and ratios["alpha"] > 3
