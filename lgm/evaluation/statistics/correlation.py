"""Counts against a score, such as a dementia scale."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import stats

from lgm.evaluation.people import People
from lgm.evaluation.results import Correlation, Estimate
from lgm.evaluation.statistics.permutation import sampled_p
from lgm.evaluation.statistics.ranks import holm
from lgm.evaluation.statistics.regression import residual, span


def correlate(
    counts: Mapping[tuple[str, str], np.ndarray],
    scores: Mapping[str, np.ndarray],
    people: People,
    covariates: np.ndarray,
    level: float,
) -> list[Correlation]:
    """Correlate each count with each score, as one family. A pair that does not vary is left out."""
    found = []
    for score, points in scores.items():
        for (band, measure), values in counts.items():
            columns, labels = np.column_stack([values, points, covariates]), people.labels
            if people.paired:  # one point a person
                columns = columns.reshape(-1, len(people.groups), columns.shape[1]).mean(axis=1)
                labels = np.zeros(len(columns), dtype=int)
            if fields := _within_groups(columns, labels, level):
                found.append(Correlation(band, measure, score, *fields, p_corrected=1.0, significant=False))
    corrected = holm([c.p_value for c in found]).tolist()
    return [replace(c, p_corrected=p, significant=p <= level) for c, p in zip(found, corrected, strict=True)]


def _within_groups(
    columns: np.ndarray, labels: np.ndarray, level: float
) -> tuple[int, Estimate, float, float] | None:
    """n, partial rho, pooled rho and p-value of the first two columns, given the others and the labels."""
    known = ~np.isnan(columns[:, 1])
    # Controls who all have the top score say nothing about the score, and would only dilute it.
    varying = [label for label in set(labels) if len(set(columns[known & (labels == label), 1])) > 1]
    used = known & np.isin(labels, varying)
    if not used.any():
        return None
    basis = span(np.eye(labels.max() + 1)[labels[used]], columns[used, 2:])
    left = residual(stats.rankdata(columns[used, :2], axis=0), basis)
    spare, lengths = len(left) - basis.shape[1] - 1, np.linalg.norm(left, axis=0)
    if spare < 2 or lengths.min() < 1e-6:
        return None
    rho = float(np.clip(left[:, 0] @ left[:, 1] / lengths.prod(), -1 + 1e-12, 1 - 1e-12))
    # Fisher's z, with Bonett and Wright's variance for ranks.
    margin = stats.norm.isf(level / 2) * np.sqrt((1 + rho**2 / 2) / (spare - 1))
    low, high = np.tanh(np.arctanh(rho) + np.array([-margin, margin])).tolist()
    p_value = _shuffled_p(left / lengths, basis, labels[used])
    if p_value > level:  # with many ties, Fisher's z is too sure
        low, high = min(low, 0), max(high, 0)
    pooled = float(stats.spearmanr(columns[known, :2]).statistic)
    return len(left), Estimate(rho, low, high), pooled, p_value


def _shuffled_p(left: np.ndarray, basis: np.ndarray, labels: np.ndarray) -> float:
    """From shuffles within groups of the second of two unit columns (n, 2) that are orthogonal to `basis`."""

    def shuffled(count: int, seed: int) -> np.ndarray:
        scores, rng = np.tile(left[:, 1], (1 + count, 1)), np.random.default_rng(seed)
        for label in np.unique(labels):
            scores[1:, labels == label] = rng.permuted(scores[1:, labels == label], axis=1)
        kept = 1 - np.sum((scores @ basis) ** 2, axis=1)
        return (scores @ left[:, 0]) ** 2 / np.maximum(kept, 1e-12)

    return sampled_p(shuffled)
