"""The measures that a design tests: the counts, graph measures, contrasts of sets, and a user's own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from lgm.errors import InputError, listed
from lgm.evaluation.design import Design, contrast_names, own_name
from lgm.evaluation.node_sets import BUILT_IN, members
from lgm.evaluation.people import People
from lgm.network import Network, graph
from lgm.network.measures import Measure, mean_strength, measures_of
from lgm.network.models import PairModel

Networks = Mapping[str, Sequence[Network]]
Measured = dict[tuple[str, str], np.ndarray]


def chosen_measures(design: Design, examples: Sequence[Network]) -> list[dict[str, Measure]]:
    """By name, for each kind of network of which there is an example: the scalp's, and the regions'."""
    nodes = [node for example in examples for node in example.nodes]
    for name in dict.fromkeys(name for contrast in design.contrasts for name in contrast):
        for part in design.sets.get(name, [name]):
            if not members(part, nodes, {}).any():
                raise InputError(
                    f"No channel or region is in {part!r}. Name one of {listed(BUILT_IN, 8)}, a node "
                    f"({listed(nodes, 30)}), or a set in design.sets."
                )
    chosen = [measures_of(example) | _added(design, example) for example in examples]
    found = {name.removeprefix("region_") for measures in chosen for name in measures}
    for contrast in design.contrasts:
        if found.isdisjoint(contrast_names(contrast)):
            raise InputError(f"No network has a pair of nodes in {' and '.join(contrast)}.")
    return chosen


def measure_all(networks: Networks, measures: Mapping[str, Measure]) -> Measured:
    """(recordings,) for each band and measure, with NaN where a network has no such thing."""
    return {
        (band, name): np.array([measure.of(net) for net in nets], dtype=float)
        for band, nets in networks.items()
        for name, measure in measures.items()
    }


def values_table(measured: Measured, cells: People, labels: pd.DataFrame) -> pd.DataFrame:
    """A row for each band and each of the `cells`, which have these `labels`."""
    tables: dict[str, pd.DataFrame] = {}
    for (band, name), values in measured.items():
        tables.setdefault(band, labels.assign(band=band))[name] = cells.mean(values)
    return pd.concat(tables.values(), ignore_index=True)


def _added(design: Design, example: Network) -> dict[str, Measure]:
    added = {
        name: _graph_measure(name, design.densities) for name in design.measures if isinstance(name, str)
    } | dict(_contrasts(design, example.nodes))
    if example.has_regions:
        added = {
            f"region_{name}": replace(
                one,
                noun=f"{one.noun}, between regions",
                public_name=one.public_name and f"region_{one.public_name}",
            )
            for name, one in added.items()
            if name != "strength"  # regions always have it
        }
    for number, own in enumerate((one for one in design.measures if not isinstance(one, str)), start=1):
        if getattr(own, "of_regions", False) == example.has_regions:
            name = own_name(own)
            added[name] = _measure(
                name.replace("_", " "), partial(_one_number, own), public_name=f"own_{number}"
            )
    return added


def _graph_measure(name: str, densities: Sequence[float]) -> Measure:
    if name == "degree":
        return _measure(
            "mean degree", lambda net: None if net.n_edges is None else 2 * net.n_edges / len(net.nodes)
        )
    if name == "strength":
        return _measure("mean strength", mean_strength)
    return _measure(name, partial(graph.shape, name, densities=densities), is_shape=True)


def _contrasts(design: Design, nodes: Sequence[str]) -> Iterator[tuple[str, Measure]]:
    def mean_over(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(n, n) weights, which are NaN where the sets have no pair."""
        pairs = (np.outer(first, second) | np.outer(second, first)) & ~np.eye(len(nodes), dtype=bool)
        return pairs / (pairs.sum() or np.nan)

    for number, contrast in enumerate(design.contrasts, start=1):
        first, second = (members(contrast[end], nodes, design.sets) for end in (0, -1))
        kinds = [
            (f"strength {'within' if len(contrast) == 1 else 'between'} {' and '.join(contrast)}", ""),
            (f"strength within {contrast[0]} minus within {contrast[-1]}", "_difference"),
        ]
        weights = mean_over(first, second), mean_over(first, first) - mean_over(second, second)
        for name, (noun, suffix), own in zip(contrast_names(contrast), kinds, weights, strict=False):
            if np.isfinite(own).all():
                summed = partial(_weighted, own, tuple(nodes))
                yield name, _measure(noun, summed, public_name=f"contrast_{number}{suffix}")


def _weighted(weights: np.ndarray, nodes: tuple[str, ...], network: Network) -> float | None:
    return float(np.sum(weights * network.strength)) if network.nodes == nodes else None


def _one_number(own: Callable[[Network], Any], network: Network) -> float | None:
    if not isinstance(value := own(network), Real | None):
        raise InputError(f"The measure {own_name(own)} must give one number, not a {type(value).__name__}.")
    return None if value is None or not np.isfinite(float(value)) else float(value)


def _measure(noun: str, of: Callable[[Network], float | None], **more: Any) -> Measure:
    return Measure(noun, of, partial(_across_tradeoff, of), is_count=False, **more)


@dataclass(frozen=True, eq=False)
class _AtPrice(PairModel):
    """What a network keeps of its fit at another price of hidden variables."""

    n_hidden: int  # type: ignore[misc]
    fits_hidden: ClassVar[bool] = True

    @property
    def partial_coherence(self) -> np.ndarray:
        return self.weights


def _across_tradeoff(of: Callable[[Network], float | None], network: Network) -> np.ndarray | None:
    """(3,), with NaN for a measure that needs more of those fits than is kept, such as K."""
    graphs, strengths, hidden = network.tradeoff_graphs, network.tradeoff_strengths, network.tradeoff_hidden
    if graphs is None or strengths is None or hidden is None:
        return None
    models = [_AtPrice(graphs[k] * strengths[k], hidden[k], strengths=strengths[k]) for k in range(3)]
    try:
        return np.array([of(replace(network, model=model)) for model in models], dtype=float)
    except AttributeError:
        return np.full(3, np.nan)
