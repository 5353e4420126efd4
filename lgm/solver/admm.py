"""ADMM with Anderson mixing, for the latent likelihoods that are too ill-conditioned for gradient steps."""

from typing import NamedTuple

import torch
from torch import Tensor

from lgm.solver.batches import adjoint_product, eigh_above, hermitian, inner, take
from lgm.solver.latent import LatentLikelihood, Point
from lgm.solver.penalties import GroupLasso
from lgm.solver.protocols import Penalty, duality_gap

MEMORY = 10
CERTIFY_EVERY = 10
REBALANCE_EVERY = 40
RHO = 2.0


def admm(
    original: LatentLikelihood, penalty: GroupLasso, start: Point, scales: Tensor, tol: float, max_iter: int
) -> tuple[Point, Tensor, Tensor]:
    """The best point, the gap (B,) and the iteration count (B,) of each problem.

    It works on K_ij / (s_i s_j), for `scales` s (B, 1, 1, p) that bring the diagonal near 1.
    """
    outer = scales.mT * scales
    fit, penalty = original.rescaled(scales), GroupLasso(penalty.alpha * outer)
    best = start.K / outer
    K, L = best.clone(), original.low_rank(start) / outer
    U = penalty.project(-start.gradient * outer)

    gaps = scales.new_full((len(K),), torch.inf)
    n_iter = torch.full_like(gaps, max_iter, dtype=torch.long)
    active = torch.arange(len(K), device=K.device)
    for iteration in range(1, max_iter + 1):
        if iteration % REBALANCE_EVERY == 1:
            rho = _balance(K, U)
            state = torch.stack([K + U / rho, L], dim=1)
            history = _History.empty(state)
        image = _sweep(fit, penalty, rho, state)
        state = _mix(history, state, image, (iteration - 1) % REBALANCE_EVERY)
        if iteration % CERTIFY_EVERY and iteration < max_iter:
            continue
        Y, L = hermitian(image).unbind(dim=1)
        excess = penalty.project(Y, 1 / rho)
        K, U = Y - excess, rho * excess
        gap = duality_gap(fit, penalty, fit.evaluate(K).loss + penalty.value(K), U)
        better = gap < gaps[active]
        best[active[better]], gaps[active[better]] = K[better], gap[better]
        go_on = gap > tol
        if not go_on.all():
            n_iter[active[~go_on]] = iteration
            if not go_on.any():
                break
            fit, penalty, history = take(fit, go_on), take(penalty, go_on), take(history, go_on)
            active, rho, state, K, L, U = (tensor[go_on] for tensor in (active, rho, state, K, L, U))
    return original.evaluate(best * outer), gaps, n_iter


def _balance(K: Tensor, U: Tensor) -> Tensor:
    """The weight ρ that gives the primal and the dual variable like sizes."""
    return (RHO * (inner(U, U) / inner(K, K)).sqrt()).clamp(min=1e-6)


def _sweep(fit: LatentLikelihood, penalty: Penalty, rho: Tensor, state: Tensor) -> Tensor:
    """One pass over Ω, L and K for the constraint Ω = K − L + C, whose multiplier is U.

    The `state` (B, 2, F, p, p) is Y = K + U/ρ, from which the proximal map gives both, and L.
    """
    Y, L = state.unbind(dim=1)
    scaled_U = penalty.project(Y, 1 / rho)
    target = Y - 2 * scaled_U + fit.offset

    d, V = torch.linalg.eigh(target - L - fit.S / rho)
    d = d[..., None, :]
    # The positive root of ω² − dω − 1/ρ, in a form that does not cancel for either sign of d.
    larger = (d.abs() + (d**2 + 4 / rho).sqrt()) / 2
    omega = adjoint_product(V, torch.where(d > 0, larger, 1 / (rho * larger)))

    d, V = eigh_above(target - omega - torch.diag_embed((fit.beta / rho)[:, :, 0]), 0)
    L = adjoint_product(V, d[..., None, :].clamp(min=0))
    return torch.stack([omega + L - fit.offset + scaled_U, L], dim=1)


class _History(NamedTuple):
    """The last images and residuals of the sweep (B, MEMORY, n), and the residuals' inner products."""

    images: Tensor
    residuals: Tensor
    gram: Tensor

    @classmethod
    def empty(cls, state: Tensor) -> "_History":
        flat = _flatten(state)
        shape = (len(flat), MEMORY, flat.shape[1])
        return cls(flat.new_zeros(shape), flat.new_zeros(shape), flat.new_zeros(len(flat), MEMORY, MEMORY))


def _mix(history: _History, state: Tensor, image: Tensor, age: int) -> Tensor:
    """Anderson mixing: the mean of recent images whose weights make the residuals cancel best."""
    slot, known = age % MEMORY, min(age + 1, MEMORY)
    history.images[:, slot], history.residuals[:, slot] = _flatten(image), _flatten(image - state)
    products = (history.residuals[:, slot, None] @ history.residuals.mT)[:, 0]
    history.gram[:, slot], history.gram[:, :, slot] = products, products

    gram = history.gram[:, :known, :known]
    gram = gram + torch.diag_embed(1e-8 * gram.diagonal(dim1=1, dim2=2) + 1e-300)
    weights = torch.linalg.solve_ex(gram, torch.ones_like(gram[..., :1]))[0]
    mixed = (weights / weights.sum(dim=1, keepdim=True)).mT @ history.images[:, :known]
    mixed = torch.where(mixed.isfinite().all(dim=2, keepdim=True), mixed, history.images[:, slot, None])
    return mixed.view(state.dtype).view_as(state)


def _flatten(state: Tensor) -> Tensor:
    return state.flatten(1).view(torch.float64)
