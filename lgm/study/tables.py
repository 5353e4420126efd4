"""The rows of subjects.csv and edges.csv."""

from typing import Any

import numpy as np
import pandas as pd

from lgm.network import Network
from lgm.network.applicable import hidden_count
from lgm.spectra import BandSummary

# Whole numbers, which are empty where the model has no such thing.
COUNTS = (
    *("n_edges", "n_hidden", "n_lagged", "countable_hidden", "n_lasting"),
    *("n_edges_fewest", "n_edges_most", "n_hidden_fewest", "n_hidden_most"),
)


def network_row(network: Network, summary: BandSummary) -> dict[str, Any]:
    hidden, lasting = hidden_count(network), network.lasting
    row = {
        "n_channels": len(network.channels),
        "seconds": network.seconds,
        "n_edges": network.n_edges,
        "sparsity": np.nan if network.sparsity is None else network.sparsity,
        "n_hidden": hidden,
        "n_lagged": network.n_lagged if network.lags_tested else None,
        "converged": network.converged,
        "gap": network.diagnostics.get("gap", np.nan),
        "detectable_coherence": network.detectable_coherence,
        "countable_hidden": None if hidden is None else network.countable_hidden,
        "relative_power": float(np.mean(summary.relative_power)),
    }
    row["n_lasting"] = None if lasting is None else int(lasting.sum()) // 2
    row["n_edges_fewest"], row["n_edges_most"] = network.edge_range or (None, None)
    row["n_hidden_fewest"], row["n_hidden_most"] = network.hidden_range or (None, None)
    if network.hidden_interval is not None and hidden is not None:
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
        "strength": np.nan if adjacency is None else network.partial_coherence[a, b],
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
