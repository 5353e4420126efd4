"""From the rank of a fitted L to the hidden variables in it.

Two things besides hidden variables raise the rank. A hidden variable's lags and colour turn its pattern
within a block, and the turn looks like a second, weaker variable. And a component that ICA removed was
uncorrelated with the rest only on average over frequency, so at each frequency it leaves a weak trace.
"""

import numpy as np

from lgm.convex.refit import Refit
from lgm.network.limits import noise_strength
from lgm.spectra import Spectra
from lgm.trust import Trust
from lgm.whittle import Blocks

TURN_DEGREE = 3
# A trace's strength is 1 / (1 − c²), c² being the component's coherence with the rest. This allows for 0.6.
TRACE_STRENGTH = 2.5


def gain(strength: np.ndarray) -> np.ndarray:
    """The log-likelihood that a sample gains when L absorbs a direction with this d."""
    strength = np.maximum(strength, 1)
    return strength - 1 - np.log(strength)


def noise_gain(blocks: Blocks, n_found: int, trust: Trust) -> float:
    """The mean `gain` that noise could give to one more direction."""
    # Each direction already found has used up a sample as well as a dimension, and the scales one more.
    q, m = max(blocks.n_dimensions - n_found, 1), np.maximum(blocks.n_samples - n_found - 1, 1)
    # With few samples the cap adds no margin, and the edge's own Tracy-Widom spread must.
    spread = (np.sqrt(m) + np.sqrt(q)) * (m**-0.5 + q**-0.5) ** (1 / 3) / m
    noise = np.maximum(noise_strength(q, trust.capped(m)), noise_strength(q, m) + spread)
    # The second term is what the other directions gain as each channel's K adapts to them.
    return float(np.mean(gain(noise) + (noise - 1) ** 2 * (1 / q + 1 / m) / 2))


def find_hidden(spectra: Spectra, blocks: Blocks, fit: Refit, trust: Trust) -> tuple[np.ndarray, int]:
    """Loadings A (F, p, r) of the covariance (K + C)⁻¹ + AAᴴ, and how many of them are hidden variables."""
    axes, excess = _axes(blocks, fit)
    rank = axes.shape[-1]
    if not rank:
        return axes, 0
    filters = spectra.subspace.shrinkage @ ((fit.state.K + blocks.offset) @ axes / blocks.scales[:, :, None])
    strengths, loadings = [], []
    for f, coefficients in enumerate(spectra.blocks()):
        own, rotation = _own_strengths(coefficients @ filters[f].conj(), spectra.is_real)
        strengths.append(own)
        loadings.append(axes[f] * np.sqrt(excess[f]) @ rotation)
    gains = gain(np.array(strengths)).mean(axis=0)
    floors = np.where(np.arange(rank) >= rank - spectra.n_removed - fit.ranks.weak, TRACE_STRENGTH, 1)
    passes = [gains[k] > max(noise_gain(blocks, k, trust), gain(floors[k])) for k in range(rank)]
    return np.array(loadings), int(np.cumprod(passes).sum())


def _axes(blocks: Blocks, fit: Refit) -> tuple[np.ndarray, np.ndarray]:
    """The directions (F, p, r) that L absorbs apart from the reference, and each one's d − 1 (F, r)."""
    state, rank = fit.state, fit.ranks.strong
    W, excess = state.W[..., :rank], np.maximum(state.d[:, :rank] - 1, 0)
    if not blocks.n_references:
        return W, excess
    # The reference is one direction among the strongest: keep what lies across it.
    reference = W.conj().mT @ (state.K + blocks.offset) @ blocks.reference
    across = np.linalg.qr(reference, mode="complete")[0][..., 1:]
    excess, rotation = np.linalg.eigh(across.conj().mT @ (excess[:, :, None] * across))
    return W @ across @ rotation[..., ::-1], np.maximum(excess[:, ::-1], 0)


def _own_strengths(scores: np.ndarray, is_real: bool) -> tuple[np.ndarray, np.ndarray]:
    """Strengths (r,) and directions (r, r) of the factors in `scores` (segments, tapers, bins, r).

    A turn is a stronger factor's own signal times a smooth function of frequency. So take the strongest
    direction, regress those products out of what is left, and repeat.
    """
    n_segments, _, n_bins, rank = scores.shape
    degree = 0 if is_real else min(TURN_DEGREE, n_bins - 1)
    shapes = np.polynomial.legendre.legvander(np.linspace(-1, 1, n_bins), degree)
    rest, directions = scores.reshape(-1, rank) / np.sqrt(n_segments), np.eye(rank, dtype=scores.dtype)
    strengths = np.zeros(rank)
    for k in range(rank):
        values, vectors = np.linalg.eigh(rest.T @ rest.conj())
        strengths[k], vectors = values[-1], vectors[:, ::-1]
        rest, directions[:, k:] = rest @ vectors.conj(), directions[:, k:] @ vectors
        turns = (rest[:, 0].reshape(-1, n_bins, 1) * shapes).reshape(len(rest), -1)
        rest = rest[:, 1:] - turns @ np.linalg.pinv(turns.conj().T @ turns) @ (turns.conj().T @ rest[:, 1:])
    return strengths, directions
