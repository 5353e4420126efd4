"""What a test compares, read from other fits of the same recordings."""

from collections.abc import Sequence

import numpy as np

from lgm.evaluation.results import GroupTest
from lgm.evaluation.statistics.edges import pair_strengths
from lgm.network import Network
from lgm.network.measures import MEASURES, measure_table


def tested_values(test: GroupTest, networks: Sequence[Network]) -> np.ndarray | None:
    """(recordings,) the test's count or strength; None if these networks lack it."""
    if test.channels is None:
        counts = measure_table(networks)[test.measure]
        return counts.to_numpy() if counts.notna().all() else None
    known = set(test.channels) <= set(networks[0].channels)
    return pair_strengths(networks, test.measure, test.channels) if known else None


def tradeoff_values(test: GroupTest, networks: Sequence[Network]) -> np.ndarray | None:
    """(recordings, 3) the same with hidden variables priced low, as set and high.

    None where that price has no say: in lagged edges, and in estimators without one.
    """
    if test.channels is None:
        values = [MEASURES[test.measure].across_tradeoff(net) for net in networks]
        return None if any(own is None for own in values) else np.array(values)
    graphs = [net.tradeoff_graphs for net in networks if net.tradeoff_graphs is not None]
    if test.measure != "edge" or len(graphs) < len(networks):
        return None
    a, b = map(networks[0].channels.index, test.channels)
    strengths = pair_strengths(networks, test.measure, test.channels)
    # An edge that only another price finds has no fitted strength. The typical one favours no group.
    strengths = np.where(strengths > 0, strengths, np.median(strengths[strengths > 0]))
    return strengths[:, None] * np.array([own[:, a, b] for own in graphs])
