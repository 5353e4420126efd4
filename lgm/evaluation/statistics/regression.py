"""Linear models of a measure on the group or a score, given covariates and, when paired, the person.

statsmodels fits one model at a time, and the permutation tests fit every pair under every shuffle at once.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, stats

from lgm.evaluation.people import People
from lgm.evaluation.results import Estimate

MIN_DEGREES_OF_FREEDOM = 2
_ROUNDING = 1e-9


def nuisance_basis(people: People, covariates: np.ndarray) -> np.ndarray:
    """(n, r) orthonormal columns that span each stratum's intercept and the covariates."""
    return span(np.eye(people.strata.max() + 1)[people.strata], covariates)


def span(indicators: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """An orthonormal basis of both, whatever the covariates' units. The indicators span a constant."""
    varying = covariates[:, np.ptp(covariates, axis=0) > _ROUNDING * np.abs(covariates).max(axis=0)]
    scaled = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    return linalg.orth(np.hstack([indicators, scaled]), rcond=_ROUNDING)


def residual(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What `basis` (n, r) leaves of `values` (n,) or (..., n, m)."""
    return values - basis @ (basis.T @ values)


def can_adjust(people: People, covariates: np.ndarray) -> bool:
    """Whether the groups can still be told from the covariates, with people to spare."""
    basis = nuisance_basis(people, covariates)
    contrasts = _contrasts(people, basis)
    spare = len(people) - basis.shape[1] - contrasts.shape[1]
    return spare >= MIN_DEGREES_OF_FREEDOM and linalg.svdvals(contrasts).min() > 1e-6


def adjusted_difference(values: np.ndarray, people: People, covariates: np.ndarray, level: float) -> Estimate:
    """The first of two groups minus the second, by least squares, with its t interval."""
    return Estimate(*slopes(values[:, None], people, covariates, level)[:, 0].tolist())


def slopes(values: np.ndarray, people: People, covariates: np.ndarray, level: float) -> np.ndarray:
    """(3, m) with t intervals, of `values` (n, m): on the first group against the rest, or a score's rank."""
    basis = nuisance_basis(people, covariates)
    group, left = _contrasts(people, basis)[:, 0], residual(values, basis)
    slope = group @ left / (group @ group)
    spare = len(people) - basis.shape[1] - 1
    error = np.sqrt(np.sum((left - np.outer(group, slope)) ** 2, axis=0) / spare / (group @ group))
    return slope + np.outer([0, -1, 1], stats.t.isf(level / 2, spare) * error)


def degrees_of_freedom(people: People, covariates: np.ndarray) -> tuple[int, int]:
    """Of the F test."""
    tested = len(people.sides) - 1
    return tested, len(people) - nuisance_basis(people, covariates).shape[1] - tested


def association(
    values: np.ndarray, people: People, covariates: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """From B orders of the units to (B, m) partial correlations of the group with `values` (n, m).

    Of two sides it is positive where the first is higher; of more it is the multiple correlation. What is
    shuffled is the part of the group that the covariates leave, so that a covariate which goes with the group
    does not pass for it.
    """
    basis = nuisance_basis(people, covariates)
    left, contrasts = residual(values, basis), _contrasts(people, basis)
    length = np.linalg.norm(left, axis=0)
    left = left / np.where(length > _ROUNDING * np.linalg.norm(values, axis=0), length, np.inf)

    def correlations(orders: np.ndarray) -> np.ndarray:
        directions: list[np.ndarray] = []  # (n, B) each, made orthonormal in turn
        for contrast in contrasts.T:
            direction = residual(contrast[orders.T], basis)
            for earlier in directions:
                direction -= earlier * np.sum(earlier * direction, axis=0)
            directions.append(direction / np.maximum(np.linalg.norm(direction, axis=0), _ROUNDING))
        parts = [direction.T @ left for direction in directions]
        return parts[0] if len(parts) == 1 else np.linalg.norm(parts, axis=0)

    return correlations


def explained(values: np.ndarray, people: People, covariates: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """(B, m): the partial R² of the group for each column of `values` (n, m) and each of B `orders`."""
    return association(values, people, covariates)(orders) ** 2


def group_levels(values: np.ndarray, people: People, covariates: np.ndarray) -> np.ndarray:
    """(k, m): each group's mean of `values` (n, m) at equal covariates, less the last group's."""
    levels = np.linalg.pinv(_contrasts(people, nuisance_basis(people, covariates))) @ values
    return np.vstack([levels, np.zeros(values.shape[1])])


def without_covariates(values: np.ndarray, people: People, covariates: np.ndarray) -> np.ndarray:
    """`values` (n, m) less what the intercepts and covariates explain beside the group."""
    groups = group_levels(values, people, covariates)[people.labels]
    return groups + residual(values - groups, nuisance_basis(people, covariates))


def kept_information(people: People, covariates: np.ndarray) -> float:
    """The share of the contrast between two groups that the covariates leave."""
    given, plain = (_contrasts(people, nuisance_basis(people, c)) for c in (covariates, covariates[:, :0]))
    return float(np.sum(given**2) / np.sum(plain**2))


def _contrasts(people: People, basis: np.ndarray) -> np.ndarray:
    if people.score is not None:
        return residual(stats.rankdata(people.score)[:, None] / len(people), basis)
    return residual(np.eye(len(people.groups))[people.labels, :-1], basis)
