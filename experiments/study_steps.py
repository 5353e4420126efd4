"""What `cohort` and `fit` share: from the config to a study, and from its report to results."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from omegaconf import OmegaConf

from lgm.errors import InputError
from lgm.evaluation import Design
from lgm.evaluation.design import GRAPH_MEASURES
from lgm.evaluation.overview import elbo_traces, study_metrics
from lgm.files import write_csv
from lgm.recordings import Cohort
from lgm.report.figures.study_figures import private_figures, study_figures
from lgm.report.pages.study_text import study_page, study_summary
from lgm.report.study_report import StudyReport
from lgm.study import Controls, Study, run_study
from lgm.study.plan import EXCLUDED_COLUMNS

from .context import Job, Results
from .folder import TABLES
from .privacy import public_subjects

EXCLUDED = "excluded.csv"
AS_NODES = {"channel_a": "node_a", "channel_b": "node_b"}


def build_steps(job: Job) -> dict[str, Any]:
    """The steps of the analysis, built before any data is read so that a wrong setting fails at once."""
    steps = {name: job.build(name) for name in ("preprocess", "copula", "spectrum", "estimator")}
    steps["regions"] = job.build_regions()
    return steps if getattr(steps["estimator"], "trust", None) else steps | {"trust": job.build("trust")}


def list_cohort(job: Job, design: Design) -> Cohort:
    """The recordings of `data`. From here on, the job's folder says who was left out, however it ends."""
    cohort: Cohort = job.build("data")
    protect_inputs(job, cohort)
    write_csv(job.folder / EXCLUDED, pd.DataFrame(list(cohort.excluded), columns=EXCLUDED_COLUMNS))
    cohort = cohort if job.events is None else cohort.with_events(job.events)
    return replace(cohort, table=design.relabelled(cohort.table))


def chosen_recordings(cohort: Cohort, design: Design) -> Cohort:
    """Recordings that are not wanted must not cost the others a channel or some length."""
    for column, only in (("condition", design.condition), ("group", design.group)):
        if only is not None:
            cohort = cohort.select(column, [only])
    return cohort


def fit_cohort(
    job: Job,
    cohort: Cohort,
    steps: dict[str, Any],
    controls: Controls,
    check_left: Callable[[pd.DataFrame], None] | None = None,
) -> Study:
    """`check_left` sees the exclusions as they grow, and can end a study that they have made pointless."""
    config = job.config

    def on_excluded(excluded: pd.DataFrame) -> None:
        write_csv(job.folder / EXCLUDED, excluded)
        if check_left:
            check_left(excluded)

    return run_study(
        cohort,
        bands=job.build("bands"),
        **steps,
        seconds=config.seconds,
        held_out=config.held_out,
        resamples=config.resamples,
        controls=controls,
        cache_dir=None if config.cache_dir is None else str(config.cache_dir),
        n_jobs=job.cores,
        scheduler=config.scheduler,
        progress=config.progress,
        on_excluded=on_excluded,
    )


def study_results(job: Job, report: StudyReport, level: float) -> Results:
    study, evaluation = report.study, report.evaluation
    figures, tables = study_figures(report, job.cores), _tables(report)
    subjects = tables["subjects"]
    data = OmegaConf.to_yaml(job.config.data, resolve=True)
    return Results(
        summary=study_summary(report),
        page=study_page(report, figures),
        metrics=study_metrics(study) | (evaluation.metrics() if evaluation else {}),
        tables=tables,
        study=study,
        logged={"subjects": public_subjects(subjects) if job.config.logger.private else subjects},
        figures=figures,
        withheld=private_figures(report, figures) if job.config.logger.private else (),
        traces=elbo_traces(study),
        record={
            "primary_band": report.band,
            "level": level,
            "simulated": report.simulated,
            "groups": list(evaluation.groups) if evaluation else [],
            "data_digest": hashlib.sha256(data.encode()).hexdigest(),
            "spectra_digest": study.spectra_digest,
        },
    )


def _tables(report: StudyReport) -> dict[str, pd.DataFrame]:
    study = report.study
    tables = {
        "subjects": study.subjects_table(),
        "edges": study.edges_table(),
        "excluded": study.excluded,
        "quality": study.quality_table(),
    }
    if nulls := {band: null.edges for band, null in report.nulls.items() if len(null.edges)}:
        tables["null_edges"] = pd.concat(nulls, names=["band"]).reset_index("band")
    if study.regions:
        tables["region_edges"] = study.region_edges_table()
    if evaluation := report.evaluation:
        tables |= {"people": evaluation.values, "tests": evaluation.table, "edge_tests": evaluation.edges}
        if family := evaluation.regions:
            tables["people"] = evaluation.values.merge(family.values)
            tables["region_tests"] = family.edges.rename(columns=AS_NODES)
        if any(name in GRAPH_MEASURES for name in evaluation.design.measures):
            tables["nodes"] = study.nodes_table(evaluation.design.densities)
    return tables


def protect_inputs(job: Job, cohort: Cohort) -> None:
    """A user's own subjects.csv may lie in the folder that they chose for the results."""
    inputs = [path for path in (job.config.data.get("path"), *cohort.sources) if isinstance(path, str | Path)]
    outputs = {(job.folder / f"{name}.csv").resolve() for name in TABLES}
    if shared := outputs & {Path(path).expanduser().resolve() for path in inputs}:
        raise InputError(f"The results would overwrite {shared.pop()}. Choose another hydra.run.dir.")
