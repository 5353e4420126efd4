"""Running a study's tasks on the workers of a Dask scheduler."""

import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from lgm.errors import InputError
from lgm.study.identity import estimator_digest, package_digest
from lgm.study.workers import run_quietly

Result = TypeVar("Result")

# The working folder, warnings and MNE's log level belong to a whole process.
_one_at_a_time = threading.Lock()


def run_on_cluster(
    tasks: Sequence[Callable[[], Result]], scheduler: str, estimator: object
) -> Iterator[Result]:
    """Each task's result, in order. Dask runs again what a lost worker held."""
    try:
        import distributed
        from cloudpickle import dumps
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'lgm[cluster]'.") from None
    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. {error}") from None

    # Dask's own unpickling would kill a worker that lacks a module, so it gets only bytes and this.
    def unpacked(content: bytes) -> Any:
        return pickle.loads(content)()

    run = partial(_run, Path.cwd(), _code_of(estimator), dumps(estimator))
    with client:
        if not client.nthreads():
            warnings.warn("The Dask scheduler has no workers yet. The study waits for one.", stacklevel=2)
        futures = deque(
            client.submit(unpacked, dumps(partial(run, dumps(task))), pure=False, priority=-index)
            for index, task in enumerate(tasks)
        )
        try:
            while futures:
                yield futures.popleft().result()
        except ModuleNotFoundError as error:
            raise InputError(f"A Dask worker cannot import {error.name}. Install it there.") from error
        except distributed.KilledWorker as error:
            raise InputError(
                "Several Dask workers died on one task, most likely for lack of memory."
            ) from error


def _run(folder: Path, code: tuple, estimator: bytes, task: bytes) -> Any:
    if not folder.is_dir():
        raise InputError(f"A Dask worker cannot see {folder}. Run the study in a folder that they share.")
    with _one_at_a_time, chdir(folder):
        if package_digest() != code[0] or _code_of(pickle.loads(estimator)) != code:
            raise InputError(
                "A Dask worker has another version of lgm or of the estimator. Update and restart it."
            )
        return run_quietly(pickle.loads(task))


def _code_of(estimator: object) -> tuple[str, str | None]:
    """A class of a script or a function travels whole, and so cannot be out of date."""
    kind = type(estimator)
    is_imported = kind.__module__.split(".")[0] not in ("__main__", "lgm") and "<" not in kind.__qualname__
    return package_digest(), estimator_digest(estimator) if is_imported else None
