"""From the convex solution to the graph and rank whose every part passes its test."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import chdtri

from lgm.convex.counting import gain, noise_gain
from lgm.convex.refit import Refit, Refitter
from lgm.convex.solve import Solution
from lgm.convex.task import Task, support
from lgm.network.limits import countable_hidden
from lgm.whittle import partial_coherence

MAX_ROUNDS = 4
BEYOND_DOUBT = 10
# p-values. An absent edge below the first is tried; edges above the second are dropped all at once.
WORTH_TRYING, CLEARLY_NULL = 0.01, 0.05


class Search:
    def __init__(self, task: Task, solution: Solution) -> None:
        self.trust, self.blocks, self.start = task.trust, task.blocks, solution.sparse
        self.refitter = Refitter(task.blocks, solution.sparse)
        self.degrees = self.blocks.parts * len(self.start)
        # A squared partial coherence times this is its expected chi-square.
        self.information = 2 * self.blocks.weights.sum()
        self.lowest = self.blocks.n_references
        most = min(int(np.median(solution.rank)) + 1, self.lowest + self.blocks.n_dimensions // 2)
        self.highest = max(self.lowest, most) if task.fits_hidden else self.lowest

    def best_model(self) -> Refit:
        """The best model within the convex screen, or beyond it where the data can single one out.

        Where they cannot, many models fit alike and a greedy search lands on any of them. Only the convex
        solution is unique.
        """
        screened = support(self.start)
        within = self._prune(self.best_rank(screened))
        extended = self._extend(within)
        if np.array_equal(extended.graph, within.graph):
            return within

        def settle(rank: int, near: Refit) -> Refit:
            return self._extend(self._prune(self.refitter.fit(screened | near.graph, rank, near.state.K)))

        beyond = self._walk_ranks(extended, settle)
        return beyond if self._is_determined(beyond) else within

    def best_rank(self, graph: np.ndarray) -> Refit:
        """The fit on `graph` in which each rank gains more than noise could."""
        d = np.sort(np.linalg.eigvals(self.blocks.matrices @ (self.start + self.blocks.offset)).real)
        standing_out = np.sum(gain(d).mean(axis=0) > noise_gain(self.blocks, 0, self.trust))
        first = self.refitter.fit(graph, int(np.clip(standing_out, self.lowest, self.highest)), self.start)
        return self._walk_ranks(first, lambda rank, near: self.refitter.fit(graph, rank, near.state.K))

    def _walk_ranks(self, first: Refit, fit_at: Callable[[int, Refit], Refit]) -> Refit:
        """Follow the cost from rank to rank, up or else down, until it rises."""
        best = first
        for step in (1, -1):
            while self.lowest <= best.rank + step <= self.highest:
                if step < 0 and self._needs_its_rank(best):
                    break
                trial = fit_at(best.rank + step, best)
                if self._cost(trial) >= self._cost(best):
                    break
                best = trial
            if best is not first:
                break
        return best

    def _needs_its_rank(self, fit: Refit) -> bool:
        """Whether even the weakest direction of L gains so much that a fit without it is wasted work."""
        weakest = np.mean(gain(fit.state.d[:, fit.rank - 1]))
        return bool(weakest > BEYOND_DOUBT * noise_gain(self.blocks, 0, self.trust))

    def _cost(self, fit: Refit) -> float:
        """The loss of a sample, plus what each edge and each rank must gain to pass its test."""
        edges = sum(self._bound(k + 1) for k in range(fit.n_edges)) / self.information
        ranks = sum(noise_gain(self.blocks, k, self.trust) for k in range(fit.rank - self.lowest))
        return float(np.mean(fit.state.loss)) + edges + ranks

    def _bound(self, n_edges: int) -> float:
        """The chi-square that each of so many edges must pass, by Benjamini and Hochberg's rule."""
        n_pairs = math.comb(self.start.shape[-1], 2)
        return float(chdtri(self.degrees, self.trust.error_rate * n_edges / n_pairs))

    def _is_determined(self, fit: Refit) -> bool:
        return fit.rank - self.lowest < countable_hidden(self.blocks.n_dimensions, fit.n_edges)

    def _extend(self, fit: Refit) -> Refit:
        """Try the edges that the fit still asks for, and drop those that fail, until none is new."""
        tried = fit.graph | np.eye(len(fit.graph), dtype=bool)
        # The score understates what an edge gains, so half the weakest edge's gain earns a trial.
        faintest = self.degrees + self.information * self.trust.min_coherence**2 / 2
        for _ in range(MAX_ROUNDS):
            wanted = self.refitter.score(fit) > max(chdtri(self.degrees, WORTH_TRYING), faintest)
            np.fill_diagonal(wanted, False)
            if not (wanted & ~tried).any() or not self._is_determined(fit):
                break
            tried |= wanted
            fit = self._prune(self.refitter.fit(fit.graph | wanted | wanted.T, fit.rank, fit.state.K))
        return fit

    def _prune(self, fit: Refit) -> Refit:
        """Drop edges until all that are left are significant, and no fainter than the floor."""
        while fit.n_edges:
            wald = self.refitter.wald(fit)
            faint = partial_coherence(fit.state.K) <= self.trust.min_coherence
            failing = fit.graph & (faint | faint.T | (wald < self._bound(fit.n_edges)))
            if not failing.any():
                break
            # Edges that share a channel can stand in for each other: drop the weakest there, and look again.
            lowest = np.where(failing, wald, np.inf).min(axis=1)
            limit = np.maximum(np.minimum.outer(lowest, lowest), chdtri(self.degrees, CLEARLY_NULL))
            fit = self.refitter.fit(fit.graph & ~(failing & (wald <= limit)), fit.rank, fit.state.K)
        return fit
