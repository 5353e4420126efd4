"""What an estimator fitted.

Each model gives the `weights` (p, p) of its edges, zero off the graph, and a `strength` for every pair.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from lgm.errors import InvalidFitError
from lgm.network import limits
from lgm.network.hidden import HiddenVariables, describe_hidden
from lgm.spectra import whittle


@dataclass(frozen=True, eq=False)
class PairModel:
    """A graph with no likelihood behind it, and so with no K and no hidden variables.

    Without `strengths` (p, p), a pair's strength is its weight. `basis` (p, q) has the contrasts of channels
    that the data fill.
    """

    weights: np.ndarray
    strengths: np.ndarray | None = field(default=None, kw_only=True)
    basis: np.ndarray | None = field(default=None, kw_only=True)
    has_edges: ClassVar[bool] = True
    fits_hidden: ClassVar[bool] = False
    n_hidden: ClassVar[int] = 0

    def __post_init__(self) -> None:
        W = self.weights
        if W.ndim != 2 or not np.array_equal(W, W.T) or np.diag(W).any() or not (W >= 0).all():
            raise InvalidFitError("Weights must be symmetric and not negative, with a zero diagonal.")

    @property
    def strength(self) -> np.ndarray:
        return self.weights if self.strengths is None else self.strengths


@dataclass(frozen=True, eq=False)
class RegionModel(PairModel):
    """Lagged couplings between R regions.

    Attributes:
        strength_interval: (2, R, R) the 90% interval of every pair's strength.
        within: (R,) the strength of the lags inside each region.
        crosstalk: (R, R) the power that region i takes from a source in region k, against what k takes.
        p_values: (R, R) of the edges, corrected over pairs; NaN elsewhere.
        delays: (R, R) the seconds by which region i leads j, for the edges. NaN where unknown.
        rival_pairs: (k, 5) an edge's two regions, another two, and how well those explain it against them.
    """

    strength_interval: np.ndarray
    within: np.ndarray
    crosstalk: np.ndarray
    p_values: np.ndarray
    delays: np.ndarray
    rival_pairs: np.ndarray

    class Edge(NamedTuple):
        """`rivals` (R, R) is 0 but for those pairs."""

        a: int
        b: int
        p_value: float
        delay: float
        rivals: np.ndarray

    @classmethod
    def of(cls, quantiles: np.ndarray, crosstalk: np.ndarray, edges: Sequence[Edge]) -> "RegionModel":
        """From the strengths' median and interval (3, R, R). Of a pair's `edges`, the first counts."""
        strength, *interval = quantiles * ~np.eye(len(crosstalk), dtype=bool)
        p_values, delays, rivals = np.full_like(strength, np.nan), np.zeros_like(strength), []
        for a, b, p_value, delay, others in edges:
            if np.isnan(p_values[a, b]):
                p_values[[a, b], [b, a]], delays[[a, b], [b, a]] = p_value, (delay, -delay)
                rivals += [(min(a, b), max(a, b), c, d, others[c, d]) for c, d in np.argwhere(others)]
        table = np.reshape(sorted(rivals, key=lambda row: -row[-1]), (-1, 5))
        weights, within = strength * np.isfinite(p_values), quantiles[0].diagonal()
        return cls(
            weights, np.array(interval), within, crosstalk, p_values, delays, table, strengths=strength
        )


@dataclass(frozen=True, eq=False)
class PrecisionModel:
    """The inverse spectrum of F blocks is a sparse K less a low-rank L, plus an offset.

    Attributes:
        sparse, low_rank: (F, p, p) K and L, for channels divided by `scales`. L leaves out the reference.
        offset: (F, p, p) the rest of the fitted precision: removed directions, uncounted rank.
        scales: (F, p).
        basis: (p, q) the contrasts that the data fill.
        limits: (F, 2) each block's ends in Hz.
        n_samples: (F,) its effective samples.
        has_edges, fits_hidden: whether the model allows for edges, and for hidden variables.
        penalty_limit: the weakest partial coherence that a penalty let through, if one had the last word.
        strengths: (p, p) of every pair; see strength.py. A network of format 1 has only its weights.
    """

    sparse: np.ndarray
    low_rank: np.ndarray
    offset: np.ndarray
    scales: np.ndarray
    basis: np.ndarray
    limits: np.ndarray
    n_samples: np.ndarray
    n_hidden: int
    has_edges: bool = True
    fits_hidden: bool = True
    penalty_limit: float | None = None
    strengths: np.ndarray | None = None

    @property
    def strength(self) -> np.ndarray:
        return self.weights if self.strengths is None else self.strengths

    @property
    def freqs(self) -> np.ndarray:
        return self.limits.mean(axis=1)

    @property
    def partial_coherence(self) -> np.ndarray:
        """(p, p): |K_ij| / √(K_ii K_jj), as a root mean square over blocks, with a zero diagonal."""
        return whittle.partial_coherence(self.sparse)

    @property
    def weights(self) -> np.ndarray:
        return self.partial_coherence

    @property
    def marginal_coherence(self) -> np.ndarray:
        """(p, p): the same for K − L, where the hidden variables are not accounted for."""
        return whittle.partial_coherence(self.sparse - self.low_rank)

    @cached_property
    def hidden(self) -> HiddenVariables:
        noise = limits.noise_strength(self.basis.shape[1], self.n_samples)
        return describe_hidden(self.sparse, self.low_rank, self.n_hidden, noise)

    @property
    def countable_hidden(self) -> int:
        """The most hidden variables that these channels could count beside this graph."""
        return limits.countable_hidden(
            self.basis.shape[1], self.has_edges * int(np.sum(self.weights > 0)) // 2
        )

    def detectable_coherence(self, error_rate: float) -> float:
        """The weakest partial coherence that the noise and the penalty would show four times in five."""
        parts = 2 if np.iscomplexobj(self.sparse) else 1
        by_noise = limits.detectable_coherence(len(self.basis), self.n_samples, parts, error_rate)
        return max(by_noise, self.penalty_limit or 0.0)

    def log_likelihood(self, matrices: np.ndarray, n_samples: np.ndarray) -> float:
        """Of spectral `matrices` (F, p, p), per sample and dimension, on the subspace of the fit."""
        return whittle.log_likelihood(self.basis.T @ matrices @ self.basis, self.fitted_spectrum, n_samples)

    @property
    def fitted_spectrum(self) -> np.ndarray:
        """(F, q, q) the spectral matrices of the contrasts in `basis`."""
        contrasts = self.scales[:, :, None] * self.basis
        return np.asarray(
            contrasts.mT @ np.linalg.solve(self.sparse - self.low_rank + self.offset, contrasts)
        )
