"""Figures that set groups of recordings side by side."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, MultipleLocator

from lgm.drawing.head import Head, pair_matrix
from lgm.drawing.style import EDGE, LAGGED, grid, group_colour, short, styled, tiles
from lgm.evaluation.results import Evaluation
from lgm.network.measures import MEASURES, plotted_measures
from lgm.report.figures.charts import above, boxes, legend
from lgm.report.labels import label
from lgm.wording import count, p_equals

if TYPE_CHECKING:
    from lgm.network import Network

Groups = Mapping[str, Sequence["Network"]]
COMMON = 0.25  # a group's figure shows the edges that at least this share of its recordings have


@styled
def plot_measures(evaluation: Evaluation) -> Figure:
    """The paper's Figure 4 for each band, and the same for the other measures."""
    values = evaluation.values
    measures = [name for name in plotted_measures() if values[name].notna().any()]
    tests = {(test.band, test.measure): test for test in evaluation.tests}
    shape = (len(measures), 1) if len(evaluation.bands) > 2 else (1, len(measures))
    figure, axes = grid(
        *shape, height=2.3 if shape[0] > 1 else 3, gridspec_kw={"hspace": 0.1, "wspace": 0.08}
    )
    width = len(evaluation.groups) + 1
    for ax, measure in zip(axes.flat, measures, strict=True):
        for place, band in enumerate(evaluation.bands):
            rows = values[values["band"] == band]
            boxes(
                ax, [rows.loc[rows["group"] == group, measure] for group in evaluation.groups], place * width
            )
            if test := tests.get((band, MEASURES[measure].stands_for or measure)):
                above(ax, place * width + width / 2 - 1, p_equals(test.p_corrected), test.significant)
        ax.set_xticks(np.arange(len(evaluation.bands)) * width + width / 2 - 1, map(short, evaluation.bands))
        ax.set_ylabel(label(measure))
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=MEASURES[measure].is_count, min_n_ticks=1))
    legend(figure, [f"{short(group)} ({n})" for group, n in evaluation.groups.items()])
    return figure


@styled
def plot_precision(groups: Groups) -> Figure:
    """The paper's Figure 3: the sparse matrix K of each group's first three recordings."""
    shown = {name: networks[:3] for name, networks in groups.items()}
    columns = max(map(len, shown.values()))
    figure, axes = tiles(len(shown), columns, size=2.95, title=0.3)
    top = max(0.1, *(net.weights.max() for row in shown.values() for net in row))
    for row, (name, networks) in zip(axes, shown.items(), strict=True):
        for number, (tile, net) in enumerate(zip(row, networks, strict=False), start=1):
            ax, edges = (
                tile.inset_axes((0.09, 0.14, 0.85, 0.85)),
                np.ma.masked_equal(net.weights, 0),
            )
            # The scale starts at a tint, so that the weakest edge differs from none.
            image = ax.imshow(edges, "Blues", vmin=-0.25 * top, vmax=top, interpolation="nearest")
            ax.set_title(f"{short(name, 16)}, no. {number}: {count(edges.count() // 2, 'edge')}", pad=4)
            _name_channels(ax, net.channels)
    key = axes[0, -1].inset_axes((0.97, 0.24, 0.03, 0.65))
    figure.colorbar(image, key, label="partial coherence", format="%.1f", ticks=MultipleLocator(0.1))
    key.set_ylim(0, top)
    return figure


@styled
def plot_common_edges(groups: Groups) -> Figure:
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
    return figure


@styled
def plot_differing_edges(
    evaluation: Evaluation, channels: Sequence[str], positions: np.ndarray | None
) -> Figure:
    """A head for each band and kind of edge with a difference, coloured by the group that has it most."""
    found = evaluation.edges[evaluation.edges["significant"]].groupby(["band", "kind"], sort=False)
    columns = min(3, len(found))
    figure, axes = tiles(-(-len(found) // columns), columns, title=0.55)
    for ax, ((band, kind), edges) in zip(axes.flat, found, strict=False):
        head = Head(ax, channels, positions)
        for index, group in enumerate(evaluation.groups):
            own = edges[edges["higher"] == group]
            # Of three groups the first can lie in the middle, with no effect. The edge must still show.
            head.edges(pair_matrix(own, own["effect"].abs().clip(lower=0.01), channels), group_colour(index))
        ax.set_title(
            f"{short(band)}: {count(len(edges), 'lagged edge' if kind == 'lagged' else 'edge')}", pad=3
        )
    legend(figure, [f"stronger in {short(group)}" for group in evaluation.groups], "upper center")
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


def _name_channels(ax: Axes, channels: Sequence[str]) -> None:
    """As plain text, which draws several times faster than ticks."""
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="#aab4bc")
    for index in range(0, len(channels), -(-len(channels) // 22)):
        name = short(channels[index], 6)
        ax.text(-0.015, index, name, transform=ax.get_yaxis_transform(), size=6.5, ha="right", va="center")
        ax.text(
            index,
            -0.015,
            name,
            transform=ax.get_xaxis_transform(),
            size=6.5,
            ha="center",
            va="top",
            rotation=90,
        )
