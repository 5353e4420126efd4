"""What `experiment=compare` makes of a sweep of benchmarks or recoveries: one ranking."""

from collections.abc import Mapping

import pandas as pd

from lgm.drawing.style import picture
from lgm.leaderboard import rank_estimators
from lgm.report.pages.leaderboard import leaderboard_page, leaderboard_summary, plot_leaderboard
from lgm.simulate.recovery import CONDITIONS
from lgm.wording import count

from .context import Results
from .sweep import SweepJob


def rank_jobs(
    jobs: Mapping[str, SweepJob], overrides: Mapping[str, str], missing: Mapping[str, str], opening: str
) -> Results:
    """`jobs` are the finished ones by their public names, and `missing` says why the others are not."""
    scores = {name: _scores(job) for name, job in jobs.items()}
    for name, table in scores.items():
        if len(reasons := table.loc[table["score"] == "declined", "case"]):
            missing = {**missing, name: f"{count(len(reasons), 'case')} not scored. {reasons.iloc[0]}"}
    ranking = rank_estimators(scores)
    figures, tables = {"leaderboard": picture(plot_leaderboard(ranking))}, {"leaderboard": ranking}
    return Results(
        [opening, *leaderboard_summary(ranking), *(f"  Missing: {n}: {why}" for n, why in missing.items())],
        leaderboard_page(ranking, figures, overrides, missing),
        {"compare/n_jobs": len(jobs)},
        tables,
        logged=tables,
        figures=figures,
    )


def _scores(job: SweepJob) -> pd.DataFrame:
    assert job.folder is not None
    if "scores" in job.record["tables"]:
        return pd.read_csv(job.folder / "scores.csv", converters={"case": str})
    table = pd.read_csv(job.folder / "recovery.csv")
    # Recoveries of 0.1.0 have no seed. Their repeats then name the cases.
    cases = table[[name for name in (*CONDITIONS, "repeat", "seed") if name in table]].astype(str)
    table = table.assign(case=cases.agg(" ".join, axis=1), seconds=table["fit_seconds"])
    scores = table.melt("case", ["f1", "false_edges", "hidden_exact", "seconds"], "score")
    return scores.astype({"value": float})
