import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from hydra.core.override_parser.overrides_parser import OverridesParser
from lgm.experiments.typed import as_typed


def test_help_lists_the_choices_without_loading_the_numerical_libraries():
    program = (
        "import sys; from lgm.experiments.cli import main; sys.argv[1:] = ['--help']\n"
        "try: main()\n"
        "finally: print('loaded:', {'torch', 'mne', 'wandb', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "estimator: bayes_factor, bayes_latent, coherence, glasso, horseshoe" in shown
    assert "loaded: set()" in shown


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("estimator=lasso", "there is no estimator=lasso. Choose from: bayes_factor"),
        ("estimater=glasso", "there is no setting estimater. Did you mean estimator?"),
        ("reference=recorded", "Did you mean preprocess.reference?"),
        ("data.root=here", "Did you mean data.root (with data=bids)?"),
        ("copula=gaussian,none", "Add -m to sweep"),
        ("bands.alpha=[8,13", "cannot read the override"),
        ("rest.edf", "cannot read the override 'rest.edf'"),
        ("data=bids", "data.root is needed"),
        ("experiment=fit data=file data.path=Müller(1).edf", "Müller(1).edf"),
        ("preprocess.reference=Cz", "reference must be 'average' or 'recorded'"),
        ("+spectrum.tapers=3", "unexpected keyword argument 'tapers'"),
        ("bands.alpha=[13,8]", "The band alpha"),
        ("design.groups=[patient,controll]", "Did you mean 'control'"),
        ("n_jobs=many", "n_jobs is 'many'"),
        ("bands.alpha='48'", "The band alpha must be two frequencies"),
        ("resamples=1", "resamples must be 0, or"),
        ("design.checks=no", "design.checks must be true or false"),
        ("experiment=recovery experiment.repeats=[1,2]", "one whole number"),
        ("held_out=maybe", "held_out must be true or false"),
        ("experiment=compare", "There is no sweep under multirun/"),
        ("experiment=compare experiment.sweep=.", "is not a sweep's folder"),
        ("experiment=workspace", "logger=online logger.entity="),
        (f"device=cuda:{torch.cuda.device_count()}", "needs a CUDA GPU"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(lgm_command, tmp_path, arguments, says):
    result = lgm_command(tmp_path, "logger=none", *arguments.split())
    assert result.status == 2
    (line,) = result.err.strip().splitlines()
    assert says in line


def test_a_fault_keeps_its_traceback(lgm_command, tmp_path):
    with pytest.raises(TypeError):
        lgm_command(tmp_path, "logger=none", "experiment.run=math.sqrt", "hydra.run.dir=run")
    assert "Traceback" in (tmp_path / "run" / "error.txt").read_text()


def test_results_never_replace_the_cohort_table(lgm_command, tmp_path):
    table = "path,subject\na.npy,a\n"
    (tmp_path / "subjects.csv").write_text(table)
    (tmp_path / "a.npy").touch()
    arguments = "experiment=fit data=table data.path=subjects.csv data.sfreq=100 hydra.run.dir=. logger=none"
    assert "would overwrite" in lgm_command(tmp_path, *arguments.split()).err
    assert (tmp_path / "subjects.csv").read_text() == table


@pytest.mark.parametrize("groups", ["AABB", "AABBCC"])
def test_a_group_that_exclusions_empty_is_explained_by_them(lgm_command, tmp_path, groups):
    names = [f"s{k}" for k in range(len(groups))]
    for k, name in enumerate(names[2:]):
        np.save(tmp_path / f"{name}.npy", np.random.default_rng(k).standard_normal((4, 1000)))
    table = pd.DataFrame({"path": [f"{name}.npy" for name in names], "subject": names, "group": list(groups)})
    table.to_csv(tmp_path / "people.csv", index=False)
    arguments = "data=table data.path=people.csv data.sfreq=100 hydra.run.dir=run logger=none n_jobs=1"
    result = lgm_command(tmp_path, *arguments.split())
    assert result.status == 2
    assert "0 of A" in result.err and "There is no file" in result.err and "spelling" not in result.err
    assert list(pd.read_csv(tmp_path / "run/excluded.csv")["subject"]) == ["s0", "s1"]


@pytest.mark.parametrize(
    "argument",
    [
        "data.path=it's (1).edf",
        "data.path=[old] a.edf",
        "data.path=Smith, J/r.edf",
        "data.root=2024_01",
        "data.group=Größe",
        "data.session=1.10",
        "data.pattern={group} {subject}.edf",
        "+estimator.label=é",
    ],
)
def test_text_means_what_was_typed(argument, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Smith, J" / "r.edf").mkdir(parents=True)
    assert OverridesParser.create().parse_override(as_typed(argument)).value() == argument.partition("=")[2]


def test_lists_sweeps_and_numbers_stay_what_they_are():
    lists = ("data.path=[a.edf,b.edf]", "bands.alpha=[8,13", "data.root=one,two", "estimator=glob(*)")
    for untouched in (*lists, "seconds=1_0", "data.group=null", "data.root=${oc.env:HOME}", "-m"):
        assert as_typed(untouched) == untouched
    assert as_typed("data.group=Größe,2024_01") == "data.group='Größe','2024_01'"
