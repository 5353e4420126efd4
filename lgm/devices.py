"""Where tensors are computed, and how a batch is spread over it."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from lgm.errors import InputError

Result = TypeVar("Result")

# Bytes of input in one chunk. Working memory is up to 100 times this. Small chunks stay in a CPU's cache.
CHUNK_BYTES = {"cpu": 2**20, "cuda": 2**25}
LARGEST_BATCHED = 32


def find_device(name: str) -> torch.device:
    kind, _, index = str(name).partition(":")
    if kind not in CHUNK_BYTES or not (index == "" or index.isdigit()):
        raise InputError(f"Unknown device {name!r}. Use cpu or cuda.")
    if kind == "cuda" and torch.cuda.device_count() <= int(index or 0):
        raise InputError(f"device={name} needs a CUDA GPU, and PyTorch finds none there. Use device=cpu.")
    return torch.device(name)


def is_on_gpu(estimator: object) -> bool:
    return str(getattr(estimator, "device", "cpu")).startswith("cuda")


def is_large(n_rows: int, device: torch.device | str) -> bool:
    """Whether matrices of this size keep the device busy without a batch.

    Only then does single precision pay for trial steps. Its rounding would let a fit depend on its batch, so
    large problems are fitted one by one, and small ones together in double precision.
    """
    return n_rows > LARGEST_BATCHED and torch.device(device).type == "cpu"


def map_chunks(work: Callable[[torch.Tensor], Result], batch: torch.Tensor) -> list[Result]:
    """Call `work` on the indices of each chunk of `batch`, in order.

    On a CPU, PyTorch decomposes a batch's matrices one after another, so chunks are what runs in parallel.
    """
    n_chunks = min(len(batch), math.ceil(batch.nbytes / CHUNK_BYTES.get(batch.device.type, 2**20)))
    chunks = torch.arange(len(batch), device=batch.device).tensor_split(n_chunks)
    n_threads = torch.get_num_threads()
    if batch.device.type != "cpu" or min(n_threads, n_chunks) == 1:
        return [work(chunk) for chunk in chunks]
    try:
        with ThreadPoolExecutor(n_threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, chunks))
    finally:
        torch.set_num_threads(n_threads)
