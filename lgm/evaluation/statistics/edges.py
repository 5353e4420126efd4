"""Which edges differ between the groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from lgm.evaluation.design import Design
from lgm.evaluation.people import People
from lgm.evaluation.results import GroupTest
from lgm.evaluation.statistics.effects import first_against_rest, standings
from lgm.evaluation.statistics.group_tests import compare_values
from lgm.evaluation.statistics.permutation import share_at_least
from lgm.evaluation.statistics.regression import explained
from lgm.network import Network

_COLUMNS = ["band", "kind", "channel_a", "channel_b", "higher", "effect", "p_corrected", "significant"]


def compare_edges(
    networks: Mapping[str, Sequence[Network]],
    people: People,
    covariates: np.ndarray,
    design: Design,
    error_share: float = 1.0,
) -> pd.DataFrame:
    """Rank each edge's strength, and judge it against the largest statistic over all edges and bands.

    `error_share` is the part of the study's error rate that this family may spend.
    """
    orders = people.shuffles(design.n_permutations, design.seed)
    tables, largest = [], np.zeros(len(orders))
    for band, nets in networks.items():
        a, b = np.triu_indices(len(nets[0].channels), 1)
        channels = np.array(nets[0].channels)
        for kind in _kinds(nets[0]):
            values = people.mean([_strength(net, kind)[a, b] for net in nets])
            present = values.any(axis=0)
            ranks = stats.rankdata(values[:, present], axis=0)
            shares = explained(ranks, people, covariates, orders)
            largest = np.maximum(largest, shares.max(axis=1, initial=0))
            levels = standings(ranks, people, covariates)
            table = {
                "band": band,
                "kind": kind,
                "channel_a": channels[a[present]],
                "channel_b": channels[b[present]],
                "higher": np.array(people.groups)[levels.argmax(axis=0)],
                "effect": first_against_rest(levels, people),
                "statistic": shares[0],
            }
            tables.append(pd.DataFrame(table))
    edges = pd.concat(tables, ignore_index=True)
    edges["p_corrected"] = np.minimum(share_at_least(edges["statistic"].to_numpy(), largest) / error_share, 1)
    edges["significant"] = edges["p_corrected"] <= design.level
    return edges[_COLUMNS]


def edge_tests(
    edges: pd.DataFrame,
    networks: Mapping[str, Sequence[Network]],
    people: People,
    covariates: np.ndarray,
    design: Design,
) -> dict[int, GroupTest]:
    """By row of `edges`, the significant ones as tests that can be checked. The clearest come first."""
    found, tests = edges[edges["significant"]].sort_values("p_corrected", kind="stable"), {}
    for row in found.itertuples():
        channels = row.channel_a, row.channel_b
        values = people.mean(pair_strengths(networks[row.band], row.kind, channels))
        test = compare_values(
            row.band, row.kind, values, people, covariates, design.level, design.n_permutations
        )
        tests[row.Index] = replace(test, p_corrected=row.p_corrected, significant=True, channels=channels)
    return tests


def pair_strengths(networks: Sequence[Network], kind: str, channels: Sequence[str]) -> np.ndarray:
    """(recordings,) the strength of one pair of `channels`, which is zero without an edge of this `kind`."""
    a, b = map(networks[0].channels.index, channels)
    return np.array([_strength(net, kind)[a, b] for net in networks])


def _kinds(net: Network) -> tuple[str, ...]:
    if net.has_regions:
        return ("region",)
    return ("lagged", "edge") if net.has_edges else ("lagged",)


def _strength(net: Network, kind: str) -> np.ndarray:
    if kind == "region":
        return net.strength
    return net.lagged_strength * net.lagged if kind == "lagged" else net.weights
