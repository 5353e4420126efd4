"""Weights that let every frequency and every segment of a band count alike."""

from itertools import pairwise

import numpy as np

# A segment with less than this share of the mean power is not amplified any further.
QUIETEST = 0.05
# Against the largest variance. Fewer samples than channels leave directions with none.
EMPTY = 1e-10


def level_weights(
    coefficients: np.ndarray, bounds: np.ndarray, n_training: int
) -> tuple[np.ndarray, np.ndarray]:
    """The inverse power of each bin (B,), summing to 1 in each block, and of each segment (segments,).

    `coefficients` are (segments, tapers, B, q), and the first `n_training` segments set the levels.
    """
    powers = [_even_power(coefficients[:, :, a:b], n_training) for a, b in pairwise(bounds)]
    inverses = [1 / power[:n_training].mean(axis=0) for power in powers]
    by_segment = np.mean(np.hstack(powers) * np.concatenate(inverses), axis=1)
    return np.concatenate([one / one.sum() for one in inverses]), 1 / np.maximum(by_segment, QUIETEST)


def _even_power(block: np.ndarray, n_training: int) -> np.ndarray:
    """(segments, bins) the power once no direction is louder than the median one.

    The plain power would be a loud source's, whose colour and bursts say nothing of the other directions.
    """
    rows = block[:n_training].reshape(-1, block.shape[-1])
    variances, directions = np.linalg.eigh(rows.conj().T @ rows)
    median = np.median(variances[variances > EMPTY * variances[-1]])
    even = block.reshape(-1, block.shape[-1]) @ (directions / np.sqrt(np.maximum(variances, median)))
    return (even.real**2 + even.imag**2).reshape(block.shape).mean(axis=(1, 3))
