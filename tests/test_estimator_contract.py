"""What every estimator promises: the rules of docs/estimators.md."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.base import clone

import lgm
from lgm.simulate import from_spectrum

ESTIMATORS = [
    lgm.LatentGraphicalLasso(),
    lgm.GraphicalLasso(),
    lgm.BayesianLatentGraph(draws=50),
    lgm.BayesianFactors(draws=50),
    lgm.Coherence(),
    lgm.ImaginaryCoherence(),
    lgm.WPLI(),
    lgm.PartialCoherence(),
]


def named(estimator):
    return type(estimator).__name__


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=named)
def test_a_built_in_estimator_keeps_the_contract(estimator):
    lgm.check_estimator(estimator)


@dataclass
class Faulty:
    fault: str

    def fit(self, spectra):
        networks = lgm.GraphicalLasso(alpha=0.2).fit(spectra)
        return [self.spoiled(net, one, len(spectra)) for net, one in zip(networks, spectra, strict=True)]

    def spoiled(self, net, spectra, batch):
        if self.fault == "saved":
            return replace(net, diagnostics={"solver": object()})
        factor = {"standardised scale": 30, "its batch": 1 + batch / 100}.get(self.fault, 1)
        return lgm.Network.from_fit(spectra, factor * net.sparse, n_hidden=self.fault == "rank of L")


@pytest.mark.parametrize("fault", ["saved", "standardised scale", "its batch", "rank of L"])
def test_the_check_names_the_rule_that_is_broken(fault):
    with pytest.raises(AssertionError, match=fault):
        lgm.check_estimator(Faulty(fault))


@pytest.mark.parametrize(
    "estimator",
    [*ESTIMATORS, lgm.RegionGraph(), lgm.Beamformer(), lgm.PyroEstimator(lgm.bayes.horseshoe)],
    ids=named,
)
def test_scikit_learn_clones_it(estimator):
    estimator = replace(estimator, trust=lgm.Trust(error_rate=0.01))
    copy = clone(estimator)
    assert copy is not estimator and copy == estimator
    assert copy.get_params()["trust__error_rate"] == 0.01
    assert type(copy)(**copy.get_params(deep=False)) == estimator


@pytest.fixture(scope="module")
def planted():
    truth = from_spectrum(16, 60, 2, seed=5)
    return truth, *lgm.split_spectra(lgm.load_recording(truth.to_raw()), {"band": (4, 30)})["band"]


def test_the_evidence_shows_why_a_model_won(planted, tmp_path):
    [net] = lgm.LatentGraphicalLasso().fit([planted[1]])
    net.save(tmp_path / "net.npz")
    costs = lgm.Network.load(tmp_path / "net.npz").evidence.groupby("model")["cost"].min()
    assert costs["chosen"] == pytest.approx(costs.min(), abs=1e-3)
    assert costs["chosen"] < costs["no edges"] - 0.01
    [net] = lgm.LatentGraphicalLasso(lgm.ExtendedBIC()).fit([planted[1]])
    assert net.evidence.set_index("ebic")["n_edges"].sort_index().iloc[0] == net.n_edges


def test_a_bare_graph_gets_the_likelihood_that_it_deserves(planted):
    truth, training, held_out = planted
    true, wrong = (
        lgm.network_from_graph(training, graph, n_hidden=2)
        for graph in (truth.adjacency, truth.adjacency[::-1, ::-1])
    )
    [fitted] = lgm.LatentGraphicalLasso().fit([training])
    assert (true.adjacency == truth.adjacency).all() and true.n_hidden == 2
    assert true.log_likelihood(held_out) > fitted.log_likelihood(held_out) - 0.002
    assert true.log_likelihood(held_out) > wrong.log_likelihood(held_out) + 0.01


def test_a_matrix_of_strengths_is_kept_and_its_zeros_are_no_edges(planted):
    scores = np.abs(planted[1].matrices).mean(axis=0)
    scores *= scores > np.quantile(scores, 0.8)
    net = lgm.network_from_graph(planted[1], scores)
    np.testing.assert_allclose(net.strength, scores * ~np.eye(16, dtype=bool))
    assert (net.adjacency == (net.strength > 0)).all() and not net.fits_hidden
    with pytest.raises(lgm.InputError, match="symmetric"):
        lgm.network_from_graph(planted[1], np.triu(scores))
