"""`experiment=fit`: the networks of recordings that have no groups."""

from dataclasses import replace

from lgm.evaluation import dipole_null
from lgm.evaluation.cautions import attempt
from lgm.report.study_report import StudyReport

from .context import Job, Results
from .study_steps import build_steps, chosen_recordings, fit_cohort, list_cohort, study_results


def run(job: Job) -> Results:
    steps, design = build_steps(job), job.build("design")
    band = design.primary(list(job.build("bands")))
    study = fit_cohort(job, chosen_recordings(list_cohort(job), design), steps)
    nulls, notes = attempt(
        "The dipole null",
        lambda: dipole_null(study, [band], design.null_recordings, design.seed, design.level),
    )
    report = StudyReport(
        replace(study, notes=[*study.notes, *notes]), band, nulls or {}, simulated=job.is_simulated
    )
    return study_results(job, report, design.level)
