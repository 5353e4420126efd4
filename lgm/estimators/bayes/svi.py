"""Stochastic variational inference by natural gradients.

For a guide made of messages, the natural gradient of the ELBO moves each message toward a quadratic
expansion of the log-likelihood at the guide's draws. The slope comes from the Pyro model by automatic
differentiation and the curvature is the Fisher information, so a few hundred steps are enough.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

import numpy as np
import torch
from pyro import poutine
from torch import Tensor

from lgm.estimators.bayes import model
from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.guide import Guide
from lgm.estimators.bayes.posterior import CHUNK
from lgm.progress import now_doing

FIRST_RATE = 0.1
MOMENTUM = 0.7
WINDOW = 25
N_HALVINGS = 4
MAX_COUPLING_MOVE, MAX_DIAGONAL_MOVE = 0.3, 1.0
# R² is summed over the other latents one by one, so it can overshoot.
MAX_SHARE = 0.75


@dataclass
class Progress:
    """One recording's ELBO, window by window. The rate halves when two windows gain less than the noise."""

    elbo: list[float] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    halvings: int = 0
    converged: bool = False

    def record(self, window: np.ndarray) -> None:
        mean = float(window.mean())
        # Successive differences measure the noise without the trend.
        noise = float(np.sqrt(np.mean(np.diff(window, prepend=window[0]) ** 2) / len(window)))
        if len(self.elbo) >= 2 and len(window) == WINDOW and mean < self.elbo[-2] + noise:
            self.halvings += 1
            self.converged = self.halvings >= N_HALVINGS and mean > max(self.elbo) - 4 * noise - 1
        self.elbo.append(mean)
        self.steps.append(len(window) + (self.steps[-1] if self.steps else 0))


def run_svi(problem: Batch, start: Tensor, *, max_steps: int, seed: int) -> list[tuple[Guide, Progress]]:
    """Fit each recording's guide, from K (B, F, p, p). A recording leaves the batch once it has converged."""
    generator = torch.Generator().manual_seed(seed)
    guide = first_guide(problem, start)
    velocity = [torch.zeros_like(guide.coupling_target), torch.zeros_like(guide.diagonal_target)]
    progress = [Progress() for _ in start]
    active, guides = list(range(len(start))), {}
    for done in range(0, max_steps, WINDOW):
        now_doing(f"SVI step {done}")
        rate = guide.level.new_tensor(
            [FIRST_RATE / 2 ** min(progress[i].halvings, N_HALVINGS) for i in active]
        )
        n_steps = min(WINDOW, max_steps - done)
        elbo = torch.stack([_step(problem, guide, velocity, rate, generator) for _ in range(n_steps)])
        for row, i in enumerate(active):
            progress[i].record(elbo[:, row].cpu().numpy())
            guides[i] = guide.take([row])
        rows = [row for row, i in enumerate(active) if not progress[i].converged]
        if not rows:
            break
        problem, guide, velocity = problem.take(rows), guide.take(rows), [v[rows] for v in velocity]
        active = [active[row] for row in rows]
    return [(guides[i], progress[i]) for i in range(len(start))]


def variational_draws(problem: Batch, guide: Guide, n_draws: int, seed: int) -> Iterator[Tensor]:
    """Chunks (n, F, p, p) of at least `n_draws` of one recording's K, with each pair's spread corrected.

    A mean-field guide gives a pair the spread it would have if all else were known, which is too little.
    So each pair also follows the pull of the other latents of its draw. If they explain a share R² of its
    information, its variance grows by 1 / (1 − R²), as a regression coefficient's does.
    """
    generator = torch.Generator().manual_seed(seed)
    for _ in range(0, n_draws, CHUNK):
        with torch.enable_grad():
            latents = guide.draw(generator, CHUNK // 2)
            draw = poutine.condition(model.model, latents)(problem)
            (slope,) = torch.autograd.grad(draw.factors.log_likelihood.sum(), draw.coupling)
        pull = draw.coupling + slope / guide.coupling_precision - guide.coupling_target
        share = (guide.coupling_precision * pull**2).mean((0, 2, 4), keepdim=True).clamp(max=MAX_SHARE)
        openness = 1 - 1 / guide.unit_coupling(latents["gate"])[1]
        coupling = draw.coupling + openness * pull / (1 - share).sqrt()
        yield model.sparse_precision(problem, coupling, draw.log_diagonal)[-1][:, 0]


def variational_centre(problem: Batch, guide: Guide, seed: int, graph: np.ndarray) -> Tensor:
    """K (F, p, p) of the mean latents on `graph`. In a web, the draws' own mean is shrunk by K's bound."""
    latents = guide.draw(torch.Generator().manual_seed(seed), 5 * CHUNK)
    scales = model.coupling_scale(latents["gate"], problem.parts)[..., None, :, None]
    is_edge = torch.as_tensor(graph, device=problem.pairs.device)[*problem.pairs]
    coupling = is_edge[:, None] * (scales * latents["unit_coupling"]).mean(0)
    return model.sparse_precision(problem, coupling, latents["log_diagonal"].mean(0))[-1][0]


def first_guide(problem: Batch, start: Tensor) -> Guide:
    diagonal = start.diagonal(dim1=-2, dim2=-1).real
    i, j = problem.pairs
    entries = start[..., i, j] / (diagonal[..., i] * diagonal[..., j]).sqrt()
    coupling = torch.view_as_real(entries) if entries.is_complex() else entries[..., None]
    on_coupling, on_diagonal = information(problem, model.build(problem, coupling, diagonal.log()))
    level = diagonal.new_full((len(start),), model.usual_level(start.shape[-1]))
    return Guide(coupling, on_coupling, diagonal.log(), on_diagonal, level)


def information(problem: Batch, draw: model.Draw) -> tuple[Tensor, Tensor]:
    """The Fisher information w tr(B dK B dK) on each coupling and log K_ii, B being the residual covariance.

    One is added, to keep a step finite where the factors leave a latent unseen.
    """
    amplitude = (draw.log_diagonal / 2).exp()
    residual = draw.factors.residual_covariance() * (amplitude[..., :, None] * amplitude[..., None, :])
    variance = residual.diagonal(dim1=-2, dim2=-1).real
    i, j = problem.pairs
    product, cross = variance[..., i] * variance[..., j], (residual[..., i, j] ** 2).real
    on_coupling = (
        2 * draw.shrink**2 * torch.stack([product + cross, product - cross][: problem.parts], dim=-1)
    )

    mixed = residual @ draw.coherency
    outer = (draw.coherency.conj() * mixed).sum(-2).real
    on_diagonal = ((mixed.diagonal(dim1=-2, dim2=-1) ** 2).real + variance * outer) / 2
    weights = problem.weights[..., None]
    return 1 + weights[..., None] * on_coupling, 1 + weights * on_diagonal


def _step(
    problem: Batch, guide: Guide, velocity: list[Tensor], rate: Tensor, generator: torch.Generator
) -> Tensor:
    """Update `guide` and `velocity` in place. Returns each recording's ELBO (B,) before the update."""
    with torch.enable_grad():
        guide_trace = poutine.trace(guide).get_trace(generator, 1)
        model_trace = poutine.trace(poutine.replay(model.model, guide_trace)).get_trace(problem)
        draw = cast(model.Draw, model_trace.nodes["_RETURN"]["value"])
        latents = (draw.coupling, draw.log_diagonal)
        slopes = torch.autograd.grad(draw.factors.log_likelihood.sum(), latents)

    with torch.no_grad():
        elbo = (model.log_density(model_trace) - model.log_density(guide_trace)).mean(0)
        guide.level = cast(Tensor, guide_trace.nodes["_RETURN"]["value"])
        messages = (
            (guide.coupling_target, guide.coupling_precision, MAX_COUPLING_MOVE),
            (guide.diagonal_target, guide.diagonal_precision, MAX_DIAGONAL_MOVE),
        )
        for (target, precision, limit), value, slope, curvature, speed in zip(
            messages, latents, slopes, information(problem, draw), velocity, strict=True
        ):
            step = rate.view(-1, *[1] * (target.dim() - 1))
            precision.lerp_(curvature.mean(0), 2 * step)
            move = (value + slope / precision).mean(0) - target
            target += speed.mul_(MOMENTUM).add_(step * move.clamp(-limit, limit))
    return elbo
