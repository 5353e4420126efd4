"""The convex problem and its certificate.

With Ω_f = K_f − L_f + C_f ≻ 0 and L_f ⪰ 0, minimise

    Σ_f [tr(S_f (K_f − L_f)) − log det Ω_f + β tr L_f] + Σ_ij α_ij √(Σ_f |K_f[i,j]|²)

C is a known offset, usually zero. The dual maximises Σ_f [log det(S_f + U_f) + p − tr((S_f + U_f) C_f)]
over Hermitian U whose group norms are at most α_ij, with U_f ⪰ −βI.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from lgm.solver.batches import adjoint_product, diagonal, group_norms, inner, log_det, total

# Rounding, as in data stored in single precision, may break symmetry and definiteness by this share.
ROUNDING = 1e-4


class Problem(NamedTuple):
    """A batch of B problems.

    Attributes:
        S: (B, F, p, p).
        alpha: (B, 1, p, p), zero where K is not penalised.
        beta: (B, 1, 1, p), finite: the trace penalty on each channel.
        offset: (B, F, p, p) C, or (B, 1, 1, 1) zeros.
    """

    S: Tensor
    alpha: Tensor
    beta: Tensor
    offset: Tensor

    def penalty(self, K: Tensor) -> Tensor:
        return total(self.alpha * group_norms(K))

    def rough_diagonal(self) -> Tensor:
        """(B, F, 1, p) the diagonal of a ridge estimate of the precision: a start, and a scale, for K."""
        ridge = self.alpha.amax(dim=-2, keepdim=True) / self.S.shape[1] ** 0.5 + 2 * ROUNDING * diagonal(
            self.S
        )
        return diagonal(
            torch.cholesky_inverse(torch.linalg.cholesky(self.S + torch.diag_embed(ridge[:, :, 0])))
        )

    def rescaled(self, scales: Tensor) -> "Problem":
        """The same problem in the variables K_ij / (s_i s_j), for `scales` s (B, 1, 1, p)."""
        outer = scales.mT * scales
        return Problem(self.S * outer, self.alpha * outer, self.beta * scales**2, self.offset / outer)


class Point(NamedTuple):
    """A sparse part K, evaluated with the best L for it.

    With K + C = RRᴴ and Rᴴ(S − βI)R = V diag(d) Vᴴ, that L is RV diag(1 − 1/max(d, 1)) VᴴRᴴ, and what
    remains of the objective is smooth and convex in K.

    Attributes:
        K: (B, F, p, p).
        objective: (B, 1, 1, 1); infinite where K + C is not positive definite.
        gradient: (B, F, p, p) of the smooth part: S − Ω⁻¹.
        W: (B, F, p, p) R⁻ᴴV.
        d: (B, F, 1, p), rising. Those above 1 belong to hidden variables.
    """

    K: Tensor
    objective: Tensor
    gradient: Tensor
    W: Tensor
    d: Tensor


def evaluate(problem: Problem, K: Tensor) -> Point:
    S = problem.S
    R, failed = torch.linalg.cholesky_ex(K + problem.offset)
    if failed.any():
        R[failed > 0] = torch.eye(S.shape[-1], dtype=S.dtype, device=S.device)
    d, V = torch.linalg.eigh(R.mH @ (S @ R - problem.beta.mT * R))
    W, d = torch.linalg.solve_triangular(R.mH, V, upper=True), d[..., None, :]
    kept = d.clamp(min=1)
    objective = inner(S, K) - log_det(R) + total(1 - kept + kept.log()) + problem.penalty(K)
    objective[failed.any(dim=1)] = torch.inf
    return Point(K, objective, S - adjoint_product(W, kept), W, d)


def best_low_rank(problem: Problem, point: Point) -> Tensor:
    return adjoint_product((point.K + problem.offset) @ point.W, 1 - 1 / point.d.clamp(min=1))


def clip(X: Tensor, radius: Tensor) -> Tensor:
    """Scale each group of X (B, F, p, p) down to `radius` (B, 1, p, p), where it is longer."""
    if X.shape[1] == 1 and not X.is_complex():
        return X.clamp(-radius, radius)
    return X * (radius / group_norms(X)).nan_to_num_(1.0).clamp_(max=1)


def shrink(X: Tensor, threshold: Tensor) -> Tensor:
    """The proximal map of the group norms. Groups shorter than `threshold` become exactly zero."""
    return X - clip(X, threshold)


def duality_gap(problem: Problem, objective: Tensor, U: Tensor) -> Tensor:
    """(B,) bounds on how far `objective` is above the optimum, per block and channel.

    Any candidate U gives a valid bound: it is clipped and scaled until it meets the dual's constraints.
    """
    n_blocks, p = problem.S.shape[1:3]
    U = clip(U, problem.alpha)
    root = problem.beta.rsqrt()
    lowest = torch.linalg.eigvalsh(U * (root.mT * root))[..., :1, None]
    covariance = problem.S + U / (-lowest).clamp(min=1)
    R, failed = torch.linalg.cholesky_ex(covariance)
    dual = log_det(R) + n_blocks * p - inner(covariance, problem.offset)
    gap = (objective - dual).flatten() / (n_blocks * p)
    return gap.clamp(min=0).masked_fill(failed.any(dim=1) | gap.isnan(), torch.inf)
