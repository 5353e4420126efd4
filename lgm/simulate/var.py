"""A vector autoregression in which some nodes are not recorded, run forward in time."""

import numpy as np
from scipy.signal import lfilter

from lgm.simulate.simulation import Simulation, channel_names

BURN_IN = 500
MAX_CHILDREN = 2


def from_var(
    n_channels: int = 19,
    seconds: float = 60.0,
    n_hidden: int = 2,
    *,
    n_edges: int | None = None,
    sfreq: float = 128.0,
    coherence: tuple[float, float] = (0.2, 0.35),
    band: tuple[float, float] = (4.0, 30.0),
    hidden_power: float = 0.4,
    marginals: str = "gaussian",
    seed: int = 0,
) -> Simulation:
    """x(t) = Σ_l A_l x(t − l) + hidden drive + white noise, with lags of up to three samples.

    Given the hidden nodes, the inverse spectrum is K = (I − A(ν))ᴴ(I − A(ν)), and the true graph is its
    support. Each channel has at most one recorded parent, since two would be joined by a faint edge.
    Couplings are scaled so that each edge's partial coherence over `band` lies within `coherence`.

        truth = from_var(n_channels=19, seconds=60, n_hidden=2, seed=1)

    The other arguments are those of `from_spectrum`.
    """
    rng = np.random.default_rng(seed)
    n_times = round(seconds * sfreq) + BURN_IN
    memory = rng.uniform(0.2, 0.7, n_channels)
    parents = _random_forest(rng, n_channels, n_channels - 1 if n_edges is None else n_edges)
    lags = rng.integers(1, 4, n_channels)
    delay = np.exp(-2j * np.pi * np.linspace(*band, 27) / sfreq)
    couplings = _couplings(parents, memory, delay, rng.uniform(*coherence, n_channels))
    couplings *= rng.choice([-1, 1], n_channels)

    drive = rng.standard_normal((n_channels, n_times))
    for _ in range(n_hidden):
        node = lfilter([1], [1, -rng.uniform(0.1, 0.5)], rng.standard_normal(n_times))
        for channel in drive:
            channel += np.sqrt(hidden_power) * rng.standard_normal() * np.roll(node, rng.integers(1, 3))

    data = np.zeros_like(drive)
    whitener = np.zeros((len(delay), n_channels, n_channels), complex)  # I − A(ν)
    for i in range(n_channels):
        whitener[:, i, i] = 1 - memory[i] * delay
        if i in parents:
            drive[i] += couplings[i] * np.roll(data[parents[i]], lags[i])
            whitener[:, i, parents[i]] = -couplings[i] * delay ** lags[i]
        data[i] = lfilter([1], [1, -memory[i]], drive[i])
    adjacency = np.abs(whitener.conj().mT @ whitener).any(axis=0) & ~np.eye(n_channels, dtype=bool)

    order = rng.permutation(n_channels)
    simulation = Simulation(
        data[order, BURN_IN:], sfreq, channel_names(n_channels), adjacency[np.ix_(order, order)], n_hidden
    )
    return simulation.with_marginals(marginals)


def _random_forest(rng: np.random.Generator, p: int, n_edges: int) -> dict[int, int]:
    """Each child's parent, which comes earlier in the channel order."""
    parents: dict[int, int] = {}
    for child in sorted(rng.permutation(np.arange(1, p))[:n_edges].tolist()):
        free = [node for node in range(child) if list(parents.values()).count(node) < MAX_CHILDREN]
        parents[child] = int(rng.choice(free))
    return parents


def _couplings(
    parents: dict[int, int], memory: np.ndarray, delay: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """(p,) the weight of each channel's parent that gives their edge its target partial coherence."""
    own = np.abs(1 - memory[:, None] * delay) ** 2
    children, sources = list(parents), list(parents.values())
    squared = np.zeros(len(memory))
    for _ in range(20):
        diagonal = own + np.bincount(sources, squared[children], len(memory))[:, None]
        per_weight = np.mean(own[children] / (diagonal[children] * diagonal[sources]), axis=1)
        squared[children] = targets[children] ** 2 / per_weight
    return np.sqrt(squared)
