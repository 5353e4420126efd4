"""One number for each person, compared between the groups or correlated with a score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lgm.evaluation.people import Term
from lgm.evaluation.results import GroupTest
from lgm.evaluation.statistics.effects import effect_size, furthest_apart
from lgm.evaluation.statistics.intervals import mean_difference
from lgm.evaluation.statistics.permutation import MOST_SHUFFLES
from lgm.evaluation.statistics.ranks import holm, rank_test
from lgm.evaluation.statistics.regression import adjusted_difference


def compare_values(
    band: str,
    measure: str,
    values: np.ndarray,
    term: Term,
    level: float,
    is_count: bool = False,
    most: int = MOST_SHUFFLES,
) -> GroupTest:
    """One test of `values` (n,), not yet corrected, from at most `most` shuffles."""
    people, covariates = term.people, term.beside_ranks
    name, p_value = rank_test(values, people, covariates, most)
    pair = furthest_apart(values, people, covariates)
    two, keep = people.pair(pair)
    pair_level = level / people.n_comparisons
    effect = effect_size(values[keep], two, covariates[keep], pair_level)
    if term.is_score:
        if p_value > level:  # with many ties, Fisher's z is too sure
            effect = effect._replace(low=min(effect.low, 0), high=max(effect.high, 0))
        difference = effect
    elif covariates.size:
        difference = adjusted_difference(values[keep], two, term.covariates[keep], pair_level)
    else:
        first, second = two.split(values[keep])
        difference = mean_difference(first, second, two.paired, pair_level, is_count)
    has_plain_test = covariates.size and people.is_ranked
    return GroupTest(
        band=band,
        measure=measure,
        test=name,
        medians={
            side: float(np.median(own))
            for side, own in zip(people.sides, people.split(values), strict=True)
            if people.is_ranked
        },
        pair=pair,
        difference=difference,
        effect=effect,
        p_value=p_value,
        p_without_covariates=rank_test(values, people, most=most)[1] if has_plain_test else p_value,
        p_corrected=p_value,
        significant=False,
        term=term.name,
    )


def corrected_together(tests: Sequence[GroupTest], level: float, share: float = 1.0) -> list[GroupTest]:
    """By Holm's rule, as one family that may spend this `share` of the level."""
    corrected = np.minimum(holm([test.p_value for test in tests]) / share, 1).tolist()
    return [replace(t, p_corrected=p, significant=p <= level) for t, p in zip(tests, corrected, strict=True)]
