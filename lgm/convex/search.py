"""From the convex solution to the graph and rank whose every part passes its test."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import chdtri

from lgm.convex.counting import gain, noise_gain
from lgm.convex.refit import Refit, Refitter
from lgm.convex.solve import Solution
from lgm.convex.task import Task, support
from lgm.whittle import partial_coherence

MAX_ROUNDS = 4
# An absent edge is tried when its score has this p-value; an edge with no better than CLEARLY_NULL goes at once.
WORTH_TRYING, CLEARLY_NULL = 0.01, 0.05
FFL = 0.7


class Search:
    def __init__(self, task: Task, solution: Solution) -> None:
        self.trust, self.blocks, self.start = task.trust, task.blocks, solution.sparse
        self.refitter = Refitter(task.blocks, solution.sparse)
        self.degrees = self.blocks.parts * len(self.start)
        self.n_pairs = math.comb(self.start.shape[-1], 2)
        # A squared partial coherence times this is its expected chi-square.
        self.information = 2 * self.blocks.weights.sum()
        self.lowest = self.blocks.n_references
        most = min(int(np.median(solution.rank)) + 1, self.lowest + self.blocks.n_dimensions // 2)
        self.highest = max(self.lowest, most) if task.fits_hidden else self.lowest

    def best_model(self) -> Refit:
        """Settle the graph at each rank, and follow the cost over ranks to its minimum."""
        screened = support(self.start)

        def fit_at(rank: int, near: Refit | None) -> Refit:
            graph, start = (screened, self.start) if near is None else (screened | near.graph, near.state.K)
            return self._settle(self.refitter.fit(graph, rank, start))

        return self._walk_ranks(fit_at)

    def best_rank(self, graph: np.ndarray) -> Refit:
        return self._walk_ranks(lambda rank, near: self.refitter.fit(graph, rank, near.state.K if near else self.start))

    def _walk_ranks(self, fit_at: Callable[[int, Refit | None], Refit]) -> Refit:
        best = fit_at(self._first_rank(), None)
        first = best.rank
        for step in (1, -1):
            while self.lowest <= best.rank + step <= self.highest:
                trial = fit_at(best.rank + step, best)
                if self._cost(trial) >= self._cost(best):
                    break
                best = trial
            if best.rank != first:
                break
        return best

    def _first_rank(self) -> int:
        d = np.sort(np.linalg.eigvals(self.blocks.matrices @ (self.start + self.blocks.offset)).real)
        standing_out = np.sum(gain(d).mean(axis=0) > noise_gain(self.blocks, 0, self.trust))
        return int(np.clip(standing_out, self.lowest, self.highest))

    def _cost(self, fit: Refit) -> float:
        """The loss of a sample, plus for each edge and each rank what it must gain to pass its test."""
        edges = sum(max(self._bound(k + 1) / self.information, self.trust.min_coherence**2) for k in range(fit.n_edges))
        ranks = sum(noise_gain(self.blocks, k, self.trust) for k in range(fit.rank - self.lowest))
        return float(np.mean(fit.state.loss)) + edges + ranks

    def _bound(self, n_edges: int) -> float:
        """The chi-square that each of so many edges must pass, by Benjamini and Hochberg's rule."""
        return float(chdtri(self.degrees, self.trust.error_rate * n_edges / self.n_pairs))

    def _settle(self, fit: Refit) -> Refit:
        """Try the edges that the fit still asks for, and drop those that fail, until none is new."""
        tried = fit.graph | np.eye(len(fit.graph), dtype=bool)
        floor = self.degrees + self.information * (FFL * self.trust.min_coherence) ** 2
        for round_ in range(MAX_ROUNDS):
            wanted = ~fit.graph & (self.refitter.score(fit) > max(chdtri(self.degrees, WORTH_TRYING), floor))
            np.fill_diagonal(wanted, False)
            if (wanted & ~tried).any():
                fit = self.refitter.fit(fit.graph | wanted, fit.rank, fit.state.K)
                tried |= wanted
            elif round_:
                break
            fit = self._prune(fit)
        return fit

    def _prune(self, fit: Refit) -> Refit:
        while fit.n_edges:
            wald = self.refitter.wald(fit)
            faint = partial_coherence(fit.state.K) <= self.trust.min_coherence
            failing = fit.graph & (faint | (wald < self._bound(fit.n_edges)))
            if not failing.any():
                break
            # Edges that share a channel can stand in for each other: drop only the weakest there, and look again.
            lowest = np.where(failing, wald, np.inf).min(axis=1)
            drop = failing & (wald <= np.maximum(np.minimum.outer(lowest, lowest), chdtri(self.degrees, CLEARLY_NULL)))
            fit = self.refitter.fit(fit.graph & ~drop, fit.rank, fit.state.K)
        return fit
