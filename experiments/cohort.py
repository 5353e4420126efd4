"""`experiment=cohort`: fit every recording and compare the groups."""

from dataclasses import replace
from functools import partial

import pandas as pd

from lgm.errors import InputError
from lgm.evaluation import Design, check_design, evaluate
from lgm.evaluation.people import select_people
from lgm.report.study_report import StudyReport
from lgm.study.plan import commonest_reasons
from lgm.wording import listing

from .context import Job, Results
from .study_steps import EXCLUDED, build_steps, chosen_recordings, fit_cohort, list_cohort, study_results


def run(job: Job) -> Results:
    steps, design, cohort = build_steps(job), job.build("design"), list_cohort(job)
    check_design(cohort.table, design, job.build("bands"))
    people, cohort = select_people(cohort.table, design), chosen_recordings(cohort, design)
    if design.groups is not None:
        cohort = cohort.select(people.by, people.groups)
    # Exclusions must not change the question, by emptying a group or a condition.
    planned = replace(design, by=people.by, groups=people.groups)
    study = fit_cohort(
        job,
        cohort,
        steps,
        design.controls(list(job.build("bands"))),
        partial(_check_enough_left, cohort.table, planned),
    )
    evaluation = evaluate(study, design)
    report = StudyReport(study, evaluation.primary_band, evaluation.null, evaluation, job.is_simulated)
    return study_results(job, report, design.level)


def _check_enough_left(recordings: pd.DataFrame, design: Design, excluded: pd.DataFrame) -> None:
    excluded = excluded[excluded["recording"].isin(recordings["recording"])]
    left = recordings[~recordings["recording"].isin(excluded["recording"])]
    try:
        select_people(left, design)
    except InputError:
        sizes = listing(f"{(left[design.by] == name).sum()} of {name}" for name in design.groups or ())
        raise InputError(
            f"Too few recordings are left to compare: {sizes}. {EXCLUDED} lists the {len(excluded)} that "
            f"were left out. {commonest_reasons(excluded)}"
        ) from None
