"""`experiment=cohort`: fit every recording and compare the groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import pandas as pd

from lgm.errors import InputError
from lgm.evaluation import Design, check_design, evaluate
from lgm.evaluation.overview import band_overviews
from lgm.evaluation.terms import lay_out
from lgm.report.study_report import StudyReport
from lgm.study.plan import commonest_reasons
from lgm.wording import listing

from .context import Job, Results
from .study_steps import EXCLUDED, build_steps, chosen_recordings, fit_cohort, list_cohort, study_results


def run(job: Job) -> Results:
    steps, design = build_steps(job), job.build("design")
    cohort = list_cohort(job, design)
    check_design(cohort.table, design, job.build("bands"))
    compared, cohort = lay_out(cohort.table, design).compared, chosen_recordings(cohort, design)
    for by, groups in compared.items() if design.groups else ():
        cohort = cohort.select(by, groups)
    study = fit_cohort(
        job,
        cohort,
        steps,
        design.controls(list(job.build("bands"))),
        partial(_check_enough_left, cohort.table, design, compared),
    )
    evaluation = evaluate(study, design, n_jobs=job.cores)
    report = StudyReport(
        study, band_overviews(study), evaluation.primary_band, evaluation.null, evaluation, job.is_simulated
    )
    return study_results(job, report, design.level)


def _check_enough_left(
    recordings: pd.DataFrame, design: Design, compared: Mapping[str, Sequence[str]], excluded: pd.DataFrame
) -> None:
    excluded = excluded[excluded["recording"].isin(recordings["recording"])]
    left = recordings[~recordings["recording"].isin(excluded["recording"])]
    try:
        # Exclusions must not change the question, by emptying a group or a condition.
        lay_out(left, replace(design, by=list(compared), groups=[*chain(*compared.values())]))
    except InputError:
        sizes = listing(
            f"{(left[by] == name).sum()} of {name}" for by, own in compared.items() for name in own
        )
        raise InputError(
            f"Too few recordings are left to compare: {sizes}. {EXCLUDED} lists the {len(excluded)} that "
            f"were left out. {commonest_reasons(excluded)}"
        ) from None
