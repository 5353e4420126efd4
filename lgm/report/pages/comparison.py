"""The page that sets the variants of a sweep side by side. Figures call a variant by its number and name."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lgm.drawing.style import INK, MUTED, Picture, grid, picture, short, styled
from lgm.evaluation.comparison import BOUNDS, Comparison, Variant
from lgm.evaluation.design import FEATURE_SETS
from lgm.report.figures.charts import above, boxes, intervals, legend
from lgm.report.labels import label
from lgm.report.pages.page import render
from lgm.wording import number, p_equals

VARIANTS_IN_A_ROW = 6


def comparison_figures(comparison: Comparison) -> dict[str, Picture]:
    """PNG by name."""
    table = comparison.table
    drawn = {
        name: plot_measure(comparison, name) for name in ("sparsity", "n_hidden") if table[name].notna().any()
    }
    if features := _features(table):
        drawn["accuracy"] = plot_accuracy(table, features)
    if table["held_out_rank"].notna().any():
        drawn["held_out"] = plot_held_out(table)
    if np.isfinite(comparison.agreement).any():
        drawn["agreement"] = plot_agreement(comparison)
    return {name: picture(figure) for name, figure in drawn.items()}


def comparison_page(
    comparison: Comparison,
    figures: Mapping[str, Picture],
    overrides: Mapping[str, str],
    missing: Mapping[str, str],
) -> str:
    """`overrides` gives each finished job's command in full, and `missing` why the others have no results."""
    return render(
        "comparison.html",
        comparison=comparison,
        rows=comparison.table.to_dict("records"),
        designs=list(dict.fromkeys(tuple(variant.groups) for variant in comparison.variants)),
        features=_features(comparison.table),
        figures=figures,
        overrides=overrides,
        missing=missing,
    )


@styled
def plot_measure(comparison: Comparison, measure: str) -> Figure:
    """The paper's Figure 4: one measure by group, under each variant."""
    variants = comparison.variants
    values = [_values(variant, comparison.band) for variant in variants]
    groups = list(dict.fromkeys(group for variant in variants for group in variant.groups or ["all"]))
    tested = "n_edges" if measure == "sparsity" else measure
    p_values, width = comparison.table[f"{tested}_p_over_variants"], len(groups) + 1
    figure, axes = grid(-(-len(variants) // VARIANTS_IN_A_ROW), 1, height=3.2, sharey=True)
    for ax, first in zip(axes.flat, range(0, len(variants), VARIANTS_IN_A_ROW), strict=True):
        shown = range(first, min(first + VARIANTS_IN_A_ROW, len(variants)))
        middles = np.arange(len(shown)) * width + width / 2 - 1
        for place, i in enumerate(shown):
            boxes(
                ax, [values[i].loc[values[i]["group"] == group, measure] for group in groups], place * width
            )
            if values[i][measure].isna().all():
                above(ax, middles[place], "not applicable", False)
            elif not np.isnan(p_values[i]):
                above(ax, middles[place], p_equals(p_values[i]), p_values[i] <= comparison.level)
        ax.set_xticks(middles, [_stacked(variants[i].name, len(variants)) for i in shown], size=8)
        ax.set(ylabel=label(measure), xlim=(-1, min(VARIANTS_IN_A_ROW, len(variants)) * width - 1))
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=measure != "sparsity", min_n_ticks=1))
    if len(groups) > 1:
        legend(figure, [short(group) for group in groups])
    return figure


@styled
def plot_accuracy(table: pd.DataFrame, features: Sequence[str]) -> Figure:
    columns = min(3, len(features))
    figure, axes = grid(-(-len(features) // columns), columns, height=0.75 + 0.27 * len(table), sharey=True)
    chance = table["chance"].dropna()
    for ax in axes.flat[len(features) :]:
        ax.set_visible(False)
    for ax, name in zip(axes.flat, features, strict=False):
        estimates = _estimates(table, f"{name}_balanced_accuracy")
        intervals(ax, _names(table), estimates, chance.iloc[0] if chance.nunique() == 1 else None)
        ax.set(xlim=(0, 1), title=label(name))
        ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    figure.supxlabel("balanced accuracy", size=9)
    return figure


@styled
def plot_held_out(table: pd.DataFrame) -> Figure:
    """A panel for each set of variants that share their spectra."""
    sets = [rows for _, rows in table.dropna(subset="held_out_rank").groupby("spectra")]
    figure, axes = grid(len(sets), 1, height=0.8 + 0.27 * max(map(len, sets)))
    for ax, rows in zip(axes.flat, sets, strict=True):
        rows = rows.sort_values("held_out_rank")
        intervals(ax, _names(rows), _estimates(rows, "held_out_gap"), 0)
        ax.set_xlabel("held-out log-likelihood minus the best's, per sample and dimension")
    return figure


@styled
def plot_agreement(comparison: Comparison) -> Figure:
    dice, names = comparison.agreement, _names(comparison.table)
    figure, ((ax,),) = grid(1, 1, height=0.5 + 0.4 * len(names))
    ax.imshow(dice, "Blues", vmin=0, vmax=1, aspect="auto")
    for (i, j), value in np.ndenumerate(dice):
        colour = MUTED if np.isnan(value) else "white" if value > 0.6 else INK
        text = "" if i == j else number(value)
        ax.text(j, i, text, ha="center", va="center", color=colour, size=min(9, 130 / len(names)))
    ax.set_xticks(range(len(names)), map(_tag, names))
    ax.set_yticks(range(len(names)), names)
    ax.spines[:].set_visible(False)
    return figure


def _features(table: pd.DataFrame) -> list[str]:
    return [name for name in FEATURE_SETS if table[f"{name}_balanced_accuracy"].notna().any()]


def _values(variant: Variant, band: str) -> pd.DataFrame:
    table = variant.subjects.assign(group="all") if variant.people is None else variant.people
    return table[table["band"] == band]


def _estimates(table: pd.DataFrame, column: str) -> np.ndarray:
    return table[[column + bound for bound in BOUNDS]].to_numpy()


def _names(table: pd.DataFrame) -> list[str]:
    return [short(name, 52) for name in table["variant"]]


def _stacked(name: str, n_variants: int) -> str:
    """An override a line, without the group of its key, to fit under a box plot."""
    words = [re.sub(r"^[\w.]+\.(?=\w+=)", "", word) for word in name.split()[:5]]
    return "\n".join(short(word, 126 // min(n_variants, VARIANTS_IN_A_ROW)) for word in words)


def _tag(name: str) -> str:
    return name.split()[0]
