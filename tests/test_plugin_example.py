"""The example of docs/estimators.md, run as the page gives it."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lgm
from lgm.simulate import from_var

PAGE = (Path(__file__).parents[1] / "docs" / "estimators.md").read_text("utf-8")
SMALL = (
    "data.n_per_group=2 data.seconds=16 bands=broad n_jobs=1 logger=none hydra.sweep.dir=sweep "
    "design.null_recordings=0 design.checks=false design.n_permutations=99"
)


@pytest.fixture
def folder(tmp_path):
    for name, text in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


def test_the_example_finds_a_planted_tree(folder):
    truth = from_var(8, 60, n_hidden=0, seed=1)
    tree = runpy.run_path(str(folder / "mine/tree.py"))["Tree"]()
    np.testing.assert_array_equal(lgm.fit(truth.data, sfreq=128, estimator=tree).adjacency, truth.adjacency)
    lgm.check_estimator(tree)


def test_the_example_runs_in_a_sweep_beside_a_built_in_estimator(folder):
    (arguments,) = re.findall(r"```sh\nlgm (.*)\n```", PAGE)
    command = [Path(sys.executable).with_name("lgm"), *arguments.split(), *SMALL.split()]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

    built_in, tree = (pd.read_csv(folder / "sweep" / job / "subjects.csv") for job in "01")
    assert list(tree["subject"]) == list(built_in["subject"])
    assert tree["n_edges"].between(1, tree["n_channels"] - 1).all()
    assert (tree["n_hidden"] == 0).all() and (built_in["n_hidden"] > 0).all()
    scores = [json.loads((folder / "sweep" / job / "metrics.json").read_text()) for job in "01"]
    key = "broad/held_out_log_likelihood"
    assert scores[0][key] > scores[1][key]
