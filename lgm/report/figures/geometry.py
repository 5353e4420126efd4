"""A cohort beside sources that never interact."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lgm.drawing.head import Head, pair_matrix
from lgm.drawing.style import EDGE, PAGE_WIDTH, footnote, styled
from lgm.evaluation.results import DipoleNull
from lgm.network.measures import MEASURES, tested_measures
from lgm.report.figures.charts import boxes
from lgm.report.labels import label
from lgm.wording import count

NULL, EXCESS = "#9aa5ae", "#009e73"


@styled
def plot_dipole_null(
    null: DipoleNull, channels: Sequence[str], positions: np.ndarray | None, band: str
) -> Figure:
    """The counts; how often a pair is an edge against its distance; and the edges the null leaves over."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.4))
    measures = [name for name in tested_measures() if null.counts[name].notna().any()]
    width = 0.36 if len(null.edges) else 0.9
    frame = {"left": 0.04, "right": 0.04 + width, "bottom": 0.23, "top": 0.87, "wspace": 0.5}
    axes = figure.subplots(1, len(measures), squeeze=False, gridspec_kw=frame)
    for ax, measure in zip(axes.flat, measures, strict=True):
        samples = [null.counts.loc[null.counts["source"] == source, measure] for source in ("cohort", "null")]
        boxes(ax, samples, 0, [EDGE, NULL])
        ax.set_xticks([0, 1], ["cohort", "null"], size=8)
        ax.set_title(label(measure).replace(" ", "\n"))
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=MEASURES[measure].is_count, min_n_ticks=1))
    if len(null.edges):
        _against_distance(figure, null)
        excess = null.edges[null.edges["excess"]]
        head = Head(figure.add_axes((0.73, 0.08, 0.27, 0.8)), channels, positions)
        head.edges(pair_matrix(excess, excess["cohort"] - excess["null"], channels), EXCESS)
        head.ax.set_title(f"{count(len(excess), 'edge')} beyond the null", pad=3)
        head.scale(f"{band}. Width: how much more often than in the null", {"25%": 0.25, "100%": 1})
    else:
        footnote(figure, band)
    return figure


def _against_distance(figure: Figure, null: DipoleNull) -> None:
    ax, edges = figure.add_axes((0.47, 0.23, 0.25, 0.64)), null.edges
    excess = edges[edges["excess"]]
    ax.plot(100 * edges["distance"], edges["null"], "x", color=NULL, ms=3.5, label="null")
    ax.plot(100 * edges["distance"], edges["cohort"], "o", color=EDGE, ms=3, mew=0, alpha=0.7, label="cohort")
    ax.plot(100 * excess["distance"], excess["cohort"], "o", mec=EXCESS, mfc="none", ms=6)
    ax.set(xlabel="distance between electrodes (cm)", ylim=(-0.04, 1.04))
    ax.set_title("how often a pair is an edge", pad=18)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=2, borderpad=0, handletextpad=0)
