"""Figures that set groups of recordings side by side."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lgm.evaluation.results import Evaluation
from lgm.report.charts import above, boxes, legend
from lgm.report.head import Head, pair_matrix
from lgm.report.style import EDGE, LAGGED, grid, group_colour, short, styled, tiles
from lgm.report.wording import count, label, p_equals

if TYPE_CHECKING:
    from lgm.network import Network

Groups = Mapping[str, Sequence["Network"]]
COMMON = 0.25  # a group's figure shows the edges that at least this share of its recordings have


@styled
def plot_measures(evaluation: Evaluation) -> Figure:
    """The paper's Figure 4 for each band, and the same for the hidden and lagged counts."""
    values = evaluation.values
    measures = [name for name in ("sparsity", "n_hidden", "n_lagged") if values[name].notna().any()]
    tests = {(test.band, test.measure): test for test in evaluation.tests}
    figure, axes = grid(len(measures), 1, height=2.2)
    width = len(evaluation.groups) + 1
    for ax, measure in zip(axes.flat, measures, strict=True):
        for place, band in enumerate(evaluation.bands):
            rows = values[values["band"] == band]
            boxes(
                ax, [rows.loc[rows["group"] == group, measure] for group in evaluation.groups], place * width
            )
            # Sparsity falls as edges rise, so the two share a test.
            if test := tests.get((band, "n_edges" if measure == "sparsity" else measure)):
                above(ax, place * width + width / 2 - 1, p_equals(test.p_corrected), test.significant)
        ax.set_xticks(np.arange(len(evaluation.bands)) * width + width / 2 - 1, map(short, evaluation.bands))
        ax.set_ylabel(label(measure))
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=measure != "sparsity", min_n_ticks=1))
    legend(figure, [f"{short(group)} ({n})" for group, n in evaluation.groups.items()])
    return figure


@styled
def plot_precision(groups: Groups) -> Figure:
    """The paper's Figure 3: the sparse matrix K of each group's first three recordings."""
    shown = {name: networks[:3] for name, networks in groups.items()}
    columns = max(map(len, shown.values()))
    figure, axes = grid(len(shown), columns, height=3.1)
    top = max(
        0.1, *(net.partial_coherence[net.adjacency].max(initial=0) for row in shown.values() for net in row)
    )
    for ax in axes.flat:
        ax.set_visible(False)
    for row, (name, networks) in zip(axes, shown.items(), strict=True):
        for number, (ax, net) in enumerate(zip(row, networks, strict=False), start=1):
            image = ax.imshow(net.partial_coherence * net.adjacency, "Blues", vmin=0, vmax=top)
            ax.set(visible=True, title=f"{short(name, 16)} {number}: {count(net.n_edges, 'edge')}")
            _name_channels(ax, net.channels)
    figure.colorbar(image, ax=axes, label="partial coherence", shrink=0.6 / len(shown) ** 0.5, aspect=25)
    return figure


@styled
def plot_common_edges(panels: Sequence[Groups], size: float = 3.3) -> Figure:
    """Rows of heads, by title. Lines and arrows widen with the share of recordings that have them."""
    figure, axes = tiles(len(panels), max(map(len, panels)), size, title=0.3)
    for row, groups in zip(axes, panels, strict=True):
        for ax, (title, networks) in zip(row, groups.items(), strict=False):
            head = Head(ax, networks[0].channels, networks[0].positions)
            if networks[0].adjacency is not None:
                share = np.mean([net.adjacency for net in networks], axis=0)
                head.edges(share * (share >= COMMON), EDGE)
            leads = np.mean([net.lagged & net.leads for net in networks], axis=0)
            lagged, usual = leads + leads.T, (leads > leads.T) | np.triu(leads == leads.T, 1)
            head.arrows(lagged * (lagged >= COMMON) * usual, LAGGED)
            ax.set_title(title, pad=3)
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
            head.edges(pair_matrix(own, own["effect"].abs(), channels), group_colour(index))
        ax.set_title(
            f"{short(band)}: {count(len(edges), 'lagged edge' if kind == 'lagged' else 'edge')}", pad=3
        )
    legend(figure, [f"stronger in {short(group)}" for group in evaluation.groups], "upper center")
    return figure


@styled
def plot_hidden_by_frequency(bands: Mapping[str, Groups]) -> Figure:
    """The mean hidden count of each block of frequencies."""
    figure, axes = grid(1, len(bands), height=2.3, sharey=True)
    for ax, (band, groups) in zip(axes.flat, bands.items(), strict=True):
        for index, networks in enumerate(groups.values()):
            freqs = networks[0].freqs
            counts = np.mean([np.interp(freqs, net.freqs, net.hidden_counts) for net in networks], axis=0)
            ax.plot(freqs, counts, "o-", color=group_colour(index), ms=4, lw=1.4, clip_on=False)
        ax.set(title=short(band), xlabel="Hz")
        ax.xaxis.set_major_locator(MaxNLocator(4))
    axes[0, 0].set(ylabel="hidden variables", ylim=(0, max(1, axes[0, 0].get_ylim()[1])))
    if len(groups) > 1:
        legend(figure, [short(name) for name in groups])
    return figure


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
