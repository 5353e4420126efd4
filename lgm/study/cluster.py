"""Running a study's tasks on the workers of a Dask scheduler."""

import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from typing import TypeVar

from lgm.errors import InputError
from lgm.study.identity import package_digest
from lgm.study.workers import run_quietly

Result = TypeVar("Result")

# The working folder, warnings and MNE's log level belong to a whole process.
_one_at_a_time = threading.Lock()


def run_on_cluster(tasks: Sequence[Callable[[], Result]], scheduler: str) -> Iterator[Result]:
    """Each task's result, in order. Dask runs again what a lost worker held."""
    try:
        import distributed
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'lgm[cluster]'.") from None
    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. {error}") from None
    with client:
        if not client.nthreads():
            warnings.warn("The Dask scheduler has no workers yet. The study waits for one.", stacklevel=2)
        here = package_digest(), Path.cwd()
        futures = deque(
            client.submit(_run, task, *here, pure=False, priority=-index) for index, task in enumerate(tasks)
        )
        try:
            while futures:
                yield futures.popleft().result()
        except distributed.KilledWorker as error:
            raise InputError(
                "Several Dask workers died on one task, most likely for lack of memory."
            ) from error


def _run(task: Callable[[], Result], digest: str, folder: Path) -> Result:
    if package_digest() != digest:
        raise InputError("A Dask worker has another version of lgm. Install this one there, and restart it.")
    if not folder.is_dir():
        raise InputError(f"A Dask worker cannot see {folder}. Run the study in a folder that they share.")
    with _one_at_a_time, chdir(folder):
        return run_quietly(task)
