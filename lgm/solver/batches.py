"""Arithmetic on batches of block matrices (B, F, p, p). Sums keep the shape (B, 1, 1, 1), to broadcast."""

from typing import Any, TypeVar, cast

import torch
from torch import Tensor

Fields = TypeVar("Fields")


def total(X: Tensor) -> Tensor:
    return X.sum(dim=(1, 2, 3), keepdim=True)


def inner(X: Tensor, Y: Tensor) -> Tensor:
    """Σ_f Re tr(X_fᴴ Y_f)."""
    return total((X.conj() * Y).real if X.is_complex() else X * Y)


def squared_magnitude(X: Tensor) -> Tensor:
    return torch.addcmul(X.real.square(), X.imag, X.imag) if X.is_complex() else X.square()


def group_norms(X: Tensor) -> Tensor:
    """(B, 1, p, p): √(Σ_f |X_f[i,j]|²)."""
    if X.shape[1] == 1 and not X.is_complex():
        return X.abs()
    return squared_magnitude(X).sum(dim=1, keepdim=True).sqrt_()


def log_det(R: Tensor) -> Tensor:
    """Σ_f log det(R_f R_fᴴ), for Cholesky factors R."""
    return 2 * total(diagonal(R).log())


def diagonal(X: Tensor) -> Tensor:
    """(B, F, 1, p) real."""
    return X.diagonal(dim1=-2, dim2=-1).real[..., None, :]


def adjoint_product(W: Tensor, d: Tensor) -> Tensor:
    """W diag(d) Wᴴ, for d (B, F, 1, p)."""
    return (W * d) @ W.mH


def hermitian(X: Tensor) -> Tensor:
    return (X + X.mH) / 2


def take(fields: Fields, which: Tensor) -> Fields:
    """Some members of a batch that is held as a named tuple of tensors."""
    make: Any = type(fields)
    return make(*(tensor[which] for tensor in cast(tuple, fields)))


def put(fields: tuple, which: Tensor, values: tuple) -> None:
    for tensor, value in zip(fields, values, strict=True):
        tensor[which] = value
