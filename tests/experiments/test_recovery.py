import json

import pandas as pd
import pytest


def test_recovery_scores_the_grid_and_logs_it(lgm_command, offline_run, tmp_path):
    grid = "experiment.n_channels=16 experiment.seconds=60 experiment.n_hidden=[0,1] experiment.repeats=1"
    result = lgm_command(tmp_path, "experiment=recovery", "hydra.run.dir=run", *grid.split())
    assert result.status == 0, result.err
    scores = pd.read_csv(tmp_path / "run/recovery.csv")
    assert scores.groupby("simulator").size().to_dict() == {"dipoles": 2, "spectrum": 2, "var": 2}
    metrics, run = json.loads((tmp_path / "run/metrics.json").read_text()), offline_run(tmp_path / "run")
    assert metrics["recovery/f1"] == pytest.approx(scores["f1"].mean())
    assert metrics["recovery/spectrum/f1"] > 0.8
    assert metrics["recovery/regions/f1"] > 0.7
    assert run.logged.keys() == metrics.keys() | {
        "recovery",
        "region_recovery",
        "figures/recovery",
        "figures/hidden_counts",
    }
    assert run.config["experiment"]["simulators"] == ["spectrum", "var", "dipoles"]
