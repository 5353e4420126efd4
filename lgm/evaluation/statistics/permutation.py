"""P-values from the relabellings of the data themselves, which stay right however many values tie."""

from collections.abc import Callable

import numpy as np

MOST_SHUFFLES = 99_999
# Shuffling stops once this many reach the observed statistic, which fixes p to about 2% of itself.
ENOUGH_HITS = 2_000
_BATCH = 5_000
ROUNDING = 1e-9

# From a count and a seed to (1 + count,) statistics: of the data as they are, and then shuffled.
Shuffled = Callable[[int, int], np.ndarray]


def signed_rank_p(ranks: np.ndarray, positive: np.ndarray) -> float:
    """The exact two-sided p-value of the sum of the `positive` midranks (n,), over all signs."""
    scores = _whole(ranks)
    chances = np.ones(1)
    for score in np.sort(scores):
        chances = (np.pad(chances, (0, score)) + np.pad(chances, (score, 0))) / 2
    return _two_tails(chances, scores[positive].sum(), scores.sum() / 2)


def rank_sum_p(ranks: np.ndarray, chosen: np.ndarray) -> float:
    """The exact two-sided p-value of the sum of the `chosen` midranks (n,), over all choices of as many."""
    chosen = ~chosen if chosen.mean() > 0.5 else chosen
    scores, size = _whole(ranks - ranks.min()), int(chosen.sum())
    ordered = np.sort(scores)
    ways = np.zeros((size + 1, ordered[-size:].sum() + 1))  # by how many are chosen, and their sum
    ways[0, 0] = 1
    for seen, score in enumerate(ordered):
        reach = ordered[max(0, seen - size + 1) : seen].sum() + 1
        first, last = max(0, size - len(ordered) + seen), min(seen + 1, size)
        ways[first + 1 : last + 1, score : score + reach] += ways[first:last, :reach]
    return _two_tails(ways[size] / ways[size].sum(), scores[chosen].sum(), size * scores.mean())


def sampled_p(shuffled: Shuffled, most: int = MOST_SHUFFLES) -> float:
    """The share of at most `most` shuffles that reach the statistic. Large p-values stop early."""
    hits = drawn = 0
    while drawn < most and hits < ENOUGH_HITS:
        statistics = shuffled(min(_BATCH, most - drawn), drawn)
        hits += int(np.sum(statistics[1:] >= statistics[0] - ROUNDING))
        drawn += len(statistics) - 1
    return (hits + 1) / (drawn + 1)


def share_at_least(observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """Permutation p-values. `null` (B,) includes the labels as they are, so none is zero."""
    return 1 - np.searchsorted(np.sort(null), np.asarray(observed) - ROUNDING) / len(null)


def _whole(ranks: np.ndarray) -> np.ndarray:
    """The smallest whole numbers in proportion to midranks."""
    doubled = np.rint(2 * ranks).astype(int)
    return doubled // max(1, np.gcd.reduce(doubled))


def _two_tails(chances: np.ndarray, observed: float, mean: float) -> float:
    far = np.abs(np.arange(len(chances)) - mean) >= abs(observed - mean) - ROUNDING
    return 1.0 if far.all() else min(1.0, float(chances[far].sum()))
