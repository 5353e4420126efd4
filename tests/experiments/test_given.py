"""A setting that a user gives is acted on, or refused before any job starts."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lgm.experiments import cli

ROOT = Path(__file__).parents[2]
MINE = {
    "estimator/plain.yaml": "{_target_: plain.Plain, floor: '${trust.min_coherence}'}",
    "design/scored.yaml": "{_target_: lgm.evaluation.Design, scores: [mmse], level: 0.05}",
    "preset/ruled.yaml": "# @package _global_\ndefaults: [{override /selection: ebic}]",
    "copula/none.yaml": "_target_: mine.Copula",
}


@pytest.fixture
def start(lgm_command, tmp_path, monkeypatch):
    """The command, with jobs that only note that they began."""
    for name, text in MINE.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(text)

    def run(arguments):
        began = []
        monkeypatch.setattr(cli, "run_job", lambda config: began.append(config))
        result = lgm_command(tmp_path, *shlex.split(arguments))
        result.n_jobs = len(began)
        return result

    return run


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        ("experiment=fit design.scores=[mmse]", "design.scores"),
        ("experiment=fit design.covariates=age", "design.covariates"),
        ("experiment=fit design.groups=[a,b]", "design.groups"),
        ("experiment=fit design.checks=true", "design.checks"),
        ("experiment=recovery data=bids", "data"),
        ("experiment=recovery data.seed=0", "data.seed"),
        ("experiment=recovery seconds=20", "seconds"),
        ("experiment=recovery resamples=5", "resamples"),
        ("experiment=recovery design.seed=1", "design.seed"),
        ("experiment=recovery bands.alpha=[8,12]", "bands.alpha"),
        ("experiment=compare design.level=0.01", "design.level"),
        ("experiment=compare estimator=glasso", "estimator"),
        ("experiment=compare preprocess.highpass=null", "preprocess.highpass"),
        ("experiment=compare trust.error_rate=0.1", "trust.error_rate"),
        ("experiment=workspace held_out=true", "held_out"),
        ("estimator=bayes_latent selection=ebic", "selection"),
        ("estimator=bayes_latent estimator.chains=4", "estimator.chains"),
        ("estimator=glasso selection=fixed selection.beta=0.2", "selection.beta"),
        ("preprocess.highpass=2", "preprocess.highpass"),
        ("preprocess.artefact_factor=null preprocess.artefact_spread=3", "preprocess.artefact_spread"),
        ("logger=none logger.tags=pilot", "logger.tags"),
        ("+logger.notes=hello", "logger.notes"),
        ("+experiment.repeats=2", "experiment.repeats"),
        ("+covariates=[age]", "covariates"),
        ("+second=20", "second"),
        ("hydra/launcher=joblib", "hydra/launcher"),
        ("hydra.sweep.dir=here", "hydra.sweep.dir"),
        ("preset=paper hydra.run.dir=here", "hydra.run.dir"),
        ("-m estimator=bayes_latent,bayes_factor selection=ebic", "selection"),
        ("-m estimator=glob(bayes*) selection=ebic", "selection"),
        ("preset=reference_length experiment=recovery", "seconds"),
        ("--config-dir mine estimator=plain trust.max_samples=50", "trust.max_samples"),
        ("--config-dir mine estimator=plain regions=none device=cuda", "device"),
        ("--config-dir mine experiment=fit design=scored", "design.scores"),
        ("--config-dir mine preset=ruled estimator=bayes_factor", "selection"),
        ("--config-dir mine copula=none", "none.yaml"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(start, arguments, key):
    result = start(arguments)
    assert (result.status, result.n_jobs) == (2, 0)
    (line,) = result.err.strip().splitlines()
    assert re.search(rf"{re.escape(key)}(, \S+)* would be ignored", line)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "arguments",
    [
        "experiment=fit design.checks=false design.null_recordings=3 design.seed=1 design.primary_band=alpha",
        "experiment=recovery bands.alpha=[8,12] design.primary_band=alpha cache_dir=null held_out=false",
        "experiment=recovery bands=broad preprocess.highpass=2 trust.error_rate=0.1 selection=ebic n_jobs=1",
        "experiment=compare progress=false logger=none",
        "preset=bayes selection=ebic",
        "-m estimator=glob(*latent*) selection=ebic",
        "preset=literal estimator=glasso",
        "preset=selection experiment=recovery",
        "-m experiment=fit,cohort design.scores=[mmse]",
        "estimator=bayes_latent estimator.inference=nuts estimator.chains=4",
        "+length=20 seconds=${length} data.seconds=${length}",
        "--config-dir mine estimator=plain trust.min_coherence=0.2",
    ],
)
def test_a_setting_that_some_job_acts_on_is_taken(start, arguments):
    result = start(arguments)
    assert result.status == 0 and result.n_jobs, result.err


def test_the_effort_of_a_step_that_does_not_run_gets_a_warning(start):
    with pytest.warns(UserWarning, match="design.n_permutations has no effect"):
        assert start("experiment=fit design.n_permutations=99").n_jobs == 1


def documented_commands():
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))):
        text = page.read_text("utf-8").replace("\\\n", "")
        for arguments in re.findall(r"(?:^|`|&& )(?:lgm|scripts/run) ((?:-m |[\w.]+=)[^`#&\n]*)", text, re.M):
            # Slurm is not here, and --help runs nothing.
            if "--help" not in arguments:
                yield re.sub(r"hydra[./]launcher\S+|\$DATA", "", arguments).strip()


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("arguments", sorted(set(documented_commands())))
def test_every_command_in_the_manual_is_taken(start, arguments):
    result = start(arguments)
    assert result.status == 0 and result.n_jobs, result.err


def test_fit_reads_only_the_condition_that_is_named(lgm_command, tmp_path):
    for seed, name in enumerate(["a_rest", "a_sums"]):
        np.save(tmp_path / f"{name}.npy", np.random.default_rng(seed).standard_normal((4, 1000)))
    arguments = (
        "experiment=fit data=file data.path=. data.sfreq=100 bands=broad hydra.run.dir=run logger=none"
    )
    pattern = "data.pattern={subject}_{condition}.npy"
    result = lgm_command(tmp_path, *arguments.split(), pattern, "design.condition=sums")
    assert result.status == 0, result.err
    assert list(pd.read_csv(tmp_path / "run/subjects.csv")["condition"]) == ["sums"]
    assert pd.read_csv(tmp_path / "run/excluded.csv").empty
