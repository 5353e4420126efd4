"""Penalties that the user chooses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lgm.errors import InputError
from lgm.estimators.convex.task import Task, certificate, solve_tasks
from lgm.network import Network


@dataclass(frozen=True)
class FixedPenalties:
    """The convex solution itself at α and β, for spectral matrices with unit diagonal.

    With one block, `penalize_diagonal=True`, α = λγ and β = λ, it is the paper's (6).

        net = lgm.fit(raw, estimator=lgm.LatentGraphicalLasso(lgm.FixedPenalties(0.2, 0.35)))

    Attributes:
        alpha: the price of edges.
        beta: the price of hidden variables; infinite for none.
        penalize_diagonal: whether K's diagonal pays α too.
    """

    alpha: float
    beta: float = math.inf
    penalize_diagonal: bool = False

    def __post_init__(self) -> None:
        if not (0 < self.alpha < math.inf and self.beta > 0):
            raise InputError(f"alpha and beta must be positive, not {self.alpha} and {self.beta}.")

    def select(self, tasks: Sequence[Task]) -> list[Network]:
        tasks = [replace(task, loudest=None) for task in tasks]
        if math.isinf(self.beta):
            tasks = [replace(task, fits_hidden=False) for task in tasks]
        solutions = solve_tasks(
            tasks, [(self.alpha, self.beta)] * len(tasks), penalize_diagonal=self.penalize_diagonal
        )
        networks = []
        for task, solution in zip(tasks, solutions, strict=True):
            if solution.rank.min() < task.convex.blocks.n_references:
                # β is too high for L to absorb even the reference, which K would then show as edges.
                task = replace(task, fits_hidden=False)
                solution = task.solve(self.alpha, self.beta, penalize_diagonal=self.penalize_diagonal)
            networks.append(task.from_convex(solution, certificate(task, solution, self.alpha, self.beta)))
        return networks
