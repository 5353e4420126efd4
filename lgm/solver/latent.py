"""The data fit of a sparse-minus-low-rank precision, with the low-rank part eliminated.

With Ω_f = K_f − L_f + C_f ≻ 0 and a known offset C, usually zero,

    f(K) = min over L ⪰ 0 of Σ_f [tr(S_f (K_f − L_f)) − log det Ω_f + β tr L_f]

Its dual is Σ_f [log det(S_f + U_f) + p − tr((S_f + U_f) C_f)], for Hermitian U with U_f ⪰ −βI.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from lgm.solver.batches import adjoint_product, diagonal, eigh_above, inner, log_det, squared_magnitude, total

# Rounding, as in data stored in single precision, may break symmetry and definiteness by this share.
ROUNDING = 1e-4


class Point(NamedTuple):
    """A sparse part K, evaluated with the best L for it.

    With K + C = RRᴴ and Rᴴ(S − βI)R = V diag(d) Vᴴ, that L is RV diag(1 − 1/max(d, 1)) VᴴRᴴ.

    Attributes:
        K: (B, F, p, p).
        loss: (B, 1, 1, 1); infinite where K + C is not positive definite.
        gradient: (B, F, p, p) S − Ω⁻¹.
        W: (B, F, p, p) R⁻ᴴV.
        d: (B, F, 1, p), rising. Those above 1 belong to L, and the others matter only beside them.
    """

    K: Tensor
    loss: Tensor
    gradient: Tensor
    W: Tensor
    d: Tensor


class LatentLikelihood(NamedTuple):
    """A batch of B such fits.

    Attributes:
        S: (B, F, p, p).
        beta: (B, 1, 1, p), finite: the trace penalty on each row.
        offset: (B, F, p, p) C, or (B, 1, 1, 1) zeros.
    """

    S: Tensor
    beta: Tensor
    offset: Tensor

    def evaluate(self, K: Tensor) -> Point:
        S = self.S
        R, failed = torch.linalg.cholesky_ex(K + self.offset)
        if failed.any():
            R[failed > 0] = torch.eye(S.shape[-1], dtype=S.dtype, device=S.device)
        d, V = eigh_above(R.mH @ (S @ R - self.beta.mT * R), 1)
        W, d = torch.linalg.solve_triangular(R.mH, V, upper=True), d[..., None, :]
        kept = d.clamp(min=1)
        loss = inner(S, K) - log_det(R) + total(1 - kept + kept.log())
        loss[failed.any(dim=1)] = torch.inf
        return Point(K, loss, S - adjoint_product(W, kept), W, d)

    def hessian(self, point: Point, damping: Tensor) -> tuple[Callable[[Tensor], Tensor], Tensor]:
        """It maps X to W(Γ ∘ WᴴXW)Wᴴ."""
        W, Wh, gamma = (
            point.W.contiguous(),
            point.W.mH.resolve_conj().contiguous(),
            curvature(point.d) + damping,
        )
        weights = squared_magnitude(W)
        stiffness = (weights @ gamma @ weights.mT).mean(dim=1, keepdim=True)
        gamma = gamma.to(W.dtype)
        return (lambda X: W @ (gamma * (Wh @ X @ W)) @ Wh), stiffness

    def dual(self, U: Tensor) -> Tensor:
        """U is scaled down until U ⪰ −βI."""
        root = self.beta.rsqrt()
        lowest = torch.linalg.eigvalsh(U * (root.mT * root))[..., :1, None]
        covariance = self.S + U / (-lowest).clamp(min=1)
        R, failed = torch.linalg.cholesky_ex(covariance)
        value = log_det(R) + U.shape[1] * U.shape[2] - inner(covariance, self.offset)
        value[failed.any(dim=1)] = -torch.inf
        return value

    def low_rank(self, point: Point) -> Tensor:
        return adjoint_product((point.K + self.offset) @ point.W, 1 - 1 / point.d.clamp(min=1))

    def ridge_diagonal(self, ridge: Tensor) -> Tensor:
        """(B, F, 1, p) that of (S + diag(ridge))⁻¹: a start, and a scale, for K."""
        ridge = ridge + 2 * ROUNDING * diagonal(self.S)
        root = torch.linalg.cholesky(self.S + torch.diag_embed(ridge[:, :, 0]))
        return diagonal(torch.cholesky_inverse(root))

    def rescaled(self, scales: Tensor) -> "LatentLikelihood":
        """The same fit in the variables K_ij / (s_i s_j), for `scales` s (B, 1, 1, p)."""
        outer = scales.mT * scales
        return LatentLikelihood(self.S * outer, self.beta * scales**2, self.offset / outer)


def curvature(d: Tensor) -> Tensor:
    """Γ (B, F, p, p): 1 between two ordinary directions, 0 between two of L, and d_a(1 − d_b)/(d_a − d_b)
    between an a of L and an ordinary b."""
    hidden, ordinary = torch.maximum(d.mT, d), torch.minimum(d.mT, d)
    mixed = hidden * (1 - ordinary).clamp(min=0) / (hidden - ordinary).clamp(min=torch.finfo(d.dtype).tiny)
    return torch.where(hidden > 1, mixed, 1.0)
