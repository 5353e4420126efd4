"""Every estimator on a GPU, against the CPU. Without a GPU these are skipped."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import lgm
from lgm.simulate import from_dipoles, from_spectrum
from lgm.simulate.cortex import from_cortex
from lgm.simulate.processing import sample_in_turn
from lgm.simulate.trouble import add_source

pytestmark = pytest.mark.skipif(not torch.cuda.device_count(), reason="there is no GPU")


def on_both(source, kind, **settings):
    return [lgm.fit(source, estimator=kind(**settings, device=device)) for device in ("cpu", "cuda")]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (lgm.LatentGraphicalLasso, {}),
        (lgm.GraphicalLasso, {}),
        (lgm.LatentGraphicalLasso, {"alpha": 0.15, "beta": 0.3}),
        (lgm.LatentGraphicalLasso, {"selection": lgm.ExtendedBIC()}),
        (lgm.LatentGraphicalLasso, {"selection": lgm.StabilitySelection()}),
    ],
)
def test_the_convex_estimators_give_the_same_network(kind, settings):
    cpu, gpu = on_both(from_spectrum(16, 60, 2, seed=1).to_raw(), kind, **settings)
    assert cpu.n_edges > 0 and gpu.n_hidden == cpu.n_hidden
    assert_array_equal(gpu.adjacency, cpu.adjacency)
    assert_allclose(gpu.partial_coherence, cpu.partial_coherence, atol=1e-3)


@pytest.mark.parametrize("kind", [lgm.RegionGraph, lgm.Beamformer])
def test_the_region_estimators_give_the_same_network(kind):
    cpu, gpu = on_both(from_cortex(seconds=90, n_pairs=2, seed=1).signals.to_raw(), kind)
    assert cpu.n_edges > 0
    assert_array_equal(gpu.leads, cpu.leads)
    assert_allclose(gpu.strength, cpu.strength, atol=1e-4)


@pytest.mark.parametrize("kind", [lgm.BayesianLatentGraph, lgm.BayesianFactors])
def test_the_bayesian_estimators_agree_within_their_sampling_error(kind):
    cpu, gpu = on_both(from_spectrum(12, 60, 1, n_edges=6, seed=1).to_raw(), kind)
    assert gpu.converged and gpu.n_hidden == cpu.n_hidden > 0
    assert_array_equal(gpu.adjacency, cpu.adjacency)
    assert np.abs(gpu.partial_coherence - cpu.partial_coherence).max() < 0.03


def test_a_loud_source_and_an_amplifiers_delays_give_the_same_lags():
    data = add_source(from_dipoles(seed=1, pairs=[(0, 5), (3, 12)]).data, 10)
    data = sample_in_turn(data, np.arange(19) / 19)
    cpu, gpu = (
        lgm.fit(
            data,
            sfreq=128,
            fmin=8,
            fmax=13,
            reference="average",
            estimator=lgm.LatentGraphicalLasso(device=device),
        )
        for device in ("cpu", "cuda")
    )
    assert cpu.n_lagged > 0
    assert_array_equal(gpu.leads, cpu.leads)
    assert_allclose(gpu.strength, cpu.strength, atol=5e-3)


@pytest.mark.filterwarnings("ignore::lgm.ConvergenceWarning")
def test_nuts_runs_there():
    raw = from_spectrum(8, 60, 0, n_edges=2, coherence=(0.4, 0.5), seed=1).to_raw()
    cpu, gpu = on_both(
        raw, lgm.BayesianLatentGraph, inference="nuts", start="cold", chains=1, warmup=10, draws=10
    )
    assert cpu.n_edges > 0
    assert_array_equal(gpu.adjacency, cpu.adjacency)
