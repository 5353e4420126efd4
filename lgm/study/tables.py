"""The rows of subjects.csv, edges.csv and region_edges.csv."""

from typing import Any

import numpy as np
import pandas as pd

from lgm.network import Network
from lgm.network.measures import MEASURES
from lgm.network.wording import rival_name
from lgm.spectra import BandSummary


def whole_numbers() -> list[str]:
    """The columns that hold counts, and are empty where the model has no such thing."""
    ranges = ["n_edges_fewest", "n_edges_most", "n_hidden_fewest", "n_hidden_most"]
    return [
        *(name for name, one in MEASURES.items() if one.is_count),
        "countable_hidden",
        "n_lasting",
        *ranges,
    ]


def network_row(network: Network, summary: BandSummary) -> dict[str, Any]:
    lasting = network.lasting
    row = {
        "n_channels": len(network.nodes),
        "seconds": network.seconds,
        **{name: np.nan if (value := one.of(network)) is None else value for name, one in MEASURES.items()},
        "converged": network.converged,
        "gap": network.diagnostics.get("gap", np.nan),
        "detectable_coherence": network.detectable_coherence,
        "countable_hidden": network.countable_hidden if network.fits_hidden else None,
        "relative_power": float(np.mean(summary.relative_power)),
    }
    row["n_lasting"] = None if lasting is None else int(lasting.sum()) // 2
    row["n_edges_fewest"], row["n_edges_most"] = network.edge_range or (None, None)
    row["n_hidden_fewest"], row["n_hidden_most"] = network.hidden_range or (None, None)
    if network.hidden_interval is not None and network.fits_hidden:
        row["n_hidden_low"], row["n_hidden_high"] = network.hidden_interval
    return row


def edge_rows(network: Network) -> pd.DataFrame:
    """A row for each pair that is an edge or is lagged. The distance is in metres."""
    adjacency = network.adjacency
    a, b = np.nonzero(np.triu(network.lagged if adjacency is None else network.lagged | adjacency, 1))
    names, places = np.array(network.channels, dtype=object), network.positions
    columns = {
        "channel_a": names[a],
        "channel_b": names[b],
        "strength": np.nan if adjacency is None else network.weights[a, b],
        "edge": None if adjacency is None else adjacency[a, b],
        "lasting": None if network.lasting is None else network.lasting[a, b],
        "lagged": network.lagged[a, b],
        "lagged_strength": network.lagged_strength[a, b],
        "leader": np.select([network.leads[a, b], network.leads[b, a]], [names[a], names[b]], ""),
        "distance": np.nan if places is None else np.linalg.norm(places[a] - places[b], axis=1),
    }
    for name in ("edge_probability", "edge_frequency"):
        if (values := getattr(network, name)) is not None:
            columns[name] = values[a, b]
    if network.coherence_interval is not None:
        columns["strength_low"], columns["strength_high"] = network.coherence_interval[:, a, b]
    return pd.DataFrame(columns)


def region_rows(network: Network) -> pd.DataFrame:
    """A row for each pair. The delay is in seconds, from the leader."""
    a, b = np.triu_indices(len(network.nodes), 1)
    names, places, rivals = np.array(network.nodes, dtype=object), network.positions, network.rivals
    is_edge = network.weights[a, b] > 0
    columns = {
        "node_a": names[a],
        "node_b": names[b],
        "strength": network.strength[a, b],
        "strength_low": network.strength_interval[0, a, b],
        "strength_high": network.strength_interval[1, a, b],
        "edge": is_edge,
        "p_value": network.p_values[a, b],
        "leader": np.select([network.leads[a, b], network.leads[b, a]], [names[a], names[b]], ""),
        "delay": np.where(is_edge, np.abs(network.delays[a, b]), np.nan),
        "rivals": [
            "; ".join(map(rival_name, rivals.get(pair, ()))) for pair in zip(names[a], names[b], strict=True)
        ],
        "distance": np.nan if places is None else np.linalg.norm(places[a] - places[b], axis=1),
    }
    return pd.DataFrame(columns)
