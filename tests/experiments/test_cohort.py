"""One awkward cohort through the whole command."""

import json
import os
import shutil
import socket
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from lgm import Network
from lgm.simulate import from_spectrum

PATIENTS, CONTROLS = r"<b>ill</b> $\x$", "control"
SUBJECTS = [
    "=cmd|secret0",
    "../secret1",
    "<script>secret2</script>",
    "007",
    *(f"secret{i}" for i in range(4, 14)),
]
CHANNELS = ("Fp1", "Fp2", "F3", "F4", "C3", "C4", "P3", "P4", "O1", "O2", "F7", "F8")
QUIET_BROWSER = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def study(tmp_path_factory, lgm_command):
    folder = tmp_path_factory.mktemp("secret_ward")
    for i in range(14):
        simulation = from_spectrum(12, seconds=40, n_edges=1 if i < 7 else 9, n_hidden=1, seed=i)
        replace(simulation, channels=CHANNELS).to_raw().save(folder / f"secret{i}_raw.fif", verbose="error")
    (folder / "secret14_raw.fif").write_text("not EEG")
    table = {
        "path": [f"secret{i}_raw.fif" for i in range(15)],
        "subject": [*SUBJECTS, "secret_broken"],
        "group": [PATIENTS] * 7 + [CONTROLS] * 8,
        "secret_score": [(5 * i) % 14 for i in range(15)],
        "town": ["secretville", "secretton"] * 7 + [""],
    }
    pd.DataFrame(table).to_csv(folder / "secret (1).csv", index=False)
    settings = (
        "bands=broad design.scores=[secret_score] design.null_recordings=3 design.n_permutations=99 n_jobs=1"
    )
    result = lgm_command(
        folder, "data=table", f"data.path={folder / 'secret (1).csv'}", "hydra.run.dir=run", *settings.split()
    )
    assert result.status == 0, result.err
    result.folder = folder / "run"
    result.metrics = json.loads((result.folder / "metrics.json").read_text())
    return result


def test_the_planted_difference_is_found_and_summarised(study):
    assert study.metrics["broad/n_edges/significant"]
    assert study.metrics["broad/n_edges/difference"] == pytest.approx(-8, abs=3)
    assert not study.metrics["broad/n_hidden/significant"]
    assert f"[{study.metrics['primary/verdict']}]" in study.out
    assert study.out.strip().endswith(f"Report: {study.folder / 'report.html'}")


def test_the_tables_and_the_saved_networks_agree(study):
    subjects, edges = (pd.read_csv(study.folder / f"{name}.csv") for name in ("subjects", "edges"))
    assert {"subject", "group", "band", "n_channels", "seconds", "sparsity", "n_hidden", "converged"} < set(
        subjects
    )
    assert {"subject", "band", "channel_a", "channel_b", "strength"} < set(edges)
    networks = [Network.load(path) for path in (study.folder / "networks").iterdir()]
    assert sorted(net.n_edges for net in networks) == sorted(subjects["n_edges"])
    assert edges["edge"].sum() == subjects["n_edges"].sum()
    assert {"'=cmd|secret0", "007"} < set(subjects["subject"])


def test_an_unreadable_file_is_listed_everywhere(study):
    assert list(pd.read_csv(study.folder / "excluded.csv")["subject"]) == ["secret_broken"]
    assert "secret_broken" in study.out
    assert "secret_broken" in (study.folder / "report.html").read_text()


def test_wandb_gets_the_metrics_the_table_and_the_figures(study, offline_run):
    run = offline_run(study.folder)
    figures = {f"figures/{path.stem}" for path in (study.folder / "figures").glob("*.png")}
    assert {"figures/measures", "figures/precision", "figures/networks", "figures/null_1"} < figures
    of_scores = {name for name in figures if "score_" in name or name.endswith("differences_2")}
    assert set(run.logged) ^ (set(study.metrics) | figures | {"subjects"}) == of_scores
    assert {key: run.logged[key] for key in study.metrics} == study.metrics
    assert run.exit_code == 0


def test_nothing_private_is_in_the_bytes_of_the_offline_run(study):
    files = [path for path in study.folder.glob("wandb/**/*") if path.is_file()]
    assert any(path.name.endswith(".table.json") for path in files)
    private = [b"secret", str(study.folder.parent.parent).encode()]
    # A name of a few letters could occur by chance.
    private += [name.encode() for name in [socket.gethostname()] if len(name) > 5]
    assert [(path.name, word) for path in files for word in private if word in path.read_bytes()] == []


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER.split())


def test_the_report_in_a_browser(study, browser):
    page, requests = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((study.folder / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]

    verdict = page.locator("#findings .verdict").first
    assert verdict.inner_text().lower() == study.metrics["primary/verdict"]
    assert verdict.bounding_box()["y"] < 720
    assert PATIENTS in page.locator("h1").inner_text()
    assert page.locator("script, b").count() == 0

    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(list((study.folder / "figures").glob("*.png")))
    assert min(widths) > 1000
    assert page.evaluate("[...document.querySelectorAll('nav a')].every(a => document.querySelector(a.hash))")
    page.set_viewport_size({"width": 400, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400

    methods = page.locator(".methods").inner_text()
    for fact in (
        "14 recordings from 14 people, and excluded 1",
        "Gaussian copula), after the filter and the reference",
        "not convex and has no certificate",
        "99 permutations",
        "Mann-Whitney",
    ):
        assert fact in methods


def test_no_figure_of_a_score_reaches_wandb(study, offline_run):
    drawn = {path.stem for path in (study.folder / "figures").iterdir()}
    logged = {key.removeprefix("figures/") for key in offline_run(study.folder).logged if "figures/" in key}
    assert drawn - logged == {
        "score_1_measures",
        "score_1_region_measures",
        "differences_2",
        "region_differences_2",
    }


@pytest.mark.parametrize("estimator", ["wpli", "partial_coherence"])
def test_a_pairwise_baseline_goes_through_the_whole_study(lgm_command, tmp_path, estimator):
    small = (
        "data.n_per_group=4 data.seconds=24 bands=broad regions=none design.null_recordings=2 held_out=true"
    )
    arguments = f"estimator={estimator} {small} design.n_permutations=99 logger=none hydra.run.dir=run"
    result = lgm_command(tmp_path, *arguments.split())
    assert result.status == 0, result.err
    subjects, pairs = (pd.read_csv(tmp_path / f"run/{name}.csv") for name in ("subjects", "edge_tests"))
    assert len(subjects) == 8 and subjects["n_edges"].sum() and subjects["n_hidden"].isna().all()
    assert pairs["kind"].value_counts()["edge"] == 171
    page = (tmp_path / "run/report.html").read_text()
    assert (
        "flipped the signs of segments" in page and "de-sparsified" not in page and "nan" not in page.split()
    )
