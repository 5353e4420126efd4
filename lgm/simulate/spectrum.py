"""Signals drawn from a specified spectrum: Σ(ν) = K(ν)⁻¹ + A(ν)A(ν)ᴴ, coloured channel by channel."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from lgm.errors import InputError
from lgm.simulate.simulation import Simulation, adjacency_of, channel_names, eeg_colour, white_spectrum

MAX_DEGREE = 3
GRID_HZ = 0.25
MIN_EIGENVALUE = 0.1


def from_spectrum(
    n_channels: int = 19,
    seconds: float = 60.0,
    n_hidden: int = 2,
    *,
    n_edges: int | None = None,
    hub_degree: int = 0,
    sfreq: float = 128.0,
    coherence: tuple[float, float] = (0.2, 0.35),
    max_lag: float = 0.015,
    hidden_power: float = 0.4,
    coloured: bool = True,
    marginals: str = "gaussian",
    seed: int = 0,
    graph_seed: int | None = None,
    edge_gains: ArrayLike = 1.0,
) -> Simulation:
    """A random graph of degree up to 3, by default with one edge a channel, under hidden drivers.

    Each edge has a partial coherence within `coherence` and a lag of up to ± `max_lag` seconds. Each driver
    reaches each channel after up to `max_lag`, with `hidden_power` times the channel's innovation power
    on average. With `hub_degree`, that many of the edges meet at the first channel.

    People with the same `graph_seed` share their graph. `edge_gains` then scale each one's partial
    coherences: one number, or one for each pair (p, p).

        truth = from_spectrum(n_channels=19, seconds=60, n_hidden=2, seed=1)

    Args:
        n_edges, n_hidden: the true counts.
        coloured: give each channel a spectrum like EEG's, which changes no partial coherence.
        marginals: gaussian, skewed, heavy, lognormal, cubed or mixed.
    """
    rng = np.random.default_rng(seed)
    n_times = round(seconds * sfreq)
    freqs = np.fft.rfftfreq(n_times, 1 / sfreq)
    cell = (freqs / GRID_HZ).astype(int)
    grid = (np.arange(cell[-1] + 1) + 0.5) * GRID_HZ
    graph_rng = rng if graph_seed is None else np.random.default_rng(graph_seed)
    n_edges = n_channels if n_edges is None else n_edges
    pairs, precision = _random_precision(graph_rng, n_channels, n_edges, hub_degree, grid, coherence, max_lag)
    precision *= np.where(np.eye(n_channels, dtype=bool), 1, edge_gains)
    mixing = np.linalg.inv(np.linalg.cholesky(precision)).conj().mT
    innovations = np.split(
        white_spectrum(rng, n_channels, len(freqs)), np.searchsorted(cell, range(1, len(grid))), 1
    )
    coefficients = np.hstack([matrix @ noise for matrix, noise in zip(mixing, innovations, strict=True)])

    for driver in white_spectrum(rng, n_hidden, len(freqs)):
        gains = np.sqrt(hidden_power) * rng.standard_normal((n_channels, 1))
        coefficients += (
            gains * np.exp(-2j * np.pi * rng.uniform(0, max_lag, (n_channels, 1)) * freqs) * driver
        )
    if coloured:
        coefficients *= eeg_colour(rng, n_channels, freqs)
    data = np.fft.irfft(coefficients, n_times)
    simulation = Simulation(data, sfreq, channel_names(n_channels), adjacency_of(pairs, n_channels), n_hidden)
    return simulation.with_marginals(marginals)


def _random_precision(
    rng: np.random.Generator,
    p: int,
    n_edges: int,
    hub_degree: int,
    freqs: np.ndarray,
    coherence: tuple[float, float],
    max_lag: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The edges (E, 2) and K (B, p, p) with unit diagonal, redrawn until it is safely positive definite."""
    for _ in range(100):
        pairs = _random_pairs(rng, p, n_edges, hub_degree)
        if len(pairs) < n_edges:
            continue
        weights = rng.uniform(*coherence, n_edges) * rng.choice([-1, 1], n_edges)
        lags = rng.uniform(-max_lag, max_lag, n_edges)
        upper = np.zeros((len(freqs), p, p), complex)
        upper[:, pairs[:, 0], pairs[:, 1]] = weights * np.exp(-2j * np.pi * np.outer(freqs, lags))
        precision = np.eye(p) + upper + upper.conj().mT
        if np.linalg.eigvalsh(precision[::8]).min() > MIN_EIGENVALUE:
            return pairs, precision
    raise InputError(
        f"Found no stable graph of {n_edges} edges on {p} channels. Ask for fewer or weaker edges."
    )


def _random_pairs(rng: np.random.Generator, p: int, n_edges: int, hub_degree: int) -> np.ndarray:
    if not 0 <= hub_degree <= min(n_edges, p - 1):
        raise InputError(f"{n_edges} edges on {p} channels allow no hub of degree {hub_degree}.")
    candidates = rng.permutation(list(combinations(range(p), 2))).reshape(-1, 2)
    at_hub = (candidates[:, 0] == 0) & (hub_degree > 0)
    pairs = list(candidates[at_hub][:hub_degree])
    degrees = np.bincount(np.array(pairs, int).ravel(), minlength=p)
    for pair in candidates[~at_hub]:
        if len(pairs) == n_edges:
            break
        if degrees[pair].max() < MAX_DEGREE:
            degrees[pair] += 1
            pairs.append(pair)
    return np.array(pairs, dtype=int).reshape(-1, 2)
