import threading

import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

import lgm
from lgm import progress
from lgm.simulate import from_spectrum
from lgm.threads import single_threaded


def thread_counts():
    return [torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())]


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    lgm.fit(from_spectrum(6, 20, 0).to_raw())  # so that all libraries are loaded
    with threadpool_limits(3):
        torch.set_num_threads(3)
        yield thread_counts()
    torch.set_num_threads(before)


class Watching:
    def __init__(self, during):
        self.during = during

    def fit(self, spectra):
        self.seen = self.during()
        return lgm.GraphicalLasso(alpha=0.3).fit(spectra)


def fit_with(estimator, **options):
    return lgm.fit(from_spectrum(6, 20, 0).to_raw(), estimator=estimator, **options)


def test_a_fit_runs_on_one_thread_and_leaves_the_settings_as_found(three_threads):
    fit_with(watcher := Watching(lambda: (torch.get_num_threads(), threadpool_info())))
    assert {watcher.seen[0], *(p["num_threads"] for p in watcher.seen[1] if p["user_api"] == "blas")} == {1}
    assert thread_counts() == three_threads
    with pytest.raises(ZeroDivisionError):
        fit_with(Watching(lambda: 1 / 0))
    assert thread_counts() == three_threads


def test_fits_that_overlap_in_two_threads_put_the_settings_back(three_threads):
    begun, may_end = threading.Event(), threading.Event()

    def outlast():
        with single_threaded():
            begun.set()
            may_end.wait()

    with single_threaded():
        (other := threading.Thread(target=outlast)).start()
        begun.wait()
    may_end.set()
    other.join()
    assert thread_counts() == three_threads


@pytest.mark.parametrize(("quiet_seconds", "shown"), [(0.01, True), (0.01, False), (1000, True)])
def test_only_a_long_fit_shows_progress_even_of_a_silent_estimator(capsys, monkeypatch, quiet_seconds, shown):
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0.01)

    def wait_for_the_line():
        for _ in range(1000 if shown and quiet_seconds < 1 else 3):
            threading.Event().wait(0.05)
            if "Watching" in capsys.readouterr().err:
                return True
        return False

    fit_with(watcher := Watching(wait_for_the_line), progress=shown)
    assert watcher.seen == (shown and quiet_seconds < 1)
