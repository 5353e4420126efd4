import json

import numpy as np
import pandas as pd

from lgm.simulate import from_spectrum


def test_one_array_with_other_settings_is_reported_as_it_ran(lgm_command, tmp_path):
    np.save(tmp_path / "noise.npy", from_spectrum(6, seconds=20, n_edges=0, n_hidden=0, seed=0).data)
    arguments = (
        "experiment=fit data=file data.path=noise.npy data.sfreq=128 bands=broad bands.broad=[0.5,30] "
        "copula=none spectrum=welch resamples=3 logger.private=false hydra.run.dir=run"
    )
    result = lgm_command(tmp_path, *arguments.split())
    assert result.status == 0, result.err
    assert "does not mean none exists" in result.out
    assert {"n_hidden_low", "n_hidden_high"} < set(pd.read_csv(tmp_path / "run/subjects.csv"))
    assert json.loads((tmp_path / "run/metrics.json").read_text())["broad/n_edges/mean"] == 0

    page = (tmp_path / "run/report.html").read_text()
    said = ["not evidence of no connections", "filtered at 0.5 Hz", "no copula", "Welch", "3 resamples"]
    assert [fact for fact in [*said, "recorded reference", "null was not run"] if fact not in page] == []
    assert "Mann-Whitney" not in page

    (table,) = tmp_path.glob("run/wandb/offline-run-*/files/media/table/*")
    assert "noise" in table.read_text()


def test_a_failure_names_the_file_to_the_user_and_not_to_wandb(lgm_command, offline_run, tmp_path):
    (tmp_path / "secret.edf").write_text("not EEG")
    result = lgm_command(tmp_path, "experiment=fit", "data=file", "data.path=secret.edf", "hydra.run.dir=run")
    assert result.status == 2
    assert "secret" in result.err
    assert "Traceback" not in result.err
    assert offline_run(tmp_path / "run").exit_code == 1
    assert not any(
        b"secret" in path.read_bytes() for path in tmp_path.glob("run/wandb/**/*") if path.is_file()
    )
