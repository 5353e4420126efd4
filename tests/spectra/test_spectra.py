from dataclasses import replace

import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from lgm import InputError, Multitaper, NoCopula, Recording, TimeDomain, Welch, compute_spectra, split_spectra
from lgm.spectra import band_summaries

RATE = 100.0


def recording_of(data, spans=None):
    spans = np.array(spans or [[0, data.shape[1]]])
    return Recording(data, RATE, tuple(f"S{i}" for i in range(len(data))), spans)


def spectra_of(data, spectrum=None, band=(4, 30), spans=None):
    return compute_spectra(recording_of(data, spans), {"b": band}, copula=NoCopula(), spectrum=spectrum)["b"]


def coherency(S):
    root = np.sqrt(np.einsum("...ii->...i", S).real)
    return S / (root[..., :, None] * root[..., None, :])


def per_bin(spectra):
    return np.einsum("skbi,skbj->bij", spectra.coefficients, spectra.coefficients.conj())


def noise(p, seconds, seed=0):
    return np.random.default_rng(seed).standard_normal((p, int(seconds * RATE)))


@pytest.fixture(scope="module")
def var():
    A = np.array([[0.5, 0, 0], [0.5, 0.3, 0], [0, -0.4, 0.4]])
    return A, signal.dlsim((A, np.eye(3), np.eye(3), np.zeros((3, 3)), 1), noise(3, 400).T)[1].T


def test_multitaper_agrees_with_mne(var):
    ours = spectra_of(var[1])
    epochs = var[1].reshape(3, -1, 200).swapaxes(0, 1)
    peer = mne.time_frequency.csd_array_multitaper(
        epochs, RATE, fmin=3.9, fmax=30.1, bandwidth=2.0, verbose="error"
    )
    assert_allclose(peer.frequencies, ours.bin_freqs)
    theirs = coherency(np.array([peer.get_data(index=i) for i in range(len(peer.frequencies))]))
    assert np.abs(theirs.imag).max() > 0.3
    assert_allclose(coherency(per_bin(ours)), theirs, atol=0.01)


def test_welch_agrees_with_mne(var):
    ours = spectra_of(var[1], Welch())
    segments = (var[1] / var[1].std(axis=1, keepdims=True)).reshape(3, -1, 400)
    peer, freqs = mne.time_frequency.psd_array_welch(
        segments, RATE, 4, 30, n_fft=100, n_overlap=50, window="hann", verbose="error"
    )
    assert_allclose(freqs, ours.bin_freqs)
    assert_allclose(
        np.mean(np.abs(ours.coefficients) ** 2, axis=(0, 1)).T * 2 / RATE, peer.mean(axis=1), rtol=1e-6
    )


@pytest.mark.parametrize("spectrum", [Multitaper(), Welch()])
def test_blocks_match_the_exact_spectrum_of_a_var_process(var, spectrum):
    A, data = var
    spectra = spectra_of(data, spectrum)
    transfer = np.linalg.inv(np.eye(3) - A * np.exp(-2j * np.pi * spectra.freqs / RATE)[:, None, None])
    error = np.abs(coherency(spectra.matrices) - coherency(transfer @ transfer.conj().mT))
    assert error.max() < 3.5 / np.sqrt(spectra.n_samples.min())


def test_the_time_domain_block_is_the_covariance(var):
    spectra = spectra_of(var[1], TimeDomain(), band=(0, 50))
    assert spectra.is_real and spectra.matrices.shape == (1, 3, 3)
    assert_allclose(coherency(spectra.matrices[0]), np.corrcoef(var[1]), atol=0.01)


@pytest.mark.parametrize("spectrum", [Multitaper(), Multitaper(4, 3), Welch(), TimeDomain()])
@pytest.mark.parametrize("memory", [0, 0.9])
def test_independent_channels_have_a_squared_coherence_of_one_over_the_sample_count(spectrum, memory):
    spectra = spectra_of(signal.lfilter([1], [1, -memory], noise(60, 60)), spectrum)
    squared = np.abs(coherency(spectra.matrices)[:, *np.triu_indices(60, 1)]) ** 2
    # Without a taper, steep spectra leak from bin to bin, which the count does not know of.
    tolerance = 0.2 if spectra.is_real and memory else 0.08
    assert np.mean(squared.mean(axis=1) * spectra.n_samples) == pytest.approx(1, abs=tolerance)


def test_bursts_do_not_make_the_sample_count_wrong():
    envelope = np.repeat(np.exp(0.5 * np.random.default_rng(1).standard_normal(30)), 200)
    spectra = spectra_of(envelope * noise(60, 60))
    squared = np.abs(coherency(spectra.matrices)[:, *np.triu_indices(60, 1)]) ** 2
    assert np.mean(squared.mean(axis=1) * spectra.n_samples) == pytest.approx(1, abs=0.08)


def test_the_number_of_blocks_can_be_fixed():
    spectra = spectra_of(noise(3, 60), Multitaper(n_blocks=1))
    assert spectra.limits.tolist() == [[4, 30]] and not spectra.is_real


def test_nothing_outside_the_spans_is_read():
    data, spans = noise(3, 30), [[0, 1050], [1100, 1290], [1500, 3000]]
    damaged = data.copy()
    damaged[:, 1050:1100] = damaged[:, 1290:1500] = np.nan
    assert_array_equal(spectra_of(damaged, spans=spans).matrices, spectra_of(data, spans=spans).matrices)


def test_segments_never_cross_from_one_span_to_the_next():
    segments = Multitaper().segments(recording_of(noise(2, 20), [[0, 550], [550, 2000]]))
    assert len(segments) == 9 and ((segments < 550).all(axis=1) | (segments >= 550).all(axis=1)).all()


@pytest.mark.parametrize("epoch", [100, 300, 500])
def test_epochs_are_used_whole(epoch):
    spans = [[start, start + epoch] for start in range(0, 3000, epoch)]
    assert spectra_of(noise(2, 30), spans=spans).seconds == pytest.approx(30)


def test_a_short_recording_in_pieces_gets_shorter_segments():
    assert spectra_of(noise(3, 8), spans=[[0, 190], [220, 400], [430, 600], [650, 800]]).seconds == 4


def test_take_keeps_the_blocks_and_counts_repeats_for_less():
    whole = spectra_of(noise(3, 40))
    first, second = whole.take(range(10)), whole.take(range(10, 20))
    assert_allclose((first.matrices + second.matrices) / 2, whole.matrices)
    assert_allclose(first.n_samples, whole.n_samples / 2)
    assert_allclose(whole.take([*range(10), *range(10)]).n_samples, first.n_samples)
    assert len({whole.digest(), first.digest(), whole.take(range(10)).digest()}) == 2


def test_the_training_part_knows_nothing_of_the_held_out_part():
    recording = recording_of(noise(4, 40))
    changed = replace(recording, data=np.hstack([recording.data[:, :3000], np.exp(noise(4, 10, seed=1))]))
    (training, held_out), (same, other) = (
        split_spectra(one, {"b": (4, 30)})["b"] for one in (recording, changed)
    )
    assert (training.seconds, held_out.seconds) == (30, 10)
    assert_allclose(training.matrices, same.matrices)
    assert not np.allclose(held_out.matrices, other.matrices)


def test_summaries_of_a_sine_in_noise():
    data = 0.01 * noise(2, 60) + np.sin(2 * np.pi * 10 * np.arange(6000) / RATE)
    alpha = band_summaries(recording_of(data), {"alpha": (8, 13)})["alpha"]
    assert_allclose(alpha.covariance, 0.5, rtol=0.02)
    assert_allclose(alpha.relative_power, 1, atol=0.02)


@pytest.mark.parametrize(
    ("seconds", "band", "message"),
    [
        (3, (4, 30), "Too little data"),
        (20, (4, 60), "Nyquist"),
        (20, (9, 8), "fmin < fmax"),
        (20, (8.1, 8.2), "No freq"),
    ],
)
def test_refusals_name_their_cause(seconds, band, message):
    with pytest.raises(InputError, match=message):
        spectra_of(noise(3, seconds), band=band)
