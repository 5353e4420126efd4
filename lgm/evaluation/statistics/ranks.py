"""Rank tests between groups, and the correction for making many."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from lgm.evaluation.people import People
from lgm.evaluation.statistics.permutation import MOST_SHUFFLES, rank_sum_p, sampled_p, signed_rank_p
from lgm.evaluation.statistics.regression import association

# Counting every split of n people takes about n⁴ steps. Beyond this many, sampling splits is quicker.
MOST_PEOPLE_EXACT = 200


def rank_test(
    values: np.ndarray, people: People, covariates: np.ndarray | None = None, most: int = MOST_SHUFFLES
) -> tuple[str, float]:
    """The name and two-sided p-value of the rank test that suits the design, for `values` (n,).

    Counts tie too often for a normal approximation: if 4 of 30 pairs differ, it gives 0.046 for 0.125.
    So p is exact, or else from at most `most` shuffles.
    """
    k, ranks = len(people.groups), people.ranks(values)
    covariates = np.empty((len(people), 0)) if covariates is None else covariates
    if covariates.size or people.score is not None:
        correlations = association(ranks[:, None], people, covariates)
        name = "Analysis of covariance on ranks" if people.is_ranked else "Analysis of covariance"
        p_value = sampled_p(lambda *draw: correlations(people.shuffles(*draw))[:, 0] ** 2, most)
        return name if people.score is None else "Spearman", p_value
    if people.paired and k == 2:
        # Means of counts leave rounding in their differences, which must not break a tie.
        change = np.round((values[::2] - values[1::2]) / (np.abs(values).max() or 1), 12)
        change = change[change != 0]
        return "Wilcoxon signed-rank", signed_rank_p(stats.rankdata(np.abs(change)), change > 0)
    if people.paired:
        return "Friedman", _spread_p(stats.rankdata(values.reshape(-1, k), axis=1).ravel(), people, most)
    if k == 2 and len(people) <= MOST_PEOPLE_EXACT:
        return "Mann-Whitney", rank_sum_p(ranks, people.labels == 0)
    return "Mann-Whitney" if k == 2 else "Kruskal-Wallis", _spread_p(ranks, people, most)


def _spread_p(ranks: np.ndarray, people: People, most: int) -> float:
    """Of the spread of mean ranks: Kruskal and Wallis's or Friedman's statistic, up to a factor."""
    members = np.eye(len(people.groups))[people.labels] / np.sqrt(people.sizes)
    centred = (ranks - ranks.mean()) / (ranks.std() or 1)
    return sampled_p(lambda *draw: np.sum((centred[people.shuffles(*draw)] @ members) ** 2, axis=1), most)


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Holm's corrected p-values."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)
