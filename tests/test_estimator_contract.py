"""What every estimator promises: the rules of docs/plugins.md."""

import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest

import lgm
from lgm.simulate import from_spectrum

ESTIMATORS = [
    lgm.LatentGraphicalLasso(),
    lgm.GraphicalLasso(),
    lgm.BayesianLatentGraph(draws=50),
    lgm.BayesianFactors(draws=50),
]
CASES = ["plain", "other units", "time domain", "referenced and cleaned"]


def split(data, **options):
    return lgm.split_spectra(lgm.load_recording(data, sfreq=128), {"band": (8, 20)}, **options)["band"]


@pytest.fixture(scope="module")
def spectra():
    """(training, held out) for each case. They differ in blocks, type and subspace."""
    data = from_spectrum(10, 60, n_hidden=1, n_edges=5, coherence=(0.3, 0.4), seed=0).data
    artefact = np.linspace(1, 2, 10)[:, None] ** 4
    cleaned = data - artefact @ np.linalg.pinv(artefact) @ data
    splits = [
        split(data),
        split(data * np.geomspace(1e-6, 1e3, 10)[:, None]),
        split(data, spectrum=lgm.TimeDomain()),
        split(cleaned - cleaned.mean(axis=0)),
    ]
    return dict(zip(CASES, splits, strict=True))


@pytest.fixture(scope="module", params=ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def estimator(request):
    return request.param


@pytest.fixture(scope="module")
def networks(estimator, spectra):
    return dict(zip(CASES, estimator.fit([training for training, _ in spectra.values()]), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_the_result_is_a_valid_model_of_its_own_spectra(networks, spectra, case):
    net, (training, _) = networks[case], spectra[case]
    assert net.converged
    assert net.channels == training.channels
    assert net.sparse.shape == net.low_rank.shape == training.matrices.shape
    assert net.sparse.dtype == training.matrices.dtype
    assert np.linalg.eigvalsh(net.sparse - net.low_rank).min() > 0
    assert np.linalg.eigvalsh(net.low_rank).min() > -1e-9
    assert np.linalg.matrix_rank(net.low_rank, tol=1e-8).max() == net.n_hidden
    allowed = np.eye(10, dtype=bool) | (net.has_edges and net.adjacency)
    assert not net.sparse[:, ~allowed].any()


@pytest.mark.parametrize("case", CASES)
def test_it_predicts_unseen_segments_better_than_independent_channels(networks, spectra, case):
    training, held_out = spectra[case]
    independent = lgm.Network.from_fit(training, np.zeros_like(training.matrices) + np.eye(10))
    assert networks[case].log_likelihood(held_out) > independent.log_likelihood(held_out) + 0.01


def test_a_result_does_not_depend_on_its_batch_or_process(estimator, networks, spectra):
    (alone,) = pickle.loads(pickle.dumps(estimator)).fit([spectra["other units"][0]])
    np.testing.assert_allclose(alone.sparse, networks["other units"].sparse, atol=1e-6)
    np.testing.assert_allclose(alone.low_rank, networks["other units"].low_rank, atol=1e-6)


def test_units_do_not_matter(networks):
    assert networks["plain"].n_hidden == networks["other units"].n_hidden
    np.testing.assert_allclose(networks["plain"].sparse, networks["other units"].sparse, atol=1e-4)


def test_the_result_survives_a_file(networks, tmp_path):
    networks["plain"].save(tmp_path / "net.npz")
    both = lgm.Network.load(tmp_path / "net.npz"), networks["plain"]
    np.testing.assert_equal(*(asdict(replace(net, lag_test=net.lags)) for net in both))


def test_no_spectra_give_no_networks(estimator):
    assert estimator.fit([]) == []
