"""Stability selection over time segments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lgm.errors import InputError
from lgm.estimators.convex.auto import AutoSelection
from lgm.estimators.convex.ebic import FARTHEST, GRID_STEP
from lgm.estimators.convex.search import Search, begun
from lgm.estimators.convex.task import Task, certificate, solve_tasks, support
from lgm.network import Network


@dataclass(frozen=True)
class StabilitySelection:
    """The edges that most halves of the segments agree on, at the lowest penalty where the halves agree.

        net = lgm.fit(raw, estimator=lgm.LatentGraphicalLasso(lgm.StabilitySelection()))

    Meinshausen and Bühlmann, J R Stat Soc B 72:417, 2010; Liu, Roeder and Wasserman, NIPS 23, 2010.

    Attributes:
        n_subsamples: random halves of the segments.
        threshold: the share of them in which a kept edge appears.
        max_instability: the chance that two halves disagree on a pair, averaged over pairs.
        seed: of the halves.
    """

    n_subsamples: int = 20
    threshold: float = 0.8
    max_instability: float = 0.05
    seed: int = 0

    def __post_init__(self) -> None:
        if self.n_subsamples < 2 or not 0.5 < self.threshold <= 1 or not 0 < self.max_instability < 0.5:
            raise InputError(
                "Stability needs n_subsamples >= 2, 0.5 < threshold <= 1, 0 < max_instability < 0.5."
            )

    def select(self, tasks: Sequence[Task]) -> list[Network]:
        return [self._select(task) for task in tasks]

    def _select(self, task: Task) -> Network:
        rng, n = np.random.default_rng(self.seed), task.spectra.n_segments
        draws = (rng.choice(n, max(1, n // 2), replace=False) for _ in range(self.n_subsamples))
        halves = [replace(task, spectra=task.spectra.take(draw)) for draw in draws]
        centre = np.array(AutoSelection().penalties(halves[0]))
        frequencies: dict[int, np.ndarray] = {}

        def is_stable(step: int) -> bool:
            return instability(step) <= self.max_instability

        def instability(step: int) -> float:
            if step not in frequencies:
                solutions = solve_tasks(halves, [tuple(centre * GRID_STEP**step)] * len(halves))
                frequencies[step] = np.mean([support(solution.sparse) for solution in solutions], axis=0)
            share = frequencies[step][np.triu_indices(len(frequencies[step]), 1)]
            return float(np.mean(2 * share * (1 - share)))

        # The grid has no fixed ends: go up until the halves agree, then down for as long as they do.
        step = 0
        while step < FARTHEST and not is_stable(step):
            step += 1
        while step > -FARTHEST and is_stable(step - 1) and is_stable(step):
            step -= 1

        alpha, beta = centre * GRID_STEP**step
        solution = task.solve(alpha, beta)
        fit = begun([Search(task, solution, frequencies[step] >= self.threshold)])[0].best_rank()
        found = certificate(task, solution, alpha, beta)
        found.update(grid_size=len(frequencies), at_grid_edge=abs(step) == FARTHEST)
        found["evidence"] = [
            {"alpha": float(centre[0] * GRID_STEP**at), "instability": instability(at)}
            for at in sorted(frequencies)
        ]
        network = task.from_refit(fit, bool(solution.converged), found)
        return network.with_uncertainty(edge_frequency=frequencies[step])
