"""Rank tests between groups, and the correction for making many."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from lgm.evaluation.people import People
from lgm.evaluation.regression import explained, f_test, share_at_least

_PERMUTATIONS = 9999


def rank_test(values: np.ndarray, people: People, covariates: np.ndarray | None = None) -> tuple[str, float]:
    """The name and two-sided p-value of the rank test that suits the design, for `values` (n,)."""
    covariates = np.empty((len(people), 0)) if covariates is None else covariates
    samples, two = people.split(values), len(people.groups) == 2
    if covariates.size:
        name, test = "Analysis of covariance on ranks", None
    elif people.paired:
        name, test = (
            ("Wilcoxon signed-rank", stats.wilcoxon) if two else ("Friedman", stats.friedmanchisquare)
        )
    else:
        name, test = ("Mann-Whitney", stats.mannwhitneyu) if two else ("Kruskal-Wallis", stats.kruskal)

    if not np.ptp(samples, axis=0).any() if people.paired else not np.ptp(values):
        return name, 1.0
    ranks = stats.rankdata(values)
    if _mostly_tied(values, people) and not (people.paired and test):
        shares = explained(ranks[:, None], people, covariates, people.shuffles(_PERMUTATIONS, seed=0))[:, 0]
        return name, float(share_at_least(shares[0], shares))
    return name, float(test(*samples).pvalue) if test else f_test(ranks, people, covariates)


def _mostly_tied(values: np.ndarray, people: People) -> bool:
    """Whether so few people differ from the commonest value that a normal approximation fails.

    If two of 12 patients and none of 76 controls have a lagged edge, it gives p = 0.0004 for a true 0.017.
    """
    others = 1 - np.unique(values, return_counts=True)[1].max() / len(values)
    return bool(others <= 0.5 and others * people.sizes.min() < 5)


def holm(p_values: Sequence[float] | np.ndarray, reserved: int = 0) -> np.ndarray:
    """Holm's corrected p-values. `reserved` further tests keep their share of the error throughout."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * (np.arange(len(p), 0, -1) + reserved))
    return np.minimum(corrected, 1)
