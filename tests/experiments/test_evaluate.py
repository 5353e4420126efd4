"""New statistics from a finished run."""

import json

from lgm.pipeline import Pipeline

QUICK = ["design.null_recordings=0", "design.checks=false", "design.features=[]", "logger=none"]


def test_it_turns_the_comparison_round_without_a_recording_or_a_fit(lgm_command, tmp_path, monkeypatch):
    small = ["data.n_per_group=3", "data.seconds=20", "bands=broad", "selection=fixed", "n_jobs=1"]
    assert lgm_command(tmp_path, *QUICK, *small, "hydra.run.dir=2024_01").status == 0
    monkeypatch.delattr(Pipeline, "signals")
    monkeypatch.delattr(Pipeline, "fits")
    again = ["experiment=evaluate", "experiment.study=2024_01", *QUICK]
    result = lgm_command(tmp_path, *again, "design.groups=[control,patient]", "hydra.run.dir=again")
    assert result.status == 0 and "Simulated data: control (3) against patient (3)" in result.out, result.err
    first, second = (
        json.loads((tmp_path / run / "metrics.json").read_text()) for run in ("2024_01", "again")
    )
    assert second["primary/difference"] == -first["primary/difference"] != 0
    assert (tmp_path / "again/subjects.csv").read_text() == (tmp_path / "2024_01/subjects.csv").read_text()

    for mistake, message in (("bands=broad", "as they were fitted"), ("hydra.run.dir=2024_01", "their own")):
        assert message in lgm_command(tmp_path, *again, mistake).err
    assert (tmp_path / "2024_01/study.zip").is_file()
    assert "no saved study" in lgm_command(tmp_path, "experiment=evaluate", "experiment.study=again").err
