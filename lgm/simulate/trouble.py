"""What a known network must be found beside: loud sources and pairs of nearly equal channels."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from lgm.errors import InputError
from lgm.simulate.simulation import Simulation, channel_names

PATTERNS = ("random", "common", "zero_sum")


def add_source(data: np.ndarray, amplitude: float, pattern: str = "random", seed: int = 0) -> np.ndarray:
    """`data` (p, n) plus one red source that has, in a typical channel, `amplitude` times their size."""
    if pattern not in PATTERNS:
        raise InputError(f"Unknown pattern {pattern!r}. Choose from {', '.join(PATTERNS)}.")
    rng = np.random.default_rng(seed)
    source = lfilter([1], [1, -0.7], rng.standard_normal(data.shape[1]))
    gains = np.ones(len(data)) if pattern == "common" else rng.standard_normal(len(data))
    gains -= gains.mean() * (pattern == "zero_sum")
    size = np.sqrt(data.var(axis=1).mean())
    return data + amplitude * size * np.outer(gains, source / source.std())


def with_twin(truth: Simulation, correlation: float, seed: int = 0, of: int = 0) -> Simulation:
    """One more channel, a noisy copy of the channel `of`. That is its only edge."""
    rng, model = np.random.default_rng(seed), truth.data[of]
    # Random phases give noise of the same colour, so that the coherence is alike at all frequencies.
    amplitudes = np.abs(np.fft.rfft(model))
    noise = np.fft.irfft(amplitudes * np.exp(2j * np.pi * rng.random(len(amplitudes))), len(model))
    data = np.vstack([truth.data, correlation * model + np.sqrt(1 - correlation**2) * noise])
    adjacency = np.pad(truth.adjacency, (0, 1))
    adjacency[of, -1] = adjacency[-1, of] = True
    return replace(truth, data=data, channels=channel_names(len(data)), adjacency=adjacency, positions=None)
