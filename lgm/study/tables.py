"""The rows of subjects.csv and edges.csv."""

from typing import Any

import numpy as np
import pandas as pd

from lgm.network import Network
from lgm.network.measures import MEASURES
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
    """A row for each pair of channels that is an edge or is lagged. Its `strength` is the edge's weight."""
    pairs = network.to_dataframe().drop(columns="strength")
    pairs = pairs.rename(columns=lambda name: name.replace("node", "channel").replace("weight", "strength"))
    return pairs[pairs["edge"].astype(bool) | pairs["lagged"]]
