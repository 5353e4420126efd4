"""Extended BIC over a grid of penalties that widens until its best point lies inside."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from lgm.convex.auto import screening_penalties
from lgm.convex.solve import Solution
from lgm.convex.task import Task, certificate, support
from lgm.errors import InputError
from lgm.network import Network

GRID_STEP = math.sqrt(2)
# Steps from the grid's centre. This is a factor of 256: beyond it the penalties no longer act.
FARTHEST = 16

GridPoint = tuple[int, int]


@dataclass(frozen=True)
class ExtendedBIC:
    """The convex solution with the lowest −2 log-likelihood + parameters × log n + 4γ × edges × log p.

    The likelihood is that of K − L, and the parameters include those of L's rank.
    """

    gamma: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.gamma <= 1:
            raise InputError(f"gamma must be from 0 to 1, not {self.gamma}.")

    def select(self, tasks: Sequence[Task]) -> list[Network]:
        return [self._select(task) for task in tasks]

    def _select(self, task: Task) -> Network:
        centre = np.array(screening_penalties(task))
        reach = (1, int(task.fits_hidden))
        solutions: dict[GridPoint, Solution] = {}
        scores: dict[GridPoint, float] = {}
        points = _around((0, 0), (2 * reach[0], 2 * reach[1]))
        while points:
            batch = task.solve(*(centre * GRID_STEP ** np.array(points)).T)
            for index, point in enumerate(points):
                solutions[point] = batch[index]
                scores[point] = self.score(task, batch[index])
            # Rounding makes equal solutions tie, and a tie goes to the earliest, which ends the search.
            best = min(scores, key=lambda point: round(scores[point], 1))
            points = [point for point in _around(best, reach) if point not in scores]
        found = certificate(task, solutions[best], *centre * GRID_STEP ** np.array(best))
        found.update(ebic=scores[best], grid_size=len(scores), at_grid_edge=max(map(abs, best)) == FARTHEST)
        return task.from_convex(solutions[best], found)

    def score(self, task: Task, solution: Solution) -> float:
        blocks = task.convex_blocks
        if solution.rank.min() < blocks.n_references:
            return math.inf
        precision = solution.sparse - solution.low_rank + blocks.offset
        misfit = np.einsum("fij,fji->f", blocks.matrices, precision).real - np.linalg.slogdet(precision)[1]
        n_edges, q = support(solution.sparse).sum() / 2, blocks.n_dimensions
        rank = solution.rank - blocks.n_references
        parameters = blocks.parts * (n_edges + rank * q - rank * (rank + 1) / 2) + rank
        price = parameters @ np.log(blocks.n_samples) + 4 * self.gamma * n_edges * math.log(
            precision.shape[-1]
        )
        return float(2 * blocks.weights @ misfit + price)


def _around(point: GridPoint, reach: GridPoint) -> list[GridPoint]:
    alphas, betas = (range(at - steps, at + steps + 1) for at, steps in zip(point, reach, strict=True))
    return [near for near in product(alphas, betas) if max(map(abs, near)) <= FARTHEST]
