"""Maximum likelihood on a given graph and rank, which undoes the penalties' shrinkage.

L is eliminated as in the convex problem, with β = 0 and only the r largest d kept. That is not convex and
has no certificate: Newton's method descends from the convex solution to the nearest minimum.

A weak prior, κ [tr(K D) − log det K] with D diagonal, keeps K positive definite and finite where the data
say nothing: along removed directions, and where a hidden variable coincides with one channel.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import lapack

from lgm.estimators.convex.information import Entries
from lgm.estimators.convex.wald import EdgeEstimates
from lgm.spectra.whittle import Blocks, hermitian, partial_coherence

PRIOR_WEIGHT = 0.03
STRONG_PAIR = 3**-0.5
MAX_STEPS, MAX_HALVINGS, MAX_CONJUGATE_STEPS = 100, 30, 10
REFRESH_EVERY = 3
# A step that adds less than this to twice a block's log-likelihood is the last.
TOLERANCE = 1.0
# Newton steps are cut to this size, relative to K.
LONGEST_STEP = 0.7
# Blocks are fitted together as long as their information matrices fit in this.
INFORMATION_BYTES = 2**27


class Ranks(NamedTuple):
    """The directions that a fit absorbs: the strongest into L, the reference included, and the weakest."""

    strong: int
    weak: int = 0


class State(NamedTuple):
    """Some blocks at one K.

    Attributes:
        K, inverse: (F, p, p) K and K⁻¹.
        loss: (F,) the negative log-likelihood of one complex sample, with the prior.
        d: (F, p) the eigenvalues of S(K + C), falling: each direction's power against what K gives it.
        W: (F, p, p) their eigenvectors, with WWᴴ = (K + C)⁻¹.
        absorbed: (F, p) which of these directions the low-rank terms account for.
    """

    K: np.ndarray
    inverse: np.ndarray
    loss: np.ndarray
    d: np.ndarray
    W: np.ndarray
    absorbed: np.ndarray

    def take(self, which: np.ndarray) -> "State":
        return State(*(values[which] for values in self))

    @property
    def precision(self) -> np.ndarray:
        """(F, p, p) the fitted Ω: the inverse of W diag(d where absorbed, else 1) Wᴴ."""
        dual = np.linalg.inv(self.W)
        return hermitian(
            dual.conj().mT @ (dual / np.where(self.absorbed, np.maximum(self.d, 1e-9), 1)[:, :, None])
        )

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """W diag(weights) Wᴴ over the directions that are not absorbed. Only these say anything about K."""
        return (self.W * np.where(self.absorbed, 0, weights)[:, None]) @ self.W.conj().mT


@dataclass(frozen=True, eq=False)
class Refit:
    """The best fit with the edges of `graph` (p, p) and these `ranks`."""

    graph: np.ndarray
    ranks: Ranks
    state: State
    converged: bool

    @property
    def n_edges(self) -> int:
        return int(self.graph.sum()) // 2

    @property
    def strong_pairs(self) -> np.ndarray:
        """(p, p) the edges that alone explain over a third of what is otherwise unknown of their channels."""
        return partial_coherence(self.state.K) > STRONG_PAIR

    @property
    def edge_share(self) -> float:
        """The share of a typical channel's power, hidden variables aside, that its neighbours explain.

        A strong pair is no sign of a web, so its channels are left out.
        """
        K = self.state.K
        shares = 1 - len(K) / np.einsum("fii,fii->i", K, self.state.inverse).real
        unpaired = ~self.strong_pairs.any(axis=1)
        return float(np.median(shares[unpaired])) if unpaired.any() else 0.0


class Refitter:
    """Fits and tests graphs on one recording's blocks."""

    def __init__(self, blocks: Blocks, start: np.ndarray) -> None:
        """`start` (F, p, p) is a first K, whose diagonal sets the prior's scale."""
        self.blocks = blocks
        diagonal = np.maximum(usable_diagonal(start), _precision_given_one(blocks))
        self.centre = diagonal[:, :, None] * np.eye(start.shape[-1])
        self.prior = np.linalg.inv(self.centre)

    def fit(self, graph: np.ndarray, ranks: Ranks, start: np.ndarray) -> Refit:
        entries = Entries.of(graph, self.blocks.parts == 2)
        K = hermitian(start * (graph | np.eye(len(graph), dtype=bool)))
        while (indefinite := np.linalg.eigvalsh(K / np.abs(K).max())[:, 0] < 1e-6).any():
            K[indefinite] = 0.8 * K[indefinite] + 0.2 * self.centre[indefinite]
        state = self.evaluate(K, ranks, np.arange(len(K)))
        converged = [self._descend(entries, state, ranks, group) for group in self._groups(entries)]
        return Refit(graph, ranks, state, all(converged))

    def estimates(self, fit: Refit, graph: np.ndarray) -> EdgeEstimates:
        """The edges of `graph`, which holds those of `fit`, one Newton step away and with L left free."""
        entries, state = Entries.of(graph, self.blocks.parts == 2), fit.state
        upper = np.array([np.triu(lapack.dpotri(root)[0]) for root in _roots(entries, state)])
        covariance = upper + np.triu(upper, 1).mT
        gradient = entries.pack(self.gradient(state, np.arange(len(state.K))))
        values = entries.pack(state.K) - (covariance @ gradient[..., None])[..., 0]
        diagonal = np.einsum("fii->fi", state.K).real
        return EdgeEstimates(entries, values, covariance, diagonal, self.blocks.weights)

    def misfit(self, fit: Refit) -> float:
        """The mean loss without the prior, which must have no say between rival models."""
        K = fit.state.K
        prior = np.einsum("fii,fii->f", K, self.prior).real - np.linalg.slogdet(K)[1]
        return float(np.mean(fit.state.loss - PRIOR_WEIGHT * prior))

    def score(self, fit: Refit) -> np.ndarray:
        """(p, p): the chi-square that each absent edge would gain, were the others to stay as they are."""
        state = fit.state
        gradient = self.gradient(state, np.arange(len(state.K)))
        variances = np.einsum("kfii->kfi", information_factors(state)).real
        information = np.einsum("kfi,kfj->fij", variances, variances)
        scores = np.einsum("f,fij->ij", self.blocks.weights, np.abs(gradient) ** 2 / information)
        return scores + scores.T

    def _groups(self, entries: Entries) -> list[np.ndarray]:
        n_blocks = len(self.centre)
        n_groups = -(-n_blocks * 8 * entries.size**2 // INFORMATION_BYTES)
        return np.array_split(np.arange(n_blocks), min(n_groups, n_blocks))

    def _descend(self, entries: Entries, state: State, ranks: Ranks, active: np.ndarray) -> bool:
        """Take the `active` blocks of `state` to their minima, in place, and say if all arrived."""
        for step in range(MAX_STEPS):
            current = state.take(active)
            if step % REFRESH_EVERY == 0:
                roots = dict(zip(active, _roots(entries, current), strict=True))
            gradient = entries.pack(self.gradient(current, active))
            steps = _newton_steps(entries, current, gradient, [roots[block] for block in active])
            gains = -np.sum(gradient * steps, axis=1) * self.blocks.weights[active]
            waiting, moves = active, entries.expand(steps)
            relative = current.inverse @ moves
            lengths = np.sqrt(np.einsum("fij,fji->f", relative, relative).real.clip(0))
            moves /= np.maximum(lengths / LONGEST_STEP, 1)[:, None, None]
            for _ in range(MAX_HALVINGS):
                trial = self.evaluate(state.K[waiting] + moves, ranks, waiting)
                better = trial.loss < state.loss[waiting] + 1e-9
                for values, new in zip(state, trial, strict=True):
                    values[waiting[better]] = new[better]
                waiting, moves = waiting[~better], moves[~better] / 2
                if not waiting.size:
                    break
            active = active[gains > TOLERANCE]
            if not active.size:
                return True
        return False

    def evaluate(self, K: np.ndarray, ranks: Ranks, which: np.ndarray) -> State:
        """The blocks `which` at their `K`. An indefinite one has an infinite loss."""
        own_root, failed = torch.linalg.cholesky_ex(torch.from_numpy(K))
        definite = failed.numpy() == 0
        own_root[failed > 0] = torch.eye(K.shape[-1], dtype=own_root.dtype)
        K = np.where(definite[:, None, None], K, self.centre[which])
        R = torch.linalg.cholesky(torch.from_numpy(K + self.blocks.offset[which]))
        rising, V = torch.linalg.eigh(R.mH @ torch.from_numpy(self.blocks.matrices[which]) @ R)
        d, W = rising.flip(-1).numpy(), torch.linalg.solve_triangular(R.mH, V.flip(-1), upper=True).numpy()
        order = np.arange(d.shape[1])
        absorbed = np.where(d > 1, order < ranks.strong, order[::-1] < ranks.weak)
        # An absorbed direction costs 1 + log d in place of d.
        loss = np.where(absorbed, 1 + np.log(np.maximum(d, 1e-9)), d).sum(axis=1) - _log_det(R)
        loss += PRIOR_WEIGHT * (np.einsum("fii,fii->f", K, self.prior[which]).real - _log_det(own_root))
        inverse = torch.cholesky_inverse(own_root).resolve_conj().numpy()
        return State(K, inverse, np.where(definite, loss, np.inf), d, W, absorbed)

    def gradient(self, state: State, which: np.ndarray) -> np.ndarray:
        return state.weighted(state.d - 1) + PRIOR_WEIGHT * (self.prior[which] - state.inverse)


def usable_diagonal(K: np.ndarray) -> np.ndarray:
    """(F, p) the diagonal of a convex solution K, raised where only the offset keeps it positive."""
    diagonal = np.einsum("fii->fi", K).real
    return np.maximum(diagonal, 0.2 * np.median(np.abs(diagonal), axis=1, keepdims=True))


def _precision_given_one(blocks: Blocks) -> np.ndarray:
    """(F, p) a lower bound on K's diagonal: each channel's precision given its best single predictor.

    A penalty shrinks a strong pair's K far below it, and a prior centred there would keep it so.
    """
    S, p = blocks.matrices, blocks.matrices.shape[-1]
    variances = np.einsum("fii->fi", S).real
    explained = np.abs(S) ** 2 / variances[:, None] * ~np.eye(p, dtype=bool)
    return 1 / np.maximum(variances - explained.max(axis=-1), 1e-9) - np.einsum("fii->fi", blocks.offset).real


def _log_det(root: torch.Tensor) -> np.ndarray:
    return 2 * np.log(np.einsum("fii->fi", root.numpy()).real).sum(axis=1)


def information_factors(state: State) -> np.ndarray:
    """(2, F, p, p) the G of the likelihood and of the prior: each one's information maps X to G X G."""
    return np.stack([state.weighted(np.ones(1)), PRIOR_WEIGHT**0.5 * state.inverse])


def _roots(entries: Entries, state: State) -> Iterator[np.ndarray]:
    """The upper Cholesky factor of each block's Fisher information."""
    for covariances in information_factors(state).swapaxes(0, 1):
        yield lapack.dpotrf(entries.information(covariances).T, overwrite_a=True)[0]


def _newton_steps(
    entries: Entries, state: State, gradient: np.ndarray, roots: list[np.ndarray]
) -> np.ndarray:
    """(F, n) by conjugate gradients, preconditioned with the Fisher information, which real EEG's
    Hessian resembles but does not equal. A block stops where the Hessian is not convex."""
    W, Wh = state.W, state.W.conj().mT
    # Γ is that of `latent.curvature`, except that here the ordinary d lie on both sides of 1.
    d, ordinary = state.d, ~state.absorbed
    across = state.absorbed[:, :, None] & ordinary[:, None]
    mixed = (
        across * d[:, :, None] * (1 - d[:, None]) / np.where(across, d[:, :, None] - d[:, None] + 1e-12, 1)
    )
    gamma = (ordinary[:, :, None] & ordinary[:, None]) + mixed + mixed.mT

    def hessian(x: np.ndarray) -> np.ndarray:
        X = entries.expand(x)
        return entries.pack(
            W @ (gamma * (Wh @ X @ W)) @ Wh + PRIOR_WEIGHT * state.inverse @ X @ state.inverse
        )

    def precondition(residuals: np.ndarray) -> np.ndarray:
        return np.array([lapack.dpotrs(root, r)[0] for root, r in zip(roots, residuals, strict=True)])

    step, residual = np.zeros_like(gradient), -gradient
    direction = precondition(residual)
    size = first_size = np.sum(residual * direction, axis=1, keepdims=True) + 1e-300
    going = np.ones_like(size, dtype=bool)
    for _ in range(MAX_CONJUGATE_STEPS):
        bend = hessian(direction)
        rise = np.sum(direction * bend, axis=1, keepdims=True)
        length = going * size / np.maximum(rise, size / 4)
        going &= rise > size / 4
        step, residual = step + length * direction, residual - length * bend
        preconditioned = precondition(residual)
        size, last_size = np.sum(residual * preconditioned, axis=1, keepdims=True) + 1e-300, size
        going &= size > 0.01 * first_size
        if not going.any():
            break
        direction = preconditioned + going * size / last_size * direction
    return step
