"""The Pyro model. Without pairs it is factor analysis.

    level         ~ N(usual level, 0.7²)         how dense the graph is
    gate_ij       ~ N(level, 1)                  one for each pair, shared by all blocks
    coupling_ijf  = 0.4 sigmoid(10 gate_ij) × a standard real or complex normal
    log K_iif     ~ N(1.5, 2²)

Most gates shrink their pair to practically zero at every frequency, and the rest leave it nearly free.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro import poutine
from torch import Tensor

from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.factors import Factors, integrate_factors

Latents = dict[str, Tensor]

USUAL_DEGREE = 2.0
LEVEL_SPREAD = 0.7
MAX_SCALE = 0.4
GATE_SHARPNESS = 10.0
LOG_DIAGONAL_MEAN, LOG_DIAGONAL_SPREAD = 1.5, 2.0
# A direction in which K is nearly singular is a hidden variable in disguise. Leave those to the factors.
MIN_EIGENVALUE = 0.1


@dataclass(frozen=True, eq=False)
class Draw:
    """One value of the latents, and what follows from it.

    Attributes:
        coupling: (..., F, E, parts).
        log_diagonal: (..., F, p).
        shrink: (..., F, 1, 1) the factor on the couplings that keeps K positive definite.
        coherency: (..., F, p, p) K scaled to a unit diagonal.
        sparse: (..., F, p, p) K.
    """

    coupling: Tensor
    log_diagonal: Tensor
    shrink: Tensor
    coherency: Tensor
    sparse: Tensor
    factors: Factors


def model(problem: Batch) -> Draw:
    n_recordings, n_blocks, p, _ = problem.matrices.shape
    n_pairs = problem.pairs.shape[1]
    zero = problem.weights.new_zeros(())
    with pyro.plate("recordings", n_recordings, dim=-1):
        level = pyro.sample("level", _normal(zero + usual_level(p), LEVEL_SPREAD))
        gate = pyro.sample("gate", _normal(level[..., None], 1.0, n_pairs))
        unit = pyro.sample("unit_coupling", _normal(zero, 1.0, n_blocks, n_pairs, problem.parts))
        log_diagonal = pyro.sample(
            "log_diagonal", _normal(zero + LOG_DIAGONAL_MEAN, LOG_DIAGONAL_SPREAD, n_blocks, p)
        )
        draw = build(problem, coupling_scale(gate, problem.parts)[..., None, :, None] * unit, log_diagonal)
        pyro.factor("whittle", draw.factors.log_likelihood)
    return draw


def log_density(trace: poutine.Trace) -> Tensor:
    """(..., B) each recording's own log-density, in a trace of the model or the guide."""
    nodes: dict[str, Any] = trace.nodes
    sites = [site for name, site in nodes.items() if site["type"] == "sample" and name != "recordings"]
    return torch.stack([site["fn"].log_prob(site["value"]) for site in sites]).sum(0)


def build(problem: Batch, coupling: Tensor, log_diagonal: Tensor) -> Draw:
    shrink, coherency, sparse = sparse_precision(problem, coupling, log_diagonal)
    return Draw(coupling, log_diagonal, shrink, coherency, sparse, integrate_factors(problem, sparse))


def sparse_precision(problem: Batch, coupling: Tensor, log_diagonal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`shrink`, I + shrink × W, and K = D (that) D, which is positive definite for any couplings W."""
    p = log_diagonal.shape[-1]
    entries = torch.view_as_complex(coupling.contiguous()) if problem.parts == 2 else coupling[..., 0]
    upper = entries.new_zeros(*entries.shape[:-1], p, p)
    upper[..., problem.pairs[0], problem.pairs[1]] = entries
    off_diagonal = upper + upper.mH
    shrink = _shrink(off_diagonal) if problem.has_edges else log_diagonal.new_ones(1, 1)
    coherency = shrink * off_diagonal + torch.eye(p, device=coupling.device)
    amplitude = (log_diagonal / 2).exp()
    return shrink, coherency, coherency * (amplitude[..., :, None] * amplitude[..., None, :])


def _shrink(off_diagonal: Tensor) -> Tensor:
    """A smooth minimum of 1 and the factor that would bring I + W down to `MIN_EIGENVALUE`."""
    depths = (torch.linalg.eigvalsh(off_diagonal) / (MIN_EIGENVALUE - 1)).clamp(min=0)
    return (1 + (depths**16).sum(-1))[..., None, None] ** (-1 / 16)


def coupling_scale(gate: Tensor, parts: int) -> Tensor:
    """The prior deviation of each real part of a coupling."""
    return MAX_SCALE / math.sqrt(parts) * torch.sigmoid(GATE_SHARPNESS * gate)


def usual_level(p: int) -> float:
    """The level at which a channel has `USUAL_DEGREE` gates half open or more, but at most one in four."""
    return NormalDist().inv_cdf(min(USUAL_DEGREE / max(p - 1, 1), 0.25))


def _normal(mean: Tensor, spread: float, *event: int) -> dist.TorchDistribution:
    shape = np.broadcast_shapes(mean.shape, event)
    return dist.Normal(mean.expand(shape), spread, validate_args=False).to_event(len(event))
