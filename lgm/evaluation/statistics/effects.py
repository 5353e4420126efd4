"""Which group lies higher, as Cliff's delta: given the covariates, within people if paired."""

import numpy as np
from scipy import stats

from lgm.evaluation.people import People
from lgm.evaluation.results import Estimate
from lgm.evaluation.statistics.correlation import correlations
from lgm.evaluation.statistics.intervals import delta_interval
from lgm.evaluation.statistics.regression import (
    adjusted_difference,
    group_levels,
    kept_information,
    without_covariates,
)


def standings(values: np.ndarray, people: People, covariates: np.ndarray) -> np.ndarray:
    """(k, m) from `values` (n, m): a level for each group. Of two groups, their difference is the delta."""
    ranks = stats.rankdata(
        values if people.is_ranked else without_covariates(values, people, covariates), axis=0
    )
    if not people.paired:
        return group_levels(2 * ranks / len(people), people, covariates)

    def signs(scores: np.ndarray) -> np.ndarray:
        own = scores.reshape(len(people) // len(people.groups), len(people.groups), scores.shape[1])
        return np.sign(np.round(own[:, :, None] - own[:, None], 9))

    # Signs keep too little to adjust afterwards. A tie stays one, or the covariates alone would decide it.
    return np.mean(signs(without_covariates(ranks, people, covariates)) * np.abs(signs(ranks)), axis=(0, 2))


def first_against_rest(levels: np.ndarray, people: People) -> np.ndarray:
    """(m,) from `standings`: the delta of the first group against all others."""
    return np.clip(levels[0] - people.sizes[1:] @ levels[1:] / people.sizes[1:].sum(), -1, 1).round(12)


def effect_size(values: np.ndarray, people: People, covariates: np.ndarray, level: float) -> Estimate:
    """The delta of `values` (n,) between two groups, or their ρ with a score, with its interval."""
    if people.score is not None:
        return Estimate(*correlations(values[:, None], people, covariates, level)[:, 0].tolist())
    value = first_against_rest(standings(values[:, None], people, covariates), people).item()
    first, second = people.sizes
    if people.paired:
        return delta_interval(value, first, second * kept_information(people, covariates), True, level)
    plain = delta_interval(value, first, second, False, level)
    if not covariates.size or not people.is_ranked:
        return plain
    # Groups that separate leave the regression almost no residual, and so almost no interval.
    fitted = adjusted_difference(2 * stats.rankdata(values) / len(values), people, covariates, level)
    return Estimate(value, max(-1, min(fitted.low, plain.low)), min(1, max(fitted.high, plain.high)))


def furthest_apart(values: np.ndarray, people: People, covariates: np.ndarray) -> tuple[str, str]:
    """The lowest and the highest group in `values` (n,), in the order of the design."""
    if people.n_comparisons == 1:
        return people.sides[0], people.sides[1]
    order = np.argsort(standings(values[:, None], people, covariates)[:, 0].round(9), kind="stable")
    first, second = sorted(order[[0, -1]])
    return people.groups[first], people.groups[second]
