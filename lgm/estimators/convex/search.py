"""From the screened edges to a graph and a rank whose every part passes its test."""

import math
from collections.abc import Sequence
from functools import cache, partial
from itertools import count, zip_longest
from typing import Any

import numpy as np
from scipy.special import chdtri

from lgm.estimators.convex import exchange
from lgm.estimators.convex.counting import gain, noise_gain
from lgm.estimators.convex.likelihood import Ranks
from lgm.estimators.convex.refit import Refit, Refitter, Request, refit_all, usable_diagonal
from lgm.estimators.convex.task import Task
from lgm.solver import Solution
from lgm.spectra.loudness import outer
from lgm.spectra.whittle import partial_coherence

# The most rounds in which edges may enter and ranks change. Then edges only leave, so the rounds must end.
OPEN_ROUNDS = 6
# A rival model that is still behind after so many rounds is given up.
RIVAL_ROUNDS = 3
# An absent edge is tried if its score has this p-value. The tests of `_passing` decide.
WORTH_TRYING = 0.01
# The moves that are planned between two refits.
MOVES_A_ROUND = 8


class Search:
    """The refits and tests of one recording.

    Attributes:
        solution: the convex solution, where every refit starts.
        screened: (p, p) the edges that keep the weakest partial coherence even under its penalty.
        first: their refit, with the ranks that stand out from noise.
        tried: a row for each model that was `noted`.
    """

    first: Refit

    def __init__(self, task: Task, solution: Solution, screened: np.ndarray | None = None) -> None:
        """`begun` makes the first refit."""
        self.task, self.trust, self.blocks, self.solution = task, task.trust, task.blocks, solution
        # Without hidden variables no faint edge stands in for one, and the refit may judge them all.
        floor = self.trust.min_coherence * task.fits_hidden
        self.screened = pairs_above(solution.sparse, floor) if screened is None else screened
        self.refitter = Refitter(task.blocks, solution.sparse, task.device)
        self._noise_gain = cache(partial(noise_gain, task.blocks, trust=task.trust))
        self.tried: list[dict[str, Any]] = []
        self.degrees = self.blocks.parts * len(solution.sparse)
        # A squared partial coherence times this is what it adds to a chi-square.
        self.information = 2 * self.blocks.weights.sum()
        lowest = self.blocks.n_references
        most = min(int(np.median(solution.rank)) + 1, lowest + self.blocks.n_dimensions // 2)
        self.most = Ranks(max(lowest, most) if task.fits_hidden else lowest, task.convex.n_weak)

    def first_request(self, start: np.ndarray | None) -> Request:
        K = self.solution.sparse
        ranks = self.standing_out(self.task.strengths(K), self.most)
        return Request(self.refitter, self.screened, ranks, K if start is None else start)

    def by_screen(self) -> Refit:
        """The screened edges that pass their tests while the hidden variables are held as they are."""
        fit = self.first
        statistics = np.tensordot(2 * self.blocks.weights, np.abs(fit.K) ** 2 * outer(fit.variances), 1)
        graph = partial_coherence(fit.K) > self.trust.min_coherence
        while (failing := graph & (statistics < self._bound(graph.sum() // 2))).any():
            graph = graph & ~failing
        for _ in range(OPEN_ROUNDS):
            ranks = self.standing_out(fit.d, self.most)
            if ranks == fit.ranks and np.array_equal(graph, fit.graph):
                break
            fit = self.refitter.fit(graph, ranks, fit.K)
        return fit

    def exchanged(self, fit: Refit) -> Refit:
        """Where moves of edges lead from `fit`, for as long as they pass the tests and lower the cost."""
        if len(fit.graph) > exchange.MOST_CHANNELS or not fit.n_edges:
            return fit
        prices = self.information * self.edge_prices(math.comb(len(fit.graph), 2))
        for _ in range(OPEN_ROUNDS):
            path = exchange.Quadratic(self.refitter, fit).path(fit.graph, prices, MOVES_A_ROUND)
            while path:
                trial = self.settle(self.refitter.fit(path[-1], fit.ranks, fit.K), fit.ranks, extend=False)
                if self.cost(trial) < self.cost(fit) and (trial.graph != fit.graph).any():
                    break
                path = path[: len(path) // 2]  # the quadratic model was followed too far
            else:
                return fit
            fit = trial
        return fit

    def with_ranks_held(self, graph: np.ndarray, ranks: Ranks) -> Refit:
        """The edges of `graph` that still pass their tests beside so many hidden variables."""
        fit = self.afresh(graph, ranks)
        while not np.array_equal(graph := self._passing(fit, fit.graph), fit.graph):
            fit = self.afresh(graph, ranks)
        return fit

    def best_rank(self) -> Refit:
        """The fit of all screened edges in which each rank gains more than noise could."""
        best = self.first
        while best.ranks.strong > self.blocks.n_references:
            rival = self.afresh(self.screened, best.ranks.plus(-1))
            if self.cost(rival) >= self.cost(best):
                break
            best = rival
        return best

    def cost(self, fit: Refit) -> float:
        """The loss of a sample, plus what each edge and each rank must gain to pass its test."""
        ranks = sum(self._noise_gain(k) for k in range(self._n_factors(fit.ranks)))
        return float(fit.misfit + self.edge_prices(fit.n_edges).sum() + ranks)

    def noted(self, name: str, fit: Refit) -> Refit:
        """`fit`, with a row in the evidence."""
        sizes = {"n_edges": fit.n_edges, "rank": fit.ranks.strong, "weak_directions": fit.ranks.weak}
        self.tried.append({"model": name, **sizes, "edge_share": fit.edge_share, "cost": self.cost(fit)})
        return fit

    def edge_prices(self, n_edges: int) -> np.ndarray:
        """(n_edges,) what the first edge, the second and so on must gain."""
        bounds = self._bound(np.arange(1, n_edges + 1))
        return np.maximum(bounds / self.information, self.trust.min_coherence**2)

    def afresh(self, graph: np.ndarray, ranks: Ranks) -> Refit:
        """A refit that starts at the convex solution."""
        return self.refitter.fit(graph, ranks, self.solution.sparse)

    def settle(
        self, fit: Refit, most: Ranks, to_beat: float = math.inf, extend: bool = True, web: float = math.inf
    ) -> Refit:
        """Test the edges and the ranks, then refit, until nothing changes.

        It is no use going on with a fit that has won, and whose tested edges reach the share of a `web`.
        """
        is_open, cost = True, self.cost(fit)
        for step in count(1):
            if (step == RIVAL_ROUNDS) if cost >= to_beat else (step > 1 and fit.edge_share >= web):
                break
            graph = self._passing(fit, fit.graph | self._wanted(fit) if extend and is_open else fit.graph)
            ranks = self.standing_out(fit.d, most) if is_open else fit.ranks
            if ranks == fit.ranks and np.array_equal(graph, fit.graph):
                break
            last, fit = fit, self.refitter.fit(graph, ranks, fit.K)
            last_cost, cost = cost, self.cost(fit)
            # Edges that only change places gain nothing.
            is_open &= step < OPEN_ROUNDS and (step == 1 or ranks != last.ranks or cost < last_cost)
        return fit

    def _wanted(self, fit: Refit) -> np.ndarray:
        """(p, p) the absent edges that `fit` asks for most: at most as many as there are channels."""
        scores = np.triu(self.refitter.score(fit) * ~fit.graph, 1)
        # A score understates what an edge gains, so half the weakest coherence earns a trial.
        faintest = self.degrees + self.information * (self.trust.min_coherence / 2) ** 2
        beaten = np.sort(scores, axis=None)[-len(scores) - 1]
        wanted = scores > max(chdtri(self.degrees, WORTH_TRYING), faintest, beaten)
        return wanted | wanted.T

    def _passing(self, fit: Refit, graph: np.ndarray) -> np.ndarray:
        """(p, p) what is left of `graph` once its failing edges are dropped, one by one from the weakest.

        An edge must be significant, and stronger than the floor. It may show that by its partial coherence,
        less what noise could have added, or by its gain, which a near copy of its channel does not shrink.
        """
        edges, floor = self.refitter.estimates(fit, graph), self.trust.min_coherence**2
        # Beside removed directions the model is approximate, so allow for the most noise and not the mean.
        is_exact = not (self.blocks.offset.any() or fit.ranks.weak)
        while edges.kept.any():
            statistics, bound = edges.statistics(), self._bound(edges.kept.sum())
            noise = self.degrees if is_exact else bound
            is_strong = edges.coherences() ** 2 * (statistics - noise) > floor * statistics
            is_strong |= statistics > self.degrees + self.information * floor
            failing = edges.kept & ~(is_strong & (statistics > bound))
            if not failing.any():
                break
            edges.drop(int(np.argmin(np.where(failing, statistics, np.inf))))
        passing = np.zeros_like(graph)
        passing[edges.pairs] = edges.kept
        return passing | passing.T

    def _bound(self, n_edges: np.ndarray) -> np.ndarray:
        """The chi-square that each of so many edges must pass, by Benjamini and Hochberg's rule."""
        return chdtri(self.degrees, self.trust.error_rate * n_edges / math.comb(len(self.screened), 2))

    def standing_out(self, d: np.ndarray, most: Ranks) -> Ranks:
        """How many of the falling `d` (F, p) are stronger, and how many weaker, than noise could be."""
        blocks, gains, m = self.blocks, gain(d).mean(axis=0), self.trust.capped(self.blocks.n_samples)
        strong, weak = blocks.n_references, 0
        while strong < most.strong and gains[strong] > self._noise_gain(strong - blocks.n_references):
            strong += 1
        # The lower edge of Marchenko and Pastur says little of a few directions, or of few samples.
        while weak < most.weak and 4 <= (q := blocks.n_dimensions - strong - weak) < m.min() / 2:
            if np.mean(d[:, -1 - weak] - (1 - np.sqrt(q / m)) ** 2) > 0:
                break
            weak += 1
        return Ranks(strong, weak)

    def _n_factors(self, ranks: Ranks) -> int:
        return sum(ranks) - self.blocks.n_references


def begun(searches: Sequence[Search], starts: Sequence[np.ndarray] = ()) -> Sequence[Search]:
    """With their first refits, the longest, made together: from `starts`, or the convex solutions."""
    requests = [search.first_request(start) for search, start in zip_longest(searches, starts)]
    for search, fit in zip(searches, refit_all(requests), strict=True):
        search.first = search.noted("screened", fit)
    return searches


def pairs_above(K: np.ndarray, floor: float) -> np.ndarray:
    """(p, p) the pairs with a partial coherence above `floor` in K (F, p, p), which need not be definite."""
    coherence = np.sqrt(np.mean(np.abs(K) ** 2 / outer(usable_diagonal(K)), axis=0))
    return (coherence > floor) & ~np.eye(len(coherence), dtype=bool)
