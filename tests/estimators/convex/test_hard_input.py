"""Known networks beside loud sources, strong pairs and hubs, as arrays and under the average reference."""

from dataclasses import replace

import mne
import numpy as np
import pytest

import lgm
from lgm.simulate import from_spectrum
from lgm.simulate.recovery import dice
from lgm.simulate.trouble import PATTERNS, add_source, with_twin


@pytest.fixture(params=["array", "Raw"])
def form(request):
    return request.param


def fit(truth, form):
    return lgm.fit(truth.to_raw()) if form == "Raw" else lgm.fit(truth.data, sfreq=truth.sfreq)


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("amplitude", [1, 30])
def test_a_loud_source_is_one_more_hidden_variable(form, pattern, amplitude):
    truth = from_spectrum(19, 60, 2, seed=amplitude)
    net = fit(replace(truth, data=add_source(truth.data, amplitude, pattern, seed=amplitude)), form)
    is_subtracted = (pattern, form) == ("common", "Raw")
    assert dice(net.adjacency, truth.adjacency) >= 0.94 and net.n_hidden == 3 - is_subtracted


def test_a_loud_source_leaves_a_cleaned_real_network_much_as_it_was(real_eeg):
    overlaps = []
    for seed, path in enumerate(sorted(real_eeg.glob("ds004504/sub-*/eeg/*.edf"))[:3]):
        raw = mne.io.read_raw(path, preload=True, verbose="error")
        loud = mne.io.RawArray(add_source(raw.get_data(), 30, seed=seed), raw.info, verbose="error")
        overlaps.append(dice(lgm.fit(raw).adjacency, lgm.fit(loud).adjacency))
    assert np.mean(overlaps) >= 0.75


@pytest.mark.parametrize("correlation", [0.9, 0.995])
def test_a_strong_pair_is_an_edge_of_its_true_strength(form, correlation):
    truth = with_twin(from_spectrum(18, 60, 0, n_edges=0, seed=1), correlation)
    net = fit(truth, form)
    assert (net.adjacency == truth.adjacency).all() and net.n_hidden == 0
    assert net.partial_coherence[0, -1] == pytest.approx(correlation, abs=0.02)
    assert (f"{net.channels[0]} and {net.channels[-1]}" in net.summary()) == (correlation > 0.99)


def test_weak_edges_are_found_beside_a_strong_pair(form):
    truth = with_twin(from_spectrum(18, 60, 2, seed=2), 0.995)
    net = fit(truth, form)
    assert net.adjacency[0, -1] and dice(net.adjacency, truth.adjacency) >= 0.94 and net.n_hidden == 2


def test_a_hub_is_no_hidden_variable(form):
    truth = from_spectrum(19, 60, 1, hub_degree=8, seed=3)
    net = fit(truth, form)
    assert net.adjacency[0].sum() == truth.adjacency[0].sum() == 8 and net.n_hidden == 1


def test_strong_hidden_variables_make_no_edges(form):
    truths = [from_spectrum(19, 60, 3, n_edges=0, hidden_power=3, seed=seed) for seed in range(5)]
    assert [(net.n_edges, net.n_hidden) for net in (fit(one, form) for one in truths)] == [(0, 3)] * 5


def test_many_strong_pairs_are_no_web(form):
    truth = from_spectrum(14, 120, 1, seed=4)
    for k in range(5):
        truth = with_twin(truth, 0.9, seed=k, of=k + 1)
    net = fit(truth, form)
    assert net.diagnostics["decided_by"] == "tests" and dice(net.adjacency, truth.adjacency) >= 0.94


@pytest.mark.parametrize("amplitude", [0.3, 10])
def test_a_source_added_to_skewed_signals_is_one_more_hidden_variable(form, amplitude):
    truth = from_spectrum(19, 60, 2, marginals="lognormal", seed=5)
    net = fit(replace(truth, data=add_source(truth.data, amplitude)), form)
    assert dice(net.adjacency, truth.adjacency) >= 0.94 and net.n_hidden == 3
    assert net.record.n_added_sources == 1 and "skewed" not in net.summary()


def test_skewed_signals_that_came_with_an_average_reference_get_no_edges(form):
    truth = from_spectrum(19, 60, 3, n_edges=0, marginals="lognormal", seed=6)
    net = fit(replace(truth, data=truth.data - truth.data.mean(axis=0)), form)
    assert (net.n_edges, net.n_hidden) == (0, 3)


def test_a_skew_that_the_copula_cannot_reach_is_reported():
    data = add_source(from_spectrum(19, 60, 1, marginals="lognormal", seed=5).data, 3)
    assert "skewed" in lgm.fit(data, sfreq=128, copula=lgm.GaussianCopula(max_sources=0)).summary()


def test_rival_graphs_remove_false_edges_from_few_channels():
    def false_edges(**settings):
        truths = [from_spectrum(12, 60, 2, seed=seed) for seed in range(4)]
        estimator = lgm.LatentGraphicalLasso(lgm.AutoSelection(**settings))
        nets = [
            lgm.fit(replace(one, data=add_source(one.data, 10)).to_raw(), estimator=estimator)
            for one in truths
        ]
        return sum((net.adjacency & ~one.adjacency).sum() // 2 for net, one in zip(nets, truths, strict=True))

    assert false_edges() < false_edges(min_redundancy=0) / 2


@pytest.mark.parametrize("seed", [0, 3, 4])
def test_the_two_channels_that_carry_a_loud_source_are_not_joined(seed):
    rng = np.random.default_rng(seed)
    data = rng.standard_normal((6, 5120))
    data[1] = 0.6 * data[0] + 0.8 * data[1]
    net = lgm.fit(data + 5 * rng.standard_normal((6, 1)) * rng.standard_normal(5120), sfreq=128)
    assert net.n_edges == 1 and net.adjacency[0, 1] and net.n_hidden == 1


def test_channels_that_cannot_check_a_graph_withhold_its_false_edges():
    reported = best_guesses = 0
    for seed in range(4):
        truth = from_spectrum(8, 60, 2, n_edges=6, seed=seed)
        net = lgm.fit(replace(truth, data=add_source(truth.data, 10, seed=seed)).to_raw())
        best_guesses += (net.tradeoff_graphs[2] & ~truth.adjacency).sum() // 2
        reported += (net.adjacency & ~truth.adjacency).sum() // 2
        assert "too few" in net.summary()
    assert reported < best_guesses / 4


def test_twelve_channels_beside_a_loud_source_get_few_false_edges():
    found = false = 0
    for seed in range(12, 36):
        truth = from_spectrum(12, 60, seed % 3, n_edges=9, seed=seed)
        net = fit(replace(truth, data=add_source(truth.data, 10, seed=seed)), "Raw")
        found, false = found + net.n_edges, false + (net.adjacency & ~truth.adjacency).sum() // 2
    assert found >= 170 and false <= 0.04 * found


def test_the_edges_of_channels_with_near_copies_are_found():
    scores = []
    for seed in range(4, 12):
        truth = from_spectrum(14, 120, 2, seed=seed)
        for channel in range(5):
            truth = with_twin(truth, 0.98, seed=10 * seed + channel, of=channel)
        scores.append(dice(fit(truth, "Raw").adjacency, truth.adjacency))
    assert np.mean(scores) >= 0.95
