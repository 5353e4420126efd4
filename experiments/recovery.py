"""`experiment=recovery`: an estimator against known truth, over a grid of conditions."""

from typing import Any

import pandas as pd

from lgm.errors import InputError
from lgm.recordings.preprocess import as_list, check_positive
from lgm.report.pages import recovery as report
from lgm.simulate.recovery import score_recovery
from lgm.simulate.region_recovery import score_region_recovery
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
    of_regions, regions = pd.DataFrame(), job.build_regions()
    if regions and not steps["spectrum"].is_real:
        of_regions = score_region_recovery(
            regions,
            n_channels=grid["n_channels"],
            seconds=grid["seconds"],
            repeats=settings.repeats,
            band=band,
            seed=settings.seed,
            **{name: step for name, step in steps.items() if name != "estimator"},
        )
    tables |= {"region_recovery": of_regions} if len(of_regions) else {}
    return Results(
        summary=report.recovery_summary(scores) + report.region_summary(of_regions),
        page=report.recovery_page(scores, of_regions, figures, steps["estimator"], band),
        metrics=report.recovery_metrics(scores) | report.region_metrics(of_regions),
        tables=tables,
        logged=tables,
        figures=figures,
    )
