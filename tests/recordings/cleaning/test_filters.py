import mne
import numpy as np
import pytest

from lgm.errors import InputError
from lgm.recordings import Preprocess, load_recording

TIME = np.arange(3840) / 128
PHASES = np.arange(8)[:, None]


def test_away_from_the_ends_it_is_mnes_filter(noise):
    expected = mne.filter.filter_data(noise, 128, 1, None, l_trans_bandwidth=0.5, verbose="error")
    expected = mne.filter.filter_data(expected, 128, None, 42, h_trans_bandwidth=6, verbose="error")
    np.testing.assert_allclose(
        load_recording(noise, sfreq=128).data[:, 500:-500], expected[:, 500:-500], atol=1e-3
    )


@pytest.mark.parametrize("frequency", [0, 0.05, 0.2, 0.3, 49.9, 50, 60.1])
def test_drift_and_mains_ten_times_the_signal_vanish_up_to_the_ends_of_spans(noise, frequency):
    noise[:, 1500:1510] = np.nan
    nuisance = 14 * np.sin(2 * np.pi * frequency * TIME + PHASES) + 1e4 + TIME
    clean, dirty = load_recording(noise, sfreq=128), load_recording(noise + nuisance, sfreq=128)
    assert dirty.spans.tolist() == clean.spans.tolist() == [[0, 1500], [1510, 3840]]
    assert np.abs(dirty.data - clean.data).max() < 0.25
    assert np.std(dirty.data - clean.data) < 0.05


def test_nothing_leaks_across_a_boundary(noise, make_raw):
    other = np.hstack([noise[:, :1920], 50 - noise[:, 1920:]])
    first, second = (
        load_recording(make_raw(data=data).set_annotations(mne.Annotations(15, 0, "boundary")))
        for data in (noise, other)
    )
    np.testing.assert_array_equal(first.data[:, :1920], second.data[:, :1920])


def gain(frequency, noise, notch=None, **options):
    options["preprocess"] = Preprocess(notch=notch, keep_lines=True)
    wave = np.sin(2 * np.pi * frequency * TIME)
    change = (
        load_recording(noise + wave, sfreq=128, **options).data
        - load_recording(noise, sfreq=128, **options).data
    )
    return np.std(change[0, 896:-896]) / np.std(wave)


def test_the_pass_band_widens_for_a_band_but_not_for_the_mains(noise):
    assert gain(55, noise) < 0.01 and gain(0.5, noise) < 0.02
    assert gain(55, noise, fmax=58) > 0.98 and gain(0.5, noise, fmin=0.5) > 0.95
    assert gain(50, noise, fmax=58) < 0.01
    assert gain(20, noise, notch=20) < 0.01


def test_resampling_keeps_the_signal_and_the_gaps(noise):
    noise[:, 1280:1408] = np.nan
    full = load_recording(noise, sfreq=128, preprocess=Preprocess(lowpass=20))
    half = load_recording(noise, sfreq=128, preprocess=Preprocess(lowpass=20, resample=64))
    assert half.sfreq == 64 and half.spans.tolist() == [[0, 640], [640, 1856]]
    np.testing.assert_allclose(half.data[:, 660:-20], full.data[:, 1448:-40:2], atol=0.02)


def test_a_band_that_the_signals_do_not_hold_is_refused(make_raw):
    with pytest.raises(InputError, match="Nyquist frequency of 64"):
        load_recording(make_raw(), fmax=70)
    with pytest.raises(InputError, match="low-pass of 20"):
        load_recording(make_raw().filter(None, 20, verbose="error"), fmax=30)
