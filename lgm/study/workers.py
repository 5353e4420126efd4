"""Running independent tasks on several cores, one thread each."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from typing import Any, TypeVar

import joblib
from joblib.externals import loky
from threadpoolctl import threadpool_limits

from lgm.errors import InputError

Result = TypeVar("Result")

# A forked worker is ready at once. A fresh one, as joblib.Parallel starts them, first imports PyTorch and
# MNE, which takes seconds, and is sent its recordings pickled.
_RECORDINGS_PER_FORKED_WORKER = 2
_RECORDINGS_PER_FRESH_WORKER = 16

_tasks: Sequence[Callable] = ()


def count_cores(n_jobs: int) -> int:
    """joblib's convention: -1 is every core, -2 all but one. Its own count is 1 inside a sweep's worker."""
    return n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)


def count_workers(n_jobs: int | None, n_recordings: int) -> int:
    """At most `n_jobs` (None or -1 for every core), and no more than the work pays for."""
    if multiprocessing.current_process().daemon:  # it may have no children
        return 1
    worthwhile = n_recordings // (
        _RECORDINGS_PER_FORKED_WORKER if can_fork() else _RECORDINGS_PER_FRESH_WORKER
    )
    return max(1, min(count_cores(n_jobs or -1), worthwhile))


def run_tasks(tasks: Sequence[Callable[[], Result]], n_workers: int) -> Iterator[Result]:
    """Each task's result, in order."""
    n_workers = min(n_workers, len(tasks))
    if n_workers <= 1:
        yield from (task() for task in tasks)
        return
    pool = _pool(tasks, n_workers)
    try:
        yield from pool.map(_run, range(len(tasks)))
    except BrokenExecutor as error:
        raise InputError("A worker process died, most likely for lack of memory. Lower n_jobs.") from error
    finally:
        pool.shutdown()


def can_fork() -> bool:
    """Beside a GPU, autograd starts threads even for work on the CPU, and then fails in a forked child."""
    torch = sys.modules.get("torch")
    return sys.platform == "linux" and not (torch and torch.cuda.is_available())


def _pool(tasks: Sequence[Callable], n_workers: int) -> Executor:
    if can_fork():
        return ProcessPoolExecutor(n_workers, multiprocessing.get_context("fork"), _start_forked, (tasks,))
    return loky.ProcessPoolExecutor(n_workers, initializer=_start, initargs=(tasks,))


def _start(tasks: Sequence[Callable]) -> None:
    global _tasks
    _tasks = tasks
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def _start_forked(tasks: Sequence[Callable]) -> None:
    _start(tasks)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A forked worker would wait for tasks for ever once its study has been killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _tasks[index]()
