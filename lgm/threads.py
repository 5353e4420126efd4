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

_lock, _restore, _holders = threading.Lock(), ExitStack(), set[object]()


@contextmanager
def single_threaded() -> Iterator[None]:
    """The settings are the whole process's, so the last of several calls to end puts them back."""
    holder = object()
    with _lock:
        if not _holders:
            _restore.callback(torch.set_num_threads, torch.get_num_threads())
            _restore.enter_context(_libraries().limit(limits=1))
        _holders.add(holder)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            _holders.remove(holder)
            if not _holders:
                _restore.close()


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds. SciPy brings a BLAS of its own."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController().select(user_api="blas")
