import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import signal, stats

import lgm
from lgm.network.models import PairModel
from lgm.simulate import from_spectrum
from lgm.simulate.processing import remove_components


def spectra_of(data, **options):
    return lgm.compute_spectra(lgm.load_recording(data, sfreq=128), {"b": (4, 30)}, **options)["b"]


@pytest.fixture(scope="module")
def net():
    return lgm.fit(from_spectrum(seconds=30).to_raw(), resamples=4)


def test_saving_keeps_every_field_and_needs_no_pickle(net, tmp_path):
    net.save(tmp_path / "rest.network")
    loaded = lgm.Network.load(tmp_path / "rest.network")
    assert_equal(*(dataclasses.asdict(one) for one in (loaded, net)))
    with np.load(tmp_path / "rest.network", allow_pickle=False) as stored:
        assert stored["format_version"] == 2 and all(stored[name].dtype != object for name in stored)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "no network"),
        (lambda path: path.write_text("text"), "not a network"),
        (lambda path: np.savez(path, other=1), "not a network"),
        (lambda path: np.savez(path, format_version=3, metadata="{}"), "Upgrade"),
    ],
)
def test_other_files_are_refused(write, message, tmp_path):
    write(tmp_path / "a.npz")
    with pytest.raises(lgm.InputError, match=message):
        lgm.Network.load(tmp_path / "a.npz")


def test_a_hidden_variable_joins_the_channels_that_it_reaches_only_in_the_marginal_graph():
    noise = np.random.default_rng(0).standard_normal((17, 128 * 120))
    reached = np.arange(16) < 6
    net = lgm.fit(noise[:16] + np.outer(reached, noise[16]), sfreq=128)
    assert (net.n_edges, net.sparsity) == (0, 1)
    np.testing.assert_array_equal(
        net.marginal_adjacency, np.outer(reached, reached) & ~np.eye(16, dtype=bool)
    )
    assert (np.linalg.matrix_rank(net.low_rank, tol=1e-8) == 1).all()


def test_partial_coherence_is_about_what_was_planted():
    truth = from_spectrum(seconds=200, coherence=(0.3, 0.3))
    assert lgm.fit(truth.data, sfreq=128).partial_coherence[truth.adjacency].mean() == pytest.approx(
        0.3, abs=0.025
    )


def test_a_hidden_oscillator_is_located_in_frequency_and_on_the_scalp():
    rng = np.random.default_rng(0)
    pattern, noise = np.linspace(1, -0.5, 16), rng.standard_normal((17, 128 * 120))
    rhythm = signal.sosfiltfilt(signal.butter(6, (9, 11), "band", fs=128, output="sos"), noise[16])
    net = lgm.fit(noise[:16] + 2 * np.outer(pattern, rhythm), sfreq=128)
    assert net.n_hidden == 1
    assert (
        net.hidden_counts[np.abs(net.freqs - 10).argmin()] == 1
        and not net.hidden_counts[net.freqs > 15].any()
    )
    assert np.corrcoef(net.hidden_patterns[0], pattern)[0, 1] > 0.97


def test_hidden_shares_are_the_planted_ones():
    noise = np.random.default_rng(0).standard_normal((17, 128 * 120))
    gains = np.linspace(0, 2, 16)
    net = lgm.fit(noise[:16] + np.outer(gains, noise[16]), sfreq=128)
    assert_allclose(net.hidden_share, gains**2 / (1 + gains**2), atol=0.05)


def test_the_log_likelihood_is_the_gaussian_density():
    spectra = spectra_of(from_spectrum(8, 20, 1).data, spectrum=lgm.TimeDomain())
    [net] = lgm.LatentGraphicalLasso().fit([spectra])
    covariance = np.linalg.inv(net.sparse - net.low_rank + net.offset)[0] * np.outer(net.scales, net.scales)
    expected = (
        stats.multivariate_normal(cov=covariance).logpdf(spectra.coefficients.reshape(-1, 8)).mean() / 8
    )
    assert net.log_likelihood(spectra) == pytest.approx(expected)


def test_on_unseen_data_with_lost_directions_the_true_model_beats_a_saturated_and_an_empty_one():
    data = remove_components(from_spectrum(seconds=80).data, 2)
    recording = lgm.load_recording(data - data.mean(axis=0), sfreq=128)
    training, held_out = lgm.split_spectra(recording, {"b": (4, 30)})["b"]
    estimators = [lgm.LatentGraphicalLasso(), lgm.GraphicalLasso(alpha=0.001), lgm.GraphicalLasso(alpha=10)]
    true, saturated, empty = (
        estimator.fit([training])[0].log_likelihood(held_out) for estimator in estimators
    )
    assert true > saturated > empty


def test_other_blocks_cannot_be_scored(net):
    with pytest.raises(lgm.InputError, match="channels and frequency blocks"):
        net.log_likelihood(spectra_of(from_spectrum(8, 20).data))


def test_an_indefinite_fit_is_refused():
    spectra = spectra_of(from_spectrum(8, 20).data)
    identity = np.broadcast_to(np.eye(8), spectra.matrices.shape)
    with pytest.raises(lgm.InputError, match="positive definite"):
        lgm.Network.from_fit(spectra, identity, 2 * identity)


def test_a_network_needs_neither_channels_nor_a_k(tmp_path):
    weights = np.array([[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0]])
    lgm.Network(("a-lh", "b-lh", "a-rh"), None, (8, 13), 60, PairModel(weights)).save(tmp_path / "a.npz")
    net = lgm.Network.load(tmp_path / "a.npz")
    assert (net.adjacency == (weights > 0)).all() and "1 edges, 0 lagged, no hidden" in net.summary()
    assert net.plot().axes[0].get_title().startswith("8-13 Hz: 1 edge") and not hasattr(net, "sparse")
    with pytest.raises(lgm.InputError, match="symmetric"):
        PairModel(np.triu(weights))
