"""Coupling with a phase that instantaneous mixing cannot produce.

Real mixing of independent sources has a real spectral matrix, whose inverse is real too. So the test asks
whether the unpenalised inverse has an imaginary part. It uses no estimator.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from lgm.spectra import Spectra

SPARE_SAMPLES = 10
MAX_STRETCHES = 40
# An echo's size is predicted from estimated patterns, so allow for twice the prediction.
ECHO_MARGIN = 2.0
LAGS = np.linspace(-0.05, 0.05, 100)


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
    q = spectra.subspace.basis.shape[1]
    return bool(not spectra.is_real and q > 1 and spectra.n_samples.min() >= q + SPARE_SAMPLES)


def find_lagged_edges(spectra: Spectra, error_rate: float) -> LaggedEdges:
    """The lagged pairs. Where there is none, the chance of marking any is at most `error_rate`."""
    p, basis = len(spectra.channels), spectra.subspace.basis
    if not can_test_lags(spectra):
        return LaggedEdges(np.zeros((p, p), bool), np.zeros((p, p)), np.zeros((p, p), bool))
    precision = basis @ np.linalg.inv(basis.T @ spectra.matrices @ basis) @ basis.T
    filters = precision / np.sqrt(np.einsum("fii->fi", precision).real)[:, :, None]
    coherency = -filters @ spectra.matrices @ filters.conj().mT

    freedom = spectra.n_samples - basis.shape[1] + 1
    variance = np.maximum(1 - np.abs(coherency) ** 2, 1e-6) / (2 * freedom[:, None, None])
    variance *= _overdispersion(spectra, filters)
    # Each block's imaginary part over its error is a t variable, so their mean square is close to an F.
    n_blocks, level = len(coherency), error_rate / math.comb(p, 2)
    bound = n_blocks * special.fdtri(n_blocks, 2 * freedom.mean(), 1 - level)

    marked = _strongest_first(coherency, np.sqrt(variance), bound)
    strength = np.sqrt(np.maximum(np.mean(coherency.imag**2 - variance, axis=0), 0))
    leads = np.zeros((p, p), bool)
    for i, j in np.argwhere(np.triu(marked)):
        leads[(i, j) if _lag(coherency[:, i, j], spectra.freqs) > 0 else (j, i)] = True
    return LaggedEdges(marked, (strength + strength.T) / 2, leads)


def _overdispersion(spectra: Spectra, filters: np.ndarray) -> np.ndarray:
    """(p, p), at least 1: how much more the imaginary part varies over time than in stationary signals.

    Bursts that two sources share, as alpha spindles and artefacts do, make a few segments outweigh the rest.
    """
    n = spectra.n_segments
    stretches = np.array_split(np.arange(n), min(n, MAX_STRETCHES))
    ratios = []
    for coefficients, block_filter, m in zip(spectra.blocks(), filters, spectra.n_samples, strict=True):
        residuals = coefficients @ block_filter.T
        rows = [residuals[stretch].reshape(-1, len(block_filter)) for stretch in stretches]
        parts = np.array([row.imag.T @ row.real for row in rows]) / n
        ratios.append(len(parts) ** 2 / max(len(parts) - 1, 1) * np.var(parts - parts.mT, axis=0) * 2 * m)
    return np.maximum(np.mean(ratios, axis=0), 1)


def _strongest_first(coherency: np.ndarray, errors: np.ndarray, bound: float) -> np.ndarray:
    """(p, p) bool: the pairs whose chi-square passes `bound`, after allowing for echoes of stronger ones.

    A source under electrode i enters the inverse spectrum with the pattern u_i of i's instantaneous partial
    coherency. So a lagged pair (i, j) echoes at (k, l) in proportion to u_ik u_jl − u_jk u_il.
    """
    patterns, unexplained = coherency.real.mean(axis=0), np.abs(coherency.imag)
    marked = np.zeros(patterns.shape, bool)
    while True:
        statistics = np.triu(np.sum((np.maximum(unexplained, 0) / errors) ** 2, axis=0) * ~marked, 1)
        i, j = np.unravel_index(statistics.argmax(), statistics.shape)
        if statistics[i, j] <= bound:
            return marked
        marked[i, j] = marked[j, i] = True
        echo = np.outer(patterns[i], patterns[j])
        unexplained -= ECHO_MARGIN * np.abs(coherency.imag[:, i, j, None, None] * (echo - echo.T))


def _lag(coherency: np.ndarray, freqs: np.ndarray) -> float:
    """The τ, positive if the first channel leads, for which r + a·exp(2πiντ) best fits `coherency` (F,).

    The coupling a can have either sign, so the imaginary part alone cannot tell who leads. The instantaneous
    part r is held weakly to zero, and of lags that fit alike the shortest wins.
    """
    waves = np.exp(2j * np.pi * LAGS[:, None] * freqs)
    held = len(freqs) + 0.5
    overlap, total = waves.real.sum(axis=1), coherency.real.sum()
    explained = ((waves.conj() @ coherency).real - overlap * total / held) ** 2 / (
        len(freqs) - overlap**2 / held
    )
    return float(LAGS[np.argmax(explained * (1 - 4 * np.abs(LAGS)))])
