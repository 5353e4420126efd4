"""Proximal gradient on K, with L eliminated.

An eigendecomposition costs ten times a gradient step on the quadratic model that it gives. So each
iteration decomposes once, and then takes several Barzilai-Borwein steps on that model.
"""

import torch
from torch import Tensor

from lgm.solver.batches import hermitian, inner, put, squared_magnitude, take
from lgm.solver.problem import Point, Problem, duality_gap, evaluate, shrink

FIRST_STEPS, MOST_STEPS = 3, 10
FIRST_DAMPING, DAMP_UP, DAMP_DOWN, DAMP_MIN = 0.3, 4, 4, 0.1
# The certificate costs a second decomposition: wait until the objective has nearly stopped falling.
CERTIFY_BELOW = 1e-4


def proximal_gradient(problem: Problem, tol: float, max_iter: int) -> tuple[Point, Tensor, Tensor]:
    """The last point, the gap (B,) and the iteration count (B,) of each problem."""
    result = evaluate(problem, torch.diag_embed(problem.rough_diagonal()[:, :, 0]).to(problem.S.dtype))
    n_problems, n_blocks, p, _ = problem.S.shape
    gaps = result.objective.new_full((n_problems,), torch.inf)
    n_iter = torch.full_like(gaps, max_iter, dtype=torch.long)
    active = torch.arange(n_problems, device=gaps.device)
    point, damping = take(result, active), torch.full_like(result.objective, FIRST_DAMPING)

    for iteration in range(1, max_iter + 1):
        n_steps = min(FIRST_STEPS + iteration, MOST_STEPS)
        trial = evaluate(problem, _descend(problem, point, damping, n_steps))
        fall = (point.objective - trial.objective).flatten() / (n_blocks * p)
        rejected = ~(fall > -1e-12)
        if rejected.any():
            put(trial, rejected, take(point, rejected))
        point = trial
        damping = torch.where(rejected.view_as(damping), DAMP_UP * damping + DAMP_MIN, damping / DAMP_DOWN)

        due = (~rejected & (fall < max(CERTIFY_BELOW, tol))) | (iteration == max_iter)
        if due.any():
            gaps[active[due]] = duality_gap(take(problem, due), point.objective[due], -point.gradient[due])
        done = (gaps[active] <= tol) | (iteration == max_iter)
        if done.any():
            put(result, active[done], take(point, done))
            n_iter[active[done]] = iteration
            if done.all():
                break
            problem, point, damping, active = (
                take(problem, ~done),
                take(point, ~done),
                damping[~done],
                active[~done],
            )
    return result, gaps, n_iter


def curvature(d: Tensor) -> Tensor:
    """Γ (B, F, p, p), such that the Hessian of the smooth part maps X to W(Γ ∘ WᴴXW)Wᴴ.

    It is 1 between two ordinary directions, 0 between two hidden ones, and d_a(1 − d_b)/(d_a − d_b)
    between a hidden a and an ordinary b.
    """
    hidden, ordinary = torch.maximum(d.mT, d), torch.minimum(d.mT, d)
    mixed = hidden * (1 - ordinary).clamp(min=0) / (hidden - ordinary).clamp(min=1e-300)
    return torch.where(hidden > 1, mixed, 1.0)


def _descend(problem: Problem, point: Point, damping: Tensor, n_steps: int) -> Tensor:
    """Proximal gradient steps on the quadratic model at `point`, scaled by the Hessian's diagonal."""
    W, Wh, gamma = point.W, point.W.mH.resolve_conj(), curvature(point.d) + damping
    weights = squared_magnitude(W)
    stiffness = (weights @ gamma @ weights.mT).mean(dim=1, keepdim=True)
    metric = 1 / stiffness
    K, gradient, penalty = point.K, point.gradient, problem.penalty(point.K)
    size = safe_size = torch.full_like(damping, 0.5)

    for step in range(n_steps):
        move = _step(problem, K, gradient, size * metric) - K
        bend = W @ (gamma * (Wh @ move @ W)) @ Wh
        rise = inner(move, bend)
        fall = penalty - problem.penalty(K + move) - inner(gradient, move)
        share = (2 * fall / rise).nan_to_num_(1.0).clamp_(0, 1)
        K, gradient = torch.addcmul(K, share, move), torch.addcmul(gradient, share, bend)
        penalty = problem.penalty(K)
        size = inner(move, stiffness * move) / rise if step % 2 else rise / inner(bend, metric * bend)
        size = size.nan_to_num_(1.0).clamp_(1e-6, 1e3)
        safe_size = torch.minimum(safe_size, size)
    # A shortened step leaves entries near zero; a whole one makes them exact.
    return hermitian(_step(problem, K, gradient, safe_size * metric))


def _step(problem: Problem, K: Tensor, gradient: Tensor, size: Tensor) -> Tensor:
    return shrink(torch.addcmul(K, size, gradient, value=-1), size * problem.alpha)
