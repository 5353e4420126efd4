"""Sources that were added to the channels after these were bent: x = f(z) + A c.

Ranks of x cannot undo f. Stochastic EM finds A and c: each round draws the courses c from their posterior
by Metropolis steps, and takes a scoring step on the patterns A. The likeliest c would not do, since it
pushes the channels that carry most of a source into their densest part, and so joins them.
"""

from typing import NamedTuple

import numpy as np

from lgm.recordings.nuisance.copula_likelihood import Derivatives, log_density

ROUNDS = 20
# The proposals of one round, in units of a typical sample's posterior spread.
_JUMPS = (1, 4, 2)
# EM creeps, so its steps are stretched. Anything under 2 still converges.
_STRETCH = 1.5


class Patterns(NamedTuple):
    """Attributes:
    sources: (p, k) A.
    is_averaged: whether the mean of the channels was subtracted too, which is a source of known pattern.
    """

    sources: np.ndarray
    is_averaged: bool

    @property
    def columns(self) -> np.ndarray:
        """(p, k), or (p, k + 1) with the reference's."""
        return np.hstack([self.sources, np.ones((len(self.sources), int(self.is_averaged)))])


class SourceChain:
    """The state of that search on signals (p, n).

    Attributes:
        columns: (p, k) the patterns, the reference's last.
        courses: (k, n) the last draw.
    """

    def __init__(self, data: np.ndarray, start: Patterns) -> None:
        self.columns, self._n_free = start.columns, start.sources.shape[1]
        self.courses = np.linalg.lstsq(self.columns, data - data.mean(axis=1, keepdims=True))[0]
        self._rng = np.random.default_rng(0)
        # Least squares leaves nothing along the patterns, and a chain that started there would stay.
        spread = np.median((data - self.added).std(axis=1)) / np.linalg.norm(self.columns, axis=0)
        self.courses += spread[:, None] / 3 * self._rng.standard_normal(self.courses.shape)

    @property
    def added(self) -> np.ndarray:
        return self.columns @ self.courses

    def advance(self, rest: np.ndarray, at: Derivatives) -> np.ndarray:
        """One round, from the signals less `added` and the derivatives there. Returns the new rest."""
        free = self.courses[: self._n_free]
        change = _STRETCH * (at.gradient @ free.T) / (at.information @ free.T**2)
        self.columns[:, : self._n_free] += change
        rest = rest - change @ free

        density = log_density(rest, at.precision)
        now = density(rest)
        for k, (pattern, course) in enumerate(zip(self.columns.T, self.courses, strict=True)):
            spread = np.median(pattern**2 @ at.information) ** -0.5
            variance = course.var() if k < self._n_free else np.inf
            for size in _JUMPS:
                jump = size * spread * self._rng.standard_normal(len(course))
                then = density(rest - np.outer(pattern, jump))
                odds = then - now - jump * (course + jump / 2) / variance
                jump *= (taken := -self._rng.exponential(size=len(course)) < odds)
                course += jump
                rest, now = rest - np.outer(pattern, jump), np.where(taken, then, now)
        return rest
