"""`experiment=workspace`: a W&B dashboard that compares the jobs of sweeps."""

from typing import Any

from lgm.errors import InputError
from lgm.evaluation import FEATURE_SETS
from lgm.leaderboard.ranking import BENCHMARK_SCORES
from lgm.network.measures import MEASURES, REGION_MEASURES, tested_measures

from .context import Job, Results
from .tracking import import_wandb


def run(job: Job) -> Results:
    logger = job.config.logger
    if logger.mode != "online" or not logger.entity:
        raise InputError("A workspace is saved on W&B's server. Add logger=online logger.entity=YOUR_TEAM.")
    band = job.build("design").primary(list(job.config.bands))
    workspace = build_workspace(
        str(logger.entity), str(logger.project), str(job.config.experiment.name), band
    )
    return Results([f"Workspace: {workspace.save().url}"])


def build_workspace(entity: str, project: str, name: str = "lgm", band: str = "broad") -> Any:
    """The panels, for one primary band. Building them needs no server."""
    import_wandb()
    try:
        import wandb_workspaces.reports.v2 as panel
        import wandb_workspaces.workspaces as view
    except ImportError as error:
        raise InputError("This needs wandb-workspaces: install lgm with its workspace extra.") from error

    def bars(title: str, *metrics: str) -> Any:
        return panel.BarPlot(title=title, metrics=list(metrics))

    def pictures(*names: str) -> list[Any]:
        return [panel.MediaBrowser(title=name, media_keys=[f"figures/{name}"]) for name in names]

    def with_interval(key: str) -> list[str]:
        return [f"{key}_low", key, f"{key}_high"]

    sections = {
        "Group differences": [
            *(bars(MEASURES[name].noun.capitalize(), f"{band}/{name}/mean") for name in tested_measures()),
            bars("Difference in edges", *with_interval(f"{band}/n_edges/difference")),
            bars("Corrected p within the job", f"{band}/n_edges/p_corrected", f"{band}/n_hidden/p_corrected"),
            bars("Findings", "findings/n_significant", "findings/n_holding"),
            *pictures("measures", "differences_1", "networks"),
        ],
        "Between regions": [
            *(bars(one.noun.capitalize(), f"{band}/{name}/mean") for name, one in REGION_MEASURES.items()),
            bars("Pairs that differ", f"{band}/regions/n_differing", f"{band}/regions/n_holding"),
            *pictures("regions", "region_differences_1"),
        ],
        "Classification": [
            bars("The paper's classifier", *with_interval(f"{band}/sparsity/accuracy")),
            *(
                bars(name, *with_interval(f"classification/{name}/balanced_accuracy"))
                for name in FEATURE_SETS
            ),
        ],
        "Fit": [
            bars(
                "Held-out log-likelihood (compare only on the same spectra)",
                f"{band}/held_out_log_likelihood",
            ),
            panel.LinePlot(title="ELBO", y=[f"{band}/elbo"]),
            bars("Not converged, and left out", "study/n_unconverged", "study/n_excluded"),
            bars("Seconds", "run/fit_seconds", "run/seconds"),
            panel.WeavePanelSummaryTable(table_name="subjects"),
        ],
        "Leaderboard (from preset=benchmark)": [
            panel.WeavePanelSummaryTable(table_name="leaderboard"),
            *pictures("leaderboard"),
            *(bars(score.title, f"benchmark/{name}") for name, score in BENCHMARK_SCORES.items()),
        ],
        "Sweep (from experiment=compare)": [
            panel.WeavePanelSummaryTable(table_name="comparison"),
            *pictures("sparsity", "n_hidden", "accuracy", "held_out", "agreement"),
        ],
    }
    return view.Workspace(
        entity=entity,
        project=project,
        name=name,
        sections=[
            view.Section(name=title, panels=panels, is_open=True) for title, panels in sections.items()
        ],
    )
