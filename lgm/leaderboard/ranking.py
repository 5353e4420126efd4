"""From the scores of several estimators to their ranks, with paired differences to the best."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lgm.evaluation.statistics.intervals import mean_differences


class Score(NamedTuple):
    title: str
    digits: int = 2
    lower_is_better: bool = False
    is_count: bool = False


BENCHMARK_SCORES = {
    "known_f1": Score("Known graphs: F1"),
    "known_hidden": Score("Hidden count exact", is_count=True),
    "edgeless_false": Score("No edges: false edges", digits=1, lower_is_better=True, is_count=True),
    "loud_f1": Score("Loud source: F1"),
    "head_f1": Score("Real head: F1"),
    "dipoles_false": Score("Independent dipoles: edges", digits=1, lower_is_better=True, is_count=True),
    "known_held_out": Score("Known graphs: held-out gain", digits=3),
    "dipoles_held_out": Score("Independent dipoles: held-out gain", digits=3),
    "halves_dice": Score("Real halves: Dice"),
    "halves_r": Score("Real halves: r of strengths"),
    "real_held_out": Score("Real EEG: held-out gain", digits=3),
    "seconds": Score("Seconds a fit", lower_is_better=True),
}
# A recovery's come first.
SCORES = {
    "f1": Score("Edge F1"),
    "false_edges": Score("False edges", lower_is_better=True, is_count=True),
    "hidden_exact": Score("Hidden count exact", is_count=True),
    **BENCHMARK_SCORES,
}
COLUMNS = ["score", "estimator", "cases", "n", "mean", "rank", "difference", "low", "high", "behind"]


def rank_estimators(scores: Mapping[str, pd.DataFrame], level: float = 0.05) -> pd.DataFrame:
    """A row for each score and each estimator that has it, from tables like those of `score_estimator`.

    Estimators are ranked only among those with the very same cases, which share a number in `cases`.
    `difference` is from the best of them, case by case, with its t interval. `behind` says that the interval
    excludes zero. The best was picked by these same cases, so each interval has the `level` over its rivals.

        table = rank_estimators({"mine": my_scores, "default": default_scores})
    """
    rows: list[dict[str, Any]] = []
    for score in SCORES:
        alike: dict[frozenset, dict[str, pd.Series]] = defaultdict(dict)
        for name, table in scores.items():
            values = table[table["score"] == score].groupby("case")["value"].mean().dropna()
            if len(values):
                alike[frozenset(values.index)][name] = values
        for number, rivals in enumerate(alike.values(), start=1):
            ranked = _ranked(pd.DataFrame(rivals), SCORES[score], level)
            rows += [{"score": score, "cases": number, **row} for row in ranked]
    return pd.DataFrame(rows, columns=COLUMNS)


def _ranked(values: pd.DataFrame, score: Score, level: float) -> Iterator[dict[str, Any]]:
    """`values` has a row for each case and a column for each estimator."""
    means, n_rivals = values.mean(), values.shape[1] - 1
    ranks = means.round(12).rank(method="min", ascending=score.lower_is_better).astype(int)
    best = ranks.idxmin()
    for name, own in values.items():
        row = {"estimator": name, "n": len(own), "mean": means[name], "rank": ranks[name], "behind": False}
        row["difference"] = means[name] - means[best] if n_rivals else np.nan
        if name != best and len(own) > 1:
            pair = own.to_numpy()[:, None], values[[best]].to_numpy()
            _, low, high = mean_differences(*pair, True, level / n_rivals, score.is_count)[:, 0]
            row |= {"low": low, "high": high, "behind": bool(ranks[name] > 1 and low * high > 0)}
        yield row
