"""The directions that a reference, ICA or interpolation took out of a recording."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space

# A direction's variance, as a share of the median direction's, at which removal starts and is complete.
REMOVAL_RAMP = (0.05, 0.005)
# Channels that share an average reference nearly cancel in their sum, even after a few are dropped.
REFERENCED_SUM = 0.2
ROUNDING_VARIANCE = 1e-6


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

    @property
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


def find_subspace(data: np.ndarray, scores: np.ndarray) -> Subspace:
    """Find the lost directions in `data` (p, n), and express them in the units of its `scores` (p, n).

    The copula is nonlinear and fills them in a little, so they cannot be found in the scores.
    """
    covariance = np.cov(data)
    deviations = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(deviations, deviations)
    reference = _reference_pattern(correlation, deviations)

    contrasts = null_space(reference.T) if reference.size else np.eye(len(data))
    variances, directions = np.linalg.eigh(contrasts.T @ correlation @ contrasts)
    typical = np.median(variances[variances > ROUNDING_VARIANCE])
    level = np.log(np.maximum(variances / typical, 1e-30))
    start, complete = np.log(REMOVAL_RAMP)
    weights = np.clip((start - level) / (start - complete), 0, 1)
    removed = contrasts @ directions[:, weights > 0]

    # Standardised data ≈ slope × scores.
    slopes = np.einsum("in,in->i", data, scores - scores.mean(axis=1, keepdims=True))
    slopes = (slopes / (data.shape[1] * scores.var(axis=1) * deviations))[:, None]
    reference = reference / slopes
    return Subspace(
        reference / np.linalg.norm(reference, axis=0), np.linalg.qr(removed * slopes)[0], weights[weights > 0]
    )


def _reference_pattern(correlation: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """(p, 1): how a subtracted average enters the standardised channels; (p, 0) if none was subtracted."""
    sum_variance = deviations @ correlation @ deviations / (deviations @ deviations)
    if sum_variance > ROUNDING_VARIANCE:
        # Unequal gains hide an average reference from the plain sum, but leave a positive sum that vanishes.
        variances, directions = np.linalg.eigh(correlation)
        null = directions[:, variances < ROUNDING_VARIANCE]
        vanishing = null @ null.sum(axis=0)
        if vanishing.min() > 0.05 * vanishing.max():
            return 1 / vanishing[:, None]
    # One dropped channel leaves about 1/p, so with few channels a small sum proves nothing.
    if sum_variance < (REFERENCED_SUM if len(deviations) >= 8 else ROUNDING_VARIANCE):
        return 1 / deviations[:, None]
    return np.zeros((len(deviations), 0))
