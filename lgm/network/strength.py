"""A continuous partial coherence for every pair of channels, edge or not.

A fit sets most of K to zero. One Newton step with every pair set free undoes that choice (Janková and van de
Geer, Electron J Stat 9:1205, 2015). With Σ the fitted spectral matrix and S the observed one,

    K̂_ij = K_ij + [P (Σ − S) P]_ij / (t_i t_j),

where P is K on the contrasts that no hidden variable, reference or removed direction reaches, and
t = diag(P K⁻¹) is how much of each channel lies in those.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lgm.arrays import Array, diagonals, library_of, on_device, on_host
from lgm.spectra import Spectra
from lgm.spectra.loudness import outer
from lgm.spectra.whittle import loadings_from_low_rank

if TYPE_CHECKING:
    from lgm.network.models import PrecisionModel

# Of a channel that hidden variables nearly fill, little but noise is left. It is not amplified further.
LEAST_LEFT = 1 / 3


@dataclass(frozen=True, eq=False)
class OneStep:
    """Attributes, each (F, p, p) and on the scale where K has a unit diagonal:
    sparse: K.
    filters: P / t, for the coefficients as they are in the spectra; on the device that computed it.
    expected: what they give of Σ.
    """

    sparse: np.ndarray
    filters: Array
    expected: np.ndarray

    @classmethod
    def of(cls, model: "PrecisionModel", device: str = "cpu") -> "OneStep":
        given = model.sparse, model.low_rank, model.offset, model.scales[:, :, None] * model.basis
        K, L, C, contrasts = (on_device(x.astype(np.result_type(*given)), device) for x in given)
        xp = library_of(K)
        P = contrasts @ xp.linalg.solve(contrasts.mT @ xp.linalg.solve(K, contrasts), contrasts.mT)
        if model.n_hidden:
            A = loadings_from_low_rank(K, L, model.n_hidden)
            seen = P @ A
            P = P - seen @ xp.linalg.pinv(A.conj().mT @ seen, rtol=1e-9, hermitian=True) @ seen.conj().mT
        roots, left = xp.sqrt(diagonals(K)), diagonals(xp.linalg.solve(K, P)).clip(LEAST_LEFT)
        P = P / (roots * left)[:, :, None]
        expected = P @ xp.linalg.solve(K - L + C, P.conj().mT)
        return cls(on_host(K / outer(roots)), P / on_device(model.scales, device)[:, None], on_host(expected))

    def filtered(self, matrices: np.ndarray) -> np.ndarray:
        """What the filters give of spectral `matrices` (..., F, p, p)."""
        return on_host(self.filters @ on_device(matrices, self.filters.device) @ self.filters.conj().mT)

    def energies(self, filtered: np.ndarray, n_samples: np.ndarray) -> np.ndarray:
        """(..., p, p) |K̂|² as a mean over blocks, less what noise adds to it, from `n_samples` (..., F).

        Each channel keeps the power that the fit gave it, so that a louder channel is no stronger pair.
        """
        power = np.einsum("fii->fi", self.expected).real.clip(1e-12)
        gains = np.sqrt(power / np.einsum("...ii->...i", filtered).real.clip(1e-12))
        stepped = self.sparse + self.expected - filtered * gains[..., None] * gains[..., None, :]
        noise = outer(power) / n_samples[..., None, None]
        return np.mean(stepped.real**2 + stepped.imag**2 - noise, axis=-3)


def as_strength(energies: np.ndarray, spectra: Spectra) -> np.ndarray:
    """(..., p, p) a root that stays positive where noise has taken `energies` below zero.

    It bends over their standard error, as the band and the length alone give it. So it is the same rising
    function for all recordings of a study, and adds no bias to a test of ranks.
    """
    error = np.sqrt(len(spectra.limits)) / ((spectra.band[1] - spectra.band[0]) * spectra.seconds)
    squares = (energies + np.hypot(energies, error)) / 2
    return np.sqrt(np.minimum((squares + squares.mT) / 2, 1)) * ~np.eye(energies.shape[-1], dtype=bool)


def pair_strengths(model: "PrecisionModel", spectra: Spectra, device: str = "cpu") -> np.ndarray:
    """(p, p) for a model that was fitted to these spectra."""
    step = OneStep.of(model, device)
    return as_strength(step.energies(step.filtered(spectra.matrices), spectra.n_samples), spectra)


def marginal_energies(matrices: np.ndarray, basis: np.ndarray, shrinkage: float) -> np.ndarray:
    """(..., p, p) the squared partial coherence, with the hidden variables left in, as a mean over blocks.

    The spectral `matrices` (..., F, q, q) are of the contrasts `basis` (p, q). They are shrunk toward their
    mean eigenvalue, since the weakest directions would otherwise decide, and those are mostly sensor noise.
    """
    q = basis.shape[1]
    level = np.einsum("...ii->...", matrices).real[..., None, None] / q
    precision = basis @ np.linalg.inv((1 - shrinkage) * matrices + shrinkage * level * np.eye(q)) @ basis.T
    squares = np.abs(precision) ** 2 / outer(np.einsum("...ii->...i", precision).real + 1e-12 / level[..., 0])
    return np.mean(squares + squares.mT, axis=-3) / 2 * ~np.eye(len(basis), dtype=bool)
