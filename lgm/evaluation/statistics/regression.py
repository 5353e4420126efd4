"""Linear models of a measure on the group, given covariates and, when paired, the person.

statsmodels fits one model at a time, and the permutation tests fit every pair under every shuffle at once.
"""

import numpy as np
from scipy import linalg, stats

from lgm.evaluation.people import People
from lgm.evaluation.results import Estimate

MIN_DEGREES_OF_FREEDOM = 2
_ROUNDING = 1e-9


def nuisance_basis(people: People, covariates: np.ndarray) -> np.ndarray:
    """(n, r) orthonormal columns that span the intercept (each person's, when paired) and the covariates."""
    person = people.person if people.paired else np.zeros(len(people), dtype=int)
    return span(np.eye(person[-1] + 1)[person], covariates)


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
    basis = nuisance_basis(people, covariates)
    group, left = _contrasts(people, basis)[:, 0], residual(values, basis)
    slope = group @ left / (group @ group)
    spare = len(people) - basis.shape[1] - 1
    error = np.sqrt(np.sum((left - slope * group) ** 2) / spare / (group @ group))
    margin = stats.t.isf(level / 2, spare) * error
    return Estimate(float(slope), float(slope - margin), float(slope + margin))


def explained(values: np.ndarray, people: People, covariates: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """(B, m): the partial R² of the group for each column of `values` (n, m) and each of B `orders`.

    What is shuffled is the part of the group that the covariates leave, so that a covariate which goes
    with the group does not pass for it.
    """
    basis = nuisance_basis(people, covariates)
    left = residual(values, basis)
    length = np.linalg.norm(left, axis=0)
    left = left / np.where(length > _ROUNDING * np.linalg.norm(values, axis=0), length, np.inf)
    directions = np.linalg.qr(residual(_contrasts(people, basis)[orders], basis)).Q  # (B, n, k − 1)
    return np.sum([(direction @ left) ** 2 for direction in np.moveaxis(directions, -1, 0)], axis=0)


def group_levels(values: np.ndarray, people: People, covariates: np.ndarray) -> np.ndarray:
    """(k, m): each group's mean of `values` (n, m) at equal covariates, less the last group's."""
    slopes = np.linalg.pinv(_contrasts(people, nuisance_basis(people, covariates))) @ values
    return np.vstack([slopes, np.zeros(values.shape[1])])


def without_covariates(values: np.ndarray, people: People, covariates: np.ndarray) -> np.ndarray:
    """`values` (n, m) less what the intercepts and covariates explain beside the group."""
    groups = group_levels(values, people, covariates)[people.labels]
    return groups + residual(values - groups, nuisance_basis(people, covariates))


def kept_information(people: People, covariates: np.ndarray) -> float:
    """The share of the contrast between two groups that the covariates leave."""
    given, plain = (_contrasts(people, nuisance_basis(people, c)) for c in (covariates, covariates[:, :0]))
    return float(np.sum(given**2) / np.sum(plain**2))


def _contrasts(people: People, basis: np.ndarray) -> np.ndarray:
    return residual(np.eye(len(people.groups))[people.labels, :-1], basis)
