import mne
import numpy as np
import pytest

import lgm
from lgm.network.lagged import amplifier_delays, find_lagged_edges
from lgm.simulate import from_dipoles
from lgm.simulate.processing import sample_in_turn
from lgm.simulate.trouble import add_source


def lagged_in(data, band=(4, 30)):
    spectra = lgm.compute_spectra(lgm.load_recording(data, sfreq=128), {"b": band})["b"]
    return find_lagged_edges(spectra, lgm.Trust().error_rate)


def averaged(simulation):
    return simulation.data - simulation.data.mean(axis=0)


def test_volume_conduction_gives_no_lagged_edges():
    assert sum(lagged_in(averaged(from_dipoles(seed=seed))).lagged.any() for seed in range(20)) <= 1


def test_bursts_that_all_sources_share_give_no_lagged_edges():
    found = 0
    for seed in range(10):
        envelope = np.repeat(np.exp(0.5 * np.random.default_rng(seed).standard_normal(30)), 256)
        recording = lgm.Recording(
            envelope * from_dipoles(seed=seed).data, 128, tuple("abcdefghijklmnopqrs"), np.array([[0, 7680]])
        )
        found += find_lagged_edges(lgm.compute_spectra(recording, {"b": (4, 30)})["b"], 0.02).lagged.any()
    assert found <= 1


def test_lagged_pairs_are_found_without_their_ghosts():
    hits = marked = 0
    for seed in range(8):
        pairs = three_pairs(seed)
        lagged = lagged_in(averaged(from_dipoles(seed=seed, pairs=pairs.tolist())))
        hits += lagged.leads[pairs[:, 0], pairs[:, 1]].sum()
        marked += lagged.lagged.sum() // 2
    assert hits >= 0.8 * 24 and 2 * hits / (24 + marked) >= 0.85


def three_pairs(seed):
    return np.random.default_rng(seed).permutation(19)[:6].reshape(3, 2)


def in_turn(data, seed):
    return sample_in_turn(data, np.random.default_rng([seed, 1]).permutation(len(data)) / len(data))


def with_loud_source(data, gain, seed):
    rng = np.random.default_rng([seed, 2])
    return data + gain * np.outer(rng.standard_normal(len(data)), rng.standard_normal(data.shape[1]))


def score(change, seeds=range(8), **settings):
    """The share of three lagged pairs that is found under an average reference, and the false pairs."""
    hits = marked = 0
    for seed in seeds:
        pairs = three_pairs(seed)
        data = change(from_dipoles(seed=seed, pairs=pairs.tolist(), **settings).data, seed)
        lagged = lagged_in(data - data.mean(axis=0))
        hits, marked = hits + lagged.lagged[*pairs.T].sum(), marked + lagged.lagged.sum() // 2
    return hits / (3 * len(seeds)), marked - hits


def test_weak_pairs_are_found_in_sensor_noise():
    recall, false = score(lambda data, seed: data, range(16), sensor_noise=0.2, amplitude=0.35)
    assert recall >= 0.8 and false <= 1


@pytest.mark.parametrize("change", [in_turn, lambda data, seed: with_loud_source(data, 30, seed)])
def test_pairs_are_found_beside_an_amplifiers_delays_or_a_loud_source(change):
    recall, false = score(change)
    assert recall >= 0.85 and false <= 1


@pytest.mark.parametrize(
    "reference", [lambda x: x, lambda x: x - x.mean(axis=0), lambda x: np.delete(x - x[9], 9, axis=0)]
)
def test_channels_sampled_in_turn_give_no_lagged_edges(reference):
    recordings = (reference(in_turn(from_dipoles(seed=seed).data, seed)) for seed in range(8))
    assert sum(lagged_in(data).lagged.sum() // 2 for data in recordings) <= 1


def test_an_amplifiers_delays_are_found_beside_a_loud_source():
    for seed in range(8):
        data = in_turn(add_source(from_dipoles(seed=seed).data, 30, seed=seed), seed)
        assert not lagged_in(data - data.mean(axis=0)).lagged.any()


def spectra_in(data, **bands):
    recording = lgm.load_recording(data, sfreq=128, preprocess=lgm.Preprocess(lowpass=48))
    return lgm.compute_spectra(recording, bands)


def test_a_narrow_band_knows_the_delays_that_only_a_wide_one_shows():
    turns = np.random.default_rng(0).permutation(19) / 19
    data = sample_in_turn(from_dipoles().data, turns)
    [delta] = spectra_in(data - data.mean(axis=0), delta=(1, 4)).values()
    found = amplifier_delays(delta, 0.02) * 128
    assert found - found.mean() == pytest.approx(turns - turns.mean(), abs=0.05)


def test_the_true_lags_of_a_narrow_band_are_not_taken_for_an_amplifiers(real_eeg):
    for path in sorted(real_eeg.glob("ds004504/sub-*/eeg/*.edf"))[:8]:
        bands = lgm.compute_spectra(lgm.load_recording(path), {"theta": (4, 8), "alpha": (8, 13)})
        assert all(amplifier_delays(spectra, 0.02) is None for spectra in bands.values())


def test_what_a_loud_source_leaks_into_a_high_band_is_no_lag():
    found = 0
    for seed in range(10):
        data = in_turn(add_source(from_dipoles(seed=seed).data, 30, seed=seed), seed)
        found += find_lagged_edges(spectra_in(data, gamma=(30, 45))["gamma"], 0.02).lagged.any()
    assert found <= 1


def test_the_wide_band_ends_where_a_filter_has_emptied_the_signals():
    data = mne.filter.filter_data(np.random.default_rng(0).standard_normal((6, 128 * 60)), 128, None, 16)
    alone, among = spectra_in(data, alpha=(8, 13)), spectra_in(data, alpha=(8, 13), delta=(1, 4))
    assert alone["alpha"].wide.band == among["alpha"].wide.band == (4, pytest.approx(19, abs=2))


def test_a_lone_pair_needs_a_lag_of_over_one_sample():
    data = np.random.default_rng(0).standard_normal((6, 128 * 120))
    data[1] += data[4]
    for turn, n_lagged in ((0.8, 0), (2, 1)):
        assert lagged_in(sample_in_turn(data, turn * np.eye(6)[4])).lagged.sum() // 2 == n_lagged


def test_sampling_real_eeg_in_turn_adds_no_lagged_edges(real_eeg):
    counts = []
    for seed, path in enumerate(sorted(real_eeg.glob("eyes/*.edf"))[:4]):
        data = lgm.load_recording(path, preprocess=lgm.Preprocess(reference="recorded")).data
        counts.append([lagged_in(x - x.mean(axis=0)).lagged.sum() // 2 for x in (data, in_turn(data, seed))])
    before, after = np.sum(counts, axis=0)
    assert 0 < after <= before + 2


@pytest.mark.parametrize("n_channels", [2, 3, 4])
def test_a_few_channels_are_enough(n_channels):
    data = np.random.default_rng(0).standard_normal((n_channels, 128 * 60))
    data[1] += 0.6 * np.roll(data[0], 2)
    assert np.argwhere(lagged_in(data).leads).tolist() == [[0, 1]]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("band", "delay"), [((4, 30), 2), ((4, 30), 4), ((8, 13), 2)])
def test_the_leader_is_found_whatever_the_polarity(sign, band, delay):
    data = np.random.default_rng(0).standard_normal((6, 128 * 120))
    data[1] += sign * 0.6 * np.roll(data[4], delay)
    lagged = lagged_in(data, band)
    assert np.argwhere(lagged.leads).tolist() == [[4, 1]]
    phases = 2 * np.pi * np.linspace(*band) * delay / 128
    assert lagged.lagged_strength[1, 4] == pytest.approx(
        0.6 / 1.36**0.5 * np.sqrt(np.mean(np.sin(phases) ** 2)), rel=0.15
    )


def test_the_time_domain_says_that_it_cannot_tell():
    net = lgm.fit(from_dipoles(seconds=20).to_raw(), spectrum=lgm.TimeDomain())
    assert not net.lags_tested and "not tested" in net.summary()
