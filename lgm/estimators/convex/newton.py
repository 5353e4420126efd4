"""Newton's method for the entries of K on a graph, in all blocks at once. It finds the nearest minimum."""

from collections.abc import Callable

import torch
from torch import Tensor

from lgm.estimators.convex.information import Entries
from lgm.estimators.convex.likelihood import PRIOR_WEIGHT, RankedLikelihood, Ranks, State, diagonal
from lgm.solver.batches import put, take

MAX_STEPS, MAX_HALVINGS, MAX_CONJUGATE_STEPS = 100, 30, 6
REFRESH_EVERY = 4
# A step that adds less than this to a block's log-likelihood is the last.
TOLERANCE = 1.0
# A step changes K by at most this share, in any direction.
LONGEST_STEP = 0.7
# A Cholesky pivot that keeps less than this share of its diagonal entry needs double precision.
SMALLEST_PIVOT = 1e-4
# Far from the minimum, the Hessian's flat directions would swamp a step. It is damped by this many times the
# gradient's root mean square, where K has a unit diagonal.
DAMPING = 3.0
# Conjugate gradients end when this share of the squared residual is left.
RESIDUAL_LEFT = 0.05


def descend(fit: RankedLikelihood, entries: Entries, K: Tensor, ranks: Ranks) -> tuple[State, bool]:
    """The blocks at their minima, from `K` (F, p, p), and whether all arrived."""
    result = state = fit.evaluate(K, ranks)
    active = torch.arange(len(K), device=K.device)
    for step in range(MAX_STEPS):
        slopes, own = fit.gradient(state), diagonal(state.K).sqrt()
        gradient, relative = entries.pack(slopes), entries.pack(slopes * (own[:, :, None] * own[:, None]))
        damping = DAMPING * relative.square().mean(1).sqrt()[:, None, None]
        if step % REFRESH_EVERY == 0:
            roots = _preconditioner(entries, state, damping)
        hessian = fit.hessian(state, damping, roots.dtype.to_complex() if K.is_complex() else roots.dtype)
        steps = _conjugate_gradients(entries, hessian, gradient.to(roots), roots).to(gradient)
        moves = entries.expand(steps)
        state = _line_search(fit, state, moves / (_lengths(moves, state) / LONGEST_STEP).clamp(min=1), ranks)
        if not (go_on := -(gradient * steps).sum(1) * fit.weights > TOLERANCE).all():
            put(result, active, state)
            if not go_on.any():
                return result, True
            fit, state, active, roots = take(fit, go_on), take(state, go_on), active[go_on], roots[go_on]
    put(result, active, state)
    return result, False


def _preconditioner(entries: Entries, state: State, damping: Tensor) -> Tensor:
    """(F, n, n) Cholesky factors of about the Fisher information, in single precision if that is enough.

    Real EEG's Hessian resembles the information but does not equal it, so one G may stand for both terms.
    """
    weight = PRIOR_WEIGHT + damping
    # With w on the absorbed directions it is right between them and the others, and with √w among them.
    absorbed = weight**0.8
    G = ((1 + weight).sqrt() - absorbed) * state.weighted() + absorbed * state.inverse
    information = entries.information(G.to(torch.complex64 if G.is_complex() else torch.float32))
    roots, failed = torch.linalg.cholesky_ex(information)
    pivots = roots.diagonal(dim1=1, dim2=2).square() / information.diagonal(dim1=1, dim2=2)
    if failed.any() or not pivots.min() > SMALLEST_PIVOT:
        return torch.linalg.cholesky_ex(entries.information(G)).L
    return roots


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
    power = torch.linalg.matrix_power(state.inverse @ moves, 4)
    return (power * power.mT).sum((1, 2), keepdim=True).real.clamp(min=0) ** (1 / 8)


def _line_search(fit: RankedLikelihood, state: State, moves: Tensor, ranks: Ranks) -> State:
    """Each block after its move, halved until the loss falls."""
    trial = fit.evaluate(state.K + moves, ranks)
    for halvings in range(1, MAX_HALVINGS + 1):
        if not (worse := ~(trial.loss < state.loss + 1e-9)).any():
            return trial
        put(trial, worse, take(fit, worse).evaluate(state.K[worse] + moves[worse] / 2**halvings, ranks))
    put(trial, worse, take(state, worse))
    return trial
