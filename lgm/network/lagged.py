"""Coupling with a phase that instantaneous mixing cannot produce.

Real mixing of independent sources has a real spectral matrix, whose inverse is real too. So the test asks
whether the unpenalised inverse has an imaginary part. It uses no estimator.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from lgm.spectra import Spectra

MAX_STRETCHES = 40
SPARE_SAMPLES = 10


@dataclass(frozen=True, eq=False)
class LaggedEdges:
    """Attributes, each (p, p):
    marked: the lagged pairs.
    strength: the root mean square over blocks of imaginary partial coherency, less what noise gives.
    leads: whether channel i leads channel j, for the marked pairs.
    """

    marked: np.ndarray
    strength: np.ndarray
    leads: np.ndarray


def can_test_lags(spectra: Spectra) -> bool:
    """Lags need phases, and enough samples to invert each block."""
    return not spectra.is_real and spectra.n_samples.min() >= len(spectra.channels) + SPARE_SAMPLES


def find_lagged_edges(spectra: Spectra, error_rate: float) -> LaggedEdges:
    p = len(spectra.channels)
    if not can_test_lags(spectra):
        return LaggedEdges(np.zeros((p, p), bool), np.zeros((p, p)), np.zeros((p, p), bool))
    coherency, p_values = _test_pairs(spectra)
    strength = np.sqrt(np.maximum(np.mean(coherency.imag**2 - _noise(spectra)[:, None, None] / 2, axis=0), 0))
    marked = _without_echoes(p_values < error_rate / math.comb(p, 2), coherency)
    return LaggedEdges(marked, strength, marked & (coherency.imag.sum(axis=0) > 0))


def _noise(spectra: Spectra) -> np.ndarray:
    """(F,) the variance of a partial coherency that is zero."""
    return 1 / (spectra.n_samples - spectra.subspace.basis.shape[1] + 1)


def _test_pairs(spectra: Spectra) -> tuple[np.ndarray, np.ndarray]:
    """Partial coherency (F, p, p), and the p-values (p, p) of its imaginary part being zero in all blocks."""
    basis, n = spectra.subspace.basis, spectra.n_segments
    precision = basis @ np.linalg.inv(basis.T @ spectra.matrices @ basis) @ basis.T
    root = np.sqrt(np.einsum("fii->fi", precision).real)
    coherency = -precision / (root[:, :, None] * root[:, None])
    variance = np.maximum(1 - np.abs(coherency) ** 2, 1e-12) * _noise(spectra)[:, None, None] / 2
    statistic = np.mean(coherency.imag**2 / variance, axis=0)
    p_values = stats.f.sf(statistic, len(root), 2 * len(root) / _noise(spectra).mean())
    return coherency, p_values


def _without_echoes(significant: np.ndarray, coherency: np.ndarray) -> np.ndarray:
    return significant & ~np.eye(len(significant), dtype=bool)
