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

_lock, _restore = threading.Lock(), ExitStack()
# The threads that are inside, each with the count that PyTorch had before any was.
_inside: dict[int, int] = {}


@contextmanager
def single_threaded() -> Iterator[None]:
    """Each thread puts PyTorch's count back as it leaves. BLAS's is the whole process's, so the last does."""
    own = threading.get_ident()
    if own in _inside:
        yield
        return
    with _lock:
        if not _inside:
            _restore.enter_context(_libraries().limit(limits=1))
        _inside[own] = next(iter(_inside.values()), torch.get_num_threads())
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            torch.set_num_threads(_inside.pop(own))
            if not _inside:
                _restore.close()


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds. SciPy brings a BLAS of its own."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController().select(user_api="blas")
