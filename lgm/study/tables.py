"""The rows of subjects.csv and edges.csv."""

from typing import Any

import numpy as np
import pandas as pd

from lgm.network import Network
from lgm.spectra import BandSummary


def network_row(network: Network, summary: BandSummary) -> dict[str, Any]:
    row = {
        "n_channels": len(network.channels),
        "seconds": network.seconds,
        "n_edges": network.n_edges,
        "sparsity": np.nan if network.sparsity is None else network.sparsity,
        "n_hidden": network.n_hidden,
        "n_lagged": network.n_lagged if network.lags_tested else None,
        "converged": network.converged,
        "gap": network.diagnostics.get("gap", np.nan),
        "detectable_coherence": network.detectable_coherence,
        "countable_hidden": network.countable_hidden,
        "relative_power": float(np.mean(summary.relative_power)),
    }
    if network.hidden_interval is not None:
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
