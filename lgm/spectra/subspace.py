"""The directions that a reference, ICA or interpolation took out of a recording."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import null_space

from lgm.spectra.loudness import outer, quiet_scales

# A direction's variance, as a share of the median direction's, at which removal starts and is complete.
REMOVAL_RAMP = (0.05, 0.005)
# Channels that share an average reference nearly cancel in their sum, even after a few are dropped.
REFERENCED_SUM = 0.2
# Against the median direction's variance: what rounding leaves of a direction that is gone.
ROUNDING_VARIANCE = 1e-4
# The same against a channel's whole variance, which a loud source can raise a thousandfold.
EMPTY_VARIANCE = 1e-6
# The share of a direction's squared length that two channels must hold for it to be theirs.
ON_TWO_CHANNELS = 0.9


@dataclass(frozen=True, eq=False)
class Subspace:
    """Where the scores carry no information.

    Attributes:
        reference: (p, 1) unit pattern of a signal that was subtracted from all channels, or (p, 0).
            The data are known only up to a multiple of it.
        removed: (p, k) orthonormal contrasts, orthogonal to `reference`, that were forced to zero.
        weights: (k,) from 0 to 1: how completely each was. The ramp keeps the fit continuous in the data.
    """

    reference: np.ndarray
    removed: np.ndarray
    weights: np.ndarray

    @classmethod
    def whole(cls, n_channels: int) -> "Subspace":
        return cls(np.zeros((n_channels, 0)), np.zeros((n_channels, 0)), np.zeros(0))

    @cached_property
    def basis(self) -> np.ndarray:
        """(p, q) orthonormal contrasts that neither the reference nor any removal has touched."""
        lost = np.hstack([self.reference, self.removed])
        return null_space(lost.T) if lost.size else np.eye(len(lost))

    @property
    def shrinkage(self) -> np.ndarray:
        """(p, p): scales each removed direction by one less its weight."""
        return np.eye(len(self.removed)) - (self.removed * self.weights) @ self.removed.T

    @property
    def n_removed(self) -> int:
        """Directions that are more gone than not, the reference aside."""
        return int((self.weights > 0.5).sum())

    def without_reference(self) -> "Subspace":
        """The same, with the reference taken for one more removed direction."""
        weights = np.concatenate([np.ones(self.reference.shape[1]), self.weights])
        return Subspace(self.reference[:, :0], np.hstack([self.reference, self.removed]), weights)


def find_subspace(data: np.ndarray, scores: np.ndarray, is_averaged: bool = False) -> Subspace:
    """Find the lost directions in `data` (p, n), and express them in the units of its `scores` (p, n).

    The copula is nonlinear and fills them in a little, so they cannot be found in the scores.
    `is_averaged` says that lgm took the average reference. Only what was done elsewhere is inferred.
    """
    covariance = np.cov(data)
    scales = channel_scales(covariance)
    covariance = covariance / outer(scales)
    reference = 1 / scales[:, None] if is_averaged else _reference_pattern(covariance, scales)
    covariance = covariance / np.median(_filled_variances(covariance))

    contrasts = null_space(reference.T) if reference.size else np.eye(len(data))
    variances, directions = _principal_axes(covariance, contrasts)
    is_weak = (variances > ROUNDING_VARIANCE) & (variances < REMOVAL_RAMP[0])
    if (pairs := _pair_contrasts(directions[:, is_weak])).size:
        variances, directions = _principal_axes(covariance, null_space(np.hstack([reference, pairs]).T))
    start, complete = np.log(REMOVAL_RAMP)
    weights = np.clip((start - np.log(np.maximum(variances, 1e-30))) / (start - complete), 0, 1)

    # Scaled data ≈ slope × scores.
    slopes = np.einsum("in,in->i", data, scores - scores.mean(axis=1, keepdims=True))
    slopes = (slopes / (data.shape[1] * scores.var(axis=1) * scales))[:, None]
    reference, removed = reference / slopes, directions[:, weights > 0] * slopes
    return Subspace(
        reference / np.linalg.norm(reference, axis=0), np.linalg.qr(removed)[0], weights[weights > 0]
    )


def channel_scales(covariance: np.ndarray) -> np.ndarray:
    """(p,) on these scales a loud source does not make the other directions look weak."""
    deviations = np.sqrt(np.diag(covariance))
    return quiet_scales(covariance, len(_filled_variances(covariance / outer(deviations))))


def _filled_variances(covariance: np.ndarray) -> np.ndarray:
    """The eigenvalues of a `covariance` (p, p) with a diagonal near 1 that are more than rounding."""
    variances = np.linalg.eigvalsh(covariance)
    return variances[variances > EMPTY_VARIANCE]


def _principal_axes(covariance: np.ndarray, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Variances (q,), rising, and directions (p, q) within the orthonormal `contrasts` (p, q)."""
    variances, rotation = np.linalg.eigh(contrasts.T @ covariance @ contrasts)
    return variances, contrasts @ rotation


def _pair_contrasts(weak: np.ndarray) -> np.ndarray:
    """(p, k) the directions within `weak` (p, w) that lie on two channels: a strong edge, and no cleaning."""
    projector = weak @ weak.T
    pairs = np.transpose(np.triu_indices(len(weak), 1))
    shares, mixes = np.linalg.eigh(projector[pairs[:, :, None], pairs[:, None]])
    on_two = shares[:, 1] > ON_TWO_CHANNELS
    return np.einsum("ikc,kc->ik", projector[:, pairs[on_two]], mixes[on_two, :, 1])


def _reference_pattern(covariance: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """(p, 1): how a subtracted average enters the scaled channels; (p, 0) if none was subtracted."""
    sum_variance = scales @ covariance @ scales / (scales @ scales)
    if sum_variance > ROUNDING_VARIANCE:
        # Unequal gains hide an average reference from the plain sum, but leave a positive sum that vanishes.
        variances, directions = np.linalg.eigh(covariance)
        null = directions[:, variances < ROUNDING_VARIANCE]
        vanishing = null @ null.sum(axis=0)
        if vanishing.min() > 0.05 * vanishing.max():
            return 1 / vanishing[:, None]
    # One dropped channel leaves about 1/p, so with few channels a small sum proves nothing.
    if sum_variance < (REFERENCED_SUM if len(scales) >= 8 else ROUNDING_VARIANCE):
        return 1 / scales[:, None]
    return np.zeros((len(scales), 0))
