import mne
import numpy as np
import pytest
from mne_connectivity import spectral_connectivity_epochs

import lgm
from lgm.simulate import from_dipoles, from_spectrum

LAGGED = [lgm.ImaginaryCoherence, lgm.WPLI]


def spectra_of(data, **options):
    return lgm.compute_spectra(lgm.load_recording(data, sfreq=128), {"b": (8, 20)}, **options)["b"]


@pytest.mark.parametrize(
    ("kind", "method"), [(lgm.Coherence, "coh"), (LAGGED[0], "imcoh"), (lgm.WPLI, "wpli")]
)
def test_strengths_are_those_of_mne_connectivity(kind, method):
    recording = lgm.load_recording(from_dipoles(pairs=[(3, 14)], amplitude=1).to_raw())
    spectra = lgm.compute_spectra(recording, {"b": (8, 20)}, copula=lgm.NoCopula())["b"]
    epochs = recording.data[:, lgm.Multitaper().segments(recording)].swapaxes(0, 1)
    with mne.use_log_level("error"):
        peer = spectral_connectivity_epochs(epochs, method=method, sfreq=128, fmin=8, fmax=20, mt_bandwidth=2)
    expected, lower = np.abs(peer.get_data("dense")).mean(axis=2), np.tril_indices(19, -1)
    np.testing.assert_allclose(kind().fit([spectra])[0].strength[lower], expected[lower], atol=0.01)


@pytest.mark.parametrize("kind", [lgm.Coherence, lgm.PartialCoherence, *LAGGED])
def test_the_test_has_its_error_rate_in_bursts(kind):
    """Independent channels that wax and wane together, and mixed ones for the tests of a lag."""
    rng, found = np.random.default_rng(1), []
    estimator = kind(trust=lgm.Trust(min_coherence=0, error_rate=0.2))
    for _ in range(60):
        data = rng.standard_normal((12, 128 * 30)) * np.exp(0.3 * rng.standard_normal(15)).repeat(256)
        data = (np.eye(12) + 0.2 * rng.random((12, 12))) @ data if kind in LAGGED else data
        found.append(estimator.fit([spectra_of(data)])[0].n_edges > 0)
    assert 0.05 < np.mean(found) < 0.35


def test_only_partial_coherence_sees_through_a_chain():
    first, second, third = np.random.default_rng(0).standard_normal((3, 128 * 60))
    spectra = spectra_of(np.array([first, first + second, first + second + third]))
    assert lgm.Coherence().fit([spectra])[0].n_edges == 3
    [net] = lgm.PartialCoherence().fit([spectra])
    assert net.n_edges == 2 and not net.adjacency[0, 2]
    assert (net.evidence["p_corrected"] <= 0.02).tolist() == [True, False, True]


@pytest.mark.parametrize("kind", LAGGED)
def test_a_lagged_pair_is_an_edge_and_the_strongest(kind):
    net = lgm.fit(from_dipoles(pairs=[(3, 14)], amplitude=1).to_raw(), fmin=8, fmax=20, estimator=kind())
    assert net.adjacency[3, 14] and net.strength[3, 14] == net.strength.max()


def test_what_cannot_be_tested_is_refused():
    data = from_spectrum(8, 30, 0).data
    with pytest.raises(lgm.InputError, match="needs 7 segments"):
        lgm.Coherence().fit([spectra_of(data[:, :1280])])
    with pytest.raises(lgm.InputError, match="needs phases"):
        lgm.WPLI().fit([spectra_of(data, spectrum=lgm.TimeDomain())])
