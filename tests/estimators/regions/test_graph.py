"""Planted couplings, in heads that the fit does not know."""

from dataclasses import replace

import mne
import numpy as np
import pytest
from scipy.spatial.distance import squareform

import lgm
from lgm.recordings.electrodes import standard_positions
from lgm.simulate import from_cortex
from lgm.simulate.cortex import sphere_patches
from lgm.simulate.processing import sample_in_turn
from lgm.simulate.region_recovery import score_regions
from lgm.simulate.simulation import following

LOBES = lgm.RegionGraph("lobes")


def fit(truth, change=lambda data: data, **options):
    raw = replace(truth.signals, data=change(truth.signals.data)).to_raw()
    return lgm.fit(raw, **{"estimator": LOBES} | options)


def named(net):
    return {(net.nodes[a], net.nodes[b]) for a, b in np.argwhere(net.leads)}


@pytest.fixture(scope="module")
def truth():
    return from_cortex(seconds=120, n_pairs=2, seed=1)


@pytest.fixture(scope="module")
def net(truth):
    return fit(truth)


def test_planted_pairs_are_found_with_their_leaders_and_delays(truth, net):
    assert named(net) == {link[:2] for link in truth.links}
    scores = score_regions(net, truth)
    assert scores["f1_told"] == 1 and scores["delay_error"] < 0.003
    assert (net.p_values[net.adjacency] <= 0.02).all() and np.isnan(net.p_values[~net.adjacency]).all()
    assert all(f"{leader} leads {follower}" in net.summary() for leader, follower, _ in truth.links)
    left = np.array([name.endswith("-lh") for name in net.nodes])
    assert (net.positions[left, 0] < 0).all() and (net.positions[~left, 0] > 0).all()


def test_a_delay_at_the_end_of_its_range_is_not_given_as_a_number(truth, net):
    # At a quarter of the rate, the planted delays are four times as long.
    slow = lgm.fit(replace(truth.signals, sfreq=32).to_raw(), fmin=1, fmax=7.5, estimator=LOBES)
    assert named(slow) == named(net) and np.isnan(slow.delays[slow.adjacency]).all()
    assert slow.summary().count("by an unknown delay") == net.summary().count(" ms") == 2
    assert [one.to_dataframe()["delay"].count() for one in (net, slow)] == [2, 0]


def test_a_chain_has_no_shortcut():
    for seed in range(3):
        chain = from_cortex(seconds=120, n_pairs=2, chain=True, seed=seed)
        assert named(fit(chain)) == {link[:2] for link in chain.links}


@pytest.mark.parametrize("estimator", [LOBES, lgm.Beamformer("lobes")])
def test_without_coupling_blinks_and_an_amplifiers_delays_make_no_edge(estimator):
    edges = 0
    for seed in range(6):
        rng, quiet = np.random.default_rng(seed), from_cortex(seconds=60, n_pairs=0, seed=seed)
        brow = np.exp(-np.linalg.norm(quiet.signals.positions - standard_positions()["Fpz"], axis=1) / 0.05)
        since = np.arange(60 * 128) % 450 / 8
        data = quiet.signals.data + 10 * np.outer(brow, since**2 * np.exp(-since))
        data = sample_in_turn(data, rng.permutation(19) / 19) if seed % 2 else data
        edges += fit(quiet, lambda _, data=data: data, estimator=estimator).n_edges > 0
    assert edges <= 1


def with_lagged(first, second, size):
    def add(data):
        freqs = np.fft.rfftfreq(data.shape[1], 1 / 128)
        leader, own = np.fft.rfft(np.random.default_rng(0).standard_normal((2, data.shape[1])))
        follower = following(leader, own, 0.8, 0.015 * freqs)
        return data + size * np.column_stack([first, second]) @ np.fft.irfft([leader, follower])

    return add


def test_lags_within_the_eyes_or_between_two_muscles_are_background():
    quiet = from_cortex(seconds=120, n_pairs=0)
    places, channels = quiet.signals.positions, np.array(quiet.signals.channels)
    offsets = places[:, None] - [[-0.032, 0.085, 0.0], [0.032, 0.085, 0.0]]
    fields = np.sum(offsets / np.linalg.norm(offsets, axis=2, keepdims=True) ** 3, axis=1)
    across, _, upward = (fields / np.abs(fields).max(axis=0)).T
    for first, second in ((upward, across), (1.0 * (channels == "T7"), 1.0 * (channels == "T8"))):
        net = fit(quiet, with_lagged(first, second, 3))
        assert net.diagnostics["n_sources"] == 2 and net.n_edges == 0


def test_the_reference_the_unit_the_order_and_the_copula_change_nothing(truth, net):
    order = np.random.default_rng(0).permutation(19)
    data, names = (
        1e3 * (truth.signals.data - truth.signals.data[3:6].mean(axis=0)),
        np.array(truth.signals.channels),
    )
    other = lgm.fit(
        data[order], sfreq=128, channel_names=names[order], estimator=LOBES, copula=lgm.NoCopula()
    )
    assert named(other) == named(net)
    np.testing.assert_allclose(other.strength, net.strength, atol=0.01)


def test_removed_components_keep_the_edges(truth, net):
    def cleaned(data):
        sources = np.linalg.svd(data, full_matrices=False).Vh
        removed = np.linalg.qr(np.random.default_rng(1).standard_normal((19, 2))).Q.T @ sources
        return data - data @ removed.T @ removed

    assert named(fit(truth, cleaned)) == named(net)


def test_strength_does_not_drift_with_the_length_and_its_interval_narrows(truth, net):
    short = fit(truth, lambda data: data[:, : 60 * 128])
    assert short.strength.max() == pytest.approx(net.strength.max(), rel=0.15)
    widths = [np.ptp(one.strength_interval, axis=0)[net.adjacency].mean() for one in (short, net)]
    assert widths[0] > widths[1] and squareform(net.strength).min() > 0


def test_strength_is_the_imaginary_coherency_of_two_clean_sources():
    head = sphere_patches()
    ends = [np.flatnonzero(head.inner & (head.lobes == lobe))[0] for lobe in ("frontal-lh", "parietal-rh")]
    patterns = head.patterns[:, ends] / head.patterns[:, ends].std(axis=0)
    net = fit(from_cortex(seconds=120, n_pairs=0), with_lagged(*patterns.T, 5), fmin=15, fmax=18)
    assert net.strength.max() == pytest.approx(0.8, abs=0.08)


def test_a_fine_atlas_names_the_rivals_of_an_edge(truth):
    net = fit(truth, estimator=lgm.RegionGraph("desikan"))
    assert len(net.nodes) == 68 and len(net.rivals) == net.n_edges == 2
    assert any(net.rivals.values()) and not any(edge in others for edge, others in net.rivals.items())


def test_it_survives_a_file_resamples_and_a_plot(truth, net, tmp_path):
    net.save(tmp_path / "net.npz")
    loaded = lgm.Network.load(tmp_path / "net.npz")
    assert (loaded.summary(), loaded.rivals) == (net.summary(), net.rivals)
    np.testing.assert_array_equal(loaded.strength_interval, net.strength_interval)
    assert fit(truth, resamples=3).edge_frequency[net.adjacency].mean() > 0.5
    assert "2 edges between regions" in net.plot().axes[0].get_title()


def test_too_few_segments_say_so(truth):
    assert "too few segments" in fit(truth, lambda data: data[:, : 10 * 128]).summary()


def test_what_has_no_regions_is_refused(truth):
    raw = truth.signals.to_raw()
    cases = {
        "standard name or a position": {"source": truth.signals.data, "sfreq": 128},
        "against one reference": {
            "source": mne.preprocessing.compute_current_source_density(raw, verbose="error")
        },
        "at least 8 channels": {"source": raw.copy().pick(range(6))},
        "time domain": {"source": raw, "spectrum": lgm.TimeDomain()},
    }
    for message, arguments in cases.items():
        with pytest.raises(lgm.InputError, match=message):
            lgm.fit(**arguments, estimator=LOBES)
    for setting in (
        {"atlas": "aal"},
        {"misplacement": 8},
        {"lead_field": "head-fwd.fif"},
        {"max_dimensions": 1},
    ):
        with pytest.raises(lgm.InputError, match=next(iter(setting))):
            lgm.RegionGraph(**setting)


def test_the_halves_of_real_recordings_tell_people_apart(real_eeg):
    strengths = [
        squareform(LOBES.fit([lgm.compute_spectra(half, {"b": (4, 30)})["b"]])[0].strength)
        for path in sorted(real_eeg.glob("ds004504/sub-*/eeg/*.edf"))[::11]
        for half in lgm.load_recording(path).halves()
    ]
    r = np.corrcoef(strengths)[::2, 1::2]
    assert np.diag(r).mean() > 0.75 and np.mean(r.argmax(axis=1) == range(len(r))) > 0.8
