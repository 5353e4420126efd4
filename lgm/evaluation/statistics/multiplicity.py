"""Many pairs under the same permutations, and the three ways of allowing for their number.

- fwer: a pair is judged against the largest statistic of each permutation.
- fdr: Benjamini and Hochberg's rule, with the number of pairs that pass by chance counted in the permutations
  (Yekutieli and Benjamini, J Stat Plan Inference 82:171, 1999).
- nbs: connected pairs beyond a threshold are judged by their number, against the largest such component of
  each permutation (Zalesky et al., NeuroImage 53:1197, 2010).
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from numbers import Real

import numpy as np
import pandas as pd
from scipy import sparse

from lgm.errors import InputError
from lgm.evaluation.statistics.permutation import ROUNDING, share_at_least

CORRECTIONS = {
    "fwer": "family-wise control by the largest statistic",
    "fdr": "control of the false discovery rate",
    "nbs": "the network-based statistic",
}
NBS_THRESHOLD = 0.01
CHUNK_VALUES = 2**20


def check_correction(correction: str, nbs_threshold: float) -> None:
    if correction not in list(CORRECTIONS):
        raise InputError(f"correction cannot be {correction!r}. Choose from: {', '.join(CORRECTIONS)}.")
    if not isinstance(nbs_threshold, Real) or not 0 < nbs_threshold < 0.5:
        raise InputError(f"nbs_threshold is a p-value between 0 and 0.5, not {nbs_threshold!r}.")


def count_permutations(n_permutations: int, share: float) -> int:
    """So many that a family with this `share` of the level gets corrected p-values down to 1 / (n + 1)."""
    return round((n_permutations + 1) / share) - 1


def in_chunks(work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """`work` on a few `rows` at a time, where each row takes `size` values."""
    step = max(1, CHUNK_VALUES // size)
    return (work(rows[start : start + step]) for start in range(0, len(rows), step))


def judge_pairs(
    statistics: Iterable[np.ndarray], pairs: pd.DataFrame, correction: str, threshold: float, share: float
) -> pd.DataFrame:
    """A row for each of m pairs: p_value, p_corrected and, under nbs, the number of its component or 0.

    Args:
        statistics: (B, m) in chunks. The first row is of the data as they are. A component has one sign.
        pairs: their columns are what sets one graph apart from another, such as the band, and then two nodes.
        threshold: the size of a statistic from which nbs lets its pair into a component.
        share: of the level, that this family may spend.
    """
    chunks = iter(statistics)
    first = next(chunks)
    observed, ends = np.abs(first[0]), _numbered_ends(pairs)
    order = np.argsort(observed)
    hits, anywhere, largest = np.zeros(len(observed)), np.zeros(len(observed)), []
    for chunk in chain([first], chunks):
        sizes = np.abs(chunk)
        hits += np.sum(sizes >= observed - ROUNDING, axis=0)
        if correction == "fdr":
            anywhere += share_at_least(observed, sizes.ravel()) * sizes.size
        extents = _components(chunk, ends, threshold)[1] if correction == "nbs" else sizes
        largest.append(extents.max(axis=1))
    null, component = np.concatenate(largest), np.zeros(len(observed), int)
    if correction == "fdr":
        rates = anywhere / len(null) / (share_at_least(observed, observed) * len(observed))
        corrected = np.empty(len(observed))
        corrected[order] = np.minimum.accumulate(rates[order])
    elif correction == "nbs":
        [names], [extent] = _components(first[:1], ends, threshold)
        corrected = share_at_least(extent, null)
        by_size = np.argsort(-extent, kind="stable")[: np.count_nonzero(extent)]
        component[by_size] = 1 + pd.factorize(names[by_size])[0]
    else:
        corrected = share_at_least(observed, null)
    judged = pd.DataFrame({"p_value": hits / len(null), "p_corrected": np.minimum(corrected / share, 1)})
    return judged.assign(component=component) if correction == "nbs" else judged


def _numbered_ends(pairs: pd.DataFrame) -> np.ndarray:
    """(2, m) with a number for each node of each graph."""
    *graph, first, second = pairs.columns
    nodes = pd.concat(pairs[[*graph, end]].set_axis([*graph, "node"], axis=1) for end in (first, second))
    return nodes.groupby([*graph, "node"], sort=False).ngroup().to_numpy().reshape(2, -1)


def _components(statistics: np.ndarray, ends: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """(B, m) each: a number for a pair's component, and how many pairs that has. Both are 0 outside of any.

    All permutations and both signs are parts of one graph, so that one search finds them all.
    """
    rows, columns = np.nonzero(np.abs(statistics) > threshold)
    n_nodes = ends.max() + 1
    a, b = ends[:, columns] + n_nodes * (2 * rows + (statistics[rows, columns] > 0))
    graph = sparse.coo_array((np.ones(len(a)), (a, b)), shape=(2 * len(statistics) * n_nodes,) * 2)
    own = sparse.csgraph.connected_components(graph, directed=False)[1][a]
    names, extents = np.zeros((2, *statistics.shape), int)
    names[rows, columns], extents[rows, columns] = own + 1, np.bincount(own)[own]
    return names, extents
