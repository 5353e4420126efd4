"""A test of every pair at once, by flipping the signs of segments.

Where two channels are unrelated, a segment's cross-spectrum is as likely as its negative. Where they have no
lag, the same holds for its imaginary part. Neither needs the signals to be stationary or Gaussian.
"""

import numpy as np

from lgm.errors import InputError
from lgm.spectra import Spectra

# The flips that are expected beyond the test's level. Fewer would leave its threshold to chance.
FLIPS_BEYOND, MOST_FLIPS = 20, 10_000


def segment_products(spectra: Spectra, filters: np.ndarray | None = None) -> np.ndarray:
    """(n, F, E) what each distinct segment adds to the pairs i < j, after `filters` (F, p, p) if given."""
    pairs, products = np.triu_indices(len(spectra.channels), 1), []
    for f, block in enumerate(spectra.blocks()):
        rows = block.reshape(len(block), -1, block.shape[-1])
        rows = rows if filters is None else rows @ filters[f].T
        products.append((rows.mT @ rows.conj())[:, *pairs])
    # A resample's copies of one segment flip together.
    copies = np.unique(spectra.segment_ids)[:, None] == spectra.segment_ids
    return np.tensordot(copies, np.stack(products, axis=1), 1)


def familywise_p(products: np.ndarray, error_rate: float, deflation: np.ndarray | float = 1.0) -> np.ndarray:
    """(E,) p-values that the `products` (n, F, E) have no mean, by Westfall and Young's step-down rule.

    The statistic is Σ_f |Σ_s z|² / Σ_s |z|². Its observed terms are multiplied by `deflation` (F,).
    """
    if 2.0 ** (1 - len(products)) > error_rate:
        needed = int(np.ceil(1 - np.log2(error_rate)))
        raise InputError(f"Testing the pairs needs {needed} segments, and there are {len(products)}.")
    n_flips = min(round(FLIPS_BEYOND / error_rate), MOST_FLIPS) - 1
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (n_flips, len(products)))
    scaled = products / np.maximum(np.linalg.norm(products, axis=0), np.finfo(float).tiny)
    observed = (np.abs(scaled.sum(axis=0)).T ** 2 * deflation).sum(axis=1)
    weakest_first, chance = np.argsort(observed), np.zeros((n_flips, len(observed)))
    for block in scaled[..., weakest_first].swapaxes(0, 1):
        chance += np.abs(signs @ block) ** 2
    beyond = np.sum(np.maximum.accumulate(chance, axis=1) >= observed[weakest_first] * (1 - 1e-9), axis=0)
    p_values = np.empty(len(observed))
    p_values[weakest_first] = np.maximum.accumulate((1 + beyond[::-1]) / (1 + n_flips))[::-1]
    return p_values
