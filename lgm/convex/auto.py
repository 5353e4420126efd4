"""The default rule: screen with the convex problem, then test each edge and each hidden variable.

docs/selection.md gives the reasons.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lgm.convex.search import Search
from lgm.convex.solve import Solution
from lgm.convex.task import Task, certificate, solve_tasks, support
from lgm.network import Network


@dataclass(frozen=True)
class AutoSelection:
    """Penalties, edges and the hidden count from each recording alone."""

    def select(self, tasks: Sequence[Task]) -> list[Network]:
        penalties = [screening_penalties(task) for task in tasks]
        solutions = solve_tasks(tasks, penalties)
        return [_finish(*case) for case in zip(tasks, solutions, penalties, strict=True)]


def screening_penalties(task: Task) -> tuple[float, float]:
    """(α, β) that let through somewhat more than will be kept."""
    n_blocks, p, _ = task.blocks.matrices.shape
    unit = math.hypot(0.05, 0.65 / math.sqrt(np.mean(task.blocks.n_samples)))
    return unit * math.sqrt(n_blocks), 0.8 * unit * math.sqrt(p)


def _finish(task: Task, solution: Solution, penalties: tuple[float, float]) -> Network:
    search = Search(task, solution)
    fit = search.choose_rank(search.first_fit(support(solution.sparse)))
    fit = search.prune(search.extend(fit))
    if (refit := search.choose_rank(fit)).rank != fit.rank:
        fit = search.prune(refit)
    found = certificate(task, solution, *penalties)
    return task.from_refit(fit, search.count_hidden(fit), bool(solution.converged), found)
