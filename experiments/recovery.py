"""`experiment=recovery`: an estimator against known truth, over a grid of conditions."""

from typing import Any

from lgm.errors import InputError
from lgm.recordings.preprocess import as_list, check_positive
from lgm.report.pages import recovery as report
from lgm.simulate.recovery import score_recovery
from lgm.spectra.compute import checked_bands

from .context import Job, Results


def run(job: Job) -> Results:
    settings, bands = job.config.experiment, checked_bands(job.build("bands"))
    band = bands[job.build("design").primary(list(bands))]
    steps = {name: job.build(name) for name in ("estimator", "preprocess", "copula", "spectrum")}
    grid: dict[str, Any] = {
        name: as_list(settings[name])
        for name in ("simulators", "n_channels", "seconds", "n_hidden", "marginals")
    }
    for seconds in grid["seconds"]:
        check_positive("experiment.seconds", seconds)
    for name in ("n_channels", "n_hidden", "repeats", "seed"):
        if not all(isinstance(value, int) and value >= 0 for value in grid.get(name, [settings[name]])):
            wanted = "whole numbers" if name in grid else "one whole number"
            raise InputError(f"experiment.{name} takes {wanted}, not {settings[name]}.")
    scores = score_recovery(
        **steps, **grid, band=band, repeats=settings.repeats, seed=settings.seed, progress=job.config.progress
    )
    figures, tables = report.recovery_figures(scores), {"recovery": scores}
    return Results(
        summary=report.recovery_summary(scores),
        page=report.recovery_page(scores, figures, steps["estimator"], band),
        metrics=report.recovery_metrics(scores),
        tables=tables,
        logged=tables,
        figures=figures,
    )
