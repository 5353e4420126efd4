"""Which pairs differ in their strength, or follow a score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy import stats

from lgm.evaluation.design import Design
from lgm.evaluation.people import People, Term
from lgm.evaluation.results import GroupTest
from lgm.evaluation.statistics.correlation import correlations
from lgm.evaluation.statistics.effects import first_against_rest, standings
from lgm.evaluation.statistics.group_tests import compare_values
from lgm.evaluation.statistics.intervals import mean_differences
from lgm.evaluation.statistics.multiplicity import count_permutations, in_chunks, judge_pairs
from lgm.evaluation.statistics.regression import association, degrees_of_freedom, group_levels, slopes
from lgm.network import Network
from lgm.network.models import PrecisionModel

PAIR = ["band", "kind", "channel_a", "channel_b"]


def all_pairs(networks: Mapping[str, Sequence[Network]]) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each band, kind and pair of nodes; and their strengths (recordings, m)."""
    tables, strengths = [pd.DataFrame(columns=PAIR)], []
    for band, nets in networks.items():
        a, b = np.triu_indices(len(nodes := np.array(nets[0].nodes)), 1)
        for kind in _kinds(nets):
            tables.append(pd.DataFrame(dict(zip(PAIR, (band, kind, nodes[a], nodes[b]), strict=True))))
            strengths.append([strength_of(net, kind)[a, b] for net in nets])
    return pd.concat(tables, ignore_index=True), np.hstack([np.empty((len(nets), 0)), *strengths])


def compare_pairs(
    pairs: pd.DataFrame, strengths: np.ndarray, term: Term, cells: People, design: Design, share: float = 1.0
) -> pd.DataFrame:
    """`all_pairs` with their tests. `share` is the part of the study's level that these may spend."""
    people, covariates, values = term.people, term.beside_ranks, term.people.mean(strengths)
    if term.is_score:
        estimates = correlations(values, people, covariates, design.level)
        effect, higher = estimates[0], np.where(estimates[0] > 0, 0, 1)
    else:
        levels = standings(values, people, covariates)
        effect, higher = first_against_rest(levels, people), levels.argmax(axis=0)
        estimates = _first_minus_rest(values, term, design.level)
    means = {
        f"mean_{name}": own.mean(axis=0)
        for name, own in zip(cells.groups, cells.split(cells.mean(strengths)), strict=True)
    }
    if people.n_comparisons > 1:
        means["spread"] = np.ptp(group_levels(values, people, term.covariates), axis=0)
    judged = permuted(pairs, people.ranks(values), term, design, share)
    return pairs.assign(
        higher=np.array(people.sides)[higher],
        effect=effect,
        p_corrected=judged.pop("p_corrected"),
        significant=lambda table: table["p_corrected"] <= design.level,
        verdict="no difference found",
        doubt="",
        term=term.name,
        **dict(zip(("estimate", "low", "high"), estimates, strict=True)),
        **judged,
        **means,
    )


def pair_tests(
    table: pd.DataFrame, strengths: np.ndarray, term: Term, design: Design
) -> list[tuple[GroupTest, pd.Index]]:
    """The significant pairs, or components, as tests that can be checked, with their rows. Clearest first."""
    found = table[table["significant"]]
    found = found.iloc[np.lexsort([-found["effect"].abs(), found["p_corrected"]])]
    tests = []
    for _, own in found.groupby(found.get("component", found.index), sort=False):
        band, kind, p_corrected = own[["band", "kind", "p_corrected"]].iloc[0]
        values = term.people.mean(strengths[:, own.index].mean(axis=1))
        test = compare_values(band, kind, values, term, design.level, most=design.n_permutations)
        pairs = tuple(zip(own["channel_a"], own["channel_b"], strict=True))
        if len(pairs) == 1:
            test = replace(test, channels=pairs[0], p_value=own["p_value"].item())
        tests.append(
            (replace(test, p_corrected=float(p_corrected), significant=True, pairs=pairs), own.index)
        )
    return tests


def strength_of(net: Network, kind: str) -> np.ndarray:
    return np.asarray(getattr(net, f"{kind}_strength" if kind in ("lagged", "marginal") else "strength"))


def _kinds(nets: Sequence[Network]) -> list[str]:
    if nets[0].has_regions:
        return ["region"]
    has = {
        "edge": nets[0].has_edges,
        "lagged": all(net.lags_tested for net in nets),  # a test that could not run is no strength of zero
        "marginal": isinstance(nets[0].model, PrecisionModel),
    }
    return [kind for kind in has if has[kind]]


def permuted(
    pairs: pd.DataFrame, ranks: np.ndarray, term: Term, design: Design, share: float, inflation: float = 1.0
) -> pd.DataFrame:
    """`judge_pairs`, for the `ranks` (n, m) or any other values of the term's units.

    `inflation` is how much more the statistics vary under the true labels than under shuffled ones.
    """
    if pairs.empty:
        return pd.DataFrame(columns=["p_value", "p_corrected"], dtype=float)
    orders = term.people.shuffles(count_permutations(design.n_permutations, share), design.seed)
    statistics = in_chunks(association(ranks, term.people, term.beside_ranks), orders, len(pairs))
    # Without an effect, a partial R² has this beta distribution, which is the F test in other units.
    tested, spare = degrees_of_freedom(term.people, term.beside_ranks)
    threshold = np.sqrt(stats.beta.isf(design.nbs_threshold, tested / 2, spare / 2))
    first = next(statistics)
    first[0] /= np.sqrt(inflation)
    return judge_pairs(chain([first], statistics), pairs, design.correction, threshold, share)


def _first_minus_rest(values: np.ndarray, term: Term, level: float) -> np.ndarray:
    """(3, m) with intervals."""
    if term.covariates.size or term.people.paired:
        return slopes(values, term.people, term.covariates, level)
    is_first = term.people.labels == 0
    return mean_differences(values[is_first], values[~is_first], False, level, is_count=False)
