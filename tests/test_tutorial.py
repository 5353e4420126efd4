"""docs/tutorial.md, run as the page gives it."""

import subprocess
import sys
from pathlib import Path

import pandas as pd

SCRIPT = Path(__file__).parents[1] / "scripts" / "follow_tutorial.py"


def test_the_tutorial_finds_what_it_says(tmp_path):
    result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]
    assert "parietal-lh leads frontal-rh" in result.stdout

    holding = pd.read_csv(tmp_path / "study/region_tests.csv").query("verdict == 'holds'")
    assert [{row.node_a, row.node_b} for row in holding.itertuples()] == [{"parietal-lh", "frontal-rh"}]
    board = pd.read_csv(tmp_path / "contest/leaderboard/leaderboard.csv")
    behind = board[board["estimator"].str.endswith("strongest") & board["behind"]]
    assert {"edgeless_false", "loud_f1"} <= set(behind["score"])
