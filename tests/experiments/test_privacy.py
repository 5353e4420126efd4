import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from lgm.experiments.privacy import public_config, public_overrides, public_subjects, public_value, run_name
from lgm.experiments.tracking import tracking
from omegaconf import OmegaConf

LOGGER = {"mode": "offline", "project": "lgm", "entity": None, "tags": [], "private": True}
PLUG_IN = """
import lgm

class Weighted:
    def __init__(self, weights, steps, **by_person):
        pass

    def fit(self, spectra):
        return lgm.GraphicalLasso(alpha=0.3).fit(spectra)
"""


def test_the_config_keeps_the_method_and_hides_people_and_places():
    config = {
        "data": {"_target_": "lgm.recordings.bids_cohort", "root": "ward", "subjects": [17], "group": "HIV"},
        "design": {"_target_": "lgm.evaluation.Design", "covariates": ["income"], "level": 0.05},
        "preprocess": {"_target_": "lgm.Preprocess", "rename": {"Smith": "Cz"}, "picks": "meg", "Jones": 1},
        "estimator": {"_target_": "not_there.Estimator", "Smith": 3},
        "bands": {"alpha": [8, 13]},
        "cache_dir": "/home/me",
        "Smith": None,
    }
    assert public_config(config, simulated=False) == {
        "data": {
            "_target_": "lgm.recordings.bids_cohort",
            "root": "hidden",
            "subjects": ["hidden"],
            "group": "hidden",
        },
        "design": {"_target_": "lgm.evaluation.Design", "covariates": ["hidden"], "level": 0.05},
        "preprocess": {"_target_": "lgm.Preprocess", "rename": "hidden", "picks": "meg"},
        "estimator": {"_target_": "not_there.Estimator"},
        "bands": {"alpha": [8, 13]},
    }


def test_a_run_is_named_by_its_public_overrides():
    overrides = ["data=bids", "data.root=ward", "+Smith=null", "copula=none", "seconds=20", "n_jobs=2"]
    public = {"choice": {"data": "bids", "copula": "none"}, "data": {"root": "hidden"}, "seconds": 20}
    assert run_name(public_overrides(overrides, public)) == "data=bids copula=none seconds=20"
    assert run_name(overrides) == "data=bids data.root=ward Smith=null copula=none seconds=20"


def test_no_key_of_a_users_own_reaches_the_run(lgm_command, offline_run, tmp_path):
    files = {
        "weighted_estimator.py": PLUG_IN,
        "estimator/weighted.yaml": "{_target_: weighted_estimator.Weighted, steps: 3, weights: {secret1: 2}}",
        "secret2/secret3.yaml": "secret4: [{secret5: null}]",
    }
    for name, text in files.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(text)
    arguments = (
        "--config-dir mine experiment=fit estimator=weighted +secret2=secret3 +estimator.secret6=1 "
        "+estimator.weights.secret7=3 +secret8=null +notes={secret9:1} estimator.steps=4 bands=broad "
        "data.n_per_group=1 data.seconds=10 design.null_recordings=0 n_jobs=1 hydra.run.dir=run "
        "logger.tags=pilot logger.group=2024 logger.project=7"
    )
    with pytest.warns(UserWarning, match="is no setting of lgm"):
        result = lgm_command(tmp_path, *arguments.split())
    assert result.status == 0, result.err
    run = offline_run(tmp_path / "run")
    assert run.config["estimator"]["steps"] == 4 and "estimator.steps=4" in run.name
    assert (run.tags, run.group, run.project) == (["pilot"], "2024", "7")
    logged = [path for path in tmp_path.glob("run/wandb/**/*") if path.is_file()]
    assert [path.name for path in logged if b"secret" in path.read_bytes()] == []


def test_the_settings_that_wandb_uploads_hold_no_path(tmp_path):
    """Its core takes the program from the settings, so the offline file cannot show it."""
    with tracking(OmegaConf.create(LOGGER), tmp_path) as tracker:
        sent = tracker.run.settings.to_proto()
    assert {sent.program.value, sent.program_abspath.value, sent.program_relpath.value} == {"lgm"}


def test_the_documented_sync_has_no_path_for_its_program(tmp_path):
    """`wandb sync` sends the settings that W&B loads at start. This prints them, and syncs nothing."""
    page = (Path(__file__).parents[2] / "docs" / "sweeps.md").read_text("utf-8")
    prefixes = set(re.findall(r"^(.*)wandb sync \w+/", page, re.MULTILINE))
    script = tmp_path / "wandb_command.py"
    script.write_text("from wandb.sdk import wandb_setup; print(wandb_setup.singleton().settings.program)")

    def program(prefix):
        environment = os.environ | dict(word.split("=") for word in prefix.split())
        return subprocess.check_output([sys.executable, script], env=environment, text=True).strip()

    assert program("") == str(script)
    assert {program(prefix) for prefix in prefixes} == {"lgm"}


def test_a_long_table_keeps_every_row(tmp_path):
    with tracking(OmegaConf.create(LOGGER), tmp_path) as tracker:
        tracker.log_results({}, {"long": pd.DataFrame({"row": range(10_050)})}, {})
    (file,) = tmp_path.glob("wandb/offline-run-*/files/media/table/*")
    assert json.loads(file.read_text())["data"] == [[row] for row in range(10_050)]


def test_the_order_of_the_logged_subjects_tells_nothing():
    subjects = pd.DataFrame(
        {"subject": list("abc"), "group": "g", "band": "x", "n_edges": [5, 1, 3], "age": 70}
    )
    assert list(public_subjects(subjects)) == ["band", "group", "n_edges"]
    pd.testing.assert_frame_equal(public_subjects(subjects), public_subjects(subjects[::-1]))


def test_only_a_built_in_primary_measure_is_named():
    names = ("n_hidden", "region_efficiency", "within_smiths_lesion")
    assert [public_value("design.primary_measure", name) for name in names] == [*names[:2], "hidden"]
