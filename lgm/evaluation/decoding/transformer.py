"""The fitted step between features and a classifier, for lgm's own folds and for scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from lgm.errors import InputError
from lgm.evaluation.decoding.features import Observation, feature_blocks
from lgm.network import Network


@dataclass(frozen=True, eq=False)
class Scaling:
    """Centres one block and gives it a total variance of 1, so that a long block does not drown a short one.

    Covariance matrices first go to the tangent space at `reference`, the training set's mean.
    """

    reference: np.ndarray | None
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, kind: str, block: np.ndarray) -> tuple["Scaling", np.ndarray]:
        """The scaling learnt from `block` (n, ...), and that block scaled to (n, d)."""
        reference = _mean_covariance(block) if kind == "covariance" else None
        vectors = _vectors(block, reference)
        variances = np.where(np.ptp(vectors, axis=0) > 1e-9, vectors.var(axis=0), 0)
        # Features in one unit keep their relative sizes: scaling each would blow up an edge that few have.
        total = variances * np.count_nonzero(variances) if kind == "counts" else variances.sum()
        scaling = cls(reference, vectors.mean(axis=0), np.where(variances > 0, np.sqrt(total), np.inf))
        return scaling, (vectors - scaling.mean) / scaling.scale

    def apply(self, block: np.ndarray) -> np.ndarray:
        return (_vectors(block, self.reference) - self.mean) / self.scale


def _mean_covariance(matrices: np.ndarray) -> np.ndarray:
    from pyriemann.geometry.mean import mean_logeuclid

    return mean_logeuclid(matrices)


def _vectors(block: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    if reference is None:
        return block
    from pyriemann.geometry.tangentspace import tangent_space

    return tangent_space(block, reference)


Sample = Observation | Network | Mapping[str, Network]


class Features(TransformerMixin, BaseEstimator):
    """One of lgm's feature sets, centred and scaled, as a step of a scikit-learn pipeline.

    X is `observations(study)`. For `network` and `sparsity` it can also be a list of networks, or of
    dictionaries from band to network.

        X = Features("network").fit_transform(observations(study))

    Args:
        features: a name in `FEATURE_SETS`.
    """

    def __init__(self, features: str = "network") -> None:
        self.features = features

    def fit(self, X: Sequence[Sample], y: object = None) -> "Features":
        blocks = feature_blocks(self.features, _observed(X))
        self.scalings_ = {key: Scaling.fit(key[0], block)[0] for key, block in blocks.items()}
        self.shapes_ = {key: block.shape[1:] for key, block in blocks.items()}
        self.channels_ = _channels(_observed(X))
        return self

    def transform(self, X: Sequence[Sample]) -> np.ndarray:
        check_is_fitted(self)
        blocks = feature_blocks(self.features, _observed(X))
        shapes = {key: block.shape[1:] for key, block in blocks.items()}
        if shapes != self.shapes_ or _channels(_observed(X)) != self.channels_:
            raise InputError("These recordings lack the channels, bands or length of those that were fitted.")
        return np.hstack([scaling.apply(blocks[key]) for key, scaling in self.scalings_.items()])

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        names = [
            f"{band}/{kind}/{index}".lstrip("/")
            for (kind, band), scaling in self.scalings_.items()
            for index in range(len(scaling.mean))
        ]
        return np.array(names, dtype=object)


def _observed(samples: Sequence[Sample]) -> list[Observation]:
    return [
        s if isinstance(s, Observation) else Observation({"": s} if isinstance(s, Network) else s)
        for s in samples
    ]


def _channels(recordings: Sequence[Observation]) -> tuple[str, ...]:
    found = {network.channels for recording in recordings for network in recording.networks.values()}
    if len(found) != 1:
        raise InputError("The recordings must have the same channels, in the same order.")
    return found.pop()
