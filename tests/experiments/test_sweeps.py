"""Sweeps, their comparison and their dashboard."""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from lgm.experiments.sweep import read_sweep
from lgm.experiments.workspace import build_workspace

from lgm.errors import FitError

SMALL = "data.seconds=16 bands=broad design.null_recordings=0 design.checks=false design.n_permutations=99"
PLUG_IN = """
class Broken:
    def fit(self, spectra):
        raise RuntimeError("out of order")
"""


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, lgm_command):
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "mine/estimator").mkdir(parents=True)
    (folder / "mine/estimator/broken.yaml").write_text("_target_: broken_estimator.Broken")
    (folder / "mine/broken_estimator.py").write_text(PLUG_IN)
    # The command line overrules the preset's four estimators.
    arguments = "--config-dir mine preset=bayes estimator=latent_glasso,broken,glasso,bayes_factor n_jobs=1"
    result = lgm_command(folder, *arguments.split(), "data.n_per_group=3", *SMALL.split(), raises=FitError)
    (result.folder,) = folder.glob("multirun/*/*")
    return result


@pytest.fixture(scope="module")
def comparison(sweep, lgm_command):
    here = sweep.folder.parents[2]
    result = lgm_command(here, "experiment=compare", "hydra.run.dir=compared")
    assert result.status == 0, result.err
    return here / "compared"


def test_a_failed_job_shows_as_failed_and_the_others_finish(sweep, offline_run):
    assert "3 of 4 jobs finished" in sweep.out
    assert "#1 estimator=broken: failed" in sweep.out
    assert "out of order" in str(sweep.error)
    assert 'broken_estimator.py", line 4, in fit' in (sweep.folder / "1/error.txt").read_text()
    assert pd.read_csv(sweep.folder / "1/excluded.csv").empty
    assert [offline_run(sweep.folder / str(job)).exit_code for job in range(4)] == [0, 1, 0, 0]


def test_runs_are_grouped_and_named_and_share_their_keys(sweep, comparison, offline_run):
    runs = [offline_run(sweep.folder / job) for job in "023"]
    assert {run.group for run in runs} == {offline_run(comparison).group} != {""}
    assert "estimator=glasso" in runs[1].name
    keys = [{key for key in run.logged if not key.startswith("figures/")} for run in runs]
    assert keys[0] == keys[1] == keys[2]
    assert runs[0].steps == 1 < runs[2].steps
    assert runs[2].logged["broad/elbo"] is not None


def test_a_model_without_edges_is_not_reported_as_zero_edges(sweep):
    metrics = json.loads((sweep.folder / "3/metrics.json").read_text())
    assert metrics["broad/n_edges/mean"] is metrics["broad/n_edges/p_value"] is None
    assert metrics["broad/n_hidden/mean"] > 0
    assert "not applicable" in (sweep.folder / "3/report.html").read_text()


def test_the_comparison_ranks_the_jobs_and_lists_the_missing_one(sweep, comparison):
    table = pd.read_csv(comparison / "comparison.csv", index_col="variant")
    assert list(table.index) == [
        "#0 estimator=latent_glasso",
        "#2 estimator=glasso",
        "#3 estimator=bayes_factor",
    ]
    assert list(table["held_out_rank"]) == list(table["held_out"].rank(ascending=False))
    assert json.loads((comparison / "metrics.json").read_text())["compare/n_tried"] == 4
    assert "No results from #1 estimator=broken" in (comparison / "report.html").read_text()


def test_a_job_that_never_started_or_was_killed_is_missing(sweep, tmp_path):
    folder = shutil.copytree(sweep.folder, tmp_path / "moved", ignore=shutil.ignore_patterns("wandb", "2"))
    record = folder / "0/run.json"
    record.write_text(record.read_text().replace("finished", "running"))
    problems = [job.problem for job in read_sweep(folder)]
    assert (problems[0], problems[2], problems[3]) == ("still running, or killed", "never started", None)


def test_every_metric_that_the_workspace_names_is_logged(sweep, comparison, offline_run):
    logged = offline_run(sweep.folder / "0").logged | offline_run(comparison).logged
    named = set()
    sections = [one for one in build_workspace("team", "lgm").sections if "Leaderboard" not in one.name]
    for panel in (panel for section in sections for panel in section.panels):
        keys = [key for field in ("metrics", "y", "media_keys") for key in getattr(panel, field, [])]
        named.update(keys or [panel.table_name])
    assert len(named) > 30
    assert named - logged.keys() == set()


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_parallel_jobs_survive_a_failure(tmp_path, offline_run, launcher):
    arguments = (
        f"-m hydra/launcher={launcher} experiment=fit data.n_per_group=1 seconds=-1,16 hydra.sweep.dir=sweep"
    )
    command = [sys.executable, "-m", "lgm.experiments.cli", *arguments.split(), *SMALL.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "lgm: seconds must be a positive number" in done.stderr
    assert "Traceback" not in done.stderr
    assert [offline_run(tmp_path / "sweep" / job).exit_code for job in "01"] == [1, 0]
    assert len(pd.read_csv(tmp_path / "sweep/1/subjects.csv")) == 2
