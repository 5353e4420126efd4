"""How a job's folder tells what happened in it."""

import json
import os
import signal

import pytest

from lgm.files import write_text
from lgm.simulate import from_spectrum

QUICK = ("logger=none", "bands=broad", "hydra.run.dir=run", "cache_dir=null", "progress=false")


def test_a_reused_folder_keeps_the_earlier_results_apart(lgm_command, tmp_path):
    from_spectrum(6, 20, 0, n_edges=2).to_raw().save(tmp_path / "a_raw.fif", verbose="error")
    fit = ("experiment=fit", "data=file", *QUICK)
    assert lgm_command(tmp_path, *fit, "data.path=a_raw.fif").status == 0
    first = (tmp_path / "run/edges.csv").read_text()
    (tmp_path / "run/mine.csv").write_text("mine")
    assert lgm_command(tmp_path, *fit, "data.path=missing.fif").status == 2
    assert {path.name for path in (tmp_path / "run").glob("[!.]*")} == {"run.json", "mine.csv", "earlier-1"}
    assert (tmp_path / "run/earlier-1/edges.csv").read_text() == first


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_job_says_so(lgm_command, tmp_path, monkeypatch, number):
    def stop(job):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
        os.kill(os.getpid(), number)

    monkeypatch.setattr("lgm.experiments.cohort.run", stop)
    assert lgm_command(tmp_path, *QUICK).status == 128 + number
    assert json.loads((tmp_path / "run/run.json").read_text())["status"] == "interrupted"


def test_a_failed_write_names_its_path(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(OSError, match=r"Cannot write .*taken/edges\.csv"):
        write_text(tmp_path / "taken" / "edges.csv", "")
