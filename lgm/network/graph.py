"""Graph measures of a network, through networkx.

Efficiency, clustering and modularity follow the number of edges more than anything else (van Wijk et al.,
PLoS ONE 5:e13701, 2010). So they are taken of the strongest pairs, equally many in every network.
"""

from collections.abc import Callable, Sequence

import networkx as nx
import numpy as np
import pandas as pd

from lgm.network.network import Network

DENSITIES = (0.1, 0.2, 0.3)


def strongest_pairs(network: Network, density: float) -> nx.Graph | None:
    """The graph of that share of all pairs. None if fewer have any strength."""
    a, b = np.triu_indices(len(network.nodes), 1)
    chosen = np.argsort(-network.strength[a, b], kind="stable")[: max(1, round(density * len(a)))]
    if not network.strength[a[chosen], b[chosen]].all():
        return None
    graph = nx.empty_graph(len(network.nodes))
    graph.add_edges_from(zip(a[chosen].tolist(), b[chosen].tolist(), strict=True))
    return graph


def modularity(graph: nx.Graph) -> float:
    return float(nx.community.modularity(graph, nx.community.greedy_modularity_communities(graph)))


# None needs a connected graph: a pair without a path adds 0, and so does a node with under two neighbours.
SHAPES: dict[str, Callable[[nx.Graph], float]] = {
    "efficiency": nx.global_efficiency,
    "clustering": nx.average_clustering,
    "modularity": modularity,
}


def shape(name: str, network: Network, densities: Sequence[float] = DENSITIES) -> float | None:
    """One of SHAPES, as a mean over the densities."""
    graphs = [strongest_pairs(network, density) for density in densities]
    return None if None in graphs else float(np.mean([SHAPES[name](graph) for graph in graphs]))


def node_table(network: Network, densities: Sequence[float] = DENSITIES) -> pd.DataFrame:
    """A row for each node: its edges, the mean strength of its pairs, and its clustering."""
    graphs = [strongest_pairs(network, density) for density in densities]
    clustering = [list(nx.clustering(graph).values()) for graph in graphs if graph is not None]
    return pd.DataFrame(
        {
            "node": network.nodes,
            "degree": np.nan if network.adjacency is None else network.adjacency.sum(axis=1),
            "strength": network.strength.sum(axis=1) / (len(network.nodes) - 1),
            "clustering": np.mean(clustering, axis=0) if len(clustering) == len(graphs) else np.nan,
        }
    )
