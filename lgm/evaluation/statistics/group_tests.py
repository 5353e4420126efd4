"""Each count in each band, compared between the groups."""

from collections.abc import Mapping
from dataclasses import replace
from math import comb

import numpy as np

from lgm.evaluation.people import People
from lgm.evaluation.results import GroupTest
from lgm.evaluation.statistics.effects import effect_size, furthest_apart
from lgm.evaluation.statistics.intervals import mean_difference
from lgm.evaluation.statistics.permutation import MOST_SHUFFLES
from lgm.evaluation.statistics.ranks import holm, rank_test
from lgm.evaluation.statistics.regression import adjusted_difference
from lgm.network.measures import ALL_MEASURES


def compare_groups(
    counts: Mapping[tuple[str, str], np.ndarray],
    people: People,
    covariates: np.ndarray,
    level: float,
    reserved: int = 0,
) -> list[GroupTest]:
    """Test the (n,) values of each (band, measure), and correct for them all and for `reserved` more."""
    tests = [compare_values(*key, values, people, covariates, level) for key, values in counts.items()]
    corrected = holm([test.p_value for test in tests], reserved).tolist()
    return [replace(t, p_corrected=p, significant=p <= level) for t, p in zip(tests, corrected, strict=True)]


def compare_values(
    band: str,
    measure: str,
    values: np.ndarray,
    people: People,
    covariates: np.ndarray,
    level: float,
    most: int = MOST_SHUFFLES,
) -> GroupTest:
    """One test of `values` (n,), not yet corrected, from at most `most` shuffles."""
    name, p_value = rank_test(values, people, covariates, most)
    pair = furthest_apart(values, people, covariates)
    two, keep = people.pair(pair)
    pair_level = level / comb(len(people.groups), 2)
    if covariates.size:
        difference = adjusted_difference(values[keep], two, covariates[keep], pair_level)
    else:
        first, second = two.split(values[keep])
        is_count = measure in ALL_MEASURES and ALL_MEASURES[measure].is_count
        difference = mean_difference(first, second, two.paired, pair_level, is_count)
    return GroupTest(
        band=band,
        measure=measure,
        test=name,
        medians={g: float(np.median(v)) for g, v in zip(people.groups, people.split(values), strict=True)},
        pair=pair,
        difference=difference,
        effect=effect_size(values[keep], two, covariates[keep], pair_level),
        p_value=p_value,
        p_without_covariates=rank_test(values, people, most=most)[1] if covariates.size else p_value,
        p_corrected=p_value,
        significant=False,
    )
