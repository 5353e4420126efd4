"""The peer, against MNE's beamformer and mne-connectivity's interaction measure."""

import mne
import numpy as np
import pytest
import torch
from mne_connectivity import spectral_connectivity_epochs

import lgm
from lgm.estimators.regions.beamformer import lcmv
from lgm.head.template import template
from lgm.simulate import from_cortex

pytestmark = pytest.mark.filterwarnings("ignore")


def test_the_filters_are_mnes():
    raw = from_cortex(seconds=20).signals.to_raw().set_eeg_reference(projection=True)
    places = np.random.default_rng(0).uniform(-0.03, 0.03, (5, 3)) + np.array([0, 0.015, 0.06])
    sources = mne.setup_volume_source_space(pos={"rr": places, "nn": np.tile([0.0, 0, 1], (5, 1))})
    forward = mne.make_forward_solution(raw.info, None, sources, mne.make_sphere_model((0, 0.015, 0.045)))
    covariance = mne.compute_raw_covariance(raw)
    filters = mne.beamformer.make_lcmv(
        raw.info, forward, covariance, 0.05, pick_ori="vector", weight_norm=None
    )
    expected = mne.beamformer.apply_lcmv_raw(raw, filters).data

    average = np.eye(19) - 1 / 19
    gain = (average @ forward["sol"]["data"]).reshape(19, 5, 3)
    weights = lcmv(torch.tensor(average @ covariance.data @ average), torch.tensor(gain), 0.05).numpy()
    np.testing.assert_allclose(weights @ average @ raw.get_data(), expected, atol=0.01 * expected.std())


def test_the_strength_is_the_root_of_mne_connectivitys_measure():
    truth = from_cortex(seconds=300, alpha_power=0, pair_power=0.3, seed=2)
    recording, band = lgm.load_recording(truth.signals.to_raw()), (14, 20)
    [net] = lgm.Beamformer("lobes").fit([lgm.compute_spectra(recording, {"b": band})["b"]])

    head = template(recording.channels, recording.positions)
    data = mne.filter.filter_data(recording.data, 128, *band)
    gain = torch.tensor(head.gain - head.gain.mean(axis=0))
    weights, courses = lcmv(torch.tensor(np.cov(data)), gain, 0.05).numpy(), []
    for lobe in truth.links[0][:2]:
        own = weights[[lgm.head.atlas.LOBE_OF[label] == lobe for label in head.labels]].reshape(-1, 19)
        courses.append(
            np.linalg.eigh(own @ np.cov(data) @ own.T).eigenvectors[:, -3:].T @ own @ recording.data
        )
    epochs = np.vstack(courses).reshape(6, -1, 256).swapaxes(0, 1)
    indices = ([[0, 1, 2]], [[3, 4, 5]])
    peer = spectral_connectivity_epochs(epochs, method="mim", indices=indices, sfreq=128, fmin=14, fmax=20)
    a, b = map(net.nodes.index, truth.links[0][:2])
    assert net.strength[a, b] ** 2 == pytest.approx(peer.get_data().mean(), rel=0.15)
