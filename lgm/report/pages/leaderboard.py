"""The page, the figure and the lines that rank estimators."""

import math
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lgm.drawing.style import Picture, grid, short, styled
from lgm.leaderboard.ranking import SCORES
from lgm.report.figures.charts import intervals
from lgm.report.pages.page import render
from lgm.wording import NOT_APPLICABLE, number

PANELS_IN_A_ROW = 3


def cells(ranking: pd.DataFrame) -> pd.DataFrame:
    """A row for each score and a column for each estimator. A star marks those not behind the best."""
    has_rivals = ranking.groupby(["score", "cases"])["estimator"].transform("size") > 1
    texts = [
        number(row.mean, SCORES[row.score].digits) + "*" * (rivalled and not row.behind)
        for row, rivalled in zip(ranking.itertuples(), has_rivals, strict=True)
    ]
    table = ranking.assign(text=texts).pivot(index="score", columns="estimator", values="text")
    table = table.loc[ranking["score"].unique(), sorted(ranking["estimator"].unique(), key=_job_number)]
    return table.rename(index=lambda score: SCORES[score].title).fillna(NOT_APPLICABLE)


def leaderboard_summary(ranking: pd.DataFrame) -> list[str]:
    lines = []
    for title, row in cells(ranking).iterrows():
        if leaders := [f"{name} ({text[:-1]})" for name, text in row.items() if text.endswith("*")]:
            lines.append(f"  {title}: {', '.join(leaders)}")
    return (
        ["The best, and those not clearly behind it:", *lines]
        if lines
        else ["No two jobs share their cases."]
    )


def leaderboard_page(
    ranking: pd.DataFrame,
    figures: Mapping[str, Picture],
    overrides: Mapping[str, str],
    missing: Mapping[str, str],
) -> str:
    """`overrides` gives each finished job's command in full, and `missing` what has no scores, and why."""
    return render(
        "leaderboard.html",
        cells=cells(ranking),
        rows=ranking.sort_values(["cases", "rank"], kind="stable").to_dict("records"),
        scores={name: SCORES[name] for name in ranking["score"].unique()},
        has_other_cases=ranking["cases"].max() > 1,
        figures=figures,
        overrides=overrides,
        missing=missing,
    )


@styled
def plot_leaderboard(ranking: pd.DataFrame) -> Figure:
    """A panel for each score, with each estimator's difference from the best and its interval."""
    names, by_score = (
        sorted(ranking["estimator"].unique(), key=_job_number),
        ranking.groupby("score", sort=False),
    )
    rows = math.ceil(len(by_score) / PANELS_IN_A_ROW)
    figure, axes = grid(rows, PANELS_IN_A_ROW, 0.7 + 0.18 * len(names), sharey=True)
    for ax, (score, own) in zip(axes.flat, by_score, strict=False):
        estimates = own.set_index("estimator").reindex(names)[["difference", "low", "high"]]
        intervals(ax, [short(name.replace("estimator=", "")) for name in names], estimates.to_numpy(), 0)
        ax.set_title(SCORES[score].title)
        ax.xaxis.set_major_locator(MaxNLocator(3))
    for ax in axes.flat[len(by_score) :]:
        ax.set_visible(False)
    figure.supxlabel("Difference from the best", fontsize="medium")
    return figure


def _job_number(name: str) -> tuple[int, str]:
    """Sorts #2 before #10."""
    return len(name.split()[0]), name
