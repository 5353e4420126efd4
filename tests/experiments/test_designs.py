"""A crossed study of epochs, from the command line, and new questions to it."""

import json

import mne
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from lgm.simulate import from_spectrum

EVENTS = "events={1:[go,-1,0],2:[go,0,1]}"
QUICK = ["bands=broad", "regions=none", "logger=none", "progress=false", "n_jobs=1"]
PLAIN = ["design.features=[]", "design.null_recordings=0", "design.checks=false"]
OWN = """
def first_pairs(net):
    return net.strength[0].sum()
"""


def record(seed, changes):
    """In those who change, the edges are gone for a second after each event."""
    on, off = (
        from_spectrum(10, 64, 0, n_edges=6, seed=seed, graph_seed=1, edge_gains=gain)
        for gain in (1, 1 - changes)
    )
    raw = on.to_raw()
    raw._data = 1e-5 * np.where(raw.times % 2 < 1, on.data, off.data)
    return raw.set_annotations(mne.Annotations(np.arange(1, 63, 2), 0, "go"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, lgm_command):
    folder, rows = tmp_path_factory.mktemp("designs"), []
    for seed in range(22):
        record(seed, seed % 2).save(folder / f"s{seed}_raw.fif", verbose="error")
        rows.append(
            (f"s{seed}_raw.fif", f"s{seed}", ("control", "patient")[seed % 2], seed % 2 * 30 + seed // 2)
        )
    pd.DataFrame(rows, columns=["path", "subject", "group", "Score"]).to_csv(
        folder / "cohort.csv", index=False
    )
    design = ["design.by=[group,condition]", "design.condition_names={1:rest,2:task}", *PLAIN]
    done = lgm_command(
        folder, "data=table", "data.path=cohort.csv", EVENTS, *design, *QUICK, "hydra.run.dir=run"
    )
    assert done.status == 0, done.err
    (folder / "summary.txt").write_text(done.out)
    return folder


def test_the_interaction_is_found_in_the_planted_pairs(folder):
    tests, pairs = (pd.read_csv(folder / "run" / f"{name}.csv") for name in ("tests", "edge_tests"))
    assert ",".join(tests).startswith("band,measure,term,estimate,low,high,p_value,p_corrected,significant")
    assert set(tests["term"]) == set(pairs["term"]) == {"group", "condition", "interaction"}
    own = pairs.query("term == 'interaction' and kind == 'edge'")
    truth = from_spectrum(10, 4, n_edges=6, graph_seed=1).adjacency[np.triu_indices(10, 1)]
    found = own["significant"].to_numpy()
    assert found.sum() >= 4 and not found[~truth].any() and set(own.loc[found, "higher"]) == {"control"}
    means = own[
        [f"mean_{group}, {condition}" for group in ("patient", "control") for condition in ("task", "rest")]
    ]
    np.testing.assert_allclose(own["estimate"], means @ [1, -1, -1, 1], atol=1e-9)
    assert (
        "interaction, in 22 people: patient minus control, in task minus rest"
        in (folder / "summary.txt").read_text()
    )


def test_each_term_is_drawn_for_print(folder):
    for name in ("measures", "differences_1", "differences_2", "differences_3"):
        assert (folder / "run" / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert Image.open(folder / "run" / "figures" / f"{name}.png").info["dpi"] == pytest.approx(
            (300, 300), abs=0.01
        )


def test_one_group_with_a_score_components_and_an_own_primary_measure(folder, lgm_command, monkeypatch):
    (folder / "my_measures.py").write_text(OWN)
    monkeypatch.syspath_prepend(folder)
    own = "design.measures=[efficiency,{_target_:my_measures.first_pairs,_partial_:true}]"
    design = [
        "design.group=patient",
        "design.condition=rest",
        "design.scores=Score",
        "design.correction=nbs",
        own,
    ]
    design += [
        "design.primary_measure=first_pairs",
        "design.contrasts=[[mine]]",
        "design.sets={mine:[S1,S2,S3]}",
    ]
    done = lgm_command(
        folder, "experiment=evaluate", "experiment.study=run", *design, "logger=none", "hydra.run.dir=again"
    )
    assert done.status == 0, done.err
    assert "No correlation of Score with first pairs" in done.out.splitlines()[1]
    tests, people = (pd.read_csv(folder / "again" / f"{name}.csv") for name in ("tests", "people"))
    assert {"first_pairs", "efficiency", "within_mine"} <= set(tests["measure"]) and set(tests["term"]) == {
        "Score"
    }
    rho = people["first_pairs"].corr(people["subject"].str[1:].astype(int), "spearman")
    assert tests.set_index("measure")["estimate"]["first_pairs"] == pytest.approx(rho)
    metrics = (folder / "again" / "metrics.json").read_text()
    assert json.loads(metrics)["broad/own_1/score_1/rho"] == pytest.approx(rho)
    assert not [name for name in ("first_pairs", "mine", "Score") if name in metrics]
    assert (folder / "again" / "figures" / "score_1_measures.pdf").exists() and (
        folder / "again" / "nodes.csv"
    ).exists()


def test_a_component_is_one_finding(folder, lgm_command):
    design = ["design.condition=task", "design.correction=nbs", *PLAIN]
    done = lgm_command(
        folder, "experiment=evaluate", "experiment.study=run", *design, "logger=none", "hydra.run.dir=nbs"
    )
    pairs = pd.read_csv(folder / "nbs" / "edge_tests.csv").query("significant")
    assert done.out.count("A component of") == pairs["component"].nunique() > 0


def test_one_persons_trials_are_contrasted(folder, lgm_command):
    data = ["experiment=contrast", "data=file", "data.path=s1_raw.fif", *QUICK]
    done = lgm_command(
        folder, *data, EVENTS.replace("1:", "before:").replace("2:", "after:"), "hydra.run.dir=one"
    )
    assert done.status == 0 and "Stronger in before, broad" in done.out, done.err
    assert (folder / "one" / "report.html").exists() and len(
        pd.read_csv(folder / "one" / "edge_tests.csv")
    ) == 3 * 45
    assert "Name two sets of epochs" in lgm_command(folder, *data).err
