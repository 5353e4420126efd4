"""Seeds, stopping, settings, and SVI against a closed form. scripts/check_bayes.py sets it beside NUTS."""

import numpy as np
import pyro
import pytest
import torch

import lgm
from lgm.estimators.bayes.svi import WINDOW, Progress
from lgm.simulate import from_spectrum


@pytest.fixture(scope="module")
def small(spectra_of):
    truth = from_spectrum(8, 40, 1, n_edges=3, coherence=(0.3, 0.4), hidden_power=1, seed=0)
    return truth, spectra_of(truth.data, (8, 20))


def test_a_lone_pairs_posterior_is_fishers(spectra_of):
    """With m complex samples, arctanh of a coherence is normal with a variance of 1 / 2m."""
    data = np.random.default_rng(0).standard_normal((4, 128 * 80))
    data[1] += 0.5 * data[0]
    spectra = spectra_of(data, (8, 11))
    (net,) = lgm.BayesianLatentGraph(max_hidden=0).fit([spectra])
    (S,), (m,) = spectra.matrices, spectra.n_samples
    z = np.arctanh(abs(S[0, 1]) / np.sqrt(S[0, 0] * S[1, 1]).real)
    expected = np.tanh(z + np.array([-1.645, 1.645]) / np.sqrt(2 * m))
    np.testing.assert_allclose(net.coherence_interval[:, 0, 1], expected, atol=0.03)  # the prior shrinks it
    assert net.n_edges == 1


def test_a_short_chain_says_that_it_has_not_converged(small):
    with pytest.warns(lgm.ConvergenceWarning, match="warmup and draws"):
        (net,) = lgm.BayesianLatentGraph(inference="nuts", chains=1, warmup=5, draws=10).fit([small[1]])
    assert not net.converged and "did not converge" in net.summary()


@pytest.mark.filterwarnings("ignore::lgm.errors.ConvergenceWarning")
@pytest.mark.parametrize("inference", ["svi", "nuts"])
def test_only_the_seed_decides_and_global_state_is_left_alone(small, inference):
    def fit(seed):
        options = {"inference": inference, "max_steps": 5, "chains": 1, "warmup": 2, "draws": 10}
        return lgm.BayesianFactors(seed=seed, **options).fit([small[1]])[0].sparse

    state, parameters = torch.get_rng_state(), set(pyro.get_param_store())
    first = fit(1)
    assert torch.equal(torch.get_rng_state(), state) and set(pyro.get_param_store()) == parameters
    torch.rand(1)
    with torch.no_grad():
        np.testing.assert_array_equal(fit(1), first)
    assert not np.array_equal(fit(2), first)


def test_a_fit_that_runs_out_of_steps_says_so(small):
    with pytest.warns(lgm.ConvergenceWarning, match="max_steps"):
        (net,) = lgm.BayesianFactors(max_steps=30, draws=50).fit([small[1]])
    assert not net.converged and "did not converge" in net.summary()
    assert net.diagnostics["elbo_steps"] == [25, 30]
    assert net.diagnostics["elbo"][1] > net.diagnostics["elbo"][0]


@pytest.mark.parametrize(("slope", "converged"), [(0.0, True), (0.2, False), (-0.2, False)])
def test_only_a_level_elbo_counts_as_converged(slope, converged):
    elbo = slope * np.arange(20 * WINDOW) + np.random.default_rng(0).standard_normal(20 * WINDOW)
    progress = Progress()
    for window in elbo.reshape(-1, WINDOW):
        progress.record(window)
    assert progress.converged == converged


def test_the_shared_trust_and_the_cap_on_factors_are_obeyed(small):
    truth, spectra = small
    trusts = [lgm.Trust(max_samples=None), lgm.Trust(max_samples=100), lgm.Trust(min_coherence=0.6)]
    free, capped, floored = (lgm.BayesianLatentGraph(trust=t, draws=200).fit([spectra])[0] for t in trusts)
    narrow, wide = (np.ptp(net.coherence_interval, axis=0)[truth.adjacency] for net in (free, capped))
    assert (wide > 1.3 * narrow).all()
    assert (free.n_edges, floored.n_edges) == (3, 0)
    (net,) = lgm.BayesianFactors(max_hidden=0, draws=50).fit([spectra])
    assert net.hidden_distribution.tolist() == [1.0]


@pytest.mark.parametrize(
    "option",
    [
        {"inference": "mcmc"},
        {"max_steps": 0},
        {"draws": 1.5},
        {"max_hidden": -1},
        {"seed": None},
        {"device": "tpu"},
    ],
)
def test_a_bad_setting_is_named(option):
    with pytest.raises(lgm.InputError, match=next(iter(option))):
        lgm.BayesianLatentGraph(**option)
