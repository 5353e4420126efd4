"""Any model made of `parts`, under Pyro's own inference."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import pyro
import torch
from pyro import poutine
from pyro.infer import MCMC, NUTS, SVI, Trace_ELBO
from pyro.infer.autoguide import AutoNormal, init_to_median
from pyro.ops.stats import effective_sample_size, split_gelman_rubin
from pyro.optim import ClippedAdam
from torch import Tensor

from lgm.errors import InputError, InvalidFitError
from lgm.estimators.bayes.nuts import MAX_R_HAT, MAX_TREE_DEPTH, MIN_ESS
from lgm.estimators.bayes.parts import K_SITE, Data, network_from_draws
from lgm.estimators.bayes.posterior import warn_if_unconverged
from lgm.estimators.bayes.settings import check_settings
from lgm.estimators.parameters import Parameters
from lgm.network import Network
from lgm.progress import now_doing, progress_line
from lgm.spectra import Spectra
from lgm.threads import single_threaded
from lgm.trust import Trust

# The learning rate falls to this share of itself by the last step.
LAST_RATE = 0.1
N_WINDOWS = 10


@dataclass(frozen=True)
class PyroEstimator(Parameters):
    """Your own prior on K, fitted from a cold start by Pyro's SVI or NUTS.

        net = lgm.fit(raw, estimator=lgm.PyroEstimator(lgm.bayes.horseshoe))

    Bingham et al., J Mach Learn Res 20(28), 2019. docs/bayes.md shows how to write a model.

    Attributes:
        model: a function of `Data` that draws a K and passes it to `whittle`.
        inference: "svi" or "nuts".
        guide: of SVI: one of Pyro's autoguides, or anything that takes the model and an `init_loc_fn`.
        steps, learning_rate: of SVI.
        draws: from the posterior; for NUTS, in each chain.
        warmup, chains: of NUTS.
        max_hidden: the most hidden variables. By default, one less than the directions that the data fill.
        seed: of its own random numbers. Yours, and Pyro's parameter store, are left alone.
        trust: the cap on the sample size and the floor on an edge, as for every estimator.
    """

    model: Callable[[Data], Any]
    _: KW_ONLY
    inference: str = "svi"
    guide: Callable[..., Any] = AutoNormal
    steps: int = 1500
    learning_rate: float = 0.05
    draws: int = 300
    warmup: int = 300
    chains: int = 2
    max_hidden: int | None = None
    seed: int = 0
    trust: Trust = field(default_factory=Trust)

    def __post_init__(self) -> None:
        check_settings(self, steps=5 * N_WINDOWS)
        if not (callable(self.model) and callable(self.guide)):
            raise InputError("model and guide must be functions. In YAML, give each `_partial_: true`.")

    @single_threaded()
    @progress_line()
    def fit(self, spectra: Sequence[Spectra]) -> list[Network]:
        """One network for each of `spectra`, with its posterior fields."""
        networks = [self._network(Data.of(one, self.trust, self.max_hidden)) for one in spectra]
        warn_if_unconverged(networks, self.inference, "steps")
        return networks

    def _network(self, data: Data) -> Network:
        with torch.random.fork_rng([]), torch.enable_grad(), pyro.get_param_store().scope():
            torch.random.default_generator.manual_seed(self.seed)
            if K_SITE not in poutine.trace(self.model).get_trace(data).nodes:
                raise InvalidFitError("The model must pass its K to lgm.bayes.whittle.")
            draws, converged, diagnostics = (self._by_svi if self.inference == "svi" else self._by_nuts)(data)
        draws = torch.view_as_complex(draws) if data.parts == 2 else draws
        return network_from_draws(data, draws, converged, **diagnostics)

    def _by_svi(self, data: Data) -> tuple[Tensor, bool, dict[str, Any]]:
        """It has converged if its last window of steps gains no more than noise on the one before."""
        # The autoguides' own start, a scale of 1, is a dense graph that imitates hidden variables.
        guide = self.guide(self.model, init_loc_fn=init_to_median(num_samples=101))
        decay = {"lr": self.learning_rate, "lrd": LAST_RATE ** (1 / self.steps)}
        svi, windows = SVI(self.model, guide, ClippedAdam(decay), Trace_ELBO()), []
        for number, steps in enumerate(np.array_split(np.arange(self.steps), N_WINDOWS)):
            now_doing(f"SVI, {number / N_WINDOWS:.0%}")
            windows.append(-np.array([svi.step(data) for _ in steps]))
        before, last = windows[-2:]
        noise = np.hypot(*(own.std() / np.sqrt(len(own)) for own in (before, last)))
        with torch.no_grad():
            traces = (poutine.trace(guide).get_trace(data) for _ in range(self.draws))
            draws = torch.stack([_precision(poutine.replay(self.model, trace), data) for trace in traces])
        steps_done = np.cumsum([len(own) for own in windows]).tolist()
        diagnostics = {"elbo": [float(own.mean()) for own in windows], "elbo_steps": steps_done}
        return draws, bool(last.mean() - before.mean() < 4 * noise + 1), diagnostics

    def _by_nuts(self, data: Data) -> tuple[Tensor, bool, dict[str, Any]]:
        """R-hat and the effective sample size are those of K's entries, whatever the model's latents are."""
        chains, divergences = [], 0
        for number in range(self.chains):
            now_doing(f"NUTS, chain {number + 1}")
            kernel = NUTS(self.model, max_tree_depth=MAX_TREE_DEPTH, init_strategy=init_to_median)
            mcmc = MCMC(kernel, self.draws, self.warmup, disable_progbar=True)
            mcmc.run(data)
            samples = mcmc.get_samples()
            states = ({name: values[k] for name, values in samples.items()} for k in range(self.draws))
            chains.append(
                torch.stack([_precision(poutine.condition(self.model, one), data) for one in states])
            )
            divergences += len(mcmc.diagnostics()["divergences"]["chain 0"])
        entries = torch.stack(chains).flatten(2)
        entries = entries[..., entries.std((0, 1)) > 1e-9]
        r_hat, ess = float(split_gelman_rubin(entries).max()), float(effective_sample_size(entries).min())
        converged = r_hat <= MAX_R_HAT and ess >= MIN_ESS and not divergences
        return torch.cat(chains), converged, {"r_hat": r_hat, "ess": ess, "divergences": divergences}


def _precision(model: Callable[[Data], Any], data: Data) -> Tensor:
    nodes: dict[str, Any] = poutine.trace(model).get_trace(data).nodes
    return nodes[K_SITE]["value"].detach()
