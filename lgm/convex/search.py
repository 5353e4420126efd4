"""From the convex solution to the graph and rank whose every part passes its test."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from lgm.convex.counting import gain, noise_gain
from lgm.convex.refit import Ranks, Refit, Refitter
from lgm.convex.solver import Solution
from lgm.convex.task import Task, support
from lgm.network.limits import countable_hidden
from lgm.trust import Trust
from lgm.whittle import partial_coherence

MAX_ROUNDS = 4
BEYOND_DOUBT = 10
# p-values. An absent edge below the first is tried; edges above the second are dropped all at once.
WORTH_TRYING, CLEARLY_NULL = 0.01, 0.05


class Search:
    """The tests that lead from one refit to the next.

    Attributes:
        solution: the convex solution whose support is the screen.
        n_weak: the weak directions that every fit absorbs.
    """

    def __init__(
        self, task: Task, solution: Solution, n_weak: int = 0, refitter: Refitter | None = None
    ) -> None:
        self.trust, self.blocks, self.solution, self.n_weak = task.trust, task.blocks, solution, n_weak
        self.is_cleaned = task.spectra.n_removed + n_weak > 0
        self.screened = support(solution.sparse)
        self.refitter = refitter or Refitter(task.blocks, solution.sparse)
        self.degrees = self.blocks.parts * len(solution.sparse)
        # A squared partial coherence times this is its expected chi-square.
        self.information = 2 * self.blocks.weights.sum()
        self.lowest = self.blocks.n_references
        most = min(int(np.median(solution.rank)) + 1, self.lowest + self.blocks.n_dimensions // 2)
        self.highest = max(self.lowest, most) if task.fits_hidden else self.lowest

    def within_screen(self) -> Refit:
        screened = self.best_rank(self.screened)
        pruned = self._prune(screened)
        if 2 * pruned.n_edges >= screened.n_edges or pruned.ranks.strong == self.lowest:
            return pruned
        # A screen that was mostly noise also misled the choice of rank.
        return self._prune(self.best_rank(pruned.graph))

    def beyond_screen(self, within: Refit) -> Refit:
        """A better model than `within` with edges from outside the screen, if the data can single one out.

        Where they cannot, many models fit alike and a greedy search lands on any of them. Only the convex
        solution is unique.
        """
        if not self.is_determined(within):
            return within
        extended = self._extend(within)
        if np.array_equal(extended.graph, within.graph) and not self.is_cleaned:
            return within
        # Faint traces of cleaning and of lags are no hidden variables, but become false edges unless fitted.
        trust = replace(self.trust, max_samples=None)

        def cost(fit: Refit) -> float:
            return self.cost(fit, trust) if self.is_determined(fit) else math.inf

        return min(within, self._walk_ranks(extended, self._settle, cost), key=cost)

    def best_rank(self, graph: np.ndarray) -> Refit:
        """The fit on `graph` in which each rank gains more than noise could."""
        start = self.solution.sparse
        d = np.sort(np.linalg.eigvals(self.blocks.matrices @ (start + self.blocks.offset)).real)
        standing_out = np.sum(gain(d).mean(axis=0) > noise_gain(self.blocks, 0, self.trust))
        ranks = Ranks(int(np.clip(standing_out, self.lowest, self.highest)), self.n_weak)
        first = self.refitter.fit(graph, ranks, start)
        return self._walk_ranks(
            first, lambda ranks, near: self.refitter.fit(graph, ranks, near.state.K), self.cost
        )

    def weak_precision(self, fit: Refit) -> np.ndarray | None:
        """(F, p, p) the precision of the weakest direction, if `fit` leaves it weaker than noise could.

        Cleaning leaves such directions: re-referencing after ICA turns a removed direction into a merely
        weak one. Its precision is a positive term of rank one, which L cannot hold and which K would show
        as many false edges.
        """
        q, m = self.blocks.n_dimensions - fit.ranks.strong, self.trust.capped(self.blocks.n_samples)
        if q < 4 or m.min() < 2 * q:
            return None
        if np.mean(fit.state.d[:, -1] - (1 - np.sqrt(q / m)) ** 2) > 0:
            return None
        ranks = fit.ranks._replace(weak=1)
        # The screened edges have learnt to imitate the direction, so find it without them first.
        bare = self.refitter.fit(np.zeros_like(fit.graph), ranks, fit.state.K)
        state = self._prune(self.refitter.fit(fit.graph, ranks, bare.state.K)).state
        contrast = (state.K + self.blocks.offset) @ state.W[..., -1:]
        return np.maximum(1 / state.d[:, -1:, None] - 1, 0) * contrast @ contrast.conj().mT

    def _settle(self, ranks: Ranks, near: Refit) -> Refit:
        return self._extend(self._prune(self.refitter.fit(self.screened | near.graph, ranks, near.state.K)))

    def _walk_ranks(
        self, first: Refit, fit_at: Callable[[Ranks, Refit], Refit], cost: Callable[[Refit], float]
    ) -> Refit:
        """Follow the cost from rank to rank, up or else down, until it rises."""
        best = first
        for step in (1, -1):
            while self.lowest <= best.ranks.strong + step <= self.highest:
                if step < 0 and self._needs_its_rank(best):
                    break
                trial = fit_at(best.ranks._replace(strong=best.ranks.strong + step), best)
                if cost(trial) >= cost(best):
                    break
                best = trial
            if best is not first:
                break
        return best

    def _needs_its_rank(self, fit: Refit) -> bool:
        """Whether even the weakest direction of L gains so much that a fit without it is wasted work."""
        weakest = np.mean(gain(fit.state.d[:, fit.ranks.strong - 1]))
        return bool(weakest > BEYOND_DOUBT * noise_gain(self.blocks, 0, self.trust))

    def cost(self, fit: Refit, trust: Trust | None = None) -> float:
        """The loss of a sample, plus what each edge and each rank must gain to pass its test."""
        bounds = np.array([self._bound(k + 1) for k in range(fit.n_edges)])
        edges = np.maximum(bounds / self.information, self.trust.min_coherence**2).sum()
        ranks = sum(
            noise_gain(self.blocks, k, trust or self.trust) for k in range(sum(fit.ranks) - self.lowest)
        )
        return float(np.mean(fit.state.loss) + edges + ranks)

    def _bound(self, n_edges: int) -> float:
        """The chi-square that each of so many edges must pass, by Benjamini and Hochberg's rule."""
        n_pairs = math.comb(len(self.screened), 2)
        return float(chdtri(self.degrees, self.trust.error_rate * n_edges / n_pairs))

    def is_determined(self, fit: Refit) -> bool:
        """Whether the channels could count one more hidden variable beside this model."""
        return sum(fit.ranks) - self.lowest < countable_hidden(self.blocks.n_dimensions, fit.n_edges)

    def _extend(self, fit: Refit) -> Refit:
        """Try the edges that the fit still asks for, and drop those that fail, until none is new."""
        tried = fit.graph | np.eye(len(fit.graph), dtype=bool)
        # The score understates what an edge gains, so half the weakest edge's gain earns a trial.
        faintest = self.degrees + self.information * self.trust.min_coherence**2 / 2
        for _ in range(MAX_ROUNDS):
            wanted = self.refitter.score(fit) > max(chdtri(self.degrees, WORTH_TRYING), faintest)
            np.fill_diagonal(wanted, False)
            if not (wanted & ~tried).any() or not self.is_determined(fit):
                break
            tried |= wanted
            fit = self._prune(self.refitter.fit(fit.graph | wanted | wanted.T, fit.ranks, fit.state.K))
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
            fit = self.refitter.fit(fit.graph & ~(failing & (wald <= limit)), fit.ranks, fit.state.K)
        return fit
