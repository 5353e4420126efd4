from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import lgm
from lgm.simulate import from_spectrum
from lgm.simulate.trouble import add_source

OFF_DIAGONAL = ~np.eye(19, dtype=bool)


@pytest.mark.parametrize("as_raw", [False, True])
def test_edges_have_their_partial_coherence_and_hidden_variables_lend_none(as_raw):
    truth = from_spectrum(19, 120, 2, coherence=(0.25, 0.25), seed=1)
    truth = replace(truth, data=add_source(truth.data, 10, seed=1))
    net = lgm.fit(truth.to_raw()) if as_raw else lgm.fit(truth.data, sfreq=128)
    np.testing.assert_array_equal(net.strength, net.strength.T)
    np.testing.assert_allclose(net.strength[truth.adjacency], 0.25, atol=0.07)
    others = net.strength[OFF_DIAGONAL & ~truth.adjacency]
    assert others.min() > 0 and others.max() < 0.08 and len(set(others)) == len(others) // 2


def test_pairs_too_weak_to_be_edges_still_rank_first():
    truth = from_spectrum(19, 300, 1, coherence=(0.07, 0.07), seed=2)
    net = lgm.fit(truth.data, sfreq=128)
    assert net.n_edges == 0
    pairs = np.triu_indices(19, 1)
    assert roc_auc_score(truth.adjacency[pairs], net.strength[pairs]) > 0.99


def test_a_penalty_does_not_shrink_it():
    truth = from_spectrum(19, 120, 0, coherence=(0.25, 0.25), seed=3)
    net = lgm.fit(truth.data, sfreq=128, estimator=lgm.GraphicalLasso(alpha=0.2))
    assert net.weights[truth.adjacency].mean() < 0.2
    assert net.strength[truth.adjacency].mean() == pytest.approx(0.25, abs=0.02)


def test_it_is_saved(tmp_path):
    net = lgm.fit(from_spectrum(19, 30, seed=4).data, sfreq=128)
    net.save(tmp_path / "net.npz")
    loaded = lgm.Network.load(tmp_path / "net.npz")
    np.testing.assert_array_equal(loaded.strength, net.strength)
    np.testing.assert_array_equal(loaded.tradeoff_strengths[1], net.strength)
