"""`experiment=cohort`: fit every recording and compare the groups."""

from lgm.evaluation import check_design, evaluate
from lgm.evaluation.people import select_people
from lgm.report.study import StudyReport

from .context import Job, Results
from .study import build_setup, fit_cohort, list_cohort, study_results


def run(job: Job) -> Results:
    setup, design, cohort = build_setup(job), job.build("design"), list_cohort(job)
    check_design(cohort.table, design, job.build("bands"))
    # Recordings that are not compared must not cost the others a channel or some length.
    if design.condition is not None:
        cohort = cohort.select("condition", [design.condition])
    if design.groups is not None:
        people = select_people(cohort.table, design)
        cohort = cohort.select(people.by, people.groups)
    study = fit_cohort(job, cohort, setup)
    evaluation = evaluate(study, design)
    report = StudyReport(study, setup, evaluation.primary_band, evaluation.null, evaluation)
    return study_results(job, report, design.level)
