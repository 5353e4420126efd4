"""The public door to the convex problem: input is checked here, and batches are cut to a budget."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lgm.devices import find_device, map_chunks
from lgm.errors import ConvergenceWarning, InputError
from lgm.solver.admm import admm
from lgm.solver.batches import diagonal, hermitian, joined, put, take
from lgm.solver.latent import ROUNDING, LatentLikelihood
from lgm.solver.penalties import GroupLasso
from lgm.solver.proximal import proximal_gradient

PROXIMAL_ITERATIONS = 12
# Too large a start makes the first step overshoot, and too small a one only costs a short step.
START_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Solution:
    """Arrays of the kind that S was, in double precision.

    Attributes:
        sparse, low_rank: (..., F, p, p) K, exactly zero off its support, and L.
        rank: (..., F) of L.
        gap: (...) a proven bound on the distance to the optimal objective, divided by F·p.
        converged: (...) whether the gap is at most `tol`.
        n_iter: (...) iterations of both methods.
    """

    sparse: Any
    low_rank: Any
    rank: Any
    gap: Any
    converged: Any
    n_iter: Any

    def __getitem__(self, index: Any) -> "Solution":
        """Part of a batch of solutions."""
        return Solution(**{name: values[index] for name, values in vars(self).items()})


def solve(
    S: Any,
    alpha: Any,
    beta: Any,
    tol: float = 1e-6,
    *,
    penalize_diagonal: bool = False,
    offset: Any = None,
    start: Any = None,
    max_iter: int = 5000,
    mixed_precision: bool = True,
    device: str | None = None,
) -> Solution:
    """Find the sparse K and the low-rank L ⪰ 0, with Ω = K − L ≻ 0, that minimise

        Σ_f [tr(S_f Ω_f) − log det Ω_f + β tr L_f] + α Σ_{i≠j} √(Σ_f |K_f[i,j]|²)

    Args:
        S: (..., F, p, p) or (p, p), Hermitian and positive semidefinite, real or complex.
        alpha, beta: broadcast against `...`. `beta=inf` means no hidden variables.
        tol: the duality gap to reach. A `ConvergenceWarning` says when `max_iter` came first.
        penalize_diagonal: with F = 1, α = λγ and β = λ, this gives the paper's (6).
        offset: a known positive semidefinite C like S, added to Ω inside log det.
        start: a K like S to begin from, such as the solution at nearby penalties.
        mixed_precision: work out steps in single precision. The certificate stays in double precision, but
            within `tol` an answer then depends on its batch.
        device: where to compute; by default where S is. Results come back to where S is.
    """
    matrices = _as_tensor(S, "S")
    home = matrices.device
    matrices = matrices.to(home if device is None else find_device(device))
    if not tol > 0 or max_iter < 1:
        raise InputError(f"tol and max_iter must be positive, not {tol} and {max_iter}.")
    fit, penalty, shape = _pose(matrices, alpha, beta, offset, penalize_diagonal)
    if start is not None:
        start = _like_batch(start, "start", fit.S, shape)

    def solve_chunk(chunk: Tensor) -> _Answers:
        with torch.inference_mode():
            first = None if start is None else start[chunk]
            return _solve(take(fit, chunk), take(penalty, chunk), first, tol, max_iter, mixed_precision)

    answers = joined(map_chunks(solve_chunk, fit.S))
    converged = answers.gap <= tol
    if not converged.all():
        warnings.warn(
            f"{int((~converged).sum())} of {len(converged)} problems did not reach a gap of {tol:g} "
            f"in {max_iter} iterations; the worst is {float(answers.gap.max()):.1e}.",
            ConvergenceWarning,
            stacklevel=2,
        )

    def deliver(values: Tensor, trailing: tuple[int, ...] = ()) -> Any:
        values = values.reshape((*shape, *trailing)).to(home)
        # A tensor made in inference mode could not be changed, nor take part in autograd.
        return values.clone() if isinstance(S, Tensor) else values.numpy()[()]

    block_shape = tuple(matrices.shape[-3:])
    return Solution(
        sparse=deliver(answers.sparse, block_shape),
        low_rank=deliver(answers.low_rank, block_shape),
        rank=deliver(answers.rank, block_shape[:-2]),
        gap=deliver(answers.gap),
        converged=deliver(converged),
        n_iter=deliver(answers.n_iter),
    )


class _Answers(NamedTuple):
    sparse: Tensor
    low_rank: Tensor
    rank: Tensor
    gap: Tensor
    n_iter: Tensor


def _solve(
    fit: LatentLikelihood, penalty: GroupLasso, start: Tensor | None, tol: float, max_iter: int, mixed: bool
) -> _Answers:
    rough = fit.ridge_diagonal(penalty.alpha.amax(dim=-2, keepdim=True) / fit.S.shape[1] ** 0.5)
    usual = torch.diag_embed(START_SHARE * rough[:, :, 0]).to(fit.S.dtype)
    if start is None:
        start = usual
    else:  # it must lie in the likelihood's domain
        start = hermitian(start)
        start = start.where((torch.linalg.cholesky_ex(start + fit.offset).info == 0)[..., None, None], usual)
    point, gap, n_iter = proximal_gradient(
        fit, penalty, start, tol, min(PROXIMAL_ITERATIONS, max_iter), mixed
    )
    hard = gap > tol
    if hard.any() and max_iter > PROXIMAL_ITERATIONS:
        scales, left = rough[hard].mean(dim=1, keepdim=True).sqrt(), max_iter - PROXIMAL_ITERATIONS
        finish, gap[hard], more = admm(
            take(fit, hard), take(penalty, hard), take(point, hard), scales, tol, left
        )
        put(point, hard, finish)
        n_iter[hard] += more
    rank = (point.d > 1).sum(dim=(2, 3))
    return _Answers(point.K, hermitian(fit.low_rank(point)), rank, gap, n_iter)


def _pose(
    S: Tensor, alpha: Any, beta: Any, offset: Any, penalize_diagonal: bool
) -> tuple[LatentLikelihood, GroupLasso, tuple[int, ...]]:
    """The flat batch of problems, and the shape that it came in."""
    if S.ndim < 2 or S.shape[-1] != S.shape[-2] or S.numel() == 0:
        raise InputError(f"S must have the shape (..., F, p, p), not {tuple(S.shape)}.")
    S = _checked(S[None] if S.ndim == 2 else S)
    alpha, beta = _as_tensor(alpha, "alpha").to(S.device), _as_tensor(beta, "beta").to(S.device)
    if alpha.is_complex() or not (alpha.isfinite() & (alpha >= 0)).all():
        raise InputError("alpha must be finite and not negative.")
    if beta.is_complex() or not (beta > 0).all():
        raise InputError("beta must be positive; inf means no hidden variables.")
    try:
        shape = np.broadcast_shapes(S.shape[:-3], alpha.shape, beta.shape)
    except ValueError:
        raise InputError(
            f"alpha {tuple(alpha.shape)} and beta {tuple(beta.shape)} must broadcast against "
            f"{tuple(S.shape[:-3])}, the axes of S before (F, p, p)."
        ) from None
    block_shape, p = S.shape[-3:], S.shape[-1]
    S = S.expand(*shape, *block_shape).reshape(-1, *block_shape)
    alpha, beta = (value.expand(shape).reshape(-1, 1, 1, 1) for value in (alpha, beta))
    penalized = 1 - torch.eye(p, dtype=alpha.dtype, device=S.device) * (not penalize_diagonal)
    # S + U ≻ 0 already implies U ⪰ −βI for any β above the trace of S, so such a β acts as infinity.
    beta = torch.minimum(beta, 2 * diagonal(S).sum(dim=3, keepdim=True).amax(dim=1, keepdim=True))
    offset = S.new_zeros(len(S), 1, 1, 1) if offset is None else _like_batch(offset, "offset", S, shape)
    return LatentLikelihood(S, beta.expand(-1, 1, 1, p), offset), GroupLasso(alpha * penalized), shape


def _like_batch(values: Any, name: str, S: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Matrices that broadcast against the problems of this `shape`, laid out as their flat batch S."""
    try:
        return _as_tensor(values, name).to(S).expand(*shape, *S.shape[1:]).reshape(S.shape)
    except RuntimeError:
        raise InputError(f"{name} must broadcast against {(*shape, *S.shape[1:])}.") from None


def _as_tensor(values: Any, name: str) -> Tensor:
    try:
        tensor = values.detach() if isinstance(values, Tensor) else torch.from_numpy(np.array(values))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers.") from error
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)


def _checked(S: Tensor) -> Tensor:
    if not S.isfinite().all():
        raise InputError("S holds NaN or infinite values.")
    if not (diagonal(S) > 0).all():
        raise InputError("S needs a positive diagonal; leave out the channels without variance.")
    root = diagonal(S).rsqrt()
    correlation = S * root.mT * root
    if (correlation - correlation.mH).abs().max() > ROUNDING:
        raise InputError("S is not Hermitian (for real input, symmetric).")
    slack = ROUNDING * torch.eye(S.shape[-1], device=S.device)
    if torch.linalg.cholesky_ex(correlation + slack).info.any():
        raise InputError("S is not positive semidefinite.")
    return hermitian(S)
