"""Figures of one recording's network."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lgm.drawing.brain import Brain
from lgm.drawing.head import Head
from lgm.drawing.style import EDGE, LAGGED, MUTED, band_name, footnote, styled, tiles
from lgm.wording import count, ranged

if TYPE_CHECKING:
    from lgm.network import Network

FULL_WIDTH_COHERENCE = 0.6  # the partial coherence that gets the widest line
WIDTHS = {f"{value:g}": value / FULL_WIDTH_COHERENCE for value in (0.1, 0.3, FULL_WIDTH_COHERENCE)}
MOST_PATTERNS = 6


@styled
def plot_network(net: "Network", ax: Axes | None = None) -> Figure:
    """Draw a network on a head or a brain, or on a circle where the channels have no positions.

    A line is an edge, wider with its partial coherence. An arrow is a lagged edge, from the leading channel.
    A dashed edge does not last across the trade-off with hidden variables. Counts show their range across it.
    """
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=(5.5, 6)).add_axes((0, 0.05, 1, 0.85))
    _draw_network(net, ax, None).scale(_width_is(net), WIDTHS, of_figure=False)
    figure = ax.get_figure(root=True)
    assert isinstance(figure, Figure)
    return figure


@styled
def plot_bands(networks: Mapping[str, "Network"]) -> Figure:
    """One recording in each band."""
    columns = min(3, len(networks))
    figure, axes = tiles(-(-len(networks) // columns), columns, title=0.5)
    for ax, (band, net) in zip(axes.flat, networks.items(), strict=False):
        head = _draw_network(net, ax, band)
    head.scale(_width_is(net), WIDTHS)
    return figure


@styled
def plot_marginal_and_conditional(net: "Network") -> Figure:
    """The graph with the hidden variables ignored, the graph given them, its uncertainty, and the lags."""
    extras = {"Posterior probability": net.edge_probability, "Frequency in resamples": net.edge_frequency}
    extras = {title: values for title, values in extras.items() if values is not None}
    figure, axes = tiles(1, 3 + len(extras))
    marginal, conditional, *others, lagged = axes.flat
    weights = net.marginal_adjacency * net.marginal_coherence / FULL_WIDTH_COHERENCE
    Head(marginal, net.channels, net.positions).edges(weights, EDGE)
    marginal.set_title(f"Marginal\n{count(np.triu(net.marginal_adjacency, 1).sum(), 'edge')}")
    _draw_edges(Head(conditional, net.channels, net.positions), net)
    conditional.set_title(f"Given {_hidden_count(net)}\n{_edge_count(net)}")
    _draw_lags(head := Head(lagged, net.channels, net.positions), net)
    head.scale(f"{band_name(None, net.band)}. Width: {_width_is(net)}", WIDTHS)
    lagged.set_title(f"Lagged\n{count(net.n_lagged, 'edge') if net.lags_tested else 'not tested'}")
    for ax, (title, values) in zip(others, extras.items(), strict=True):
        assert values is not None
        (head := Head(ax, net.channels, net.positions)).edges(values * (values >= 0.1), EDGE)
        head.note("from 0.1, and widest at 1")
        ax.set_title(f"{title}\n{count(np.triu(values >= 0.9, 1).sum(), 'edge')} at 0.9 or more")
    return figure


@styled
def plot_hidden(net: "Network") -> Figure:
    """The strongest hidden variables: the pattern of each, and its share of each channel's power."""
    patterns, shares = net.hidden_patterns[:MOST_PATTERNS], net.hidden_shares[:MOST_PATTERNS]
    rows = 1 if len(patterns) <= 2 else 2
    figure, axes = tiles(rows, 2 * (len(patterns) + 1) // rows, size=1.6, title=0.3)
    axes = axes.reshape(2, -1)
    footnote(figure, f"{band_name(None, net.band)}. Shown: {len(patterns)} of {_hidden_count(net)}.")
    if not len(patterns):
        figure.text(0.5, 0.5, "No hidden variable was found.", ha="center", color=MUTED)
        return figure
    for number, (pattern, share) in enumerate(zip(patterns, shares, strict=True)):
        of_pattern, of_share = (Head(ax, net.channels, net.positions, labels=False) for ax in axes[:, number])
        loading = of_pattern.field(pattern / np.abs(pattern).max(), "RdBu_r", -1, 1)
        power = of_share.field(share, "Purples", 0, shares.max())
        of_pattern.ax.set_title(f"Hidden {number + 1}", size=9, pad=2)
        of_share.ax.set_title(f"Hidden {number + 1}: {share.mean():.0%}", size=9, pad=2)
    keys = [ax.inset_axes((0.1, 0.12, 0.06, 0.76)) for ax in axes[:, -1]]
    figure.colorbar(loading, keys[0], label="pattern", ticks=[-1, 0, 1])
    figure.colorbar(power, keys[1], label="share of power", format=PercentFormatter(1, decimals=0))
    return figure


def _draw_network(net: "Network", ax: Axes, band: str | None) -> Head:
    head = (Brain if net.has_regions else Head)(ax, net.nodes, net.positions)
    if net.has_regions:
        _draw_lags(head, net)
        ax.set_title(f"{band_name(band, net.band)}\n{_edge_count(net)} between regions")
        return head
    _draw_edges(head, net)
    _draw_lags(head, net)
    lagged = f", {net.n_lagged} lagged" if net.lags_tested else ""
    hidden = _hidden_count(net) + ("" if net.converged else " (not converged)")
    ax.set_title(f"{band_name(band, net.band)}: {_edge_count(net)}{lagged}\n{hidden}")
    return head


def _width_is(net: "Network") -> str:
    kind = "partial coherence" if net.has_precision else "strength"
    return kind if net.has_regions else f"{kind}, or lagged strength"


def _draw_edges(head: Head, net: "Network") -> None:
    if net.has_edges:
        head.edges(net.weights / FULL_WIDTH_COHERENCE, EDGE, net.lasting)
    if net.n_edges == 0 and net.detectable_coherence > 0:
        head.note(f"Partial coherence under {net.detectable_coherence:.2f} could be missed")


def _draw_lags(head: Head, net: "Network") -> None:
    head.arrows(
        (net.lagged & net.leads) * np.maximum(net.lagged_strength / FULL_WIDTH_COHERENCE, 1e-6), LAGGED
    )


def _edge_count(net: "Network") -> str:
    return (
        "no edges in the model" if net.n_edges is None else ranged(count(net.n_edges, "edge"), net.edge_range)
    )


def _hidden_count(net: "Network") -> str:
    if not net.fits_hidden:
        return "no hidden variables in the model"
    return ranged(count(net.n_hidden, "hidden variable"), net.hidden_range)
