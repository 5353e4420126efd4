"""Tests that move a refit from one graph and rank to the next."""

import math

import numpy as np
from scipy import stats

from lgm.convex.refit import Refit, Refitter
from lgm.convex.solve import Solution
from lgm.convex.task import Task
from lgm.network.limits import noise_strength
from lgm.network.network import _coherence


class Search:
    def __init__(self, task: Task, solution: Solution) -> None:
        self.task, self.blocks, self.start = task, task.blocks, solution.sparse
        self.refitter = Refitter(task.blocks, solution.sparse)
        self.min_rank = self.blocks.n_references
        self.max_rank = self.min_rank
        if task.fits_hidden:
            self.max_rank = max(
                self.min_rank, min(int(np.median(solution.rank)) + 1, self.blocks.n_dimensions // 2)
            )
        self.degrees = self.blocks.parts * len(self.start)

    def price(self, rank: int) -> float:
        q = self.blocks.n_dimensions - (rank - self.min_rank)
        edge = noise_strength(q, self.task.trust.capped(self.blocks.n_samples))
        return float(np.mean(edge - 1 - np.log(edge)))

    def first_fit(self, graph: np.ndarray) -> Refit:
        d = np.sort(np.linalg.eigvals(self.blocks.matrices @ (self.start + self.blocks.offset)).real).clip(1)
        rank = int(((d - 1 - np.log(d)).mean(0) > self.price(self.min_rank)).sum())
        return self.refitter.fit(graph, int(np.clip(rank, self.min_rank, self.max_rank)), self.start)

    def choose_rank(self, fit: Refit) -> Refit:
        first = fit.rank
        while fit.rank < self.max_rank:
            trial = self.refitter.fit(fit.graph, fit.rank + 1, fit.sparse)
            if np.mean(fit.loss - trial.loss) < self.price(fit.rank):
                break
            fit = trial
        while self.min_rank < fit.rank <= first:
            trial = self.refitter.fit(fit.graph, fit.rank - 1, fit.sparse)
            if np.mean(trial.loss - fit.loss) > self.price(trial.rank):
                break
            fit = trial
        return fit

    def extend(self, fit: Refit) -> Refit:
        score = self.refitter.score(fit)
        new = ~fit.graph & ~np.eye(len(score), dtype=bool) & (score > stats.chi2.isf(0.01, self.degrees))
        new &= score - self.degrees > 2 * self.blocks.weights.sum() * 0.07**2
        return self.refitter.fit(fit.graph | new, fit.rank, fit.sparse) if new.any() else fit

    def prune(self, fit: Refit) -> Refit:
        trust = self.task.trust
        while fit.graph.any():
            wald = self.refitter.wald(fit)
            level = trust.error_rate * fit.graph.sum() / 2 / math.comb(len(wald), 2)
            weak = (_coherence(fit.sparse) <= trust.min_coherence) | (
                wald < stats.chi2.isf(level, self.degrees)
            )
            weak &= fit.graph
            if not weak.any():
                break
            lowest = np.where(weak, wald, np.inf).min(axis=1)
            drop = weak & (
                (wald <= stats.chi2.isf(0.05, self.degrees)) | (wald <= np.minimum.outer(lowest, lowest))
            )
            fit = self.refitter.fit(fit.graph & ~drop, fit.rank, fit.sparse)
        return fit

    def count_hidden(self, fit: Refit) -> int:
        return fit.rank - self.min_rank
