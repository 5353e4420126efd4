"""The default rule: screen with the convex problem, test what it shows, and search on where tests can decide.

docs/selection.md gives the reasons.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real

import numpy as np

from lgm.convex.refit import usable_diagonal
from lgm.convex.search import Search
from lgm.convex.solver import Solution
from lgm.convex.task import Task, certificate, solve_tasks
from lgm.errors import InputError
from lgm.network import Network
from lgm.spectra.loudness import LOUDEST, outer


@dataclass(frozen=True, kw_only=True)
class AutoSelection:
    """Penalties, edges and the hidden count from each recording alone.

    Attributes:
        rank_price: the penalty on hidden variables against that on edges. Higher gives more edges.
        rank_price_spread: the share by which that price is lowered and raised to give the counts a range.
        penalty_floor, penalty_noise: the unit of both penalties is √(floor² + noise² / samples).
        screen_coherence: the partial coherence that an edge must keep, under the penalty, to be screened.
        loudest: the most variance, against the median direction's, that a direction adds to the scale.
        max_edge_share: where edges explain more of a typical channel's power, tests do not search on.
    """

    rank_price: float = 0.8
    rank_price_spread: float = 0.25
    penalty_floor: float = 0.05
    penalty_noise: float = 0.65
    screen_coherence: float = 0.07
    loudest: float = LOUDEST
    max_edge_share: float = 0.25

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise InputError(f"{setting.name} must be a number from 0, not {value!r}.")
        if not (self.rank_price > 0 and self.penalty_floor + self.penalty_noise > 0 and self.loudest >= 1):
            raise InputError("rank_price and the penalty must be above 0, and loudest at least 1.")
        if max(self.rank_price_spread, self.screen_coherence) >= 1:
            raise InputError("rank_price_spread and screen_coherence must be below 1.")

    def select(self, tasks: Sequence[Task]) -> list[Network]:
        tasks = [replace(task, loudest=self.loudest) for task in tasks]
        solutions = solve_tasks(tasks, [self.penalties(task) for task in tasks])
        return [self._finish(task, solution) for task, solution in zip(tasks, solutions, strict=True)]

    def penalties(self, task: Task) -> tuple[float, float]:
        """(α, β) of the screen.

        The unit u is the size of an entry of S − Σ that is not worth an edge: a floor on effect size, and
        noise that falls as 1/√m. A group of F such entries has the norm u√F, and a p × p matrix of them has
        eigenvalues of the order u√p.
        """
        n_blocks, p, _ = task.blocks.matrices.shape
        unit = math.hypot(self.penalty_floor, self.penalty_noise / math.sqrt(np.mean(task.blocks.n_samples)))
        return unit * math.sqrt(n_blocks), self.rank_price * unit * math.sqrt(p)

    def _finish(self, task: Task, solution: Solution) -> Network:
        search = self._search(task, solution)
        fit = search.within_screen()
        found = certificate(task, solution, *self.penalties(task))
        if is_decided := search.can_decide(fit, self.max_edge_share):
            fit = search.beyond_screen(fit)
        # In a search, the edges outside the screen had their chance.
        found["penalty_limit"] = (
            None if is_decided else min(1, found["penalty_limit"] + self.screen_coherence)
        )
        found["decided_by"] = "tests" if is_decided else "screen"
        network = task.from_refit(fit, bool(solution.converged), found)
        if not task.fits_hidden:
            return network
        as_set = fit.graph, network.n_hidden
        low, high = (as_set, as_set) if is_decided else self._at_other_prices(task)
        graphs, counts = map(np.array, zip(low, as_set, high, strict=True))
        return replace(network, tradeoff_graphs=graphs, tradeoff_hidden=counts)

    def _at_other_prices(self, task: Task) -> list[tuple[np.ndarray, int]]:
        """The graph and the hidden count with hidden variables priced low, and high."""
        alpha, beta = self.penalties(task)
        solutions = task.solve(alpha, beta * (1 + self.rank_price_spread * np.array([-1, 1])))
        fits = [self._search(task, solutions[index]).within_screen() for index in range(2)]
        return [(fit.graph, task.hidden(fit)[1]) for fit in fits]

    def _search(self, task: Task, solution: Solution) -> Search:
        K = solution.sparse
        coherence = np.sqrt(np.mean(np.abs(K) ** 2 / outer(usable_diagonal(K)), axis=0))
        return Search(
            task, solution, (coherence > self.screen_coherence) & ~np.eye(len(coherence), dtype=bool)
        )
