"""The numbers that summarise a network.

A measure that is added to `MEASURES` appears in the tables, the group tests and their checks, the dipole
null, the figures and W&B. `REGION_MEASURES` are those of a network between regions.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from lgm.network.network import Network


@dataclass(frozen=True)
class Measure:
    """Attributes:
    noun: its name in a sentence.
    of: its value. None means that the model has no such thing, which is not the same as none found.
    across_tradeoff: its three values with hidden variables priced low, as set and high, if that has a say.
    is_count: whether it is a whole number.
    stands_for: a measure that it mirrors. It has no test of its own.
    is_shape: whether it should say something else than the mean strength does.
    public_name: its name in metrics, where its own is the user's text.
    """

    noun: str
    of: Callable[[Network], float | None]
    across_tradeoff: Callable[[Network], np.ndarray | None] = lambda net: None
    is_count: bool = True
    stands_for: str | None = None
    is_shape: bool = False
    public_name: str | None = None


def mean_strength(network: Network) -> float:
    return float(squareform(network.strength, checks=False).mean())


MEASURES = {
    "n_edges": Measure("edges", lambda net: net.n_edges, lambda net: net.uncertainty.tradeoff_edges),
    "sparsity": Measure("sparsity", lambda net: net.sparsity, is_count=False, stands_for="n_edges"),
    "n_hidden": Measure(
        "hidden variables",
        lambda net: net.n_hidden if net.fits_hidden else None,
        lambda net: net.tradeoff_hidden,
    ),
    "n_lagged": Measure("lagged edges", lambda net: net.n_lagged if net.lags_tested else None),
}
REGION_MEASURES = {
    "n_region_edges": Measure("edges between regions", lambda net: net.n_edges if net.lags_tested else None),
    "region_strength": Measure("coupling between regions", mean_strength, is_count=False),
}
ALL_MEASURES = ChainMap(REGION_MEASURES, MEASURES)


def tested_measures(measures: Mapping[str, Measure] = MEASURES) -> list[str]:
    return [name for name, measure in measures.items() if not measure.stands_for]


def measures_of(network: Network) -> dict[str, Measure]:
    return REGION_MEASURES if network.has_regions else MEASURES


def measure_table(networks: Iterable[Network]) -> pd.DataFrame:
    """A row for each network and a column for each measure, with NaN where the model has none."""
    rows = [{name: measure.of(net) for name, measure in measures_of(net).items()} for net in networks]
    return pd.DataFrame(rows, dtype=float)
