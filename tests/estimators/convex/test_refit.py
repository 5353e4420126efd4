import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import lgm
from lgm.estimators.convex import likelihood, newton, refit
from lgm.estimators.convex.exchange import Quadratic
from lgm.estimators.convex.information import Entries
from lgm.estimators.convex.likelihood import Ranks
from lgm.estimators.convex.refit import Refitter
from lgm.simulate import from_dipoles, from_spectrum
from lgm.simulate.head import montage_of


def blocks_of(truth, spectrum=None):
    recording = lgm.load_recording(truth.data, sfreq=truth.sfreq)
    return lgm.standardize(lgm.compute_spectra(recording, {"b": (4, 30)}, spectrum=spectrum)["b"])


def refitter_of(blocks):
    start = np.linalg.inv(blocks.matrices)
    return refit.Refitter(blocks, start), start


@pytest.mark.parametrize("is_complex", [False, True])
def test_the_information_matrix_is_the_map_it_stands_for(is_complex):
    rng = np.random.default_rng(0)
    root = rng.standard_normal((2, 6, 6)) + (1j * rng.standard_normal((2, 6, 6)) if is_complex else 0)
    G = torch.tensor(root @ root.conj().mT)
    graphs = [np.triu(rng.random((6, 6)) < share, 1) for share in (0.3, 0.7)]
    entries = Entries.of(graphs, [1, 1], 16, 1 + is_complex, torch.device("cpu"))
    x = torch.tensor(rng.standard_normal((2, entries.size))) * entries.used
    X = entries.expand(x)
    assert_allclose(X != 0, [graph | graph.T | np.eye(6, dtype=bool) for graph in graphs])
    assert_allclose((entries.information(G) @ x[..., None])[..., 0], entries.pack(G @ X @ G), atol=1e-9)


def test_without_hidden_variables_the_fit_matches_the_data_on_the_graph(monkeypatch):
    monkeypatch.setattr(likelihood, "PRIOR_WEIGHT", 1e-9)
    monkeypatch.setattr(newton, "TOLERANCE", 1e-3)
    truth = from_spectrum(10, 30, 0)
    blocks = blocks_of(truth)
    refitter, start = refitter_of(blocks)
    fit = refitter.fit(truth.adjacency, refit.Ranks(0), start)
    free = truth.adjacency | np.eye(10, dtype=bool)
    assert fit.converged and not fit.K[:, ~free].any()
    assert_allclose(np.linalg.inv(fit.K)[:, free], blocks.matrices[:, free], atol=5e-3)


@pytest.mark.parametrize("spectrum", [lgm.Multitaper(), lgm.TimeDomain()])
def test_wald_statistics_of_false_edges_have_the_mean_of_their_chi_square(spectrum):
    statistics = []
    for seed in range(8):
        blocks = blocks_of(
            from_spectrum(19, 40, 2, n_edges=0, max_lag=0, coloured=False, seed=seed), spectrum
        )
        refitter, start = refitter_of(blocks)
        graph = from_spectrum(19, 1, 0, n_edges=25, seed=seed).adjacency
        edges = refitter.estimates(refitter.fit(graph, refit.Ranks(2), start), graph)
        statistics.append(edges.statistics() / (blocks.parts * len(start)))
    assert 0.75 < np.mean(statistics) < 1.2


def test_dropping_an_edge_predicts_the_refit_without_it():
    truth = from_spectrum(12, 120, 1, n_edges=8, max_lag=0, coloured=False, seed=3)
    refitter, start = refitter_of(blocks_of(truth))
    graph = truth.adjacency | from_spectrum(12, 1, 0, n_edges=10, seed=4).adjacency
    edges = refitter.estimates(refitter.fit(graph, refit.Ranks(1), start), graph)
    before = edges.statistics()
    for index in np.flatnonzero(~truth.adjacency[edges.pairs]):
        edges.drop(index)
    fresh = refitter.estimates(refitter.fit(truth.adjacency, refit.Ranks(1), start), truth.adjacency)
    assert edges.kept.sum() == 8 < len(edges.kept)
    assert_allclose(edges.statistics()[edges.kept], fresh.statistics(), rtol=0.15)
    assert not np.allclose(before[edges.kept], fresh.statistics(), rtol=0.15)


@pytest.mark.parametrize("n_channels", [16, 40])
def test_a_fit_does_not_depend_on_its_batch(n_channels):
    heads = [from_dipoles(montage_of(64)[1][:n_channels], seconds=30, seed=seed) for seed in range(2)]
    recordings = [lgm.load_recording(head.data, sfreq=head.sfreq) for head in heads]
    spectra = [lgm.compute_spectra(one, {"b": (8, 13)})["b"] for one in recordings]
    estimator = lgm.LatentGraphicalLasso()
    together, [alone] = estimator.fit(spectra)[1], estimator.fit(spectra[1:])
    assert alone.n_edges and (alone.tradeoff_graphs == together.tradeoff_graphs).all()
    assert_allclose(alone.tradeoff_strengths, together.tradeoff_strengths, atol=1e-7)


def test_every_tensor_is_made_on_the_device_of_the_fit():
    """With another default device, one that is made without a device fails as it would beside a GPU."""
    truth = from_spectrum(9, 30, 2, seed=1)
    with torch.device("meta"):
        net = lgm.fit(truth.to_raw())
    assert net.diagnostics["rival_graphs"] and (net.adjacency == lgm.fit(truth.to_raw()).adjacency).all()


@pytest.mark.parametrize("spectrum", [lgm.Multitaper(), lgm.TimeDomain()])
def test_the_quadratic_model_predicts_the_refits_of_each_move(spectrum, monkeypatch):
    monkeypatch.setattr(newton, "TOLERANCE", 1e-6)
    truth = from_spectrum(12, 240, 1, n_edges=6, coherence=(0.14, 0.16), max_lag=0, seed=2)
    recording = lgm.load_recording(truth.data, sfreq=128)
    blocks = lgm.standardize(lgm.compute_spectra(recording, {"b": (4, 30)}, spectrum=spectrum)["b"])
    start, pairs = np.linalg.inv(blocks.matrices), np.triu_indices(12, 1)
    refitter, true = Refitter(blocks, start), np.flatnonzero(truth.adjacency[pairs])
    false = np.flatnonzero(~truth.adjacency[pairs])[0]

    def refit(*edges):
        graph = np.zeros((12, 12), bool)
        graph[pairs[0][list(edges)], pairs[1][list(edges)]] = True
        return refitter.fit(graph | graph.T, Ranks(1), start)

    fit = refit(false, *true[1:])
    kept = fit.graph[pairs]
    gains = Quadratic(refitter, fit).gains(kept)
    missed, wrong, last = (~kept[: true[0]]).sum(), kept[:false].sum(), kept[: true[-1]].sum()
    predicted = gains.adding[missed], -gains.keeping[last], gains.exchanging[wrong, missed]
    others = refit(false, *true), refit(false, *true[1:-1]), refit(*true)
    found = [2 * blocks.weights.sum() * (fit.misfit - other.misfit) for other in others]
    assert np.abs(found).min() > 20 and predicted == pytest.approx(found, rel=0.15)
