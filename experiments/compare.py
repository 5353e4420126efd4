"""`experiment=compare`: one table and one page from the jobs of a sweep."""

import json
from pathlib import Path

import pandas as pd

from lgm.errors import InputError
from lgm.evaluation.comparison import Variant, compare_variants
from lgm.report.pages.comparison import comparison_figures, comparison_page
from lgm.wording import count

from .context import Job, Results
from .privacy import run_name
from .sweep import SweepJob, read_sweep, sweep_folder

TEXT = ("recording", "subject", "group", "band", "channel_a", "channel_b")


def run(job: Job) -> Results:
    folder = sweep_folder(job.config.experiment.sweep)
    planned = read_sweep(folder)
    finished = [each for each in planned if each.problem is None and "spectra_digest" in each.record]
    if not finished:
        raise InputError(f"No cohort or fit job of the sweep in {folder} has finished.")
    missing = {
        f"#{each.number} {each.name}": each.problem or "not a study"
        for each in planned
        if each not in finished
    }
    comparison = compare_variants(
        [_read(each, job.config.logger.private) for each in finished],
        band=str(job.config.experiment.band or finished[0].record["primary_band"]),
        n_tried=len(planned),
        level=min(each.record["level"] for each in finished),
    )
    figures, metrics = comparison_figures(comparison), comparison.metrics()
    summary = [
        f"Compared {len(finished)} of {count(len(planned), 'job')} in {folder}.",
        f"  {count(metrics['compare/n_findings'], 'significant result')} in them, of which "
        f"{metrics['compare/n_findings_after_correction']} remain after correction for the variants.",
        *(f"  Missing: {name}: {reason}" for name, reason in missing.items()),
    ]
    tables = {"comparison": comparison.table}
    overrides = {f"#{each.number}": " ".join(each.record["overrides"]) for each in finished}
    page = comparison_page(comparison, figures, overrides, missing)
    return Results(summary, page, metrics, tables, logged=tables, figures=figures)


def _read(job: SweepJob, private: bool) -> Variant:
    assert job.folder is not None
    # The name is drawn in figures, which go to W&B.
    public = job.record.get("public_overrides", ())
    name = run_name([override for override in job.overrides if not private or override in public])
    return Variant(
        name=f"#{job.number} {name}".strip(),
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
