"""The variational family: each latent's own prior, times a Gaussian message from the data.

That is the best mean-field factor for a likelihood that is quadratic in the latent. For a pair it keeps
both modes, shut and open, so edge probabilities are graded and a shut gate still feels the data.
"""

import math
from dataclasses import dataclass, fields
from typing import cast

import pyro
import pyro.distributions as dist
import torch
from pyro import poutine
from torch import Tensor
from torch.special import ndtr, ndtri

from lgm.estimators.bayes import model

# The guide reweights the gate's prior in these bins, from a scale of 0.001 to nearly the largest.
GATE_CUTS = torch.arange(-6, 2.6, 0.5, dtype=torch.float64) / model.GATE_SHARPNESS


@dataclass(eq=False)
class Guide:
    """The messages exp(−precision × (x − target)² / 2), for B recordings.

    Attributes:
        coupling_target, coupling_precision: (B, F, E, parts).
        diagonal_target, diagonal_precision: (B, F, p), on log K_ii.
        level: (B,) the mean of the level.
    """

    coupling_target: Tensor
    coupling_precision: Tensor
    diagonal_target: Tensor
    diagonal_precision: Tensor
    level: Tensor

    def __call__(self, generator: torch.Generator, n_pairs: int) -> Tensor:
        """Draw antithetic pairs (2 × n_pairs, B, ...) of every latent. Returns the level's best new mean.

        All recordings get the same random numbers, so none depends on its batch.
        """

        def noise(like: Tensor) -> Tensor:
            half = torch.randn(n_pairs, 1, *like.shape[1:], generator=generator, dtype=like.dtype)
            return torch.cat([half, -half]).to(like.device).expand(2 * n_pairs, *like.shape)

        level_precision = self.level.new_tensor(model.LEVEL_SPREAD**-2 + self.coupling_target.shape[2])
        _sample_normal("level", self.level, level_precision, noise(self.level))

        gate, log_density, mean_gate = self._gates(ndtr(noise(self.coupling_target[:, 0, :, 0])))
        _sample("gate", gate, log_density)

        _sample_normal("unit_coupling", *self.unit_coupling(gate), noise(self.coupling_target))

        prior = model.LOG_DIAGONAL_SPREAD**-2
        precision = prior + self.diagonal_precision
        mean = (prior * model.LOG_DIAGONAL_MEAN + self.diagonal_precision * self.diagonal_target) / precision
        _sample_normal("log_diagonal", mean, precision, noise(mean))

        usual = model.usual_level(self.diagonal_target.shape[-1])
        return (usual / model.LEVEL_SPREAD**2 + mean_gate.sum(-1)) / level_precision

    def draw(self, generator: torch.Generator, n_pairs: int) -> model.Latents:
        trace = poutine.trace(self).get_trace(generator, n_pairs)
        return {name: cast(Tensor, site["value"]) for name, site in trace.iter_stochastic_nodes()}

    def unit_coupling(self, gate: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and precision (..., B, F, E, parts) of the unit couplings, given the gates (..., B, E)."""
        scale = model.coupling_scale(gate, self.coupling_target.shape[-1])[..., None, :, None]
        precision = 1 + scale**2 * self.coupling_precision
        return scale * self.coupling_precision * self.coupling_target / precision, precision

    def take(self, rows: Tensor | list[int]) -> "Guide":
        return Guide(*(getattr(self, field.name)[rows] for field in fields(self)))

    def _gates(self, quantile: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The gates at `quantile` (n, B, E), their log-density, and their mean (B, E)."""
        cuts = torch.nn.functional.pad(GATE_CUTS.to(quantile.device), (1, 1), value=torch.inf)
        cuts[0] = -torch.inf
        level = self.level[:, None, None]
        below = ndtr(cuts - level)
        prior = below.diff()
        posterior = (prior.log() + self._log_evidence()).softmax(-1)
        mean = (posterior * (level - _log_normal(cuts - level).exp().diff() / prior)).sum(-1)

        cumulative = posterior.cumsum(-1)
        chosen = (cumulative[..., :-1] < quantile[..., None]).sum(-1, keepdim=True)

        def at(values: Tensor) -> Tensor:
            return values.expand(*quantile.shape, -1).gather(-1, chosen)[..., 0]

        ratio = at(posterior) / at(prior)
        standard = ndtri((at(below[..., 1:]) - (at(cumulative) - quantile) / ratio).clamp(1e-15, 1 - 1e-15))
        return level[..., 0] + standard, _log_normal(standard) + ratio.log(), mean

    def _log_evidence(self) -> Tensor:
        """(B, E, bins) how well each bin's scale explains a pair's messages, against a scale of zero."""
        half_bin = (GATE_CUTS[1] - GATE_CUTS[0]) / 2
        middles = torch.cat([GATE_CUTS[:1] - 1, GATE_CUTS + half_bin]).to(self.level.device)
        variance = model.coupling_scale(middles, self.coupling_target.shape[-1]) ** 2
        precision, target = (
            x.transpose(1, 2).flatten(2) for x in (self.coupling_precision, self.coupling_target)
        )
        widening = 1 + precision[..., None] * variance
        fit = ((precision * target)[..., None] ** 2 / widening).sum(-2) * variance
        return (fit - widening.log().sum(-2)) / 2


def _sample_normal(name: str, mean: Tensor, precision: Tensor, noise: Tensor) -> None:
    value = mean + noise * precision.rsqrt()
    _sample(name, value, _log_normal(noise) + precision.log() / 2)


def _sample(name: str, value: Tensor, log_density: Tensor) -> None:
    """Hand Pyro a value (n, B, ...) that was drawn from our own generator."""
    total = log_density[..., None].flatten(2).sum(-1)
    pyro.sample(
        name, dist.Delta(value.requires_grad_(), total, event_dim=value.dim() - 2, validate_args=False)
    )


def _log_normal(x: Tensor) -> Tensor:
    return -(x**2 + math.log(2 * math.pi)) / 2
