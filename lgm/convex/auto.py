"""The default rule: screen with the convex problem, then test each edge and each hidden variable.

docs/selection.md gives the reasons.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lgm.convex.refit import Refit
from lgm.convex.search import Search
from lgm.convex.solver import Solution
from lgm.convex.task import Task, certificate, solve_tasks
from lgm.network import Network

FLOOR, NOISE, RANK = 0.05, 0.65, 0.8


@dataclass(frozen=True)
class AutoSelection:
    """Penalties, edges and the hidden count from each recording alone."""

    def select(self, tasks: Sequence[Task]) -> list[Network]:
        penalties = [screening_penalties(task) for task in tasks]
        solutions = solve_tasks(tasks, penalties)
        return [_finish(*case) for case in zip(tasks, solutions, penalties, strict=True)]


def screening_penalties(task: Task) -> tuple[float, float]:
    """(α, β) that let through somewhat more than will be kept.

    The unit u is the size of an entry of S − Σ that is not worth an edge: a floor on effect size, and noise
    that falls as 1/√m. A group of F such entries has the norm u√F, and a p × p matrix of them has
    eigenvalues of the order u√p.
    """
    n_blocks, p, _ = task.blocks.matrices.shape
    unit = math.hypot(FLOOR, NOISE / math.sqrt(np.mean(task.blocks.n_samples)))
    return unit * math.sqrt(n_blocks), RANK * unit * math.sqrt(p)


def _finish(task: Task, solution: Solution, penalties: tuple[float, float]) -> Network:
    search, fit = _best_model(task, solution, penalties)
    found = certificate(task, search.solution, *penalties)
    if search.is_determined(fit):
        found["penalty_limit"] = None  # edges outside the screen had their chance
    return task.from_refit(fit, bool(search.solution.converged), found)


def _best_model(task: Task, solution: Solution, penalties: tuple[float, float]) -> tuple[Search, Refit]:
    """Search from the screen; if a weak direction is left, screen again with it accounted for."""
    search = Search(task, solution)
    fit = search.beyond_screen(search.within_screen())
    if (precision := search.weak_precision(fit)) is not None:
        rival = Search(task, task.solve(*penalties, precision), 1, search.refitter)
        rival_fit = rival.beyond_screen(rival.within_screen())
        if search.cost(rival_fit) < search.cost(fit):
            return rival, rival_fit
    return search, fit
