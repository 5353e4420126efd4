"""How far each pair's imaginary part lies from zero."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lgm.arrays import diagonals, on_host
from lgm.network.delays import Aligned

# The filters are this power of the inverse spectrum. 1 suits a source that reaches one electrode, and ½ one
# that spreads as widely as the background. Any real filters leave instantaneous mixing real.
FOCUS = 2 / 3
MAX_STRETCHES = 40


@dataclass(frozen=True, eq=False)
class Evidence:
    """Attributes:
    filters: (F, p, p) real; row i brings out the source under electrode i, with a variance of 1.
    imaginary: (F, p, p) the imaginary coherency of the filtered signals.
    variance: (F, p, p) its variance in stationary signals without a lag.
    """

    aligned: Aligned
    filters: np.ndarray
    imaginary: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, aligned: Aligned) -> "Evidence":
        values, vectors = aligned.xp.linalg.eigh(aligned.precision)
        filters = (vectors * values.clip(0)[:, None] ** FOCUS) @ vectors.mT
        real = filters @ aligned.matrices.real @ filters
        scales = diagonals(real).clip(1e-12)[:, :, None] ** 0.5
        filters, real = filters / scales, on_host(real / scales / scales.mT)
        variance = np.maximum(1 - real**2, 1e-6) / (2 * aligned.spectra.n_samples[:, None, None] - 1)
        return cls(aligned, on_host(filters), on_host(filters @ aligned.matrices.imag @ filters.mT), variance)

    @cached_property
    def chi_square(self) -> np.ndarray:
        """(p, p) with F degrees of freedom."""
        return np.sum(self.imaginary**2 / self.variance, axis=0)

    def overdispersion(self, channels: np.ndarray) -> np.ndarray:
        """(c, c), at least 1: how much more these channels' imaginary parts vary over time than `variance`.

        Bursts that two sources share, as alpha spindles and artefacts do, let a few segments dominate.
        """
        spectra, xp, beside = self.aligned.spectra, self.aligned.xp, self.aligned.beside
        n_stretches = min(spectra.n_segments, MAX_STRETCHES)
        filters = self.filters[:, channels] * self.aligned.rotation[:, None]
        filters = filters @ self.aligned.projection
        # Row k marks the segments of stretch k.
        sizes = [len(part) for part in np.array_split(spectra.segment_ids, n_stretches)]
        stretches, variances = beside(np.repeat(np.eye(n_stretches), sizes, axis=1)), []
        for coefficients, block_filter in zip(spectra.blocks(), beside(filters), strict=True):
            signals = beside(coefficients).reshape(-1, block_filter.shape[1]) @ block_filter.T
            real, imaginary = xp.stack([signals.real, signals.imag]).reshape(
                2, len(coefficients), -1, len(channels)
            )
            norms = xp.sqrt(sum(xp.einsum("snc,snc->c", part, part) for part in (real, imaginary)))
            parts = on_host(xp.tensordot(stretches, imaginary.mT @ real, 1) / xp.outer(norms, norms))
            variances.append(n_stretches**2 / max(n_stretches - 1, 1) * np.var(parts - parts.mT, axis=0))
        return np.maximum(np.mean(variances / self.variance[:, channels][:, :, channels], axis=0), 1)
