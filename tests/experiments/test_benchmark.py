import json

import numpy as np
import pandas as pd
import pytest
from lgm.experiments.workspace import build_workspace
from scipy import stats

from lgm.errors import FitError
from lgm.leaderboard import rank_estimators
from lgm.simulate import from_dipoles

PLUG_INS = """
import numpy as np

import lgm


class Everything:
    def fit(self, spectra):
        return [lgm.network_from_graph(one, np.ones(2 * [len(one.channels)])) for one in spectra]


class Broken:
    def fit(self, spectra):
        raise RuntimeError("out of order")
"""


@pytest.fixture(scope="module")
def board(tmp_path_factory, lgm_command):
    folder = tmp_path_factory.mktemp("board")
    (folder / "mine/estimator").mkdir(parents=True)
    (folder / "mine/rivals.py").write_text(PLUG_INS)
    for name in ("Everything", "Broken"):
        (folder / f"mine/estimator/{name.lower()}.yaml").write_text(f"_target_: rivals.{name}")
    for seed in range(2):
        from_dipoles(seconds=40, seed=seed).to_raw().save(folder / f"secret{seed}_raw.fif", verbose="error")
    arguments = (
        "--config-dir mine preset=benchmark estimator=latent_glasso,broken,everything,wpli n_jobs=1 "
        "experiment.repeats=3 data=file data.path=secret*_raw.fif logger.project=board"
    )
    result = lgm_command(folder, *arguments.split(), raises=(FitError, RuntimeError))
    (result.folder,) = folder.glob("multirun/*/*")
    return result


def test_one_command_ranks_a_plug_in_beside_the_others_and_names_a_failure(board):
    table = pd.read_csv(board.folder / "leaderboard/leaderboard.csv").set_index(["score", "estimator"])
    latent, everything = "#0 estimator=latent_glasso", "#2 estimator=everything"
    assert table.loc[("known_f1", latent), "rank"] == 1 and table.loc[("known_f1", everything), "behind"]
    assert table.loc["edgeless_false"]["mean"][[latent, everything]].tolist() == [0, 171]
    assert table.loc[("halves_dice", everything), "mean"] == 1
    assert table.loc["real_held_out"]["n"].tolist() == [2, 2, 2] and (table["cases"] == 1).all()
    assert list(table.loc["known_hidden"].index) == [latent]
    assert board.status == 1 and "out of order" in (board.folder / "leaderboard/report.html").read_text()


def test_the_workspace_shows_what_is_logged_and_nothing_private_is(board, offline_run):
    ranking = offline_run(board.folder / "leaderboard")
    assert ranking.project == "board" and ranking.group == offline_run(board.folder / "0").group
    [section] = [one for one in build_workspace("team", "lgm").sections if "Leaderboard" in one.name]
    named = {key for one in section.panels for f in ("metrics", "media_keys") for key in getattr(one, f, [])}
    assert named | {"leaderboard"} <= ranking.logged.keys() | offline_run(board.folder / "0").logged.keys()
    files = [path for path in board.folder.glob("*/wandb/**/*") if path.is_file()]
    assert files and not any(b"secret" in path.read_bytes() for path in files)


def test_a_sweep_of_recoveries_is_ranked_only_within_its_seeds(lgm_command, tmp_path):
    grid = ["simulators=spectrum", "seconds=60", "n_hidden=2", "repeats=3", "seed=0,1"]
    sweep = ["-m", "experiment=recovery", "estimator=latent_glasso,coherence", "regions=none", "logger=none"]
    assert "Compare them" in lgm_command(tmp_path, *sweep, *(f"experiment.{one}" for one in grid)).out
    result = lgm_command(tmp_path, "experiment=compare", "hydra.run.dir=out", "logger=none")
    assert result.status == 0, result.err
    table = pd.read_csv(tmp_path / "out/leaderboard.csv").query("score == 'f1'").sort_values("estimator")
    assert table[["cases", "rank"]].to_numpy().tolist() == [[1, 1], [2, 1], [1, 2], [2, 2]]
    metrics = json.loads(next(tmp_path.glob("multirun/*/*/2/metrics.json")).read_text())
    assert table["mean"].iloc[2] == pytest.approx(metrics["recovery/f1"])


def test_differences_are_paired_and_share_their_level():
    rng = np.random.default_rng(0)
    common = 10 * rng.standard_normal(12)
    values = {
        name: common - gap + 0.1 * rng.standard_normal(12)
        for name, gap in zip("abc", (0, 0.5, 0), strict=True)
    }
    scores = {
        name: pd.DataFrame({"score": "f1", "case": range(12), "value": own}).sample(
            frac=1, random_state=ord(name)
        )
        for name, own in values.items()
    }
    table = rank_estimators(scores).set_index("estimator")
    expected = stats.ttest_rel(values["b"], values[table["rank"].idxmin()]).confidence_interval(0.975)
    assert table.loc["b", ["low", "high"]].tolist() == pytest.approx(list(expected))
    assert table["behind"].tolist() == [False, True, False]
