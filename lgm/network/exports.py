"""A network in the forms that other tools take."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.network.wording import rival_name

if TYPE_CHECKING:
    from lgm.network import Network


def pair_table(network: "Network") -> pd.DataFrame:
    """A row for each pair of nodes, edge or not. Distances are in metres, and delays in seconds."""
    a, b = np.triu_indices(len(network.nodes), 1)
    names, places, graph = np.array(network.nodes, dtype=object), network.positions, network.adjacency
    leader = np.select([network.leads[a, b], network.leads[b, a]], [names[a], names[b]], "")
    distance = np.nan if places is None else np.linalg.norm(places[a] - places[b], axis=1)
    columns: dict[str, Any] = {"node_a": names[a], "node_b": names[b], "strength": network.strength[a, b]}
    if network.has_regions:
        low, high = network.strength_interval[:, a, b]
        rivals, is_edge = network.rivals, network.weights[a, b] > 0
        columns |= {
            "strength_low": low,
            "strength_high": high,
            "edge": is_edge,
            "p_value": network.p_values[a, b],
            "leader": leader,
            "delay": np.where(is_edge, np.abs(network.delays[a, b]), np.nan),
            "rivals": [
                "; ".join(map(rival_name, rivals.get((names[i], names[j]), ())))
                for i, j in zip(a, b, strict=True)
            ],
            "distance": distance,
        }
    else:
        columns |= {
            "weight": np.nan if graph is None else network.weights[a, b],
            "edge": None if graph is None else graph[a, b],
            "lasting": None if network.lasting is None else network.lasting[a, b],
            "lagged": network.lagged[a, b],
            "lagged_strength": network.lagged_strength[a, b],
            "leader": leader,
            "distance": distance,
        }
    for name in ("edge_probability", "edge_frequency"):
        if (values := getattr(network, name)) is not None:
            columns[name] = values[a, b]
    if network.coherence_interval is not None:
        columns["weight_low"], columns["weight_high"] = network.coherence_interval[:, a, b]
    return pd.DataFrame(columns)


def as_networkx(network: "Network") -> Any:
    import networkx

    if not network.has_edges:
        raise InputError("This model has no edges, and so no graph.")
    graph, table = networkx.Graph(band=network.band), pair_table(network)
    graph.add_nodes_from(network.nodes)
    if network.positions is not None:
        networkx.set_node_attributes(
            graph, dict(zip(network.nodes, network.positions.tolist(), strict=True)), "position"
        )
    for row in table[table["edge"]].drop(columns="edge").to_dict("records"):
        graph.add_edge(row.pop("node_a"), row.pop("node_b"), **{"weight": row["strength"]} | row)
    return graph


def as_mne_connectivity(network: "Network") -> Any:
    try:
        from mne_connectivity import SpectralConnectivity
    except ImportError:
        raise InputError("This needs mne-connectivity: install lgm with its `connectivity` extra.") from None
    return SpectralConnectivity(
        network.strength.reshape(-1, 1),
        freqs=[float(np.mean(network.band))],
        n_nodes=len(network.nodes),
        names=list(network.nodes),
        indices="all",
        method="lgm region strength" if network.has_regions else "lgm partial coherence",
    )
