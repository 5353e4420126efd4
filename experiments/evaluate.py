"""`experiment=evaluate`: new statistics and a new report from a finished run."""

import json
from dataclasses import replace
from pathlib import Path

from lgm.evaluation import check_design, evaluate
from lgm.evaluation.overview import band_overviews
from lgm.report.study_report import StudyReport
from lgm.study import Study

from .context import Job, Results
from .study_steps import study_results
from .sweep import RECORD


def run(job: Job) -> Results:
    folder, design = Path(str(job.config.experiment.study)).expanduser(), job.build("design")
    study = Study.load(folder)
    study = replace(study, recordings=design.relabelled(study.recordings))
    check_design(study.recordings, design, list(study.bands))
    earlier = json.loads((folder / RECORD).read_text("utf-8")) if (folder / RECORD).is_file() else {}
    evaluation = evaluate(study, design, n_jobs=job.cores)
    simulated = earlier.get("simulated", False)
    report = StudyReport(
        study, band_overviews(study), evaluation.primary_band, evaluation.null, evaluation, simulated
    )
    results = study_results(job, report, design.level)
    # The networks stay where they are. `data` is not this job's, so the earlier run says what it was.
    return replace(
        results, study=None, record={**results.record, "data_digest": earlier.get("data_digest", "")}
    )
