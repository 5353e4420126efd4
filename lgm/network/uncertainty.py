"""How sure a network is. An estimator fills in what it knows, and the rest is None."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Attributes:
    edge_probability: (p, p), `coherence_interval` (2, p, p) and `hidden_distribution` (R + 1,) are a
        posterior's.
    edge_frequency: (p, p), and `hidden_interval` (2,), come from resamples.
    tradeoff_graphs: (3, p, p) bool, `tradeoff_strengths` (3, p, p) and `tradeoff_hidden` (3,): the same fit
        with hidden variables priced low, as set, and high against edges.
    """

    edge_probability: np.ndarray | None = None
    coherence_interval: np.ndarray | None = None
    hidden_distribution: np.ndarray | None = None
    edge_frequency: np.ndarray | None = None
    hidden_interval: np.ndarray | None = None
    tradeoff_graphs: np.ndarray | None = None
    tradeoff_hidden: np.ndarray | None = None
    tradeoff_strengths: np.ndarray | None = None

    @property
    def lasting(self) -> np.ndarray | None:
        """(p, p) bool: the edges that last across the trade-off."""
        return None if self.tradeoff_graphs is None else np.all(self.tradeoff_graphs, axis=0)

    @property
    def tradeoff_edges(self) -> np.ndarray | None:
        """(3,) the number of edges in each of its fits."""
        return None if self.tradeoff_graphs is None else self.tradeoff_graphs.sum(axis=(1, 2)) // 2

    @property
    def edge_range(self) -> tuple[int, int] | None:
        return _ends(self.tradeoff_edges)

    @property
    def hidden_range(self) -> tuple[int, int] | None:
        return _ends(self.tradeoff_hidden)

    @property
    def is_settled(self) -> bool | None:
        """Whether the graph and the hidden count are the same across it."""
        if self.tradeoff_graphs is None or self.tradeoff_hidden is None:
            return None
        return bool((self.tradeoff_graphs == self.lasting).all() and np.ptp(self.tradeoff_hidden) == 0)


def _ends(counts: np.ndarray | None) -> tuple[int, int] | None:
    return None if counts is None else (int(counts.min()), int(counts.max()))
