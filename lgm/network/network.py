"""The third value on the road: what every estimator returns."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np

from lgm.arrays import library_of, on_device
from lgm.errors import InputError, InvalidFitError
from lgm.files import atomic_path
from lgm.network import exports, storage, wording
from lgm.network.lagged import LaggedEdges, LagTest
from lgm.network.models import PairModel, PrecisionModel, RegionModel
from lgm.network.strength import marginal_energies, pair_strengths
from lgm.network.uncertainty import Uncertainty
from lgm.spectra import Spectra, whittle
from lgm.spectra.record import Record
from lgm.trust import Trust

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Value = TypeVar("Value")


class _From(Generic[Value]):
    """An attribute that is read from one of the network's parts."""

    def __init__(self, path: str) -> None:
        self.read = attrgetter(path)

    def __get__(self, network: "Network | None", owner: type) -> Value:
        return cast(Value, self) if network is None else self.read(network)


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """One band of one recording. Estimators build it with `from_fit`; docs/networks.md has every attribute.

        table = lgm.fit(raw).to_dataframe()

    Attributes:
        nodes, positions: p names, and their places (p, 3) in metres if these are known.
        model: what was fitted.
        lag_test: the lagged edges, or what finds them when they are first read.
        record: what ran between the source and the spectra.
        diagnostics: facts of the fit, for people to read. They steer nothing.
    """

    nodes: tuple[str, ...]
    positions: np.ndarray | None
    band: tuple[float, float]
    seconds: float
    model: PrecisionModel | PairModel
    lag_test: LaggedEdges | LagTest | None = None
    uncertainty: Uncertainty = field(default_factory=Uncertainty)
    record: Record | None = None
    trust: Trust = field(default_factory=Trust)
    converged: bool = True
    diagnostics: dict[str, Any] = field(default_factory=dict)

    channels = _From[tuple[str, ...]]("nodes")
    weights = _From[np.ndarray]("model.weights")
    strength = _From[np.ndarray]("model.strength")
    has_edges = _From[bool]("model.has_edges")
    fits_hidden = _From[bool]("model.fits_hidden")
    n_hidden = _From[int]("model.n_hidden")

    # Only a PrecisionModel has these.
    sparse = _From[np.ndarray]("model.sparse")
    low_rank = _From[np.ndarray]("model.low_rank")
    offset = _From[np.ndarray]("model.offset")
    scales = _From[np.ndarray]("model.scales")
    basis = _From[np.ndarray]("model.basis")
    limits = _From[np.ndarray]("model.limits")
    freqs = _From[np.ndarray]("model.freqs")
    n_samples = _From[np.ndarray]("model.n_samples")
    partial_coherence = _From[np.ndarray]("model.partial_coherence")
    marginal_coherence = _From[np.ndarray]("model.marginal_coherence")
    countable_hidden = _From[int]("model.countable_hidden")
    hidden_counts = _From[np.ndarray]("model.hidden.counts")
    hidden_patterns = _From[np.ndarray]("model.hidden.patterns")
    hidden_shares = _From[np.ndarray]("model.hidden.shares")
    hidden_share = _From[np.ndarray]("model.hidden.share")

    # Only a RegionModel has these.
    strength_interval = _From[np.ndarray]("model.strength_interval")
    p_values = _From[np.ndarray]("model.p_values")
    delays = _From[np.ndarray]("model.delays")

    lagged = _From[np.ndarray]("lags.lagged")
    lagged_strength = _From[np.ndarray]("lags.lagged_strength")
    leads = _From[np.ndarray]("lags.leads")
    lags_tested = _From[bool]("lags.lags_tested")

    edge_probability = _From[np.ndarray | None]("uncertainty.edge_probability")
    coherence_interval = _From[np.ndarray | None]("uncertainty.coherence_interval")
    hidden_distribution = _From[np.ndarray | None]("uncertainty.hidden_distribution")
    edge_frequency = _From[np.ndarray | None]("uncertainty.edge_frequency")
    hidden_interval = _From[np.ndarray | None]("uncertainty.hidden_interval")
    tradeoff_graphs = _From[np.ndarray | None]("uncertainty.tradeoff_graphs")
    tradeoff_hidden = _From[np.ndarray | None]("uncertainty.tradeoff_hidden")
    tradeoff_strengths = _From[np.ndarray | None]("uncertainty.tradeoff_strengths")
    lasting = _From[np.ndarray | None]("uncertainty.lasting")
    edge_range = _From[tuple[int, int] | None]("uncertainty.edge_range")
    hidden_range = _From[tuple[int, int] | None]("uncertainty.hidden_range")
    is_settled = _From[bool | None]("uncertainty.is_settled")

    @classmethod
    def from_fit(
        cls,
        spectra: Spectra,
        sparse: np.ndarray,
        low_rank: np.ndarray | None = None,
        *,
        n_hidden: int = 0,
        has_edges: bool = True,
        fits_hidden: bool = True,
        penalty_limit: float | None = None,
        offset: np.ndarray | None = None,
        trust: Trust | None = None,
        converged: bool = True,
        diagnostics: dict[str, Any] | None = None,
        device: str = "cpu",
        **uncertainty: np.ndarray | None,
    ) -> "Network":
        """The network of K and L (F, p, p), fitted to `standardize(spectra)`.

        K is exactly zero off the graph, and K − L is positive definite. `offset` replaces that of the
        standardised blocks. `device` computes the pairs' strengths and the lagged test. The other arguments
        are those of `PrecisionModel` and `Uncertainty`.
        """
        blocks, trust = whittle.standardize(spectra, device=device), trust or Trust()
        sparse = np.asarray(sparse)
        low_rank = np.zeros_like(sparse) if low_rank is None else np.asarray(low_rank)
        if not sparse.shape == low_rank.shape == blocks.matrices.shape:
            raise InvalidFitError(f"K {sparse.shape} and L {low_rank.shape} must be {blocks.matrices.shape}.")
        precision = on_device(sparse - low_rank, device)
        xp = library_of(precision)
        if not xp.isfinite(precision).all() or xp.linalg.eigvalsh(precision).min() <= 0:
            raise InvalidFitError(
                "The estimator returned a K − L that is not positive definite. If K was thresholded, "
                "give its graph to lgm.network_from_graph."
            )
        model = PrecisionModel(
            sparse=whittle.hermitian(sparse),
            low_rank=whittle.hermitian(low_rank),
            offset=blocks.offset if offset is None else offset,
            scales=blocks.scales,
            basis=spectra.subspace.basis,
            limits=spectra.limits,
            n_samples=spectra.n_samples,
            n_hidden=int(n_hidden),
            has_edges=has_edges,
            fits_hidden=fits_hidden,
            penalty_limit=penalty_limit,
        )
        return cls(
            nodes=spectra.channels,
            positions=spectra.positions,
            band=spectra.band,
            seconds=spectra.seconds,
            model=replace(model, strengths=pair_strengths(model, spectra, device)),
            lag_test=LagTest(spectra, trust.error_rate, device),
            uncertainty=Uncertainty(**uncertainty),
            record=spectra.record,
            trust=trust,
            converged=converged,
            diagnostics=diagnostics or {},
        )

    def with_uncertainty(self, **known: np.ndarray | None) -> "Network":
        return replace(self, uncertainty=replace(self.uncertainty, **known))

    @cached_property
    def lags(self) -> LaggedEdges:
        test = self.lag_test or LaggedEdges.untested(len(self.nodes))
        return test if isinstance(test, LaggedEdges) else test()

    @property
    def has_regions(self) -> bool:
        """Whether the nodes are regions of the cortex."""
        return isinstance(self.model, RegionModel)

    @property
    def has_precision(self) -> bool:
        """Whether it has a K, and so a likelihood."""
        return isinstance(self.model, PrecisionModel)

    @property
    def evidence(self) -> "pd.DataFrame":
        """What the estimator weighed: a row for each model that it tried, or for each pair that it tested."""
        import pandas as pd

        return pd.DataFrame(self.diagnostics.get("evidence"))

    @property
    def adjacency(self) -> np.ndarray | None:
        """(p, p) bool: the graph, given any hidden variables. None for a model without edges."""
        return self.weights > 0 if self.has_edges else None

    @property
    def n_edges(self) -> int | None:
        return None if self.adjacency is None else int(self.adjacency.sum()) // 2

    @property
    def sparsity(self) -> float | None:
        """The share of pairs without an edge."""
        return None if self.n_edges is None else 1 - self.n_edges / math.comb(len(self.nodes), 2)

    @property
    def n_lagged(self) -> int:
        return int(self.lagged.sum()) // 2

    @property
    def rivals(self) -> dict[tuple[str, str], list[tuple[str, str]]]:
        """For each edge between regions, the other pairs that would explain it nearly as well, best first."""
        if not isinstance(self.model, RegionModel):
            raise AttributeError("Only a network of regions has rivals.")
        names, rivals = self.nodes, self.model.rival_pairs[:, :4].astype(int).tolist()
        return {
            (names[a], names[b]): [(names[c], names[d]) for *edge, c, d in rivals if edge == [a, b]]
            for a, b in np.argwhere(np.triu(self.weights)).tolist()
        }

    @cached_property
    def marginal_strength(self) -> np.ndarray:
        """(p, p) every pair's shrunk partial coherence, with what the hidden variables carry left in."""
        if not isinstance(self.model, PrecisionModel):
            raise AttributeError("Only a network with a K has marginal strengths.")
        return np.sqrt(marginal_energies(self.model.fitted_spectrum, self.basis, self.trust.shrinkage))

    @property
    def marginal_adjacency(self) -> np.ndarray:
        """(p, p) bool: the pairs that would pass for edges if the hidden variables were ignored."""
        return (self.marginal_coherence > self.trust.min_coherence) | (self.weights > 0)

    @property
    def detectable_coherence(self) -> float:
        """The weakest partial coherence that these data would show four times in five. NaN without a K."""
        if not isinstance(self.model, PrecisionModel):
            return math.nan
        return max(self.model.detectable_coherence(self.trust.error_rate), self.trust.min_coherence)

    @property
    def caveats(self) -> list[str]:
        """What this result cannot show, in plain sentences."""
        return wording.caveats(self)

    def log_likelihood(self, spectra: Spectra) -> float:
        """The Whittle log-likelihood of `spectra` per sample and dimension, on the subspace of the fit.

        They must have the fit's channels and blocks, as those from `split_spectra` and `take` do.
        """
        if not isinstance(self.model, PrecisionModel):
            raise InputError("This network has no K, and so no likelihood.")
        same_blocks = spectra.limits.shape == self.limits.shape and np.allclose(spectra.limits, self.limits)
        if spectra.channels != self.nodes or not same_blocks:
            raise InputError("These spectra do not have the channels and frequency blocks of the network.")
        return self.model.log_likelihood(spectra.matrices, spectra.n_samples)

    def summary(self) -> str:
        return wording.summary(self)

    def __repr__(self) -> str:
        return f"<Network | {self.summary()}>"

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the graph on a head, or on a circle where positions are unknown."""
        from lgm.drawing.network import plot_network  # Matplotlib loads only for those who plot

        return plot_network(self, ax)

    def to_dataframe(self) -> "pd.DataFrame":
        """A row for each pair, with `node_a`, `node_b`, its `strength` and what is known of its edge."""
        return exports.pair_table(self)

    def to_networkx(self) -> Any:
        """The edges as a `networkx.Graph`. Each has its row of `to_dataframe`, and a `weight`."""
        return exports.as_networkx(self)

    def to_mne_connectivity(self) -> Any:
        """`strength` as a `SpectralConnectivity`, with one frequency: the band's middle."""
        return exports.as_mne_connectivity(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one .npz file, atomically, at exactly this path."""
        with atomic_path(Path(path)) as temporary, temporary.open("wb") as file:
            storage.write(file, self)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Network":
        return cls(**storage.read(Path(path)))
