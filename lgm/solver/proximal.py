"""Proximal gradient, for any data fit and penalty.

Evaluating a fit can cost ten times a gradient step on the quadratic model that it gives. So each
iteration evaluates once, and then takes several Barzilai-Borwein steps on that model. Those steps
may run in single precision, since the evaluation and the certificate judge them in double precision.
"""

from typing import Any

import torch
from torch import Tensor

from lgm.solver.batches import hermitian, inner, put, single, take
from lgm.solver.protocols import DataFit, Penalty, duality_gap

# The model is worth more steps as the iterations close in.
MORE_STEPS, MOST_STEPS = 2, 16
FIRST_DAMPING, DAMP_UP, DAMP_DOWN, DAMP_MIN = 0.7, 4, 4, 0.1
# The certificate costs a second decomposition: wait until the objective has nearly stopped falling,
# by so many times the tolerance.
CERTIFY_BELOW = 10


def proximal_gradient(
    fit: DataFit, penalty: Penalty, start: Tensor, tol: float, max_iter: int, mixed: bool = False
) -> tuple[Any, Tensor, Tensor]:
    """The last point, the gap (B,) and the iteration count (B,) of each problem."""
    result = fit.evaluate(start.clone())
    n_problems, n_blocks, p, _ = start.shape
    gaps = result.loss.new_full((n_problems,), torch.inf)
    n_iter = torch.full_like(gaps, max_iter, dtype=torch.long)
    active = torch.arange(n_problems, device=gaps.device)
    point, damping = take(result, active), torch.full_like(result.loss, FIRST_DAMPING)
    objective = point.loss + penalty.value(point.K)

    for iteration in range(1, max_iter + 1):
        n_steps = min(1 + MORE_STEPS * iteration, MOST_STEPS)
        model = (single(penalty), single(point), damping.float()) if mixed else (penalty, point, damping)
        trial = fit.evaluate(_descend(fit, *model, n_steps).to(start))
        reached = trial.loss + penalty.value(trial.K)
        fall = (objective - reached).flatten() / (n_blocks * p)
        rejected = ~(fall > -1e-12)
        if rejected.any():
            put(trial, rejected, take(point, rejected))
            reached[rejected] = objective[rejected]
        point, objective = trial, reached
        damping = torch.where(rejected.view_as(damping), DAMP_UP * damping + DAMP_MIN, damping / DAMP_DOWN)

        due = (~rejected & (fall < CERTIFY_BELOW * tol)) | (iteration == max_iter)
        if due.any():
            gaps[active[due]] = duality_gap(
                take(fit, due), take(penalty, due), objective[due], -point.gradient[due]
            )
        done = (gaps[active] <= tol) | (iteration == max_iter)
        if done.any():
            put(result, active[done], take(point, done))
            n_iter[active[done]] = iteration
            if done.all():
                break
            fit, penalty, point = take(fit, ~done), take(penalty, ~done), take(point, ~done)
            objective, damping, active = objective[~done], damping[~done], active[~done]
    return result, gaps, n_iter


def _descend(fit: DataFit, penalty: Penalty, point: Any, damping: Tensor, n_steps: int) -> Tensor:
    """Proximal gradient steps on the quadratic model at `point`, scaled by the Hessian's diagonal."""
    hessian, stiffness = fit.hessian(point, damping)
    metric = 1 / stiffness
    K, gradient = point.K, point.gradient
    size = safe_size = torch.full_like(damping, 0.5)

    for step in range(n_steps):
        move = _step(penalty, K, gradient, size * metric) - K
        bend = hessian(move)
        rise = inner(move, bend)
        longest = inner(move, stiffness * move) / rise
        # A proximal step's linear part falls by at least ‖move‖² / size, so this share of it cannot rise.
        share = (2 * longest / size).nan_to_num_(1.0).clamp_(0, 1)
        K, gradient = torch.addcmul(K, share, move), torch.addcmul(gradient, share, bend)
        size = longest if step % 2 else rise / inner(bend, metric * bend)
        size = size.nan_to_num_(1.0).clamp_(1e-6, 1e3)
        safe_size = torch.minimum(safe_size, size)
    # A shortened step leaves entries near zero; a whole one makes them exact.
    return hermitian(_step(penalty, K, gradient, safe_size * metric))


def _step(penalty: Penalty, K: Tensor, gradient: Tensor, size: Tensor) -> Tensor:
    moved = torch.addcmul(K, size, gradient, value=-1)
    return moved - penalty.project(moved, size)
