"""On a real scheduler and two worker processes, bound to 127.0.0.1 with no dashboard."""

import os
import signal
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import lgm
from lgm.errors import FitError
from lgm.simulate import from_spectrum
from lgm.study import cluster as cluster_module
from lgm.study import survey


@pytest.fixture(scope="module")
def cluster():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as running:
        yield running


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(6):
        from_spectrum(16, 20, 1, seed=seed).to_raw().save(f"{seed}_raw.fif", verbose="error")
    return [f"{seed}_raw.fif" for seed in range(6)]


def test_a_study_that_loses_a_worker_has_the_same_results_and_cache(cluster, files, study_of):
    own = os.getpid()

    def fatal_once():
        """After the survey and the copula's vote comes the fit, with others done or under way."""
        with Path("readers").open("a") as readers:
            print(os.getpid(), file=readers)
        if len(Path("readers").read_text().split()) == 3 and os.getpid() != own:
            os.kill(os.getpid(), signal.SIGKILL)
        return "3_raw.fif"

    run = partial(study_of, estimator=lgm.LatentGraphicalLasso())
    spread = run([*files[:3], fatal_once, *files[4:]], scheduler=cluster.scheduler_address, cache_dir="cache")
    _, _, killed, successor = map(int, Path("readers").read_text().split())
    assert len({killed, successor, os.getpid()}) == 3

    alone = run(files)
    assert spread.spectra_digest == alone.spectra_digest
    pd.testing.assert_frame_equal(spread.subjects_table(), alone.subjects_table())
    for there, here in zip(spread.networks["broad"], alone.networks["broad"], strict=True):
        np.testing.assert_allclose(there.sparse, here.sparse, atol=1e-8)
    assert run(files, cache_dir="cache").n_cached == 6


def test_a_file_that_workers_cannot_see_ends_the_study(cluster, files, study_of, monkeypatch):
    monkeypatch.setattr(survey, "files_of", lambda source: [Path(source + "~" * source.startswith("4"))])
    with pytest.raises(FitError, match="cannot see 4_raw"):
        study_of(files, estimator=lgm.GraphicalLasso(), scheduler=cluster.scheduler_address)


def test_workers_with_other_code_are_refused(cluster, files, study_of, monkeypatch):
    monkeypatch.setattr(cluster_module, "package_digest", lambda: "edited")
    with pytest.raises(lgm.InputError, match="another version of lgm"):
        study_of(files, estimator=lgm.GraphicalLasso(), scheduler=cluster.scheduler_address)


def test_a_plug_in_that_workers_lack_is_named_and_harms_none(cluster, files, study_of):
    workers = set(cluster.scheduler.workers)
    with pytest.raises(lgm.InputError, match="cannot import tests"):
        study_of(files, scheduler=cluster.scheduler_address)
    assert workers <= set(cluster.scheduler.workers)


def test_an_address_that_is_none_says_so(files, study_of):
    with pytest.raises(lgm.InputError, match="No Dask scheduler answers at"):
        study_of(files, scheduler="nonsense://127.0.0.1")
