"""Figures of one recording's network."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lgm.report.head import Head
from lgm.report.style import EDGE, LAGGED, MUTED, short, styled, tiles
from lgm.report.wording import count

if TYPE_CHECKING:
    from lgm.network import Network

FULL_WIDTH_COHERENCE = 0.6  # the partial coherence that gets the widest line
MOST_PATTERNS = 6


@styled
def plot_network(net: "Network", ax: Axes | None = None) -> Figure:
    """Draw a network on a head, or on a circle where the channels have no positions.

    A line is an edge, wider with its partial coherence. An arrow is a lagged edge, from the leading channel.
    """
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=(5.5, 6)).add_axes((0, 0.02, 1, 0.88))
    head = _draw(net, ax)
    hidden = count(net.n_hidden, "hidden variable") + ("" if net.converged else " (not converged)")
    ax.set_title(f"{_edge_counts(net)}\n{hidden}")
    _note_if_empty(head, net)
    figure = ax.get_figure(root=True)
    assert isinstance(figure, Figure)
    return figure


@styled
def plot_bands(networks: Mapping[str, "Network"]) -> Figure:
    """One recording in each band."""
    columns = min(3, len(networks))
    figure, axes = tiles(-(-len(networks) // columns), columns, title=0.5)
    for ax, (band, net) in zip(axes.flat, networks.items(), strict=False):
        plot_network(net, ax)
        ax.set_title(f"{short(band)}: {ax.get_title()}")
    return figure


@styled
def plot_marginal_and_conditional(net: "Network") -> Figure:
    """The graph with the hidden variables ignored, beside the graph given them; then its uncertainty."""
    extras = {"Posterior probability": net.edge_probability, "Frequency in resamples": net.edge_frequency}
    extras = {title: values for title, values in extras.items() if values is not None}
    figure, axes = tiles(1, 2 + len(extras))
    marginal, conditional, *others = axes.flat
    weights = net.marginal_adjacency * net.marginal_coherence / FULL_WIDTH_COHERENCE
    Head(marginal, net.channels, net.positions).edges(weights, EDGE)
    marginal.set_title(f"Marginal\n{count(np.triu(net.marginal_adjacency, 1).sum(), 'edge')}")
    _note_if_empty(_draw(net, conditional), net)
    conditional.set_title(f"Given {count(net.n_hidden, 'hidden variable')}\n{_edge_counts(net)}")
    for ax, (title, values) in zip(others, extras.items(), strict=True):
        assert values is not None
        Head(ax, net.channels, net.positions).edges(values * (values >= 0.1), EDGE)
        ax.set_title(f"{title}\n{count(np.triu(values >= 0.9, 1).sum(), 'edge')} at 0.9 or more")
    return figure


@styled
def plot_hidden(net: "Network") -> Figure:
    """The strongest hidden variables: the pattern of each, and below it its share of each channel's power."""
    patterns, shares = net.hidden_patterns[:MOST_PATTERNS], net.hidden_shares[:MOST_PATTERNS]
    figure, axes = tiles(2, len(patterns) + 1, size=1.45, title=0.3)
    if not len(patterns):
        figure.text(0.5, 0.5, "No hidden variable was found.", ha="center", color=MUTED)
        return figure
    for number, (pattern, share) in enumerate(zip(patterns, shares, strict=True)):
        above, below = (Head(ax, net.channels, net.positions, labels=False) for ax in axes[:, number])
        loading = above.field(pattern / np.abs(pattern).max(), "RdBu_r", -1, 1)
        power = below.field(share, "Purples", 0, shares.max())
        above.ax.set_title(f"Hidden {number + 1}", size=9, pad=2)
        below.ax.set_title(f"{share.mean():.0%} of power", size=9, pad=2)
    keys = [ax.inset_axes((0.1, 0.12, 0.06, 0.76)) for ax in axes[:, -1]]
    figure.colorbar(loading, keys[0], label="pattern", ticks=[-1, 0, 1])
    figure.colorbar(power, keys[1], label="share of power", format=PercentFormatter(1, decimals=0))
    return figure


def _draw(net: "Network", ax: Axes) -> Head:
    head = Head(ax, net.channels, net.positions)
    if net.adjacency is not None:
        head.edges(net.adjacency * net.partial_coherence / FULL_WIDTH_COHERENCE, EDGE)
    head.arrows((net.lagged & net.leads) * (0.3 + net.lagged_strength), LAGGED)
    return head


def _edge_counts(net: "Network") -> str:
    edges = "a model without edges" if net.adjacency is None else count(net.n_edges, "edge")
    return f"{edges}, {net.n_lagged} lagged"


def _note_if_empty(head: Head, net: "Network") -> None:
    if net.adjacency is not None and not net.adjacency.any():
        head.note(f"Partial coherence under {min(1, net.detectable_coherence):.2f} could be missed")
