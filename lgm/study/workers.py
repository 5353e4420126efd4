"""Running independent tasks on several cores, one thread each."""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import joblib
from joblib.externals import loky

from lgm.errors import InputError
from lgm.progress import progress_line
from lgm.threads import single_threaded

Result = TypeVar("Result")

# Results wait in memory until their turn, so only so many tasks a worker are handed out ahead.
_TASKS_AHEAD = 4

_inherited: Sequence[Callable] = ()
_fresh_pools: ContextVar[Callable[[int], Executor] | None] = ContextVar("fresh_pools", default=None)


def count_cores(n_jobs: int) -> int:
    """joblib's convention: -1 is every core, -2 all but one. Its own count is 1 inside a sweep's worker."""
    return n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)


def count_workers(n_jobs: int | None) -> int:
    """`n_jobs`, or every core for None."""
    return 1 if multiprocessing.current_process().daemon else count_cores(n_jobs or -1)  # it has no children


def can_fork() -> bool:
    """Beside a GPU, autograd starts threads even for work on the CPU, and then fails in a forked child."""
    torch = sys.modules.get("torch")
    return sys.platform == "linux" and not (torch and torch.cuda.is_available())


@contextmanager
def lasting_workers() -> Iterator[Callable[[int], Executor]]:
    """A forked worker is ready at once. A fresh one imports for seconds, so in here it starts once."""
    if pool_of := _fresh_pools.get():
        yield pool_of
        return
    with ExitStack() as stack:

        @cache
        def start(n_workers: int) -> Executor:
            # A worker that cannot see the GPU opens no context on it.
            return stack.enter_context(loky.ProcessPoolExecutor(n_workers, env={"CUDA_VISIBLE_DEVICES": ""}))

        stack.callback(_fresh_pools.reset, _fresh_pools.set(start))
        yield start


def run_tasks(tasks: Sequence[Callable[[], Result]], n_workers: int) -> Iterator[Result]:
    """Each task's result, in order."""
    if min(n_workers, len(tasks)) <= 1:
        yield from (task() for task in tasks)
        return
    try:
        if can_fork():
            context, n_workers = multiprocessing.get_context("fork"), min(n_workers, len(tasks))
            with ProcessPoolExecutor(n_workers, context, _start_forked, (tasks,)) as pool:
                yield from _in_order((pool.submit(_run_inherited, k) for k in range(len(tasks))), n_workers)
        else:
            with lasting_workers() as pool_of:
                yield from _in_order(
                    (pool_of(n_workers).submit(run_quietly, task) for task in tasks), n_workers
                )
    except BrokenExecutor as error:
        if "un-serialize" in str(error):
            raise InputError(
                "A worker cannot import a source or a plug-in. Install it, or set n_jobs=1."
            ) from error
        raise InputError("A worker process died, most likely for lack of memory. Lower n_jobs.") from error


def run_forked(tasks: Sequence[Callable[[], Result]], n_jobs: int | None) -> Iterator[Result]:
    """For tasks that read a whole study, which would cost more to send to a fresh worker than it saves."""
    return run_tasks(tasks, count_workers(n_jobs) if can_fork() else 1)


def run_quietly(task: Callable[[], Result]) -> Result:
    with single_threaded(), progress_line(shown=False):
        return task()


def _in_order(submitted: Iterable[Future], n_workers: int) -> Iterator[Any]:
    waiting: deque[Future] = deque()
    try:
        for future in submitted:
            waiting.append(future)
            if len(waiting) > _TASKS_AHEAD * n_workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def _start_forked(tasks: Sequence[Callable]) -> None:
    global _inherited
    _inherited = tasks
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A forked worker would wait for tasks for ever once its study has been killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_inherited(index: int) -> Any:
    return run_quietly(_inherited[index])
