"""Extended BIC over a grid of penalties that widens until its best point lies inside."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from lgm.arrays import on_host
from lgm.errors import InputError
from lgm.estimators.convex.auto import AutoSelection
from lgm.estimators.convex.likelihood import Ranks
from lgm.estimators.convex.refit import Refit, Refitter
from lgm.estimators.convex.task import Task, certificate, support
from lgm.network import Network
from lgm.solver import Solution
from lgm.spectra.whittle import Blocks

GRID_STEP = math.sqrt(2)
# Steps from the grid's centre. This is a factor of 256: beyond it the penalties no longer act.
FARTHEST = 16

GridPoint = tuple[int, int]


@dataclass(frozen=True)
class ExtendedBIC:
    """The model on the convex path with the lowest −2 log-likelihood + parameters·log n + 4γ·edges·log p.

    The likelihood is that of K − L, refitted without penalty, and the parameters include those of L's rank.

        net = lgm.fit(raw, estimator=lgm.LatentGraphicalLasso(lgm.ExtendedBIC(gamma=0.5)))

    Foygel and Drton, NIPS 23, 2010.

    Attributes:
        gamma: from 0, which is the plain BIC, to 1. Higher gives fewer edges.
    """

    gamma: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.gamma <= 1:
            raise InputError(f"gamma must be from 0 to 1, not {self.gamma}.")

    def select(self, tasks: Sequence[Task]) -> list[Network]:
        return [self._select(task) for task in tasks]

    def _select(self, task: Task) -> Network:
        centre = np.array(AutoSelection().penalties(task))
        reach = (1, int(task.fits_hidden))
        models: dict[GridPoint, tuple[Solution, Refit]] = {}
        scores: dict[GridPoint, float] = {}
        refits: dict[tuple[bytes, int], Refit] = {}
        refitter = Refitter(task.blocks, task.solve(*centre).sparse, task.device)
        points = _around((0, 0), reach)
        while points:
            batch = task.solve(*(centre * GRID_STEP ** np.array(points)).T)
            for index, point in enumerate(points):
                solution = batch[index]
                rank = max(int(np.median(solution.rank)), task.blocks.n_references)
                graph = support(solution.sparse)
                if (key := (graph.tobytes(), rank)) not in refits:
                    refits[key] = refitter.fit(graph, Ranks(rank, task.convex.n_weak), solution.sparse)
                models[point] = solution, refits[key]
                scores[point] = self.score(task.blocks, models[point][1])
            # Ties go to the higher α, which leads off the plateau of complete graphs.
            best = min(scores, key=lambda at: (scores[at], -at[0] * bool(models[at][1].n_edges)))
            # The same model can hold over several steps, so look two steps out before calling it the best.
            points = [near for near in _around(best, reach) + _ahead(best, reach) if near not in scores]
            points = [near for near in points if max(map(abs, near)) <= FARTHEST]
        solution, fit = models[best]
        found = certificate(task, solution, *centre * GRID_STEP ** np.array(best))
        found.update(ebic=scores[best], grid_size=len(scores), at_grid_edge=max(map(abs, best)) == FARTHEST)
        found["evidence"] = [
            dict(zip(("alpha", "beta"), (centre * GRID_STEP ** np.array(point)).tolist(), strict=True))
            | {"n_edges": model.n_edges, "rank": model.ranks.strong, "ebic": scores[point]}
            for point, (_, model) in models.items()
        ]
        return task.from_refit(fit, bool(solution.converged), found, count_all=True)

    def score(self, blocks: Blocks, fit: Refit) -> float:
        rank, q = fit.ranks.strong - blocks.n_references, blocks.n_dimensions
        per_block = blocks.parts * (fit.n_edges + rank * q - rank * (rank + 1) / 2) + rank
        price = per_block * np.log(blocks.n_samples).sum() + 4 * self.gamma * fit.n_edges * math.log(
            len(fit.graph)
        )
        return float(2 * blocks.weights @ on_host(fit.state.loss) + price)


def _around(point: GridPoint, reach: GridPoint) -> list[GridPoint]:
    alphas, betas = (range(at - steps, at + steps + 1) for at, steps in zip(point, reach, strict=True))
    return list(product(alphas, betas))


def _ahead(point: GridPoint, reach: GridPoint) -> list[GridPoint]:
    moves = [(2, 0), (-2, 0), (0, 2), (0, -2), (2, 2), (-2, -2)] if all(reach) else [(2, 0), (-2, 0)]
    return [(point[0] + alpha, point[1] + beta) for alpha, beta in moves]
