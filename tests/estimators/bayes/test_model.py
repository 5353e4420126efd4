"""The model and the guide, against closed forms and quadrature."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from pyro import poutine
from scipy.special import logsumexp

import lgm
from lgm.estimators.bayes import model
from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.factors import spike_evidence
from lgm.estimators.bayes.guide import Guide
from lgm.estimators.bayes.nuts import Coordinates
from lgm.estimators.bayes.svi import first_guide, information
from lgm.simulate import from_spectrum


@pytest.fixture(params=[lgm.Multitaper(), lgm.TimeDomain()], ids=["complex", "real"])
def problem(request, spectra_of):
    spectra = spectra_of(from_spectrum(5, 30, 1, n_edges=3).data, (8, 20), spectrum=request.param)
    return Batch.stack(
        [lgm.standardize(spectra)], has_edges=True, max_hidden=None, trust=lgm.Trust(), device="cpu"
    )


def random_latents(problem, spread):
    rng, n_blocks = np.random.default_rng(0), problem.matrices.shape[1]
    coupling = spread * rng.standard_normal((1, n_blocks, 10, problem.parts))
    return torch.tensor(coupling), torch.tensor(rng.standard_normal((1, n_blocks, 5)))


@pytest.mark.parametrize("spread", [0.01, 0.3, 1e3])
def test_any_couplings_give_a_positive_definite_k_with_their_zeros(problem, spread):
    coupling, log_diagonal = random_latents(problem, spread)
    coupling[:, :, 0] = 0
    draw = model.build(problem, coupling, log_diagonal)
    assert torch.linalg.eigvalsh(draw.coherency).min() > model.MIN_EIGENVALUE - 1e-9
    assert not draw.sparse[..., 0, 1].any() and draw.sparse[..., 0, 2].all()


def test_without_factors_the_likelihood_is_whittles(problem):
    draw = model.build(replace(problem, max_hidden=torch.tensor([0])), *random_latents(problem, 0.1))
    K, S = draw.sparse[0].numpy(), problem.matrices[0].numpy()
    per_sample = np.linalg.slogdet(K)[1] - np.einsum("fij,fji->f", S, K).real
    assert draw.factors.log_likelihood.item() == pytest.approx(problem.weights[0].numpy() @ per_sample)


@pytest.mark.parametrize("strength", [3.0, 8.0, 30.0])
def test_a_factors_evidence_matches_quadrature(strength):
    # With the other eigenvalues at 1, a direction matters only by its overlap with the first, a Beta(1, n).
    weight, n = 300.0, 17
    log_size, step = np.linspace(-3, 6, 1500, retstep=True)
    t = 1 / (1 + np.exp(-log_size[:, None]))
    overlap = (np.arange(4000) + 0.5) / 4000
    log_ratio = weight * (np.log1p(-t) + t * (1 + (strength - 1) * overlap))
    log_prior = np.log(n) + (n - 1) * np.log1p(-overlap) + np.log(step / 4000 / np.sqrt(2 * np.pi))
    evidence = spike_evidence(*torch.tensor([strength, weight, n], dtype=torch.float64))
    assert evidence.item() == pytest.approx(logsumexp(log_ratio + log_prior), abs=4)


def test_the_information_is_the_curvature_where_the_model_fits(problem):
    coupling, log_diagonal = random_latents(problem, 0.08)
    sparse = model.build(problem, coupling, log_diagonal).sparse
    exact = replace(problem, matrices=torch.linalg.inv(sparse), max_hidden=torch.tensor([0]))

    def loss(*latents):
        K = model.build(exact, *latents).sparse
        return (
            exact.weights * (torch.einsum("bfij,bfji->bf", exact.matrices, K).real - K.slogdet()[1])
        ).sum()

    hessian = torch.autograd.functional.hessian(loss, (coupling, log_diagonal))
    for k, fisher in enumerate(information(exact, model.build(exact, coupling, log_diagonal))):
        curvature = hessian[k][k].reshape(fisher.numel(), -1).diagonal()
        np.testing.assert_allclose(fisher.flatten() - 1, curvature, rtol=1e-3)


def test_the_guide_draws_the_exact_posterior_of_a_gaussian_message():
    target, precision = 0.12, 500.0
    one = torch.ones(1, 1, 1, 1, dtype=torch.float64)
    guide = Guide(target * one, precision * one, one[0], one[0], -one[0, 0, 0])
    trace = poutine.trace(guide).get_trace(torch.Generator().manual_seed(0), 10_000)
    gate, site = trace.nodes["gate"]["value"].detach().flatten(), trace.nodes["gate"]
    drawn = model.coupling_scale(gate, 1) * trace.nodes["unit_coupling"]["value"].detach().flatten()

    grid = torch.linspace(-8, 6, 5000, dtype=torch.float64)
    variance = model.coupling_scale(grid, 1) ** 2 + 1 / precision
    weights = (-((grid + 1) ** 2) / 2 - target**2 / variance / 2 - variance.log() / 2).softmax(0)
    assert 0.2 < weights[grid > -0.3].sum() < 0.9
    assert (gate > -0.3).double().mean() == pytest.approx(weights[grid > -0.3].sum().item(), abs=0.015)
    assert drawn.mean() == pytest.approx(float(weights @ (1 - 1 / precision / variance)) * target, abs=0.002)
    # Weights of prior over guide average to 1 only if the guide's density is right.
    log_prior = torch.distributions.Normal(-1.0, 1.0).log_prob(gate)
    assert (log_prior - site["fn"].log_prob(site["value"]).flatten()).exp().mean() == pytest.approx(
        1, abs=0.03
    )


def test_the_samplers_coordinates_have_the_jacobian_they_claim(problem):
    coordinates = Coordinates(
        first_guide(problem, model.build(problem, *random_latents(problem, 0.1)).sparse), 0
    )

    def flat(vector):
        return torch.cat([value.flatten() for value in coordinates.latents(vector)[0].values()])

    missing = [
        torch.autograd.functional.jacobian(flat, vector).slogdet()[1] - coordinates.latents(vector)[1]
        for vector in coordinates.guide_draws[:2]
    ]
    assert missing[0].item() == pytest.approx(missing[1].item())
