"""What labs do to signals (p, n) before lgm sees them."""

import numpy as np


def remove_components(
    data: np.ndarray, n_components: int, seed: int = 0, *, artefacts: bool = False
) -> np.ndarray:
    """Subtract components that are uncorrelated with what remains, as ICA's are.

    With `artefacts`, as many large, spiky sources are added first, and they are what is removed.
    Otherwise the components are random mixtures of the signals themselves.
    """
    rng = np.random.default_rng(seed)
    directions = rng.standard_normal((len(data), n_components))
    if artefacts:
        sources = rng.laplace(size=(n_components, data.shape[1])) ** 3
        data = data + 1.5 * data.std() * directions @ (sources / sources.std(axis=1, keepdims=True))
    covariance = np.cov(data)
    filters = np.linalg.solve(covariance, directions) if artefacts else directions
    patterns = covariance @ filters
    return data - patterns @ np.linalg.solve(filters.T @ patterns, filters.T @ data)


def round_to_16_bits(data: np.ndarray) -> np.ndarray:
    step = np.abs(data).max() / (2**15 - 1)
    return np.round(data / step) * step


def scale_weakest_direction(data: np.ndarray, variance: float) -> np.ndarray:
    """Average-reference, then give the weakest direction left this share of the median one's variance."""
    data = data - data.mean(axis=0)
    variances, directions = np.linalg.eigh(np.cov(data) + data.var())
    weakest = directions[:, :1]
    return data + (np.sqrt(variance * np.median(variances) / variances[0]) - 1) * weakest @ (weakest.T @ data)


def sample_in_turn(data: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """As if each channel of `data` (p, n) were sampled `turns` (p,) of a sample period late."""
    phases = 2 * np.pi * np.outer(turns, np.fft.rfftfreq(data.shape[1]))
    return np.fft.irfft(np.fft.rfft(data) * np.exp(1j * phases), data.shape[1])
