"""The precision of nearly equal channels, which the models take as known.

A prior that let K come so close to singular would also let a web of edges imitate hidden variables. So most
of such a pair's precision is read from the data, and K holds the rest.
"""

import numpy as np

from lgm.estimators.convex.refit import usable_diagonal
from lgm.spectra.loudness import outer
from lgm.spectra.whittle import Blocks, hermitian

# K's bound keeps a pair's partial coherence below 0.9, and begins to bend it here.
NEAR_COPY = 0.8
# The partial coherence that is left to K.
LEFT = 0.6


def split_near_copies(blocks: Blocks) -> tuple[np.ndarray, np.ndarray]:
    """The part of such pairs' precision that is taken as known, and what it leaves of the sample's.

    Both are (F, p, p), and zero outside the pairs' own rows and columns.
    """
    known, rest = np.zeros((2, *blocks.matrices.shape), blocks.matrices.dtype)
    if blocks.n_samples.min() < 2 * blocks.n_dimensions:  # the inverse is mostly noise
        return known, rest
    precision = hermitian(np.linalg.inv(blocks.matrices)) - blocks.offset
    scales = outer(np.sqrt(usable_diagonal(precision)))
    coherency = precision / scales * ~np.eye(known.shape[-1], dtype=bool)
    sizes = np.sqrt(np.mean(np.abs(coherency) ** 2, axis=0))
    for i, j in enumerate(sizes.argmax(axis=1)):
        if i < j and sizes[j].argmax() == i and NEAR_COPY < sizes[i, j] < 1:
            # The pair's eigenvalues are 1 ± |c|. The larger is cut until their ratio is that of LEFT.
            c, own = coherency[:, i, j], np.s_[:, [[i], [j]], [i, j]]
            size, phase = np.abs(c).clip(1e-9, 1 - 1e-6), np.sign(c)
            cut = (1 + size - (1 - size) * (1 + LEFT) / (1 - LEFT)).clip(0) / 2
            known[own] = scales[own] * _pair(cut, cut * phase)
            rest[own] = scales[own] * _pair(1 - cut, (size - cut) * phase)
    return known, rest


def _pair(own: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """(F, 2, 2) Hermitian, from its diagonal and its upper entry (F,)."""
    return np.moveaxis(np.array([[own, shared], [shared.conj(), own]]), -1, 0)
