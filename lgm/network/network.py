"""The third value on the road: what every estimator returns."""

import math
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lgm.errors import InputError, InvalidFitError
from lgm.network import limits, storage
from lgm.network.hidden import HiddenVariables, describe_hidden
from lgm.network.lagged import can_test_lags, find_lagged_edges
from lgm.spectra import Spectra, whittle
from lgm.trust import Trust

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Above this, moderate edges are likely to be missed, and the result says so.
MODERATE_COHERENCE = 0.2
# Electrodes that gel has bridged are this alike, and neighbours on a cap rarely are.
NEAR_COPY = 0.97
MOST_NAMED = 8


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """One band of one recording: the inverse spectrum is a sparse K less a low-rank L.

    Estimators build it with `from_fit`. docs/networks.md describes every field.
    """

    sparse: np.ndarray  # (F, p, p) K, for channels divided by `scales`
    low_rank: np.ndarray  # (F, p, p) L, without the reference
    n_hidden: int
    has_edges: bool
    channels: tuple[str, ...]
    positions: np.ndarray | None  # (p, 3) in metres
    band: tuple[float, float]
    limits: np.ndarray  # (F, 2) in Hz
    seconds: float
    n_samples: np.ndarray  # (F,)
    scales: np.ndarray  # (F, p)
    offset: np.ndarray  # (F, p, p) the rest of the fitted precision: removed directions, uncounted rank
    basis: np.ndarray  # (p, q) the contrasts that the data fill
    lagged: np.ndarray  # (p, p) bool
    lagged_strength: np.ndarray  # (p, p)
    leads: np.ndarray  # (p, p) bool: i leads j
    lags_tested: bool
    trust: Trust
    converged: bool = True
    diagnostics: dict[str, Any] = field(default_factory=dict)
    edge_probability: np.ndarray | None = None  # (p, p)
    coherence_interval: np.ndarray | None = None  # (2, p, p)
    hidden_distribution: np.ndarray | None = None  # (R + 1,)
    edge_frequency: np.ndarray | None = None  # (p, p)
    hidden_interval: np.ndarray | None = None  # (2,)
    # The same fit with hidden variables priced low, as set, and high against edges.
    tradeoff_graphs: np.ndarray | None = None  # (3, p, p) bool
    tradeoff_hidden: np.ndarray | None = None  # (3,)

    @classmethod
    def from_fit(
        cls,
        spectra: Spectra,
        sparse: np.ndarray,
        low_rank: np.ndarray | None = None,
        *,
        n_hidden: int = 0,
        has_edges: bool = True,
        trust: Trust | None = None,
        offset: np.ndarray | None = None,
        **extras: Any,
    ) -> "Network":
        """The network of K and L (F, p, p), fitted to `standardize(spectra)`.

        K is exactly zero off the graph, and K − L is positive definite. `offset` replaces that of the
        standardised blocks. `extras` are `converged`, `diagnostics` and the optional fields.
        """
        blocks, trust = whittle.standardize(spectra), trust or Trust()
        sparse = np.asarray(sparse)
        low_rank = np.zeros_like(sparse) if low_rank is None else np.asarray(low_rank)
        if not sparse.shape == low_rank.shape == blocks.matrices.shape:
            raise InvalidFitError(f"K {sparse.shape} and L {low_rank.shape} must be {blocks.matrices.shape}.")
        precision = sparse - low_rank
        if not np.isfinite(precision).all() or np.linalg.eigvalsh(precision).min() <= 0:
            raise InvalidFitError("The estimator returned a K − L that is not positive definite.")
        lagged = find_lagged_edges(spectra, trust.error_rate)
        return cls(
            sparse=whittle.hermitian(sparse),
            low_rank=whittle.hermitian(low_rank),
            n_hidden=int(n_hidden),
            has_edges=has_edges,
            channels=spectra.channels,
            positions=spectra.positions,
            band=spectra.band,
            limits=spectra.limits,
            seconds=spectra.seconds,
            n_samples=spectra.n_samples,
            scales=blocks.scales,
            offset=blocks.offset if offset is None else offset,
            basis=spectra.subspace.basis,
            lagged=lagged.marked,
            lagged_strength=lagged.strength,
            leads=lagged.leads,
            lags_tested=can_test_lags(spectra),
            trust=trust,
            **extras,
        )

    @property
    def freqs(self) -> np.ndarray:
        return self.limits.mean(axis=1)

    @property
    def adjacency(self) -> np.ndarray | None:
        """(p, p) bool: the graph, given the hidden variables. None for a model without edges."""
        return self.partial_coherence > 0 if self.has_edges else None

    @property
    def n_edges(self) -> int | None:
        return None if self.adjacency is None else int(self.adjacency.sum()) // 2

    @property
    def sparsity(self) -> float | None:
        """The share of channel pairs without an edge."""
        return None if self.n_edges is None else 1 - self.n_edges / math.comb(len(self.channels), 2)

    @property
    def lasting(self) -> np.ndarray | None:
        """(p, p) bool: the edges that last across the trade-off between edges and hidden variables."""
        return None if self.tradeoff_graphs is None else np.all(self.tradeoff_graphs, axis=0)

    @property
    def edge_range(self) -> tuple[int, int] | None:
        """The fewest and the most edges across that trade-off."""
        if self.tradeoff_graphs is None:
            return None
        counts = self.tradeoff_graphs.sum(axis=(1, 2)) // 2
        return int(counts.min()), int(counts.max())

    @property
    def hidden_range(self) -> tuple[int, int] | None:
        """The fewest and the most hidden variables across it."""
        if self.tradeoff_hidden is None:
            return None
        return int(self.tradeoff_hidden.min()), int(self.tradeoff_hidden.max())

    @property
    def is_settled(self) -> bool | None:
        """Whether the graph and the hidden count are the same across it."""
        if self.tradeoff_graphs is None or self.tradeoff_hidden is None:
            return None
        return bool((self.tradeoff_graphs == self.lasting).all() and np.ptp(self.tradeoff_hidden) == 0)

    @property
    def n_lagged(self) -> int:
        return int(self.lagged.sum()) // 2

    @property
    def partial_coherence(self) -> np.ndarray:
        """(p, p): |K_ij| / √(K_ii K_jj), as a root mean square over blocks, with a zero diagonal."""
        return whittle.partial_coherence(self.sparse)

    @property
    def marginal_coherence(self) -> np.ndarray:
        """(p, p): the same for K − L, where the hidden variables are not accounted for."""
        return whittle.partial_coherence(self.sparse - self.low_rank)

    @property
    def marginal_adjacency(self) -> np.ndarray:
        """(p, p) bool: the pairs that would pass for edges if the hidden variables were ignored."""
        strong = self.marginal_coherence > self.trust.min_coherence
        return strong | (self.partial_coherence > 0)

    @property
    def hidden_counts(self) -> np.ndarray:
        """(F,) how many of the hidden variables stand out from noise in each block."""
        return self._hidden().counts

    @property
    def hidden_patterns(self) -> np.ndarray:
        """(n_hidden, p) each hidden variable's scalp pattern, strongest first, with a peak of 1."""
        return self._hidden().patterns

    @property
    def hidden_shares(self) -> np.ndarray:
        """(n_hidden, p) each hidden variable's share of each channel's power."""
        return self._hidden().shares

    @property
    def hidden_share(self) -> np.ndarray:
        """(p,) their share together."""
        return self.hidden_shares.sum(axis=0)

    @property
    def detectable_coherence(self) -> float:
        """The weakest partial coherence that these data would show four times in five."""
        parts = 2 if np.iscomplexobj(self.sparse) else 1
        by_noise = limits.detectable_coherence(
            len(self.channels), self.n_samples, parts, self.trust.error_rate
        )
        return max(by_noise, self.trust.min_coherence, self.diagnostics.get("penalty_limit") or 0.0)

    @property
    def countable_hidden(self) -> int:
        """The most hidden variables that these channels could count beside this graph."""
        return limits.countable_hidden(self.basis.shape[1], self.n_edges or 0)

    @property
    def caveats(self) -> list[str]:
        """What this result cannot show, in plain sentences."""
        weakest = f"a partial coherence below {self.detectable_coherence:.2f}"
        notes = []
        if not self.converged:
            notes.append("The fit did not converge. Do not rely on it.")
        if self.n_edges == 0:
            notes.append(f"No edge was detected, which does not mean none exists: {weakest} could be missed.")
        elif self.has_edges and self.detectable_coherence > MODERATE_COHERENCE:
            notes.append(f"Edges with {weakest} could be missed.")
        if self.n_hidden >= self.countable_hidden and self.diagnostics.get("fits_hidden", True):
            notes.append(
                f"The hidden count is uncertain: beside this graph, these channels can count reliably up to "
                f"{self.countable_hidden}."
            )
        if self.is_settled is False:
            notes.append("The data do not settle the trade-off between edges and hidden variables.")
        if self.diagnostics.get("preparation", {}).get("still_skewed"):
            notes.append(
                "The signals stayed skewed, as beside many loud sources, which can make false edges."
            )
        if copies := np.argwhere(np.triu(self.partial_coherence) > NEAR_COPY).tolist():
            pairs = _first_few([f"{self.channels[i]} and {self.channels[j]}" for i, j in copies])
            notes.append(f"Nearly the same signal, as bridged electrodes have: {pairs}.")
        if not self.lags_tested:
            notes.append("Lagged edges were not tested: that needs phases, and more samples than channels.")
        return notes

    def log_likelihood(self, spectra: Spectra) -> float:
        """The Whittle log-likelihood of `spectra` per sample and dimension, on the subspace of the fit.

        They must have the fit's channels and blocks, as those from `split_spectra` and `take` do.
        """
        same_blocks = spectra.limits.shape == self.limits.shape and np.allclose(spectra.limits, self.limits)
        if spectra.channels != self.channels or not same_blocks:
            raise InputError("These spectra do not have the channels and frequency blocks of the network.")
        contrasts = self.scales[:, :, None] * self.basis
        covariance = contrasts.mT @ np.linalg.solve(self.sparse - self.low_rank + self.offset, contrasts)
        return whittle.log_likelihood(
            self.basis.T @ spectra.matrices @ self.basis, covariance, spectra.n_samples
        )

    def summary(self) -> str:
        edges = f"{self.n_edges} edges" if self.has_edges else "no edges in the model"
        fits_hidden = self.diagnostics.get("fits_hidden", True)
        hidden = f"{self.n_hidden} hidden" if fits_hidden else "no hidden variables in the model"
        found = (
            f"{len(self.channels)} channels, {self.band[0]:g}-{self.band[1]:g} Hz, {self.seconds:g} s: "
            f"{edges}, {self.n_lagged} lagged, {hidden}."
        )
        dropped = [f"{name} ({why})" for name, why in self.diagnostics.get("dropped", {}).items()]
        left_out = [f"Left out: {_first_few(dropped)}."] if dropped else []
        if self.lasting is not None and not self.is_settled:
            found += (
                f" Across the trade-off: {_span(self.edge_range)} edges ({self.lasting.sum() // 2} lasting), "
                f"{_span(self.hidden_range)} hidden."
            )
        return " ".join([found, *left_out, *self.diagnostics.get("notes", []), *self.caveats])

    def __repr__(self) -> str:
        return f"<Network | {self.summary()}>"

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the graph on a head, or on a circle where positions are unknown."""
        from lgm.report import plot_network

        return plot_network(self, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one .npz file, atomically, at exactly this path."""
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        storage.write_fields(Path(path), values | {"trust": vars(self.trust)})

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Network":
        values = storage.read_fields(Path(path))
        values.update(
            channels=tuple(values["channels"]), band=tuple(values["band"]), trust=Trust(**values["trust"])
        )
        return cls(**values)

    def _hidden(self) -> HiddenVariables:
        noise = limits.noise_strength(self.basis.shape[1], self.n_samples)
        return describe_hidden(self.sparse, self.low_rank, self.n_hidden, noise)


def _span(ends: tuple[int, int] | None) -> str:
    return " to ".join(map(str, dict.fromkeys(ends or ())))


def _first_few(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
