"""What a test compares, read from any fits of the study's recordings."""

from collections.abc import Mapping, Sequence

import numpy as np

from lgm.evaluation.results import GroupTest
from lgm.evaluation.statistics.edges import strength_of
from lgm.network import Network
from lgm.network.measures import Measure


def tested_values(
    test: GroupTest, networks: Sequence[Network], measures: Mapping[str, Measure]
) -> np.ndarray:
    """(recordings,) the test's measure or strength; NaN where a network lacks it."""
    if not test.pairs:
        return np.array([measures[test.measure].of(net) for net in networks], dtype=float)
    if not {node for pair in test.pairs for node in pair} <= set(networks[0].nodes):
        return np.full(len(networks), np.nan)
    a, b = places(test, networks[0])
    return np.array([strength_of(net, test.measure)[a, b].mean() for net in networks])


def tradeoff_values(
    test: GroupTest, networks: Sequence[Network], measures: Mapping[str, Measure]
) -> np.ndarray | None:
    """(recordings, 3) the same with hidden variables priced low, as set and high.

    None where that price has no say: in lags, between regions, and in estimators without one.
    """
    if test.pairs:
        a, b = places(test, networks[0])
        strengths = [net.tradeoff_strengths if test.measure == "edge" else None for net in networks]
        values = [None if own is None else own[:, a, b].mean(axis=1) for own in strengths]
    else:
        values = [measures[test.measure].across_tradeoff(net) for net in networks]
    return None if any(own is None for own in values) else np.array(values)


def places(test: GroupTest, network: Network) -> np.ndarray:
    """(2, k) the rows and columns of the test's pairs."""
    return np.array([[network.nodes.index(node) for node in pair] for pair in test.pairs]).T
