"""From any marginal distribution to Gaussian scores: the paper's (7)."""

from dataclasses import dataclass
from numbers import Real
from typing import Protocol

import numpy as np
from scipy.special import ndtri

from lgm.errors import InputError

ORDERS = ("first", "last", "linear")


class Copula(Protocol):
    def scores(self, data: np.ndarray, training: np.ndarray | None = None) -> np.ndarray:
        """Map `data` (p, n) to scores (p, n), with marginals fitted on `training` (p, m), or on `data`."""
        ...


@dataclass(frozen=True)
class GaussianCopula:
    """z = Φ⁻¹(rank / (n + 1)) in each channel.

    Tied values share their mean rank, and dividing by n + 1 keeps both ends finite.
    Values outside the training range get the score of the nearest end.

        net = lgm.fit(raw, copula=lgm.GaussianCopula(order="last"))

    Liu, Lafferty and Wasserman, J Mach Learn Res 10:2295, 2009.

    Attributes:
        order: where the ranks are taken on the road from a recording to its spectra: "first", before the
            filter and the reference; "last", after them; or "linear", nowhere. "auto" lets the data choose.
        clear_gain: the likelihood, in nats a value, that another order or one more source must gain.
        max_distortion: ranks that come last may change the whitened signals by this share of their power.
        max_dominance: the most power that a shared source may have under them, against all else together.
        max_sources: how many sources may be set aside before ranks that come first.
    """

    order: str = "auto"
    clear_gain: float = 0.05
    max_distortion: float = 1.0
    max_dominance: float = 16.0
    max_sources: int = 2

    def __post_init__(self) -> None:
        if self.order not in ("auto", *ORDERS):
            raise InputError(f"The copula's order must be auto, first, last or linear, not {self.order!r}.")
        for name in ("clear_gain", "max_distortion", "max_dominance"):
            if not isinstance(value := getattr(self, name), Real) or not float(value) > 0:
                raise InputError(f"The copula's {name} must be a positive number, not {value!r}.")
        if not isinstance(self.max_sources, int) or self.max_sources < 0:
            raise InputError(f"max_sources must be a whole number from 0, not {self.max_sources!r}.")

    def scores(self, data: np.ndarray, training: np.ndarray | None = None) -> np.ndarray:
        fitted = data if training is None else training
        n = fitted.shape[1]
        score_of_half_rank = ndtri(np.arange(2, 2 * n + 1) / (2 * n + 2))
        scores = np.empty(data.shape)
        for channel, sample in enumerate(fitted):
            values, index, ties = np.unique(sample, return_inverse=True, return_counts=True)
            levels = score_of_half_rank[2 * ties.cumsum() - ties - 1]
            scores[channel] = levels[index] if training is None else np.interp(data[channel], values, levels)
        return scores


@dataclass(frozen=True)
class NoCopula:
    """Take the marginals to be Gaussian already, and only standardise them.

        net = lgm.fit(raw, copula=lgm.NoCopula())

    It has no settings.
    """

    def scores(self, data: np.ndarray, training: np.ndarray | None = None) -> np.ndarray:
        fitted = data if training is None else training
        return (data - fitted.mean(axis=1, keepdims=True)) / fitted.std(axis=1, keepdims=True)
