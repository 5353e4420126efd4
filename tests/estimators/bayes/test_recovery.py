"""Small seeded versions of the figures in docs/bayes.md."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import lgm
from lgm.simulate import from_spectrum
from lgm.simulate.trouble import add_source, with_twin


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


@pytest.mark.parametrize(("band", "least"), [((4, 30), 0.9), ((8, 13), 0.8)])
def test_edges_and_hidden_counts_are_recovered(spectra_of, band, least):
    truths = [from_spectrum(19, 60, n_hidden, seed=50 + n_hidden) for n_hidden in range(5)]
    networks = lgm.BayesianLatentGraph(draws=50).fit([spectra_of(truth.data, band) for truth in truths])
    assert (
        np.mean([dice(net.adjacency, truth.adjacency) for net, truth in zip(networks, truths, strict=True)])
        >= least
    )
    assert sum(net.n_hidden == n_hidden for n_hidden, net in enumerate(networks)) >= 4
    for net in networks:
        np.testing.assert_array_equal(net.adjacency, net.edge_probability > 0.5)
        assert net.hidden_distribution.sum() == pytest.approx(1)
        assert net.hidden_distribution.argmax() == net.n_hidden


def test_intervals_cover_true_edges(spectra_of):
    truths = [
        from_spectrum(19, 60, n_hidden, coherence=(0.25, 0.25), seed=60 + n_hidden) for n_hidden in range(5)
    ]
    estimator = lgm.BayesianLatentGraph(draws=150, trust=lgm.Trust(max_samples=None))
    networks = estimator.fit([spectra_of(truth.data) for truth in truths])
    low, high = np.hstack(
        [net.coherence_interval[:, t.adjacency] for net, t in zip(networks, truths, strict=True)]
    )
    assert 0.8 <= np.mean((low < 0.25) & (high > 0.25)) <= 0.97


def test_the_interval_of_a_missed_edge_does_not_rule_it_out(spectra_of):
    truths = [from_spectrum(19, 40, 2, coherence=(0.2, 0.2), seed=seed) for seed in range(3)]
    networks = lgm.BayesianLatentGraph(draws=150).fit([spectra_of(one.data, (8, 13)) for one in truths])
    pairs = list(zip(networks, truths, strict=True))
    missed = np.hstack([net.coherence_interval[1, t.adjacency & ~net.adjacency] for net, t in pairs])
    absent = np.hstack([net.coherence_interval[0, ~t.adjacency] for net, t in pairs])
    assert len(missed) > 20 and np.mean(missed > 0.2) > 0.8 and np.mean(absent < 0.02) > 0.95


@pytest.mark.parametrize("correlation", [0.9, 0.995])
def test_a_strong_pair_has_its_true_strength_and_is_no_hidden_variable(correlation):
    truth = with_twin(from_spectrum(16, 60, 1, seed=3), correlation)
    net = lgm.fit(truth.to_raw(), estimator=lgm.BayesianLatentGraph(start="cold", draws=100))
    assert net.n_hidden == 1 and dice(net.adjacency, truth.adjacency) > 0.9
    likeliest = lgm.fit(truth.to_raw()).partial_coherence[0, -1]
    assert 1 - net.partial_coherence[0, -1] == pytest.approx(1 - likeliest, rel=0.2)
    low, high = net.coherence_interval[:, 0, -1]
    assert low < net.partial_coherence[0, -1] < high


def test_channels_that_cannot_check_a_graph_withhold_it():
    truth = from_spectrum(8, 120, 1, n_edges=6, seed=1)
    raw = replace(truth, data=add_source(truth.data, 10)).to_raw()
    net = lgm.fit(raw, estimator=lgm.BayesianLatentGraph(draws=50))
    assert net.edge_probability.max() > 0.5 and net.n_edges == 0 and "too few" in net.summary()


def test_factors_are_counted_without_the_reference_and_have_no_graph(spectra_of):
    data = [from_spectrum(19, 60, n_hidden, n_edges=0, seed=70 + n_hidden).data for n_hidden in range(5)]
    networks = lgm.BayesianFactors(draws=50).fit(
        [spectra_of(x) for x in (*data, data[2] - data[2].mean(axis=0))]
    )
    assert [net.n_hidden for net in networks] == [0, 1, 2, 3, 4, 2]
    assert (networks[0].adjacency, networks[0].n_edges, networks[0].edge_probability) == (None, None, None)


def test_hidden_variables_and_a_reference_make_no_edges(spectra_of):
    data = from_spectrum(19, 60, 2, n_edges=0, seed=80).data
    (net,) = lgm.BayesianLatentGraph(draws=50).fit([spectra_of(data - data.mean(axis=0))])
    assert (net.n_edges, net.n_hidden) == (0, 2)


def test_the_posterior_drops_a_false_edge_of_its_start_and_finds_a_missing_one(spectra_of):
    truth = from_spectrum(12, 60, 1, n_edges=8, seed=90)
    spectra = spectra_of(truth.data)
    (convex,) = lgm.LatentGraphicalLasso().fit([spectra])
    (i, j), (k, m) = np.argwhere(truth.adjacency)[0], np.argwhere(np.triu(~truth.adjacency, 1))[0]
    K = convex.sparse.copy()
    K[:, i, j] = K[:, j, i] = 0
    K[:, k, m] = K[:, m, k] = 0.35 * np.sqrt(K[:, k, k] * K[:, m, m])
    wrong = SimpleNamespace(fit=lambda _: [replace(convex, model=replace(convex.model, sparse=K))])

    with pytest.warns(lgm.ConvergenceWarning):
        (early,) = lgm.BayesianLatentGraph(start=wrong, draws=50, max_steps=1).fit([spectra])
    assert early.adjacency[k, m] and not early.adjacency[i, j]
    (net,) = lgm.BayesianLatentGraph(start=wrong, draws=50).fit([spectra])
    assert net.edge_probability[i, j] > 0.95 and net.edge_probability[k, m] < 0.05
    np.testing.assert_array_equal(net.adjacency, truth.adjacency)


def test_real_eeg_gives_a_repeatable_graph_and_counts_below_the_cap(real_eeg):
    recording = lgm.load_recording(next((real_eeg / "ds004504" / "sub-002").rglob("*.edf")))
    spectra = lgm.compute_spectra(recording, {"band": (4, 30)}, seconds=80)["band"]
    halves = [spectra.take(part) for part in np.array_split(np.arange(spectra.n_segments), 2)]
    first, second = lgm.BayesianLatentGraph(draws=50).fit(halves)
    assert first.n_edges >= 10 and dice(first.adjacency, second.adjacency) >= 0.7
    for net in (first, second, *lgm.BayesianFactors(draws=50).fit([spectra])):
        assert net.converged and 0 < net.n_hidden < net.diagnostics["max_hidden"]


def test_on_few_channels_an_edge_that_depends_on_the_start_is_left_out(spectra_of):
    truth = from_spectrum(8, 40, 1, n_edges=3, coherence=(0.3, 0.4), hidden_power=1, seed=54_000)
    one_start, both = (
        lgm.BayesianLatentGraph(start=start).fit([spectra_of(truth.data, (8, 20))])[0].adjacency
        for start in (lgm.LatentGraphicalLasso(), None)
    )
    assert (one_start & ~truth.adjacency).any()
    assert both.any() and not (both & ~truth.adjacency).any()
