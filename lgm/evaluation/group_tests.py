"""Each count in each band, compared between the groups."""

from collections.abc import Mapping
from dataclasses import replace
from math import comb

import numpy as np
from scipy import stats

from lgm.evaluation.intervals import cliffs_delta, delta_interval, mean_difference
from lgm.evaluation.people import People
from lgm.evaluation.ranks import holm, rank_test
from lgm.evaluation.regression import adjusted_difference
from lgm.evaluation.results import Estimate, GroupTest


def compare_groups(
    counts: Mapping[tuple[str, str], np.ndarray],
    people: People,
    covariates: np.ndarray,
    level: float,
    reserved: int = 0,
) -> list[GroupTest]:
    """Test the (n,) values of each (band, measure), and correct for them all and for `reserved` more."""
    tests = [_compare(*key, values, people, covariates, level) for key, values in counts.items()]
    corrected = holm([test.p_value for test in tests], reserved).tolist()
    return [replace(t, p_corrected=p, significant=p <= level) for t, p in zip(tests, corrected, strict=True)]


def effect_size(values: np.ndarray, people: People, covariates: np.ndarray, level: float) -> Estimate:
    """Cliff's delta between two groups, given the covariates."""
    if not covariates.size:
        first, second = people.split(values)
        return cliffs_delta(first, second, people.paired, level)
    # On this scale the difference between the groups' means is Cliff's delta.
    if people.paired:
        scaled = stats.rankdata(values.reshape(-1, 2), axis=1).ravel()
    else:
        scaled = 2 * stats.rankdata(values) / len(values)
    value, low, high = np.clip(adjusted_difference(scaled, people, covariates, level), -1, 1).tolist()
    # Groups that separate leave the regression almost no residual, and so almost no interval.
    plain = delta_interval(value, people.sizes[0], people.sizes[1], people.paired, level)
    return Estimate(value, min(low, plain.low), max(high, plain.high))


def furthest_apart(values: np.ndarray, people: People) -> tuple[str, str]:
    """The groups with the lowest and the highest mean rank, in the order of the design."""
    order = np.argsort([ranks.mean() for ranks in people.split(stats.rankdata(values))], kind="stable")
    first, second = sorted(order[[0, -1]])
    return people.groups[first], people.groups[second]


def _compare(
    band: str, measure: str, values: np.ndarray, people: People, covariates: np.ndarray, level: float
) -> GroupTest:
    name, p_value = rank_test(values, people, covariates)
    pair = furthest_apart(values, people)
    two, keep = people.pair(pair)
    pair_level = level / comb(len(people.groups), 2)
    if covariates.size:
        difference = adjusted_difference(values[keep], two, covariates[keep], pair_level)
    else:
        first, second = two.split(values[keep])
        difference = mean_difference(first, second, two.paired, pair_level)
    return GroupTest(
        band=band,
        measure=measure,
        test=name,
        medians={g: float(np.median(v)) for g, v in zip(people.groups, people.split(values), strict=True)},
        pair=pair,
        difference=difference,
        effect=effect_size(values[keep], two, covariates[keep], pair_level),
        p_value=p_value,
        p_without_covariates=rank_test(values, people)[1] if covariates.size else p_value,
        p_corrected=p_value,
        significant=False,
    )
