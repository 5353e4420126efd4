"""`experiment=compare`: one table and one page from the jobs of a sweep."""

import json
from pathlib import Path

import pandas as pd

from lgm.errors import InputError
from lgm.evaluation.comparison import Variant, compare_variants
from lgm.report.pages.comparison import comparison_figures, comparison_page
from lgm.wording import count

from .context import Job, Results
from .leaderboard import rank_jobs
from .privacy import run_name
from .sweep import SweepJob, read_sweep, sweep_folder

TEXT = ("recording", "subject", "group", "band", "channel_a", "channel_b")


def run(job: Job) -> Results:
    folder = sweep_folder(job.config.experiment.sweep)
    planned = read_sweep(folder)
    private = job.config.logger.private
    finished = [each for each in planned if each.is_study] or [each for each in planned if each.is_scored]
    if not finished:
        raise InputError(f"No cohort, fit, recovery or benchmark job of the sweep in {folder} has finished.")
    missing = {
        f"#{each.number} {each.name}": each.problem or "another kind of job"
        for each in planned
        if each not in finished
    }
    opening = f"Compared {len(finished)} of {count(len(planned), 'job')} in {folder}."
    overrides = {f"#{each.number}": " ".join(each.record["overrides"]) for each in finished}
    if finished[0].is_scored:
        return rank_jobs({_name(each, private): each for each in finished}, overrides, missing, opening)
    comparison = compare_variants(
        [_read(each, private) for each in finished],
        band=str(job.config.experiment.band or finished[0].record["primary_band"]),
        n_tried=len(planned),
        level=min(each.record["level"] for each in finished),
    )
    figures, metrics = comparison_figures(comparison), comparison.metrics()
    summary = [
        opening,
        f"  {count(metrics['compare/n_findings'], 'significant result')} in them, of which "
        f"{metrics['compare/n_findings_after_correction']} remain after correction for the variants.",
        *(f"  Missing: {name}: {reason}" for name, reason in missing.items()),
    ]
    tables = {"comparison": comparison.table}
    page = comparison_page(comparison, figures, overrides, missing)
    return Results(summary, page, metrics, tables, logged=tables, figures=figures)


def _name(job: SweepJob, private: bool) -> str:
    """It is drawn in figures, which go to W&B."""
    public = job.record.get("public_overrides", ())
    name = run_name([override for override in job.overrides if not private or override in public])
    return f"#{job.number} {name}".strip()


def _read(job: SweepJob, private: bool) -> Variant:
    assert job.folder is not None
    return Variant(
        name=_name(job, private),
        metrics=json.loads((job.folder / "metrics.json").read_text("utf-8")),
        subjects=_table(job.folder / "subjects.csv"),
        edges=_table(job.folder / "edges.csv"),
        people=_table(job.folder / "people.csv") if job.record["groups"] else None,
        groups=job.record["groups"],
        data=job.record["data_digest"],
        spectra=job.record["spectra_digest"],
    )


def _table(path: Path) -> pd.DataFrame:
    """With a subject called 007 or NA kept as it is."""
    return pd.read_csv(path, converters=dict.fromkeys(TEXT, str))
