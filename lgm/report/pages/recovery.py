"""The scores of `score_recovery` as figures, a page, metrics and a summary."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lgm.drawing.style import MUTED, Picture, grid, group_colour, picture, styled
from lgm.report.figures.charts import legend
from lgm.report.pages.page import render
from lgm.simulate.recovery import CONDITIONS
from lgm.study.steps import Step
from lgm.wording import count, number

REGION_SCORES = ["f1", "f1_told", "false_edges", "leader_right", "delay_error", "fit_seconds"]
SCORES = ["f1", "precision", "recall", "false_edges", "hidden_exact", "converged", "fit_seconds"]
AXES = {
    "n_channels": "channels",
    "seconds": "seconds",
    "n_hidden": "true hidden count",
    "marginals": "marginals",
}


def recovery_metrics(scores: pd.DataFrame) -> dict[str, float | None]:
    """Mean scores, over all and for each simulator."""
    parts = {"recovery": scores} | {f"recovery/{name}": rows for name, rows in scores.groupby("simulator")}
    means = {f"{prefix}/{name}": rows[name].mean() for prefix, rows in parts.items() for name in SCORES}
    return {key: None if np.isnan(mean) else float(mean) for key, mean in means.items()}


def recovery_summary(scores: pd.DataFrame) -> list[str]:
    lines = [f"Recovery of {count(len(scores), 'known network')}:"]
    for name, rows in scores.groupby("simulator", sort=False):
        exact = rows["hidden_exact"].mean()
        hidden = "n/a" if np.isnan(exact) else f"exact in {exact:.0%}"
        lines.append(f"  {name}: edge F1 {number(rows['f1'].mean())}, hidden count {hidden}.")
    failed = (~scores["converged"]).sum()
    return lines + [f"  Note: {count(failed, 'fit')} did not converge."] * bool(failed)


def recovery_figures(scores: pd.DataFrame) -> dict[str, Picture]:
    figures = {"recovery": picture(plot_scores(scores))}
    if scores["found_hidden"].notna().any():
        figures["hidden_counts"] = picture(plot_hidden_counts(scores))
    return figures


def region_metrics(scores: pd.DataFrame) -> dict[str, float | None]:
    means = scores.reindex(columns=REGION_SCORES).astype(float).mean()
    return {
        f"recovery/regions/{name}": None if pd.isna(mean) else float(mean) for name, mean in means.items()
    }


def region_summary(scores: pd.DataFrame) -> list[str]:
    if scores.empty:
        return []
    f1, leader, false = map(number, scores[["f1", "leader_right", "false_edges"]].mean())
    return [f"  between lobes: edge F1 {f1}, leader right {leader}, {false} false edges a recording."]


def recovery_page(
    scores: pd.DataFrame,
    of_regions: pd.DataFrame,
    figures: Mapping[str, Picture],
    estimator: object,
    band: tuple[float, float],
) -> str:
    def means(by: list[str]) -> list[dict]:
        return scores.groupby(by, sort=False)[SCORES].mean().reset_index().to_dict("records")

    return render(
        "recovery.html",
        scores=scores,
        by_simulator=means(["simulator"]),
        by_condition=means(list(CONDITIONS)),
        by_pairs=of_regions.groupby(["n_channels", "seconds", "n_pairs"])
        .mean()
        .reset_index()
        .to_dict("records")
        if len(of_regions)
        else [],
        figures=figures,
        estimator=Step.of(estimator),
        band=band,
    )


@styled
def plot_scores(scores: pd.DataFrame) -> Figure:
    """Each score against each condition that varies, as a mean over the others."""
    varied = [name for name in AXES if scores[name].nunique() > 1] or ["seconds"]
    measures = {"f1": "edge F1", "hidden_exact": "hidden count exact"}
    measures = {name: title for name, title in measures.items() if scores[name].notna().any()}
    figure, axes = grid(len(measures), len(varied), height=2.3, sharex="col", sharey=True)
    simulators = scores.groupby("simulator", sort=False)
    for column, condition in zip(axes.T, varied, strict=True):
        levels = sorted(scores[condition].unique())
        for index, (_, rows) in enumerate(simulators):
            means = rows.groupby(condition)[list(measures)].mean().reindex(levels)
            places = np.arange(len(levels)) + 0.03 * (index - (len(simulators) - 1) / 2)
            for ax, measure in zip(column, measures, strict=True):
                ax.plot(places, means[measure], "o-", color=group_colour(index), ms=5)
        column[-1].set_xticks(range(len(levels)), map(str, levels))
        column[-1].set(xlabel=AXES[condition], xlim=(-0.3, len(levels) - 0.7), ylim=(-0.04, 1.04))
    for ax, title in zip(axes[:, 0], measures.values(), strict=True):
        ax.set_ylabel(title)
    legend(figure, list(scores["simulator"].unique()))
    return figure


@styled
def plot_hidden_counts(scores: pd.DataFrame) -> Figure:
    """The count found against the true one, with the number of recordings at each point."""
    simulators = scores.groupby("simulator", sort=False)
    figure, axes = grid(1, len(simulators), height=3, sharex=True, sharey=True)
    top = max(1, scores[["n_hidden", "found_hidden"]].to_numpy().max())
    for index, (ax, (name, rows)) in enumerate(zip(axes.flat, simulators, strict=True)):
        ax.axline((0, 0), slope=1, color=MUTED, lw=1, ls=":")
        for place, n in rows.value_counts(["n_hidden", "found_hidden"]).items():
            disc = {"boxstyle": "circle", "color": group_colour(index)}
            ax.text(*place, n, color="white", weight="bold", size=8, ha="center", va="center", bbox=disc)
        ax.set(title=name, xlabel="true hidden count", xlim=(-0.6, top + 0.6), ylim=(-0.6, top + 0.6))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True))
    axes[0, 0].set_ylabel("count found")
    return figure
