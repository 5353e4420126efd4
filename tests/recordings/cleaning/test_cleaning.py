import mne
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import stats

from lgm.errors import InputError
from lgm.recordings import Preprocess, load_recording
from lgm.recordings.spans import covered

MARGINALS = {
    "gaussian": lambda z: z,
    "exp": np.exp,
    "cube": lambda z: z**3,
    "student": lambda z: stats.t.ppf(stats.norm.cdf(z), 3),
    "ties": lambda z: np.round(2 * z),
}


@pytest.mark.parametrize("marginal", MARGINALS)
def test_heavy_tails_and_ties_are_no_artefacts(noise, marginal):
    recording = load_recording(MARGINALS[marginal](noise), sfreq=128)
    assert recording.seconds == 30 and not recording.dropped


def damage(data, kind, row, at):
    """Spoil the data in place, and return the spoilt samples."""
    where = slice(at, at + {"spike": 1, "nan": 5, "inf": 1, "padding": 20, "stuck": 40, "clip": 6}[kind])
    rows = slice(None) if kind == "padding" else row
    data[rows, where] = {"spike": 3e3, "nan": np.nan, "inf": np.inf, "padding": 0, "stuck": 0.3, "clip": -6}[
        kind
    ]
    return where


faults = st.tuples(
    st.sampled_from(["spike", "nan", "inf", "padding", "stuck", "clip"]),
    st.integers(0, 7),
    st.integers(0, 37),
)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(faults, min_size=1, max_size=3, unique_by=lambda fault: fault[2]), st.integers(0, 99))
def test_damage_is_cut_with_little_else_in_any_unit_and_order(noise, found, seed):
    data = noise.copy()
    spoilt = [damage(data, kind, row, 100 * at) for kind, row, at in found]
    recording = load_recording(data, sfreq=128)
    kept = covered(recording.spans, 3840)
    assert not any(kept[where].any() for where in spoilt)
    assert recording.seconds >= 30 - 1.5 * len(found) and not recording.dropped
    assert np.abs(recording.data).max() < 6

    rng = np.random.default_rng(seed)
    order, gains = rng.permutation(8), 10 ** rng.uniform(-14, 8, (8, 1))
    other = load_recording(gains * data[order], sfreq=128)
    np.testing.assert_array_equal(other.spans, recording.spans)
    np.testing.assert_allclose(other.data / gains, recording.data[order], atol=1e-8)


def test_artefacts_in_a_fifth_of_the_recording_are_still_cut(noise):
    noise[:, 1000:1768] *= 30
    assert not covered(load_recording(noise, sfreq=128).spans, 3840)[1000:1768].any()
    assert load_recording(noise, sfreq=128, preprocess=Preprocess(artefact_factor=None)).seconds == 30


def test_faulty_channels_go_and_cost_no_time(noise):
    noise[1], noise[2] = 7.0, np.nan
    noise[3, 1000:] = np.nan
    noise[6] = np.float32(100 - 3.7 * noise[4])
    recording = load_recording(noise, sfreq=128)
    assert recording.channels == ("ch1", "ch5", "ch6", "ch8") and recording.seconds == 30
    assert recording.dropped["ch2"] == "flat" and recording.dropped["ch7"] == "a copy of ch5"
    assert recording.quality["channels_dropped"] == 4


def test_a_spike_common_to_all_channels_does_not_make_them_copies(noise):
    noise[:, 2000] = 1e9
    assert not load_recording(noise, sfreq=128).dropped


def test_a_loose_electrode_is_kept_out_of_the_average(noise, make_raw):
    noise[2] *= 100
    assert list(load_recording(make_raw()).dropped) == ["F7"]


def test_nothing_left_names_the_cause(noise):
    noise[:, ::10] = np.nan
    with pytest.raises(InputError, match=r"Too little data.*missing"):
        load_recording(noise, sfreq=128)


@pytest.mark.parametrize(
    "file", ["eegmmidb/S004R01.edf", "ds004504/sub-025/eeg/sub-025_task-eyesclosed_eeg.edf"]
)
def test_real_eeg_is_the_same_under_any_recorded_reference(real_eeg, file):
    raw = mne.io.read_raw(real_eeg / file, preload=True, verbose="error")
    raw.rename_channels(lambda name: name.strip("."))
    expected = load_recording(raw)
    assert len(expected.spans) > 1  # so that the cuts are compared too

    unstated = raw.copy().apply_function(lambda data: data - raw.get_data("Cz"), channel_wise=False)
    stated = [raw.copy().set_eeg_reference(ref, verbose="error") for ref in (["O1"], ["P3", "P4"], "average")]
    unknown = load_recording(unstated)
    assert unknown.dropped["Cz"] == "flat" and "set preprocess.reference_electrode" in unknown.notes[0]
    told = load_recording(unstated, preprocess=Preprocess(reference_electrode="cz"))
    for other in [told, *map(load_recording, stated)]:
        assert other.channels == expected.channels
        np.testing.assert_array_equal(other.spans, expected.spans)
        np.testing.assert_allclose(other.data, expected.data, atol=1e-12)


@pytest.mark.parametrize("reference", [None, "average", ["Cz"]])
def test_a_dead_electrode_is_not_taken_for_the_reference(real_eeg, reference):
    path = real_eeg / "ds004504/sub-001/eeg/sub-001_task-eyesclosed_eeg.edf"
    raw = mne.io.read_raw(path, verbose="error").crop(0, 40).load_data(verbose="error")
    if reference:
        raw.set_eeg_reference(reference, verbose="error")
    for dead in ["Fp1", "T5", "O2"]:
        recording = load_recording(raw.copy().apply_function(lambda x: 0 * x, picks=[dead]))
        # Of two flat channels, either may be the reference.
        assert list(recording.dropped.values()) == ["flat"] * (1 + (reference == ["Cz"]))


@pytest.mark.parametrize("rows", ["all", "any"])
def test_scattered_nans_cost_no_data(noise, rows):
    clean, rng = load_recording(noise, sfreq=128), np.random.default_rng(0)
    at = rng.choice(np.arange(1, 3839, 3), 40, replace=False)
    noise[slice(None) if rows == "all" else rng.integers(0, 8, 40), at] = np.nan
    recording = load_recording(noise, sfreq=128)
    assert recording.seconds == 30 and not recording.dropped and "interpolated" in recording.notes[0]
    assert np.corrcoef(recording.data.ravel(), clean.data.ravel())[0, 1] > 0.995


def test_quality_sees_mains_and_sensor_noise(noise):
    def quality(extra):
        return load_recording(noise + extra, sfreq=128).quality

    assert abs(quality(0)["mains_power"]) < 1
    assert quality(np.sin(2 * np.pi * 60 * np.arange(3840) / 128))["mains_power"] > 15
    hiss = np.random.default_rng(1).standard_normal(noise.shape)
    assert quality(hiss)["high_frequency_power"] > quality(0)["high_frequency_power"] + 1.5


def test_the_noise_floor_follows_sensor_noise_that_the_signal_hides(make_raw, noise):
    rng = np.random.default_rng(1)
    brain, hiss = rng.standard_normal((8, 3)) @ noise[:3], rng.standard_normal(noise.shape)
    quiet, noisy = (load_recording(make_raw(data=brain + level * hiss)).quality for level in (0.02, 0.04))
    assert noisy["noise_floor"] - quiet["noise_floor"] == pytest.approx(6, abs=0.2)
    assert noisy["high_frequency_power"] == pytest.approx(quiet["high_frequency_power"], abs=0.2)


@pytest.mark.parametrize("residue", [1e-12, 1e-2])
def test_a_dead_electrode_with_some_noise_is_left_out(noise, make_raw, residue):
    noise[4] = residue * np.random.default_rng(1).standard_normal(3840)
    assert load_recording(make_raw()).dropped == {"Fz": "almost flat"}
    assert not load_recording(noise, sfreq=128).dropped  # in an array it may be a gain


def test_looped_data_count_once(noise):
    assert load_recording(np.tile(noise[:, :768], 5), sfreq=128).seconds == 6


def test_overlapping_epochs_count_once_without_their_events(noise, make_raw):
    data = np.array([noise[:, start : start + 512] for start in range(0, 3840 - 511, 256)])
    epochs = mne.EpochsArray(data, make_raw().info, baseline=(None, None), verbose="error")
    assert load_recording(epochs).seconds == 30
