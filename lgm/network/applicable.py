"""What a model has an answer to."""

from lgm.network.network import Network


def hidden_count(network: Network) -> int | None:
    """None for a model without hidden variables, as `n_edges` is for one without edges."""
    return network.n_hidden if network.diagnostics.get("fits_hidden", True) else None
