"""What a given amount of data can show: the bounds that tests use, and what they would have detected."""

import math

import numpy as np
from scipy import stats
from scipy.special import chndtrinc

POWER = 0.8
# As many numbers are needed to check a graph as to fit it.
ENOUGH_REDUNDANCY = 2


def edge_bound(n_channels: int, degrees: int, error_rate: float) -> float:
    """The chi-square that the strongest of all pairs passes by chance with probability `error_rate`."""
    return float(stats.chi2.isf(error_rate / math.comb(n_channels, 2), degrees))


def detectable_coherence(n_channels: int, n_samples: np.ndarray, parts: int, error_rate: float) -> float:
    """The partial coherence at which a lone edge passes `edge_bound` four times in five.

    Its likelihood ratio is a noncentral chi-square about −parts × Σm × log(1 − ρ²).
    """
    degrees = parts * len(n_samples)
    bound = edge_bound(n_channels, degrees, error_rate)
    noncentrality = chndtrinc(bound, degrees, 1 - POWER)
    return math.sqrt(-math.expm1(-noncentrality / (parts * n_samples.sum())))


def redundancy(n_dimensions: int, n_hidden: int, n_edges: int) -> float:
    """How many numbers the data give for each one in K.

    A rank r leaves (q − r)² numbers of a Hermitian matrix to fit, and K takes q + 2E.
    """
    return max(n_dimensions - n_hidden, 0) ** 2 / (n_dimensions + 2 * n_edges)


def countable_hidden(n_dimensions: int, n_edges: int) -> int:
    """The most hidden variables that leave enough `redundancy`."""
    return max(0, math.floor(n_dimensions - math.sqrt(ENOUGH_REDUNDANCY * (n_dimensions + 2 * n_edges))))


def noise_strength(n_dimensions: int, n_samples: np.ndarray) -> np.ndarray:
    """(F,) the largest eigenvalue of white noise's sample matrix: the Marchenko-Pastur edge."""
    return (1 + np.sqrt(n_dimensions / n_samples)) ** 2
