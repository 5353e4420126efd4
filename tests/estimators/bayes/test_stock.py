"""Models made of the public parts, under Pyro's own inference."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyro
import pytest
import torch
from hydra.utils import instantiate
from omegaconf import OmegaConf
from pyro.distributions import Normal

import lgm
from lgm.simulate import from_spectrum
from lgm.simulate.trouble import add_source

PAGE = (Path(__file__).parents[3] / "docs" / "bayes.md").read_text("utf-8")
pytestmark = pytest.mark.filterwarnings("ignore::lgm.ConvergenceWarning")


@pytest.mark.parametrize(
    "estimator",
    [lgm.PyroEstimator(lgm.bayes.horseshoe, steps=600, draws=100), lgm.BayesianLatentGraph(start="cold")],
    ids=["horseshoe", "built in"],
)
def test_a_cold_start_finds_the_graph_beside_a_loud_source(estimator):
    truth = from_spectrum(14, 60, 1, n_edges=6, coherence=(0.3, 0.4), seed=2)
    net = lgm.fit(replace(truth, data=add_source(truth.data, 20)).to_raw(), estimator=estimator)
    assert (net.adjacency == truth.adjacency).all() and net.n_hidden == 2


def test_the_manuals_model_runs_as_its_yaml_says_and_leaves_pyro_alone(tmp_path, monkeypatch):
    files = dict(re.findall(r"`mine/(\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL))
    (tmp_path / "lasso.py").write_text(files["lasso.py"])
    monkeypatch.syspath_prepend(tmp_path)
    settings = OmegaConf.create(files["estimator/lasso.yaml"].replace("trust: ${trust}", "steps: 300"))
    truth, state = from_spectrum(8, 60, 0, n_edges=3, coherence=(0.35, 0.4), seed=1), torch.get_rng_state()
    net = lgm.fit(truth.data, sfreq=128, estimator=instantiate(settings))
    assert (net.adjacency == truth.adjacency).all()
    assert torch.equal(state, torch.get_rng_state()) and not len(pyro.get_param_store().keys())


def flat(data):
    couplings = pyro.sample("couplings", Normal(torch.zeros(data.n_blocks, 1, data.parts), 1.0).to_event(3))
    log_diagonal = pyro.sample("log_diagonal", Normal(torch.zeros(data.n_blocks, 2), 2.0).to_event(2))
    lgm.bayes.whittle(data, lgm.bayes.positive_definite(data, couplings, log_diagonal))


def test_nuts_gives_the_known_interval_of_one_coherence():
    """Under a flat prior, Fisher's z of a coherence has the variance 1 / 2m."""
    first, second = np.random.default_rng(0).standard_normal((2, 128 * 40))
    recording = lgm.load_recording(np.array([first, second + 0.6 * first]), sfreq=128)
    spectra = lgm.compute_spectra(recording, {"b": (8, 16)}, spectrum=lgm.Multitaper(n_blocks=1))["b"]
    options = {
        "draws": 300,
        "warmup": 100,
        "chains": 1,
        "max_hidden": 0,
        "trust": lgm.Trust(max_samples=None),
    }
    [net] = lgm.PyroEstimator(flat, inference="nuts", **options).fit([spectra])
    z, error = np.arctanh(abs(lgm.standardize(spectra).matrices[0, 0, 1])), (2 * spectra.n_samples[0]) ** -0.5
    expected = np.tanh(z + 1.645 * error * np.array([-1, 1]))
    np.testing.assert_allclose(net.coherence_interval[:, 0, 1], expected, atol=0.015)


def test_a_model_that_observes_nothing_is_refused():
    with pytest.raises(lgm.InputError, match="whittle"):
        lgm.fit(from_spectrum(6, 20, 0).to_raw(), estimator=lgm.PyroEstimator(lambda data: None))
