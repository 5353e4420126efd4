"""The delays of an amplifier that samples its channels in turn, each within one sample period.

Delays τ turn a real spectral matrix Σ into D Σ Dᴴ, with D = diag(exp(iωτ)). They are fitted by turning it
back until it is as real as it can be.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, optimize

from lgm.arrays import Array, diagonals, library_of, on_device, on_host
from lgm.spectra import Spectra

MAX_STEPS = 20
# The share of their power that the default tapers take from outside their own width.
LEAKAGE = 0.015
# The spread of the eigenvalues that Gauss-Newton steps cross quickly.
EASY_RANGE = 30.0


@dataclass(frozen=True, eq=False)
class Aligned:
    """Spectral matrices with some delays undone.

    Attributes:
        spectra: the recording's.
        recorded: (F, p, p) its matrices within their subspace, with a mean diagonal of 1. These, and all
            that follows from them, are on the device that computes.
        projection: (p, p) onto that subspace.
        lost: (p, r) orthonormal patterns along which they say nothing, such as the reference's.
        delays: (p,) in seconds.
        mixed: whether those patterns were subtracted after the delays. Undoing the delays then makes them
            complex, so that their real and imaginary parts are both lost.
    """

    spectra: Spectra
    recorded: Array
    projection: np.ndarray
    lost: np.ndarray
    delays: np.ndarray
    mixed: bool = False

    @classmethod
    def as_recorded(cls, spectra: Spectra, device: str = "cpu") -> "Aligned":
        basis = spectra.subspace.basis
        projection = basis @ basis.T
        P, S = on_device(projection, device), on_device(spectra.matrices, device)
        matrices = P @ S.real @ P + 1j * (P @ S.imag @ P)
        matrices /= diagonals(matrices).mean(axis=1)[:, None, None]
        return cls(spectra, matrices, projection, linalg.null_space(basis.T), np.zeros(len(basis)))

    def referenced_afterwards(self) -> "Aligned | None":
        """The same, allowing for a new reference after the delays. None if that leaves too few directions."""
        lost, common = self.lost, self.spectra.common_mode
        if common is not None and not self.spectra.subspace.reference.size:
            lost = linalg.orth(np.column_stack([lost, common]))
        return replace(self, lost=lost, mixed=True) if _leaves_a_pair(lost) else None

    def beside_leakage(self) -> "Aligned":
        """The same without the loudest direction, if what the tapers let in of it would outweigh a usual one.

        That part comes from other frequencies and has their phase, so undoing the delays makes it lag.
        """
        variances, directions = np.linalg.eigh(on_host(self.matrices.real).mean(axis=0))
        leaked = LEAKAGE * variances[-1] * np.var(2 * np.pi * self.spectra.band[1] * self.delays)
        lost = linalg.orth(np.column_stack([self.lost, self.projection @ directions[:, -1]]))
        return replace(self, lost=lost) if leaked > np.median(variances) and _leaves_a_pair(lost) else self

    @property
    def xp(self) -> Any:
        return library_of(self.recorded)

    def beside(self, values: np.ndarray) -> Array:
        """`values` on the same device."""
        return on_device(values, self.recorded.device)

    @cached_property
    def rotation(self) -> np.ndarray:
        """(F, p) the diagonal of Dᴴ."""
        return np.exp(-2j * np.pi * np.outer(self.spectra.freqs, self.delays))

    @cached_property
    def matrices(self) -> Array:
        """(F, p, p) M = Dᴴ S D."""
        rotation = self.beside(self.rotation)
        return rotation[:, :, None] * self.recorded * rotation[:, None].conj()

    @property
    def precision(self) -> Array:
        """(F, p, p) K, the inverse of Re M on the contrasts that no lost pattern reaches."""
        return self._inverse[0]

    @cached_property
    def _patterns(self) -> Array:
        """(F, p, r), or (F, p, 2r) if mixed: the real patterns that are lost."""
        turned = self.rotation[:, :, None] * self.lost
        return self.beside(
            np.dstack([turned.real, turned.imag]) if self.mixed else np.broadcast_to(self.lost, turned.shape)
        )

    @cached_property
    def _inverse(self) -> tuple[Array, Array]:
        """K, and the generalised least-squares fit (F, patterns, p) of the lost patterns."""
        patterns = self._patterns
        inverse = self.xp.linalg.inv(self.matrices.real + patterns @ patterns.mT)
        weighted = inverse @ patterns
        fit = self.xp.linalg.pinv(patterns.mT @ weighted, rtol=1e-12, hermitian=True) @ weighted.mT
        return inverse - weighted @ fit, fit

    def approached(self, least_gain: float) -> "Aligned":
        """Fitted from afar. A loud source flattens the misfit but for a narrow well about the true delays.

        So the loud directions are turned down, which delays commute with, and let back in stages.
        """
        rising, vectors = self.xp.linalg.eigh(self.recorded)
        values, delays = on_host(rising), self.delays
        cap = EASY_RANGE * np.median(values[:, self.lost.shape[1] :], axis=1, keepdims=True)
        while np.median(values[:, -1:] / cap) > 1:
            quieter = (vectors * self.beside(np.minimum(values, cap))[:, None]) @ vectors.conj().mT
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
            along, r = self._inverse[1] @ imaginary, self.lost.shape[1]
            spread += self._patterns @ self.xp.concatenate([-along[:, r:], along[:, :r]], axis=1)
        omega, m = 2 * np.pi * self.spectra.freqs, self.spectra.n_samples
        gradient = -(2 * m * omega) @ on_host(self.xp.einsum("fik,fki->fk", imaginary, spread))
        curvature = precision * (spread @ real @ spread.mT) - spread * spread.mT
        return gradient, on_host(self.xp.einsum("f,fij->ij", self.beside(2 * m * omega**2), curvature))


def _leaves_a_pair(lost: np.ndarray) -> bool:
    """Whether two directions remain beside the real and the imaginary parts of these patterns (p, r)."""
    return len(lost) - 2 * lost.shape[1] >= 2
