"""Figures that set groups of recordings side by side."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, MultipleLocator

from lgm.drawing.head import Head
from lgm.drawing.matrix import draw_matrix
from lgm.drawing.style import EDGE, LAGGED, band_name, footnote, grid, group_colour, short, styled, tiles
from lgm.report.figures.charts import legend
from lgm.wording import count

if TYPE_CHECKING:
    from lgm.network import Network

Groups = Mapping[str, Sequence["Network"]]
COMMON = 0.25  # a group's figure shows the edges that at least this share of its recordings have
SHARES = {f"{share:.0%}": share for share in (COMMON, 0.5, 1)}
OF_RECORDINGS = f"What under {COMMON:.0%} have is not drawn. Width: share of recordings"


@styled
def plot_precision(groups: Groups, band: str) -> Figure:
    """The paper's Figure 3: the sparse matrix K of each group's first three recordings."""
    shown = {name: networks[:3] for name, networks in groups.items()}
    columns = max(map(len, shown.values()))
    figure, axes = tiles(len(shown), columns, size=2.95, title=0.3)
    top = max(0.1, *(net.weights.max() for row in shown.values() for net in row))
    for row, (name, networks) in zip(axes, shown.items(), strict=True):
        for number, (tile, net) in enumerate(zip(row, networks, strict=False), start=1):
            ax, edges = tile.inset_axes((0.09, 0.14, 0.85, 0.85)), np.ma.masked_equal(net.weights, 0)
            # The scale starts at a tint, so that the weakest edge differs from none.
            image = draw_matrix(ax, edges, net.channels, cmap="Blues", vmin=-0.25 * top, vmax=top)
            ax.set_title(f"{short(name, 16)}, no. {number}: {count(edges.count() // 2, 'edge')}", pad=4)
    total = sum(map(len, groups.values()))
    footnote(
        figure, f"{band_name(band, net.band)}. Shown: {sum(map(len, shown.values()))} of {total} recordings."
    )
    key = axes[0, -1].inset_axes((0.97, 0.24, 0.03, 0.65))
    figure.colorbar(image, key, label="partial coherence", format="%.1f", ticks=MultipleLocator(0.1))
    key.set_ylim(0, top)
    return figure


@styled
def plot_common_edges(groups: Groups, band: str) -> Figure:
    """Each group's common edges, and on a head of their own its common lagged edges."""
    first = next(iter(groups.values()))[0]
    kinds = {"edges": _common_edges} if first.has_edges else {}
    if first.lags_tested or not kinds:
        kinds["lagged edges"] = _common_lags
    figure, axes = tiles(*((len(kinds), len(groups)) if len(groups) > 1 else (1, len(kinds))), title=0.3)
    for ax, (kind, name) in zip(axes.flat, product(kinds, groups), strict=True):
        head = Head(ax, first.channels, first.positions)
        if not kinds[kind](head, groups[name]):
            head.note("None in common")
        ax.set_title(f"{short(name, 16)}: {kind}", pad=3)
    head.scale(f"{band_name(band, first.band)}. {OF_RECORDINGS}", SHARES)
    return figure


@styled
def plot_common_edges_by_band(bands: Mapping[str, Groups]) -> Figure:
    """A row for each group and a column for each band, with both kinds of edge on one head."""
    figure, axes = tiles(len(next(iter(bands.values()))), len(bands), size=2.5, title=0.3)
    for column, (band, groups) in zip(axes.T, bands.items(), strict=True):
        for ax, (name, networks) in zip(column, groups.items(), strict=True):
            head = Head(ax, networks[0].channels, networks[0].positions)
            if networks[0].has_edges:
                _common_edges(head, networks)
            _common_lags(head, networks)
            ax.set_title(f"{short(name, 16)}: {short(band, 10)}", pad=3)
    head.scale(OF_RECORDINGS, SHARES)
    return figure


@styled
def plot_hidden_by_frequency(bands: Mapping[str, Groups]) -> Figure:
    """The mean hidden count of each block of frequencies."""
    figure, axes = grid(1, len(bands), height=2.3, sharey=True, gridspec_kw={"wspace": 0.08})
    for ax, (band, groups) in zip(axes.flat, bands.items(), strict=True):
        for index, networks in enumerate(groups.values()):
            freqs = networks[0].freqs
            counts = np.mean([np.interp(freqs, net.freqs, net.hidden_counts) for net in networks], axis=0)
            size = 1 + 0.7 * (len(groups) - 1 - index)  # so that equal counts do not hide each other
            ax.plot(freqs, counts, "o-", color=group_colour(index), ms=4 * size, lw=1.2 * size, clip_on=False)
        ax.set(title=short(band), xlabel="Hz", xlim=networks[0].band)
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes[0, 0].set(ylabel="hidden variables", ylim=(0, max(1, 1.1 * axes[0, 0].get_ylim()[1])))
    if len(groups) > 1:
        legend(figure, [short(name) for name in groups])
    return figure


def _common_edges(head: Head, networks: Sequence["Network"]) -> bool:
    share = np.mean([net.weights > 0 for net in networks], axis=0)
    lasting = [net.lasting for net in networks if net.lasting is not None]
    head.edges(share * (share >= COMMON), EDGE, np.mean(lasting, axis=0) >= COMMON if lasting else None)
    return share.max() >= COMMON


def _common_lags(head: Head, networks: Sequence["Network"]) -> bool:
    """Each direction counts on its own, so that an arrow claims no more agreement than there is."""
    share = np.mean([net.lagged & net.leads for net in networks], axis=0)
    head.arrows(share * (share >= COMMON), LAGGED)
    return share.max() >= COMMON
