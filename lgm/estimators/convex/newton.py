"""Newton's method for the entries of K on a graph, in all blocks at once. It finds the nearest minimum."""

from collections.abc import Callable

import torch
from torch import Tensor

from lgm.arrays import diagonals
from lgm.estimators.convex.information import Entries
from lgm.estimators.convex.likelihood import PRIOR_WEIGHT, RankedLikelihood, State, step_type
from lgm.solver.batches import put, take

MAX_STEPS, MAX_HALVINGS, MAX_CONJUGATE_STEPS = 100, 30, 8
REFRESH_EVERY = 3
# Noise moves the most likely value of a block with n numbers by √(n / 2). A step that gains less than this
# share of that is the last.
TOLERANCE = 0.15
# A step changes K by at most this share, in any direction.
LONGEST_STEP = 0.5
# Far from the minimum, the Hessian's flat directions would swamp a step. It is damped by this many times the
# gradient's root mean square, where K has a unit diagonal. Lasting damping would end the descent too soon.
DAMPING, DAMPING_KEPT = 2.0, 0.3
# Conjugate gradients end when this share of the squared residual is left.
RESIDUAL_LEFT = 0.02


def descend(fit: RankedLikelihood, entries: Entries, K: Tensor) -> tuple[State, Tensor]:
    """The blocks at their minima, from `K` (F, p, p), and whether each arrived (F,)."""
    result = state = fit.evaluate(K)
    active, arrived = torch.arange(len(K), device=K.device), K.new_ones(len(K), dtype=torch.bool)
    for step in range(MAX_STEPS):
        slopes, own, n = fit.gradient(state), diagonals(state.K).sqrt(), entries.used.sum(1)
        gradient, relative = entries.pack(slopes), entries.pack(slopes * (own[:, :, None] * own[:, None]))
        damping = DAMPING * DAMPING_KEPT**step * (relative.square().sum(1) / n).sqrt()[:, None, None]
        if step % REFRESH_EVERY == 0:
            roots = _preconditioner(entries, state, damping)
        steps = _conjugate_gradients(entries, fit.hessian(state, damping), gradient.to(roots), roots).double()
        moves = entries.expand(steps)
        state = _line_search(fit, state, moves / (_lengths(moves, state) / LONGEST_STEP).clamp(min=1))
        gains = -(gradient * steps).sum(1) * fit.weights
        if not (go_on := gains > TOLERANCE * (n / 2).sqrt()).all():
            arrived[active] = gains.isfinite()
            put(result, active, state)
            if not go_on.any():
                return result, arrived
            fit, state, entries = take(fit, go_on), take(state, go_on), entries.take(go_on)
            active, roots = active[go_on], roots[go_on]
    put(result, active, state)
    arrived[active] = False
    return result, arrived


def _preconditioner(entries: Entries, state: State, damping: Tensor) -> Tensor:
    """(F, n, n) Cholesky factors of about the Fisher information.

    Real EEG's Hessian resembles the information but does not equal it, so one G may stand for both terms.
    """
    weight = PRIOR_WEIGHT + damping
    # With w on the absorbed directions it is right between them and the others, and with √w among them.
    absorbed = weight**0.8
    G = ((1 + weight).sqrt() - absorbed) * state.weighted() + absorbed * state.inverse
    return entries.information_root(G)


def _conjugate_gradients(
    entries: Entries, hessian: Callable[[Tensor], Tensor], gradient: Tensor, roots: Tensor
) -> Tensor:
    """(F, n) the Newton steps. A block stops where its Hessian is not convex."""

    def preconditioned(x: Tensor) -> Tensor:
        half = torch.linalg.solve_triangular(roots, x[..., None], upper=False)
        return torch.linalg.solve_triangular(roots.mT, half, upper=True)[..., 0]

    def dot(x: Tensor, y: Tensor) -> Tensor:
        return (x * y).sum(1, keepdim=True)

    tiny = torch.finfo(gradient.dtype).tiny
    step, residual = torch.zeros_like(gradient), -gradient
    direction = preconditioned(residual)
    size = dot(residual, direction).clamp(min=tiny)
    going, enough = torch.ones_like(size, dtype=torch.bool), RESIDUAL_LEFT * size
    for _ in range(MAX_CONJUGATE_STEPS):
        bend = entries.pack(hessian(entries.expand(direction)))
        rise, least = dot(direction, bend), size / 4
        length = going * size / torch.maximum(rise, least)
        step, residual = step.addcmul_(length, direction), residual.addcmul_(length, bend, value=-1)
        towards = preconditioned(residual)
        size, last_size = dot(residual, towards).clamp(min=tiny), size
        going &= (rise > least) & (size > enough)
        if not going.any():
            break
        direction = towards.addcmul_(going * size / last_size, direction)
    return step


def _lengths(moves: Tensor, state: State) -> Tensor:
    """(F, 1, 1) tr((K⁻¹Δ)⁸)^⅛ of the `moves` Δ: a close bound on the largest share by which K changes."""
    rough = step_type(moves)
    relative = state.inverse.to(rough) @ moves.to(rough)
    if (squares := (relative * relative.mT).sum((1, 2), keepdim=True).real).max() < LONGEST_STEP**2:
        return squares.clamp(min=0).sqrt()  # a looser bound, which is enough here
    power = torch.linalg.matrix_power(relative, 4)
    return (power * power.mT).sum((1, 2), keepdim=True).real.clamp(min=0) ** (1 / 8)


def _line_search(fit: RankedLikelihood, state: State, moves: Tensor) -> State:
    """Each block after its move, halved until the loss falls."""
    trial = fit.evaluate(state.K + moves)
    for halvings in range(1, MAX_HALVINGS + 1):
        if not (worse := ~(trial.loss < state.loss + 1e-9)).any():
            return trial
        put(trial, worse, take(fit, worse).evaluate(state.K[worse] + moves[worse] / 2**halvings))
    put(trial, worse, take(state, worse))
    return trial
