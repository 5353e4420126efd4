"""Figures and self-contained HTML pages. No figure names a subject."""

from lgm.drawing.network import plot_hidden, plot_marginal_and_conditional, plot_network

__all__ = ["plot_hidden", "plot_marginal_and_conditional", "plot_network"]
