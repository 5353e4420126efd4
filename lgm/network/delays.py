"""The delays of an amplifier that samples its channels in turn, each within one sample period.

Delays τ turn a real spectral matrix Σ into D Σ Dᴴ, with D = diag(exp(iωτ)). They are fitted by turning it
back until it is as real as it can be.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, optimize

from lgm.spectra import Spectra

MAX_STEPS = 20
# The spread of the eigenvalues that Gauss-Newton steps cross quickly.
EASY_RANGE = 30.0


@dataclass(frozen=True, eq=False)
class Aligned:
    """Spectral matrices with some delays undone.

    Attributes:
        spectra: the recording's.
        recorded: (F, p, p) its matrices within their subspace, with a mean diagonal of 1.
        projection: (p, p) onto that subspace.
        lost: (p, r) orthonormal patterns along which they say nothing, such as the reference's.
        delays: (p,) in seconds.
        mixed: whether those patterns were subtracted after the delays. Undoing the delays then makes them
            complex, so that their real and imaginary parts are both lost.
    """

    spectra: Spectra
    recorded: np.ndarray
    projection: np.ndarray
    lost: np.ndarray
    delays: np.ndarray
    mixed: bool = False

    @classmethod
    def as_recorded(cls, spectra: Spectra) -> "Aligned":
        basis = spectra.subspace.basis
        projection = basis @ basis.T
        matrices = projection @ spectra.matrices.real @ projection + 1j * (
            projection @ spectra.matrices.imag @ projection
        )
        matrices /= np.einsum("fii->f", matrices).real[:, None, None] / len(basis)
        return cls(spectra, matrices, projection, linalg.null_space(basis.T), np.zeros(len(basis)))

    def referenced_afterwards(self) -> "Aligned | None":
        """The same, allowing for a new reference after the delays. None if that leaves too few directions."""
        lost, common = self.lost, self.spectra.common_mode
        if common is not None and not self.spectra.subspace.reference.size:
            lost = linalg.orth(np.column_stack([lost, common]))
        return replace(self, lost=lost, mixed=True) if len(lost) - 2 * lost.shape[1] >= 2 else None

    @cached_property
    def rotation(self) -> np.ndarray:
        """(F, p) the diagonal of Dᴴ."""
        return np.exp(-2j * np.pi * np.outer(self.spectra.freqs, self.delays))

    @cached_property
    def matrices(self) -> np.ndarray:
        """(F, p, p) M = Dᴴ S D."""
        return self.rotation[:, :, None] * self.recorded * self.rotation[:, None].conj()

    @property
    def precision(self) -> np.ndarray:
        """(F, p, p) K, the inverse of Re M on the contrasts that no lost pattern reaches."""
        return self._inverse[0]

    @cached_property
    def _patterns(self) -> np.ndarray:
        """(F, p, r), or (F, p, 2r) if mixed: the real patterns that are lost."""
        turned = self.rotation[:, :, None] * self.lost
        return (
            np.dstack([turned.real, turned.imag]) if self.mixed else np.broadcast_to(self.lost, turned.shape)
        )

    @cached_property
    def _inverse(self) -> tuple[np.ndarray, np.ndarray]:
        """K, and the generalised least-squares fit (F, patterns, p) of the lost patterns."""
        patterns = self._patterns
        inverse = np.linalg.inv(self.matrices.real + patterns @ patterns.mT)
        weighted = inverse @ patterns
        fit = np.linalg.pinv(patterns.mT @ weighted, 1e-12, hermitian=True) @ weighted.mT
        return inverse - weighted @ fit, fit

    def approached(self, least_gain: float) -> "Aligned":
        """Fitted from afar. A loud source flattens the misfit but for a narrow well about the true delays.

        So the loud directions are turned down, which delays commute with, and let back in stages.
        """
        values, vectors = np.linalg.eigh(self.recorded)
        cap, delays = (
            EASY_RANGE * np.median(values[:, self.lost.shape[1] :], axis=1, keepdims=True),
            self.delays,
        )
        while np.median(values[:, -1:] / cap) > 1:
            quieter = (vectors * np.minimum(values, cap)[:, None]) @ vectors.conj().mT
            delays = replace(self, recorded=quieter, delays=delays).fitted(least_gain).delays
            cap = cap * EASY_RANGE
        return replace(self, delays=delays).fitted(least_gain)

    def fitted(self, least_gain: float = 1.0) -> "Aligned":
        """With better delays, by Gauss-Newton steps until one gains less chi-square than `least_gain`."""
        period = 1 / (self.spectra.sfreq or 2 * self.spectra.band[1])
        aligned = self
        for _ in range(MAX_STEPS):
            gradient, normal = aligned._normal_equations()
            # The slight ridge settles the common shift, and the delays of channels that share nothing.
            curvatures, axes = np.linalg.eigh(period**2 * normal)
            roots = np.sqrt(np.maximum(curvatures, 0) + 1)
            target = period * (gradient + normal @ aligned.delays) @ axes / roots
            delays = period * optimize.lsq_linear((axes * roots).T, target, (-0.5, 0.5), "bvls").x
            step, aligned = delays - aligned.delays, replace(aligned, delays=delays)
            if step @ (2 * gradient - normal @ step) < least_gain:
                break
        return aligned

    def _normal_equations(self) -> tuple[np.ndarray, np.ndarray]:
        """g (p,) and N (p, p): further delays δ lower χ² = Σ m ‖K^½ (Im M) K^½‖² by 2gᵀδ − δᵀNδ.

        They add ω(δΣ − Σδ) to Im M, where Σ is the real spectrum before any reference. It enters as H = ΣK.
        """
        real, precision = self.matrices.real, self.precision
        imaginary, spread = self.matrices.imag @ precision, real @ precision
        if self.mixed:
            # What was subtracted is whatever makes H real along the lost patterns.
            along_real, along_imaginary = np.split(self._inverse[1] @ imaginary, 2, axis=1)
            spread += self._patterns @ np.concatenate([-along_imaginary, along_real], axis=1)
        omega, m = 2 * np.pi * self.spectra.freqs, self.spectra.n_samples
        gradient = -np.einsum("f,fik,fki->k", 2 * m * omega, imaginary, spread)
        curvature = precision * (spread @ real @ spread.mT) - spread * spread.mT
        return gradient, np.einsum("f,fij->ij", 2 * m * omega**2, curvature)
