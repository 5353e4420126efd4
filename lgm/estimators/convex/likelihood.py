"""The likelihood of a K at a given rank, with its derivatives.

L is eliminated as in the convex problem, with β = 0 and only the r largest d kept. That is not convex.

A weak prior, κ [tr(K D) − log det K] with D diagonal, keeps K positive definite and finite where the data
say nothing: along removed directions, and where a hidden variable coincides with one channel.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from lgm.arrays import diagonals
from lgm.devices import is_large
from lgm.solver.batches import single_type

PRIOR_WEIGHT = 0.03


class Ranks(NamedTuple):
    """The directions that a fit absorbs: the strongest into L, the reference included, and the weakest."""

    strong: int
    weak: int = 0

    def plus(self, n_strong: int) -> "Ranks":
        return Ranks(self.strong + n_strong, self.weak)


class State(NamedTuple):
    """Some blocks at one K.

    Attributes:
        K, inverse: (F, p, p) K and K⁻¹.
        loss: (F,) the negative log-likelihood of one complex sample, with the prior.
        misfit: (F,) the same without it.
        d: (F, p) the eigenvalues of S(K + C), falling: each direction's power against what K gives it.
        W: (F, p, p) their eigenvectors, with WWᴴ = (K + C)⁻¹.
        absorbed: (F, p) which of these directions the low-rank terms account for.
    """

    K: Tensor
    inverse: Tensor
    loss: Tensor
    misfit: Tensor
    d: Tensor
    W: Tensor
    absorbed: Tensor

    @property
    def precision(self) -> Tensor:
        """(F, p, p) the fitted Ω: the inverse of W diag(d where absorbed, else 1) Wᴴ."""
        dual = torch.linalg.inv(self.W)
        return dual.mH @ (dual / torch.where(self.absorbed, self.d.clamp(min=1e-9), 1)[:, :, None])

    def weighted(self, weights: Tensor | float = 1.0) -> Tensor:
        """W diag(weights) Wᴴ over the directions that are not absorbed. Only these say anything about K."""
        return (self.W * (~self.absorbed * weights)[:, None]) @ self.W.mH

    def information_factors(self) -> tuple[Tensor, Tensor]:
        """The G (F, p, p) of the likelihood and of the prior: each one's information maps X to G X G."""
        return self.weighted(), PRIOR_WEIGHT**0.5 * self.inverse


class RankedLikelihood(NamedTuple):
    """Attributes:
    S, offset: (F, p, p) the blocks and their C.
    prior: (F, p) the diagonal of D.
    weights: (F,) each block's weight in the log-likelihood.
    ranks: (F, 2) its `Ranks`.
    """

    S: Tensor
    offset: Tensor
    prior: Tensor
    weights: Tensor
    ranks: Tensor

    def evaluate(self, K: Tensor) -> State:
        """An indefinite block has an infinite loss."""
        own_root, failed = torch.linalg.cholesky_ex(K)
        if failed.any():
            state = self.evaluate(K.where(failed[:, None, None] == 0, (1 / self.prior).diag_embed()))
            return state._replace(loss=state.loss.where(failed == 0, torch.inf))
        R = torch.linalg.cholesky(K + self.offset) if self.offset.any() else own_root
        rising, V = torch.linalg.eigh(R.mH @ self.S @ R)
        d, W = rising.flip(-1), torch.linalg.solve_triangular(R.mH, V.flip(-1), upper=True)
        order = torch.arange(d.shape[1], device=d.device)
        absorbed = torch.where(d > 1, order < self.ranks[:, :1], order >= len(order) - self.ranks[:, 1:])
        # An absorbed direction costs 1 + log d in place of d.
        misfit = torch.where(absorbed, 1 + d.clamp(min=1e-9).log(), d).sum(1) - _log_det(R)
        loss = misfit + PRIOR_WEIGHT * ((diagonals(K) * self.prior).sum(1) - _log_det(own_root))
        return State(K, torch.cholesky_inverse(own_root), loss, misfit, d, W, absorbed)

    def gradient(self, state: State) -> Tensor:
        return state.weighted(state.d - 1) + PRIOR_WEIGHT * (self.prior.diag_embed() - state.inverse)

    def hessian(self, state: State, damping: Tensor) -> Callable[[Tensor], Tensor]:
        """It maps X to W(Γ ∘ WᴴXW)Wᴴ + (κ + λ) K⁻¹XK⁻¹, with the `damping` λ (F, 1, 1), in `step_type`.

        Γ is that of `latent.curvature`, except that here the ordinary d lie on both sides of 1.
        """
        d, ordinary = state.d, ~state.absorbed
        across = state.absorbed[:, :, None] & ordinary[:, None]
        mixed = (d[:, :, None] * (1 - d[:, None]) / (d[:, :, None] - d[:, None] + 1e-12)).where(across, 0)
        gamma = (ordinary[:, :, None] & ordinary[:, None]) + mixed + mixed.mT
        weight = PRIOR_WEIGHT + damping
        has_offset = bool(self.offset.any())  # without one K⁻¹ = WWᴴ, and the second term joins Γ
        factors = (
            gamma if has_offset else gamma + weight,
            state.W,
            state.W.mH,
            weight.sqrt() * state.inverse,
        )
        gamma, W, Wh, G = (X.to(step_type(state.W)).resolve_conj().contiguous() for X in factors)

        def product(X: Tensor) -> Tensor:
            bend = W.bmm(gamma * Wh.bmm(X).bmm(W)).bmm(Wh)
            return bend.baddbmm_(G.bmm(X), G) if has_offset else bend

        return product


def step_type(X: Tensor) -> torch.dtype:
    """The precision in which steps are worked out for blocks like X. The loss that judges them is double."""
    return single_type(X) if is_large(X.shape[-1], X.device) else X.dtype


def _log_det(root: Tensor) -> Tensor:
    return 2 * diagonals(root).log().sum(1)
