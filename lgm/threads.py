"""One thread for the numerical libraries while lgm works.

Its matrices are small, so their thread pools gain little, and two processes that each spin one up run many
times slower than either alone. Cores go to whole recordings instead.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

_lock, _owns_blas = threading.Lock(), threading.Lock()
# The threads that are inside, each with the count that PyTorch had before any was.
_inside: dict[int, int] = {}


@contextmanager
def single_threaded() -> Iterator[None]:
    """Each thread puts back what it set. BLAS's count is the whole process's, so only one thread sets it."""
    own = threading.get_ident()
    with ExitStack() as stack:
        if _owns_blas.acquire(blocking=False):
            stack.callback(_owns_blas.release)
            stack.enter_context(_libraries().limit(limits=1))
        if own not in _inside:
            with _lock:
                _inside[own] = next(iter(_inside.values()), torch.get_num_threads())
                torch.set_num_threads(1)
            stack.callback(_leave, own)
        yield


def _leave(thread: int) -> None:
    with _lock:
        torch.set_num_threads(_inside.pop(thread))


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds. SciPy brings a BLAS of its own."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController().select(user_api="blas")
