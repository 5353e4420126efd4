"""From the rank of a fitted L to the hidden variables in it.

Cleaning raises the rank too. A component that ICA removed was uncorrelated with the rest only on average
over frequency, so at each frequency it leaves a weak trace.
"""

import numpy as np

from lgm.arrays import on_host
from lgm.estimators.convex.refit import Refit
from lgm.network.limits import noise_strength
from lgm.spectra.whittle import Blocks
from lgm.trust import Trust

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


def find_hidden(blocks: Blocks, fit: Refit, n_removed: int, trust: Trust) -> tuple[np.ndarray, int]:
    """Loadings A (F, p, r) of the covariance (K + C)⁻¹ + AAᴴ, and how many of them are hidden variables."""
    axes, excess = _axes(blocks, fit)
    rank, gains = axes.shape[-1], gain(1 + excess).mean(axis=0)
    floors = np.where(np.arange(rank) >= rank - n_removed - fit.ranks.weak, TRACE_STRENGTH, 1)
    passes = [gains[k] > max(noise_gain(blocks, k, trust), gain(floors[k])) for k in range(rank)]
    return axes * np.sqrt(excess)[:, None], int(np.cumprod(passes).sum())


def _axes(blocks: Blocks, fit: Refit) -> tuple[np.ndarray, np.ndarray]:
    """The directions (F, p, r) that L absorbs apart from the reference, and each one's d − 1 (F, r)."""
    rank = fit.ranks.strong
    W, excess = on_host(fit.state.W)[..., :rank], np.maximum(fit.d[:, :rank] - 1, 0)
    if not blocks.n_references:
        return W, excess
    # The reference is one direction among the strongest: keep what lies across it.
    reference = W.conj().mT @ (fit.K + blocks.offset) @ blocks.reference
    across = np.linalg.qr(reference, mode="complete")[0][..., 1:]
    excess, rotation = np.linalg.eigh(across.conj().mT @ (excess[:, :, None] * across))
    return W @ across @ rotation[..., ::-1], np.maximum(excess[:, ::-1], 0)
