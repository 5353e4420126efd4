import numpy as np
import pytest

import lgm
from lgm.network.lagged import find_lagged_edges
from lgm.simulate import from_dipoles


def lagged_in(data, band=(4, 30)):
    spectra = lgm.compute_spectra(lgm.load_recording(data, sfreq=128), {"b": band})["b"]
    return find_lagged_edges(spectra, lgm.Trust().error_rate)


def averaged(simulation):
    return simulation.data - simulation.data.mean(axis=0)


def test_volume_conduction_gives_no_lagged_edges():
    assert sum(lagged_in(averaged(from_dipoles(seed=seed))).marked.any() for seed in range(20)) <= 1


def test_bursts_that_all_sources_share_give_no_lagged_edges():
    found = 0
    for seed in range(10):
        envelope = np.repeat(np.exp(0.5 * np.random.default_rng(seed).standard_normal(30)), 256)
        recording = lgm.Recording(
            envelope * from_dipoles(seed=seed).data, 128, tuple("abcdefghijklmnopqrs"), np.array([[0, 7680]])
        )
        found += find_lagged_edges(lgm.compute_spectra(recording, {"b": (4, 30)})["b"], 0.02).marked.any()
    assert found <= 1


def test_lagged_pairs_are_found_without_their_echoes():
    hits = marked = 0
    for seed in range(8):
        pairs = np.random.default_rng(seed).permutation(19)[:6].reshape(3, 2)
        lagged = lagged_in(averaged(from_dipoles(seed=seed, pairs=pairs.tolist())))
        hits += lagged.leads[pairs[:, 0], pairs[:, 1]].sum()
        marked += lagged.marked.sum() // 2
    assert hits >= 0.8 * 24 and 2 * hits / (24 + marked) >= 0.85


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("band", "delay"), [((4, 30), 1), ((4, 30), 4), ((8, 13), 2)])
def test_the_leader_is_found_whatever_the_polarity(sign, band, delay):
    data = np.random.default_rng(0).standard_normal((6, 128 * 120))
    data[1] += sign * 0.6 * np.roll(data[4], delay)
    lagged = lagged_in(data, band)
    assert np.argwhere(lagged.leads).tolist() == [[4, 1]]
    phases = 2 * np.pi * np.linspace(*band) * delay / 128
    assert lagged.strength[1, 4] == pytest.approx(
        0.6 / 1.36**0.5 * np.sqrt(np.mean(np.sin(phases) ** 2)), rel=0.15
    )


def test_the_time_domain_says_that_it_cannot_tell():
    net = lgm.fit(from_dipoles(seconds=20).to_raw(), spectrum=lgm.TimeDomain())
    assert not net.lags_tested and "not tested" in net.summary()
