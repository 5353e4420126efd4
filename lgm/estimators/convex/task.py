"""One recording as a selection rule sees it, and the two ways in which a rule ends with a Network."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from lgm.arrays import Array, library_of, on_device, on_host
from lgm.devices import is_large
from lgm.estimators.convex.convolutive import without_convolutive
from lgm.estimators.convex.counting import find_hidden
from lgm.estimators.convex.likelihood import Ranks
from lgm.estimators.convex.refit import Refit, Refitter
from lgm.estimators.convex.scale import ConvexInput, convex_input, on_quiet_scale
from lgm.network import Network
from lgm.progress import now_doing
from lgm.solver import Solution, solve
from lgm.spectra import Spectra, Subspace
from lgm.spectra.loudness import LOUDEST, outer
from lgm.spectra.whittle import (
    Blocks,
    amplitudes,
    hermitian,
    loadings_from_low_rank,
    low_rank_from_loadings,
    standardize,
)
from lgm.trust import Trust


@dataclass(frozen=True, eq=False)
class Task:
    """Attributes:
    loudest: the cap on loud directions that sets the scale of the penalties; see scale.py.
        None keeps the unit diagonal of `lgm.standardize`, and takes no direction for weak.
    """

    spectra: Spectra
    fits_hidden: bool
    trust: Trust
    tol: float
    device: str
    loudest: float | None = LOUDEST

    @cached_property
    def blocks(self) -> Blocks:
        """What is refitted. Without hidden variables a loud source is the graph's to explain."""
        blocks = standardize(self.spectra, device=self.device)
        if not (self.loudest and self.fits_hidden):
            return blocks
        quiet = on_quiet_scale(blocks, self.loudest, self.device)
        return without_convolutive(self.spectra, quiet, self.loudest, self.device)

    @cached_property
    def convex(self) -> ConvexInput:
        """Without an L to absorb it, the convex problem takes the reference for a removed direction."""
        blocks = self.blocks
        if not self.fits_hidden:
            blocks = standardize(self.spectra, self.spectra.subspace.without_reference(), self.device)
        return convex_input(blocks, self.device) if self.loudest else ConvexInput(blocks, 0)

    def strengths(self, K: np.ndarray) -> np.ndarray:
        """(F, p) the eigenvalues of S(K + C), falling. K + C need not be definite."""
        root, precision = self._root, on_device(K + self.blocks.offset, self.device)
        return on_host(library_of(root).linalg.eigvalsh(root.conj().mT @ precision @ root))[:, ::-1]

    @cached_property
    def _root(self) -> Array:
        """(F, p, p) R with RRᴴ = S, which may be singular."""
        S = on_device(self.blocks.matrices, self.device)
        variances, directions = library_of(S).linalg.eigh(S)
        return directions * variances.clip(0)[:, None] ** 0.5

    @property
    def to_standard(self) -> np.ndarray:
        """(F, p, p) the factors that take a K of `blocks` to the scale of `lgm.standardize`."""
        return outer(amplitudes(self.spectra) / self.blocks.scales)

    @property
    def is_large(self) -> bool:
        return is_large(len(self.spectra.channels), self.device)

    def on_channels(self, kept: np.ndarray) -> "Task":
        """With these channels alone, which keep their reference. Removed directions are now at most weak."""
        spectra, reference = self.spectra, self.spectra.subspace.reference[kept]
        fewer = replace(
            spectra,
            coefficients=spectra.coefficients[..., kept],
            channels=tuple(spectra.channels[index] for index in kept),
            subspace=replace(
                Subspace.whole(len(kept)), reference=reference / np.linalg.norm(reference, axis=0)
            ),
            positions=None,
            common_mode=None,
            linear=None,
            wide=None,
        )
        return replace(self, spectra=fewer)

    def solve(self, alpha: Any, beta: Any, **options: Any) -> Solution:
        blocks = self.convex.blocks
        beta = beta if self.fits_hidden else np.full(np.shape(beta), np.inf)
        return solve(
            blocks.matrices,
            alpha,
            beta,
            self.tol,
            offset=blocks.offset,
            mixed_precision=self.is_large,
            device=self.device,
            **options,
        )

    def hidden(self, fit: Refit) -> tuple[np.ndarray, int]:
        """The loadings (F, p, r) of a refit's rank, and how many of them are hidden variables."""
        return find_hidden(self.blocks, fit, self.spectra.n_removed, self.trust)

    def from_refit(
        self, fit: Refit, converged: bool, found: dict[str, Any], count_all: bool = False
    ) -> Network:
        """A refit, with the hidden variables that `find_hidden` confirms, or with all of its rank."""
        loadings, confirmed = self.hidden(fit)
        n_hidden = loadings.shape[-1] if count_all else confirmed
        precision = hermitian(on_host(fit.state.precision))
        found = found | {"fitted_rank": fit.ranks.strong, "weak_directions": fit.ranks.weak}
        return self._network(
            fit.K, loadings[..., :n_hidden], precision, n_hidden, converged and fit.converged, found
        )

    def from_convex(self, solution: Solution, found: dict[str, Any]) -> Network:
        """The convex solution as it is. Its hidden count is the median rank of L, less the reference."""
        blocks, K = self.convex.blocks, solution.sparse
        ranks = np.maximum(solution.rank - blocks.n_references, 0)
        n_hidden, converged = int(np.median(ranks)), bool(solution.converged)
        spectrum = np.linalg.eigvalsh(K)
        if blocks.offset.any() and spectrum.min() < 1e-6 * np.median(spectrum):
            # Along a removed direction nothing keeps K definite. The refit's prior does.
            fit = Refitter(self.blocks, K, self.device).fit(
                support(K), Ranks(n_hidden + self.blocks.n_references), K
            )
            return self.from_refit(fit, converged, found, count_all=True)
        loadings = loadings_from_low_rank(K + blocks.offset, solution.low_rank, ranks.max(), blocks.reference)
        loadings = loadings * (np.arange(ranks.max()) < ranks[:, None, None])
        return self._network(K, loadings, K - solution.low_rank + blocks.offset, n_hidden, converged, found)

    def _network(
        self,
        K: np.ndarray,
        loadings: np.ndarray,
        precision: np.ndarray,
        n_hidden: int,
        converged: bool,
        found: dict[str, Any],
    ) -> Network:
        """Whatever the fitted `precision` holds beyond K and the hidden variables becomes the offset."""
        if self.blocks.convolutive is not None:
            own, lagging = (on_device(x, self.device) for x in (precision, self.blocks.convolutive))
            invert = library_of(own).linalg.inv
            precision = hermitian(on_host(invert(invert(own) + lagging)))
        L = on_host(low_rank_from_loadings(*(on_device(x, self.device) for x in (K, loadings))))
        to_standard = self.to_standard
        return Network.from_fit(
            self.spectra,
            K * to_standard,
            L * to_standard,
            n_hidden=n_hidden,
            trust=self.trust,
            offset=(precision - (K - L)) * to_standard,
            converged=converged,
            fits_hidden=self.fits_hidden or n_hidden > 0,
            penalty_limit=found["penalty_limit"],
            diagnostics=found,
            device=self.device,
        )


class Selection(Protocol):
    def select(self, tasks: Sequence[Task]) -> list[Network]:
        """Choose each task's penalties from that task alone, and return its network."""
        ...


def solve_tasks(
    tasks: Sequence[Task],
    penalties: Sequence[tuple[float, float]],
    starts: Sequence[np.ndarray] = (),
    tol: float | None = None,
    penalize_diagonal: bool = False,
) -> list[Solution]:
    """Solve each task at its (α, β), in one batch for each shape. The tasks come from one estimator."""
    batches = defaultdict(list)
    for index, task in enumerate(tasks):
        batches[task.convex.blocks.matrices.shape, task.convex.blocks.parts, index * task.is_large].append(
            index
        )
    solutions: dict[int, Solution] = {}
    for indices in batches.values():
        now_doing(f"convex problem {len(solutions) + 1} of {len(tasks)}")
        first, blocks = tasks[indices[0]], [tasks[index].convex.blocks for index in indices]
        alpha, beta = np.array([penalties[index] for index in indices]).T
        batch = solve(
            np.stack([block.matrices for block in blocks]),
            alpha,
            beta if first.fits_hidden else np.inf,
            tol or first.tol,
            penalize_diagonal=penalize_diagonal,
            offset=np.stack([block.offset for block in blocks]),
            start=np.stack([starts[index] for index in indices]) if starts else None,
            mixed_precision=first.is_large,
            device=first.device,
        )
        solutions.update({index: batch[member] for member, index in enumerate(indices)})
    return [solutions[index] for index in range(len(tasks))]


def support(K: np.ndarray) -> np.ndarray:
    """(..., p, p) bool: the graph of K (..., F, p, p)."""
    return (K != 0).any(axis=-3) & ~np.eye(K.shape[-1], dtype=bool)


def certificate(task: Task, solution: Solution, alpha: float, beta: float) -> dict[str, Any]:
    """What a Network records of the convex solve behind it.

    An edge of partial coherence ρ has the gradient ρ√F / √(K_ii K_jj), and enters when that passes α.
    `penalty_limit` is the ρ at which it does between typical channels.
    """
    typical = np.median(np.einsum("fii->fi", solution.sparse).real)
    return {
        "alpha": float(alpha),
        "beta": float(beta) if task.fits_hidden and np.isfinite(beta) else None,
        "gap": float(solution.gap),
        "penalty_limit": min(1.0, float(alpha * typical / np.sqrt(len(solution.sparse)))),
        "n_iter": int(solution.n_iter),
        "convex_edges": int(support(solution.sparse).sum()) // 2,
        "convex_rank": int(np.median(solution.rank)),
    }
