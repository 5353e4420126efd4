"""The default rule: screen with the convex problem, test what it shows, and search on where tests can decide.

The first two steps are "screen and clean" (Wasserman and Roeder, 2009). docs/selection.md gives the reasons.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import cycle
from numbers import Real

import numpy as np

from lgm.errors import InputError
from lgm.estimators.convex.consensus import Range, checked_web, consensus
from lgm.estimators.convex.refit import STRONG_PAIR
from lgm.estimators.convex.rivals import Contest
from lgm.estimators.convex.search import Search, begun
from lgm.estimators.convex.task import Task, certificate, solve_tasks
from lgm.network import Network
from lgm.spectra.loudness import LOUDEST

# The gap of the range's two solves. They only name candidates, which this settles to about one in a hundred.
RANGE_TOL = 1e-3
# The searches of a batch are all in memory at once.
MOST_TOGETHER = 80


@dataclass(frozen=True, kw_only=True)
class AutoSelection:
    """Penalties, edges and the hidden count from each recording alone.

        net = lgm.fit(raw, estimator=lgm.LatentGraphicalLasso(lgm.AutoSelection(rank_price=1)))

    Wasserman and Roeder, Ann Stat 37:2178, 2009.

    Attributes:
        rank_price: the penalty on hidden variables against that on edges. Higher gives more edges.
        rank_price_spread: the share by which it is lowered and raised to give the counts a range; 0 for none.
        penalty_floor, penalty_noise: the unit of both penalties is √(floor² + noise² / samples).
        loudest: the most variance, against the median direction's, that a direction adds to the scale.
        max_edge_share: where edges explain more of a typical channel's power, the screen decides.
        min_redundancy: where the data give fewer numbers for each one in K, rival graphs are sought.
        rival_margin: a rival model that costs up to so many edges more than the best is its equal.
    """

    rank_price: float = 0.8
    rank_price_spread: float = 0.25
    penalty_floor: float = 0.05
    penalty_noise: float = 0.65
    loudest: float = LOUDEST
    max_edge_share: float = 0.25
    min_redundancy: float = 3.5
    rival_margin: float = 3.0

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise InputError(f"{setting.name} must be a number from 0, not {value!r}.")
        if not (self.rank_price > 0 and self.penalty_floor + self.penalty_noise > 0 and self.loudest >= 1):
            raise InputError("rank_price and the penalty must be above 0, and loudest at least 1.")
        if self.rank_price_spread >= 1:
            raise InputError("rank_price_spread must be below 1.")

    def select(self, tasks: Sequence[Task]) -> list[Network]:
        size = 1 if any(task.is_large for task in tasks) else MOST_TOGETHER
        batches = (tasks[first : first + size] for first in range(0, len(tasks), size))
        return [network for batch in batches for network in self._select(batch)]

    def _select(self, tasks: Sequence[Task]) -> list[Network]:
        tasks = [replace(task, loudest=self.loudest) for task in tasks]
        searches = self._screened(tasks)
        tested = {search: self._by_tests(search) for search in searches}
        webs = [search for search in searches if not self._tests_decide(tested[search])]
        ends = self._ends([search for search in webs if search.task.fits_hidden and self.rank_price_spread])
        return [self._finish(search, tested[search], ends.get(search)) for search in searches]

    def penalties(self, task: Task) -> tuple[float, float]:
        """(α, β) of the screen.

        The unit u is the size of an entry of S − Σ that is not worth an edge: a floor on effect size, and
        noise that falls as 1/√m. A group of F such entries has the norm u√F, and a p × p matrix of them has
        eigenvalues of the order u√p.
        """
        n_blocks, p, _ = task.blocks.matrices.shape
        unit = math.hypot(self.penalty_floor, self.penalty_noise / math.sqrt(np.mean(task.blocks.n_samples)))
        return unit * math.sqrt(n_blocks), self.rank_price * unit * math.sqrt(p)

    def _screened(self, tasks: Sequence[Task]) -> Sequence[Search]:
        solutions = solve_tasks(tasks, [self.penalties(task) for task in tasks])
        return begun([Search(task, solution) for task, solution in zip(tasks, solutions, strict=True)])

    def _tests_decide(self, tested: Range | None) -> bool:
        """A web of strong edges acts like a hidden variable, and no test tells the two apart."""
        return tested is not None and (tested.high.edge_share < self.max_edge_share or not tested.is_checked)

    def _finish(self, search: Search, tested: Range | None, ends: Sequence[Search] | None) -> Network:
        task, solution = search.task, search.solution
        found = certificate(task, solution, *self.penalties(task))
        if tested and self._tests_decide(tested):
            chosen = tested
            # The edges outside the screen had their chance too.
            found |= {"decided_by": "tests", "penalty_limit": None, "rival_graphs": tested.n_rivals}
        else:
            chosen = self._by_screen(search, tested, ends)
            limit = min(1, found["penalty_limit"] + task.trust.min_coherence)
            found |= {"decided_by": "screen", "penalty_limit": limit}
        if not chosen.is_checked:
            found |= {"too_few_channels": True, "penalty_limit": STRONG_PAIR}
        search.noted("chosen", chosen.middle)
        found["evidence"] = search.tried
        network = task.from_refit(chosen.middle, bool(solution.converged), found)
        if not (task.fits_hidden and self.rank_price_spread):
            return network
        three = [
            network if fit is chosen.middle else task.from_refit(fit, True, found) for fit in chosen.fits
        ]
        return network.with_uncertainty(
            tradeoff_graphs=np.array([fit.graph for fit in chosen.fits]),
            tradeoff_hidden=np.array([end.n_hidden for end in three]),
            tradeoff_strengths=np.array([end.strength for end in three]),
        )

    def _by_tests(self, search: Search) -> Range | None:
        if search.first.edge_share >= self.max_edge_share:
            return None
        contest = Contest(lambda task: self._screened([task])[0], self.max_edge_share, self.rival_margin)
        return consensus(search, contest, self.min_redundancy * search.task.fits_hidden)

    def _ends(self, searches: Sequence[Search]) -> dict[Search, Sequence[Search]]:
        """For each search, the two with hidden variables priced low and high. They start where it ended."""
        middles = [search for search in searches for _ in range(2)]
        tasks = [middle.task for middle in middles]
        factors = cycle(1 + self.rank_price_spread * np.array([-1, 1]))
        penalties = [(alpha, beta * next(factors)) for alpha, beta in map(self.penalties, tasks)]
        tol = max([RANGE_TOL, *(task.tol for task in tasks)])
        solutions = solve_tasks(tasks, penalties, [middle.solution.sparse for middle in middles], tol=tol)
        pairs = list(zip(middles, solutions, strict=True))
        ends = begun(
            [Search(middle.task, end) for middle, end in pairs],
            [end.sparse + (middle.first.K - middle.solution.sparse) for middle, end in pairs],
        )
        return {search: ends[2 * index : 2 * index + 2] for index, search in enumerate(searches)}

    def _by_screen(self, search: Search, tested: Range | None, ends: Sequence[Search] | None) -> Range:
        """The screen's fits with hidden variables priced low, as set, and high."""
        fit = search.by_screen()
        if not search.task.fits_hidden:
            return Range(fit, fit, fit)
        low, high = (end.by_screen() for end in ends) if ends else (fit, fit)
        if tested and tested.n_rivals:  # an edge that they did without does not last
            low = search.refitter.fit(low.graph & tested.low.graph, low.ranks, low.K)
        return checked_web(search, Range(low, fit, high)) if self.min_redundancy else Range(low, fit, high)
