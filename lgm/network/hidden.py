"""The hidden variables themselves: where in frequency and on the scalp they show."""

from dataclasses import dataclass

import numpy as np

from lgm.spectra.whittle import loadings_from_low_rank


@dataclass(frozen=True, eq=False)
class HiddenVariables:
    counts: np.ndarray  # (F,)
    patterns: np.ndarray  # (r, p)
    shares: np.ndarray  # (r, p)

    @property
    def share(self) -> np.ndarray:
        return self.shares.sum(axis=0)


def describe_hidden(
    sparse: np.ndarray, low_rank: np.ndarray, rank: int, noise: np.ndarray
) -> HiddenVariables:
    """Describe the `rank` hidden variables of K and L (F, p, p), given each block's `noise` strength (F,).

    The data fix only their span, so patterns are the principal axes of the band's hidden covariance,
    and a share is the power along that axis.
    """
    loadings = loadings_from_low_rank(sparse, low_rank, rank)
    strengths = 1 + np.einsum("fik,fik->fk", loadings.conj(), sparse @ loadings).real
    counts = (strengths > noise[:, None]).sum(axis=1)

    deviations = np.sqrt(np.einsum("fii->fi", np.linalg.inv(sparse - low_rank)).real)
    loadings = loadings / deviations[:, :, None]
    covariance = np.mean(loadings @ loadings.conj().mT, axis=0).real
    powers, axes = (part[..., ::-1][..., :rank] for part in np.linalg.eigh(covariance))
    peaks = axes[np.abs(axes).argmax(axis=0), np.arange(rank)]

    # Lags and changes over frequency spread hidden power beyond r real axes: share out all of it.
    along = np.maximum(powers, 0) * axes**2
    shares = along * (np.diag(covariance) / np.maximum(along.sum(axis=1), 1e-300))[:, None]
    return HiddenVariables(counts, (axes / peaks).T, shares.T)
