"""Take out the convolutive part of a loud source: what its lags add within a block of frequencies.

Lags and colour change a source's pattern from bin to bin, so that a block's matrix shows one source as
several. In a loud source that part is stronger than any edge. It is the source's own signal times smooth
functions of frequency, so a regression finds it.
"""

from dataclasses import replace

import numpy as np

from lgm.arrays import Array, identity_like, library_of, on_device, on_host
from lgm.spectra import Spectra
from lgm.spectra.whittle import Blocks, count_filled, hermitian

DEGREE = 3
# Each regressor uses up a sample. They may take this share of a block's.
MOST_SAMPLES = 0.1


def without_convolutive(spectra: Spectra, blocks: Blocks, loudest: float, device: str) -> Blocks:
    """`blocks` less the convolutive part of each direction with over `loudest` times the median variance."""
    if spectra.is_real:
        return blocks
    across = np.eye(len(spectra.channels)) - blocks.reference @ np.linalg.pinv(blocks.reference)
    across, S = on_device(across, device), on_device(blocks.matrices, device)
    variances, directions = library_of(S).linalg.eigh(across @ S @ across)
    lagging, used = np.zeros_like(blocks.matrices), np.zeros(len(across))
    for f, block in enumerate(spectra.blocks()):
        m, degree = blocks.n_samples[f], min(DEGREE, block.shape[2] - 1)
        filled = on_host(variances)[f, -count_filled(blocks.n_dimensions, m) :]
        n_loud = min(int(np.sum(filled > loudest * np.median(filled))), int(MOST_SAMPLES * m / DEGREE))
        if n_loud and degree:
            scaling = spectra.subspace.shrinkage / (blocks.scales[f] * np.sqrt(spectra.n_segments))
            signals = on_device(block, device) @ on_device(scaling.astype(block.dtype), device)
            sources = signals @ directions[f, :, -n_loud:].conj()
            lagging[f] = on_host(_explained_by_lags(signals, sources, degree))
            used[f] = n_loud * degree
    return replace(
        blocks, matrices=blocks.matrices - lagging, n_samples=blocks.n_samples - used, convolutive=lagging
    )


def _explained_by_lags(signals: Array, sources: Array, degree: int) -> Array:
    """(p, p) the covariance of `signals` (..., bins, p) that `sources` (..., bins, r) times polynomials of
    frequency explain, beyond what the sources explain alone."""
    xp, grid = library_of(signals), np.linspace(-1, 1, signals.shape[-2])
    shapes = on_device(np.polynomial.legendre.legvander(grid, degree), signals.device)
    regressors = (shapes[:, :, None] * sources[..., None, :]).reshape(-1, (degree + 1) * sources.shape[-1])
    # These are the last rows of Qᴴ, where the regressors are QR: the Cholesky factor of their products is Rᴴ.
    adjoint = regressors.conj().T
    products = adjoint @ regressors
    root = xp.linalg.cholesky(products * (1 + 1e-12 * identity_like(products)))
    parts = xp.linalg.solve(root, adjoint @ signals.reshape(-1, signals.shape[-1]))[sources.shape[-1] :]
    return hermitian(parts.T @ parts.conj())
