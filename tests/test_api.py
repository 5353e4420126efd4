import subprocess
import sys

import mne
import numpy as np
import pytest

import lgm
from lgm.simulate import from_spectrum
from lgm.simulate.recovery import dice

TRUTH = from_spectrum()


def test_importing_lgm_loads_nothing_heavy():
    code = (
        "import sys, lgm; print(sorted({'torch', 'mne', 'pyro', 'wandb', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_every_public_name_loads():
    assert all(getattr(lgm, name).__name__.removeprefix("lgm.") == name for name in lgm.__all__)


def test_a_path_a_raw_and_epochs_give_the_planted_network(tmp_path):
    raw = TRUTH.to_raw()
    raw.save(tmp_path / "rest_raw.fif", verbose="error")
    before = raw.get_data()
    for source in (raw, tmp_path / "rest_raw.fif", mne.make_fixed_length_epochs(raw, 4, verbose="error")):
        net = lgm.fit(source)
        assert dice(net.adjacency, TRUTH.adjacency) >= 0.9 and net.n_hidden == 2
        assert net.channels == TRUTH.channels and net.basis.shape == (19, 18)
    assert (raw.get_data() == before).all()


def test_the_recorded_reference_can_be_kept():
    assert lgm.fit(TRUTH.to_raw(), reference="recorded").basis.shape == (19, 19)


@pytest.mark.parametrize("p", [2, 3, 19, 64])
@pytest.mark.parametrize("band", [(4, 30), (1, 4)])
def test_eight_seconds_of_noise_fit_and_show_nothing(p, band):
    net = lgm.fit(np.random.default_rng(p).standard_normal((p, 1024)), sfreq=128, fmin=band[0], fmax=band[1])
    assert (net.n_edges, net.n_hidden, net.n_lagged) == (0, 0, 0) and net.converged


def test_the_copula_rescues_a_network_from_wild_marginals():
    data = TRUTH.with_marginals("cubed").data
    with_copula, without = (lgm.fit(data, sfreq=128, copula=copula) for copula in (None, lgm.NoCopula()))
    assert dice(with_copula.adjacency, TRUTH.adjacency) > dice(without.adjacency, TRUTH.adjacency)


@pytest.mark.parametrize("seed", range(3))
def test_strongly_skewed_channels_get_no_false_edges(seed):
    net = lgm.fit(from_spectrum(n_edges=0, marginals="lognormal", seed=seed).data, sfreq=128)
    assert (net.n_edges, net.n_hidden) == (0, 2)


def test_a_settling_amplifier_is_filtered_although_it_is_skewed():
    data = TRUTH.data + 200 * np.exp(-np.arange(7680) / 640) * np.linspace(0.5, 1, 19)[:, None]
    assert lgm.load_recording(data, sfreq=128).data[:, 256:].std() < 1.5


@pytest.mark.parametrize(("kept", "band"), [((8, None), (1, 4)), ((8, 13), (4, 30)), ((None, 15), (4, 30))])
def test_a_band_that_was_filtered_out_is_refused(kept, band):
    data = mne.filter.filter_data(TRUTH.data, 128, *kept, verbose="error")
    with pytest.raises(lgm.InputError, match="hold almost nothing"):
        lgm.fit(data, sfreq=128, fmin=band[0], fmax=band[1])


@pytest.mark.parametrize(
    "option", [{"estimator": "glasso"}, {"estimator": lgm.GraphicalLasso}, {"copula": "none"}]
)
def test_a_name_or_a_class_in_place_of_an_object_is_refused(option):
    with pytest.raises(lgm.InputError, match="must be an object"):
        lgm.fit(TRUTH.data, sfreq=128, **option)


def test_resampling_sets_true_edges_apart():
    net = lgm.fit(TRUTH.data, sfreq=128, resamples=8)
    assert (
        net.edge_frequency[TRUTH.adjacency].mean() > 0.9
        and net.edge_frequency[~TRUTH.adjacency].mean() < 0.05
    )
    assert net.hidden_interval[0] <= 2 <= net.hidden_interval[1]
