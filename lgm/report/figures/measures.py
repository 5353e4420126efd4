"""Each measure as it was tested: by group and condition, and against a score."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lgm.drawing.style import MUTED, band_name, footnote, grid, group_colour, short, styled
from lgm.evaluation.people import Term
from lgm.evaluation.results import Evaluation
from lgm.report.figures.charts import above, boxes, jitter, legend
from lgm.study import Study
from lgm.wording import number, p_equals

CORRECTED = "P-values are corrected over all of the study's tests."


@styled
def plot_measures(evaluation: Evaluation, study: Study, names: Sequence[str]) -> Figure:
    """A chart for each of the named measures. Lines join a person's points."""
    cells, terms = evaluation.cells, [term.name for term in evaluation.terms if not term.is_score]
    tests = evaluation.table.set_index(["band", "measure", "term"]).to_dict("index")
    shape = (len(names), 1) if len(evaluation.bands) * len(cells.groups) > 4 else (1, len(names))
    figure, axes = grid(
        *shape, height=(2 if shape[0] > 1 else 3.2) + 0.15 * len(terms), gridspec_kw={"wspace": 0.08}
    )
    width, x = len(cells.groups) + 1, cells.labels.astype(float)
    for label, size in enumerate(cells.sizes):
        x[cells.labels == label] += jitter(size)
    for ax, name in zip(axes.flat, names, strict=True):
        for place, band in enumerate(evaluation.bands):
            values = cells.mean(evaluation.measured[band, name])
            points = pd.DataFrame({"x": x + place * width, "y": values}).groupby(cells.subjects)
            joined = [own.to_numpy() for _, own in points if len(own) > 1]
            ax.add_collection(LineCollection(joined, colors=MUTED, lw=0.4, alpha=0.45, zorder=1))
            boxes(ax, list(map(pd.Series, cells.split(values))), place * width)
            for line, term in enumerate(reversed(terms)):
                if test := tests.get((band, name, term)):
                    text = f"{short(term, 18)}: " * (len(terms) > 1) + p_equals(test["p_corrected"])
                    above(ax, place * width + width / 2 - 1, text + "\n" * line, test["significant"])
        ticks = np.arange(len(evaluation.bands)) * width + width / 2 - 1
        ax.set_xticks(ticks, [band_name(*band) for band in study.bands.items()])
        _name_axis(ax, evaluation, name)
        if name == "n_edges":  # the paper's Figure 4 shows the same as sparsity
            n_pairs = len(study.channels) * (len(study.channels) - 1) / 2
            sparsity = ax.secondary_yaxis(
                "right", (lambda n, m=n_pairs: 1 - n / m, lambda s, m=n_pairs: (1 - s) * m)
            )
            sparsity.set_ylabel("sparsity")
    legend(figure, [f"{short(group)} ({n})" for group, n in zip(cells.groups, cells.sizes, strict=True)])
    footnote(figure, f"A point is a person, a box the middle half, and its line the median. {CORRECTED}")
    return figure


@styled
def plot_against_score(evaluation: Evaluation, study: Study, term: Term, names: Sequence[str]) -> Figure:
    """A row for each of the named measures, and a column for each band."""
    people, tests = term.people, evaluation.table.set_index(["band", "measure", "term"]).to_dict("index")
    assert people.score is not None
    figure, axes = grid(len(names), len(study.bands), height=2.1 if len(names) > 1 else 3, sharex=True)
    colours = [group_colour(label) for label in people.labels]
    for row, name in zip(axes, names, strict=True):
        for ax, band in zip(row, study.bands, strict=True):
            ax.scatter(
                people.score, people.mean(evaluation.measured[band, name]), 12, colours, alpha=0.7, lw=0
            )
            test = tests.get((band, name, term.name))
            said = (
                f"ρ = {number(test['estimate'])}, {p_equals(test['p_corrected'])}" if test else "not tested"
            )
            ax.set_title(said, size=8.5, weight="bold" if test and test["significant"] else "normal")
            ax.yaxis.set_major_locator(
                MaxNLocator(4, integer=evaluation.measures[name].is_count, min_n_ticks=1)
            )
        _name_axis(row[0], evaluation, name)
    for ax, limits in zip(axes[-1], study.bands.items(), strict=True):
        ax.set_xlabel(f"{short(term.name)}\n{band_name(*limits)}")
    legend(figure, [f"{short(group)} ({n})" for group, n in zip(people.groups, people.sizes, strict=True)])
    given = ", given the covariates" * bool(term.covariates.size)
    footnote(figure, f"A point is a person. ρ is Spearman's, within groups{given}. {CORRECTED}")
    return figure


def _name_axis(ax: Axes, evaluation: Evaluation, name: str) -> None:
    measure = evaluation.measures[name]
    ax.set_ylabel(textwrap.fill(short(measure.noun, 70), 26))
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=measure.is_count, min_n_ticks=1))
