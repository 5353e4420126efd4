"""Arithmetic on batches of block matrices (B, F, p, p). Sums keep the shape (B, 1, 1, 1), to broadcast."""

from collections.abc import Sequence
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

Fields = TypeVar("Fields")


def total(X: Tensor) -> Tensor:
    return X.sum(dim=(1, 2, 3), keepdim=True)


def inner(X: Tensor, Y: Tensor) -> Tensor:
    """Σ_f Re tr(X_fᴴ Y_f)."""
    if X.is_complex():
        return total(
            (torch.view_as_real(X.resolve_conj()) * torch.view_as_real(Y.resolve_conj())).flatten(-2)
        )
    return total(X * Y)


def squared_magnitude(X: Tensor) -> Tensor:
    return torch.addcmul(X.real.square(), X.imag, X.imag) if X.is_complex() else X.square()


def group_norms(X: Tensor) -> Tensor:
    """(B, 1, p, p): √(Σ_f |X_f[i,j]|²)."""
    if X.shape[1] == 1 and not X.is_complex():
        return X.abs()
    if not X.is_complex():
        return X.square().sum(dim=1, keepdim=True).sqrt_()
    return torch.add(*torch.view_as_real(X).square().sum(dim=1, keepdim=True).unbind(-1)).sqrt_()


def log_det(R: Tensor) -> Tensor:
    """Σ_f log det(R_f R_fᴴ), for Cholesky factors R."""
    return 2 * total(diagonal(R).log())


def diagonal(X: Tensor) -> Tensor:
    """(B, F, 1, p) real."""
    return X.diagonal(dim1=-2, dim2=-1).real[..., None, :]


def adjoint_product(W: Tensor, d: Tensor) -> Tensor:
    """W diag(d) Wᴴ, for d (B, F, 1, p)."""
    return (W * d) @ W.mH


def eigh_above(X: Tensor, level: float) -> tuple[Tensor, Tensor]:
    """`torch.linalg.eigh`, for callers that use only what lies above `level`.

    A matrix with nothing there passes a Cholesky test at a tenth of the cost, and gets `level` I.
    """
    identity = torch.eye(X.shape[-1], dtype=X.dtype, device=X.device)
    needed = torch.linalg.cholesky_ex(level * identity - X).info > 0
    if needed.all():
        return torch.linalg.eigh(X)
    d, V = X.real.new_full(X.shape[:-1], level), identity.expand_as(X).clone()
    d[needed], V[needed] = torch.linalg.eigh(X[needed])
    return d, V


def hermitian(X: Tensor) -> Tensor:
    return (X + X.mH) / 2


def take(fields: Fields, which: Tensor | slice) -> Fields:
    """Some members of a batch that is held as a named tuple of tensors."""
    make: Any = type(fields)
    return make(*(tensor[which] for tensor in cast(tuple, fields)))


def put(fields: tuple, which: Tensor, values: tuple) -> None:
    for tensor, value in zip(fields, values, strict=True):
        tensor[which] = value


def single(fields: Fields) -> Fields:
    """A named tuple of tensors in single precision."""
    make: Any = type(fields)
    return make(*(X.to(single_type(X)) for X in cast(tuple, fields)))


def single_type(X: Tensor) -> torch.dtype:
    return torch.complex64 if X.is_complex() else torch.float32


def joined(batches: Sequence[Fields]) -> Fields:
    """Named tuples of tensors, as one batch."""
    make: Any = type(batches[0])
    return make(*map(torch.cat, zip(*cast(Any, batches), strict=True))) if len(batches) > 1 else batches[0]
