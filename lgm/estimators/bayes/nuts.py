"""The No-U-Turn sampler on the same model, as a check on the variational fit."""

import math
from dataclasses import dataclass
from itertools import cycle, islice

import torch
from pyro import poutine
from pyro.infer import MCMC, NUTS
from pyro.ops.stats import effective_sample_size, split_gelman_rubin
from torch import Tensor

from lgm.estimators.bayes import model
from lgm.estimators.bayes.batch import Batch
from lgm.estimators.bayes.guide import Guide
from lgm.estimators.bayes.model import Latents
from lgm.estimators.bayes.posterior import CHUNK

MAX_R_HAT = 1.05
MIN_ESS = 100
MAX_TREE_DEPTH = 8
TARGET_ACCEPTANCE = 0.85
OPENING_GATE, OPENING_WIDTH = -0.1, 0.2


@dataclass(frozen=True, eq=False)
class Chains:
    """The draws of K in chunks, and the worst split R-hat and effective sample size of any latent."""

    chunks: list[Tensor]
    r_hat: float
    ess: float
    divergences: int

    @property
    def converged(self) -> bool:
        return self.r_hat <= MAX_R_HAT and self.ess >= MIN_ESS and self.divergences == 0


class Coordinates:
    """One vector for a recording's latents, in which its fitted guide is roughly a standard normal.

    They change how fast the sampler moves, and not what it converges to. Gates are stretched where they
    open, and couplings are measured from the guide's mean given their gate, which straightens the funnel.
    """

    def __init__(self, guide: Guide, seed: int) -> None:
        self.guide = guide
        values = {
            name: x.detach() for name, x in guide.draw(torch.Generator().manual_seed(seed), 100).items()
        }
        mean, precision = guide.unit_coupling(values["gate"])
        values["unit_coupling"] = (values["unit_coupling"] - mean) * precision.sqrt()
        values["gate"] = ((values["gate"] - OPENING_GATE) / OPENING_WIDTH).asinh()
        self.shapes = {name: value.shape[1:] for name, value in values.items()}
        flat = torch.cat([value.flatten(1) for value in values.values()], dim=1)
        self.centre, self.spread = flat.mean(0), flat.std(0)
        self.guide_draws = (flat - self.centre) / self.spread

    def latents(self, vector: Tensor) -> tuple[Latents, Tensor]:
        """The latents at `vector` (..., n), and the log-Jacobian of that map up to a constant."""
        parts = (self.centre + self.spread * vector).split(
            [shape.numel() for shape in self.shapes.values()], -1
        )
        values = {
            name: x.unflatten(-1, shape) for (name, shape), x in zip(self.shapes.items(), parts, strict=True)
        }
        gate = OPENING_GATE + OPENING_WIDTH * values["gate"].sinh()
        mean, precision = self.guide.unit_coupling(gate)
        log_jacobian = values["gate"].cosh().log().sum() - precision.log().sum() / 2
        unit = mean + values["unit_coupling"] * precision.rsqrt()
        return values | {"gate": gate, "unit_coupling": unit}, log_jacobian


def run_nuts(problem: Batch, guide: Guide, *, chains: int, warmup: int, draws: int, seed: int) -> Chains:
    """Sample one recording's posterior. Each chain starts at a draw from the fitted guide."""
    coordinates, device = Coordinates(guide, seed), problem.matrices.device

    def potential(position: Latents) -> Tensor:
        latents, log_jacobian = coordinates.latents(position["vector"])
        try:
            trace = poutine.trace(poutine.condition(model.model, latents)).get_trace(problem)
        except torch.linalg.LinAlgError:  # K overflowed on a diverging trajectory
            return position["vector"].sum() * torch.nan
        return -model.log_density(trace)[0] - log_jacobian

    samples, divergences = [], 0
    # Pyro's sampler can only use the global generator, so borrow it and put it back.
    with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
        torch.random.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index].manual_seed(seed)
        for start in islice(cycle(coordinates.guide_draws), chains):
            kernel = NUTS(
                potential_fn=potential,
                adapt_mass_matrix=False,
                target_accept_prob=TARGET_ACCEPTANCE,
                max_tree_depth=MAX_TREE_DEPTH,
            )
            mcmc = MCMC(kernel, draws, warmup, initial_params={"vector": start}, disable_progbar=True)
            mcmc.run()
            samples.append(mcmc.get_samples()["vector"])
            divergences += len(mcmc.diagnostics()["divergences"]["chain 0"])
    by_chain = torch.stack(samples)
    parts = by_chain.flatten(0, 1).tensor_split(math.ceil(chains * draws / CHUNK))
    states = (poutine.condition(model.model, coordinates.latents(part)[0])(problem) for part in parts)
    return Chains(
        chunks=[state.sparse[:, 0] for state in states],
        r_hat=float(split_gelman_rubin(by_chain).max()),
        ess=float(effective_sample_size(by_chain).min()),
        divergences=divergences,
    )
