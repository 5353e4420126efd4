"""Algebra that is written once, and runs in NumPy on the CPU and in PyTorch on any other device.

It is for steps too short to repay PyTorch's overhead on a CPU, and uses what both libraries spell alike.
"""

import importlib
from typing import Any

import numpy as np

Array = Any  # of NumPy or of PyTorch


def on_device(values: np.ndarray, device: object) -> Array:
    """`device` is a name, or the `.device` of another array. "cpu:0" takes the path of a GPU."""
    if device == "cpu":
        return values
    return importlib.import_module("torch").tensor(np.ascontiguousarray(values), device=device)


def on_host(values: Array) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.numpy(force=True)


def library_of(values: Array) -> Any:
    return np if isinstance(values, np.ndarray) else importlib.import_module("torch")


def diagonals(matrices: Array) -> Array:
    """(..., p) real."""
    return matrices.diagonal(0, -2, -1).real


def identity_like(matrices: Array) -> Array:
    """Of the size of their last axis."""
    return library_of(matrices).eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)
