"""Spearman's correlation with a score, such as a dementia scale."""

import numpy as np
from scipy import stats

from lgm.evaluation.people import People
from lgm.evaluation.statistics.regression import association, degrees_of_freedom


def correlations(values: np.ndarray, people: People, covariates: np.ndarray, level: float) -> np.ndarray:
    """(3, m) the partial ρ of `values` (n, m), within groups and given the covariates, with its interval."""
    rho = association(people.ranks(values), people, covariates)(np.arange(len(people))[None])[0]
    rho = rho.clip(-1 + 1e-12, 1 - 1e-12)
    # Fisher's z, with Bonett and Wright's variance for ranks.
    variance = (1 + rho**2 / 2) / max(degrees_of_freedom(people, covariates)[1] - 1, 1e-9)
    return np.tanh(np.arctanh(rho) + np.outer([0, -1, 1], stats.norm.isf(level / 2) * np.sqrt(variance)))
