"""A fitted network, and what follows from it."""

from lgm.network.network import Network

__all__ = ["Network"]
