"""`experiment=fit`: the networks of recordings that have no groups."""

from dataclasses import replace

from lgm.evaluation.checks.null import primary_null
from lgm.evaluation.overview import band_overviews
from lgm.report.study_report import StudyReport

from .context import Job, Results
from .study_steps import build_steps, chosen_recordings, fit_cohort, list_cohort, study_results


def run(job: Job) -> Results:
    steps, design = build_steps(job), job.build("design")
    bands = list(job.build("bands"))
    controls = replace(design.controls(bands), other_reference=False)  # there is no finding to check
    study = fit_cohort(job, chosen_recordings(list_cohort(job, design), design), steps, controls)
    nulls, notes = primary_null(study, design)
    study = replace(study, notes=[*study.notes, *notes])
    report = StudyReport(
        study, band_overviews(study), design.primary(bands), nulls, simulated=job.is_simulated
    )
    return study_results(job, report, design.level)
