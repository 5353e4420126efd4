"""The Whittle likelihood of spectra that lack some directions, in the form that estimators fit.

With Ω = K − L + C, the log-likelihood is Σ_f weight_f [log det Ω_f − tr(S_f Ω_f)].

- Removed directions N enter through a known precision C = N T Nᴴ. As T grows, log det Ω tends to
  log det Qᴴ(K − L)Q plus a constant: the exact likelihood on the subspace Q that the data fill.
- A reference is a hidden variable with a known pattern g and an arbitrarily large variance. S gets that
  variance, so a fitted L has one more rank than there are hidden variables.
"""

from dataclasses import dataclass

import numpy as np

from lgm.arrays import Array, identity_like, library_of, on_device, on_host
from lgm.spectra import Spectra, Subspace

# Against the median direction's. Much smaller makes the certificate harder to get.
REMOVED_VARIANCE = 5e-3
REFERENCE_VARIANCE = 1e3


@dataclass(frozen=True, eq=False)
class Blocks:
    """Spectral matrices on a common scale.

    Attributes:
        matrices: (F, p, p) S, with unit diagonal before the reference's variance is added.
        offset: (F, p, p) C; zero where nothing was removed.
        scales: (F, p) the amplitudes that the channels were divided by.
        reference: (F, p, 1) the unit pattern g, or (F, p, 0).
        n_samples: (F,) effective samples.
        n_dimensions: the directions that hold information.
        convolutive: (F, p, p) the lagged part of loud sources that was taken out of S, if any.
    """

    matrices: np.ndarray
    offset: np.ndarray
    scales: np.ndarray
    reference: np.ndarray
    n_samples: np.ndarray
    n_dimensions: int
    convolutive: np.ndarray | None = None

    @property
    def n_references(self) -> int:
        return self.reference.shape[-1]

    @property
    def parts(self) -> int:
        """The real numbers in an entry: 2 for complex matrices, else 1."""
        return 2 if np.iscomplexobj(self.matrices) else 1

    @property
    def weights(self) -> np.ndarray:
        """(F,) each block's weight in the log-likelihood. A real sample is worth half a complex one."""
        return self.n_samples * self.parts / 2


def standardize(spectra: Spectra, subspace: Subspace | None = None, device: str = "cpu") -> Blocks:
    """The blocks of `spectra`, on their own subspace unless another is given.

        blocks = lgm.standardize(spectra)  # blocks.matrices, blocks.offset, blocks.scales

    The likelihood is that of Whittle, Ark Mat 2:423, 1953.

    `device` computes it. The result is NumPy arrays.
    """
    subspace = subspace or spectra.subspace
    removed, weights = subspace.removed, subspace.weights
    scales = amplitudes(spectra)
    outer_scales = scales[:, :, None] * scales[:, None]

    # The copula leaks a little power into the removed directions: take it out again.
    shrink = on_device(subspace.shrinkage.astype(spectra.matrices.dtype), device)
    n_dimensions = len(removed) - subspace.n_removed - subspace.reference.shape[-1]
    S = on_device(spectra.matrices, device)
    variances = on_host(library_of(S).linalg.eigvalsh(S))
    typical = np.median(variances[:, -count_filled(n_dimensions, spectra.n_samples) :], axis=1)
    floor = REMOVED_VARIANCE * typical[:, None, None] * ((removed * weights) @ removed.T)
    matrices = on_host(shrink @ S @ shrink) + floor
    weighted = removed * np.sqrt(weights)
    offset = weighted @ np.linalg.inv(removed.T @ matrices @ removed) @ weighted.T

    reference = subspace.reference / scales[:, :, None]
    reference = reference / np.linalg.norm(reference, axis=1, keepdims=True)
    matrices = matrices / outer_scales + REFERENCE_VARIANCE * reference @ reference.mT
    return Blocks(
        matrices=hermitian(matrices),
        offset=hermitian(offset * outer_scales),
        scales=scales,
        reference=reference.astype(matrices.dtype),
        n_samples=spectra.n_samples,
        n_dimensions=n_dimensions,
    )


def count_filled(n_dimensions: int, n_samples: np.ndarray) -> int:
    """How many directions have any variance in all of the blocks with these `n_samples`."""
    return max(1, min(n_dimensions, int(n_samples.min())))


def amplitudes(spectra: Spectra) -> np.ndarray:
    """(F, p) what `standardize` divides the channels by."""
    return np.sqrt(np.einsum("fii->fi", spectra.matrices).real)


def hermitian(matrices: Array) -> Array:
    return (matrices + matrices.conj().mT) / 2


def partial_coherence(precision: np.ndarray) -> np.ndarray:
    """(p, p): |K_ij| / √(K_ii K_jj) of K (F, p, p), as a root mean square over blocks; zero diagonal."""
    diagonal = np.einsum("fii->fi", precision).real
    squared = np.abs(precision) ** 2 / (diagonal[:, :, None] * diagonal[:, None])
    return np.sqrt(squared.mean(axis=0)) * (1 - np.eye(precision.shape[-1]))


def low_rank_from_loadings(sparse: Array, loadings: Array) -> Array:
    """The L (F, p, p) for which (K − L)⁻¹ = K⁻¹ + AAᴴ, given K (F, p, p) and the loadings A (F, p, r)."""
    coupling = sparse @ loadings
    hidden_precision = identity_like(loadings) + loadings.conj().mT @ coupling
    return hermitian(coupling @ library_of(sparse).linalg.solve(hidden_precision, coupling.conj().mT))


def loadings_from_low_rank(
    sparse: Array, low_rank: Array, rank: int, reference: np.ndarray | None = None
) -> Array:
    """The `rank` strongest columns of A (F, p, rank), where (K − L)⁻¹ = K⁻¹ + AAᴴ.

    A pattern is known only up to a multiple of the `reference` g (F, p, 1). This picks the one that owes
    nothing to it, gᴴKA = 0, and leaves out the reference's own column.
    """
    xp, identity = library_of(sparse), identity_like(sparse)
    root = xp.linalg.cholesky(sparse)
    inverse_root = xp.linalg.inv(root)
    excess = xp.linalg.inv(identity - inverse_root @ low_rank @ inverse_root.conj().mT) - identity
    if reference is not None and reference.size:
        direction = root.conj().mT @ on_device(reference, sparse.device)
        direction = direction / xp.linalg.norm(direction, axis=1, keepdims=True)
        others = identity - direction @ direction.conj().mT
        excess = others @ excess @ others
    strengths, directions = xp.linalg.eigh(hermitian(excess))
    columns = directions * xp.sqrt(strengths.clip(0))[:, None]
    return inverse_root.conj().mT @ xp.flip(columns, (-1,))[..., :rank]


def log_likelihood(matrices: np.ndarray, covariance: np.ndarray, n_samples: np.ndarray) -> float:
    """Mean Gaussian log-density per sample and dimension, for sample and model matrices (F, q, q)."""
    q = matrices.shape[-1]
    misfit = (
        np.linalg.slogdet(covariance)[1] + np.einsum("fii->f", np.linalg.solve(covariance, matrices)).real
    )
    density = (
        -(misfit / q + np.log(np.pi)) if np.iscomplexobj(matrices) else -(misfit / q + np.log(2 * np.pi)) / 2
    )
    return float(np.average(density, weights=n_samples))
