"""Whether the groups differ in something besides their networks."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from lgm.evaluation.people import People
from lgm.evaluation.results import Balance
from lgm.evaluation.statistics.covariates import is_numeric, score_values
from lgm.evaluation.statistics.effects import effect_size
from lgm.evaluation.statistics.intervals import cliffs_delta
from lgm.evaluation.statistics.permutation import share_at_least
from lgm.evaluation.statistics.ranks import holm, rank_test
from lgm.evaluation.statistics.regression import explained

_MAX_CATEGORIES = 8  # a column with more is a list of names or remarks
# Medians this close, in dB, do not count as different. Brain sources move these a little too.
_NEGLIGIBLE = {"noise_floor": 1.0, "mains_power": 1.0, "high_frequency_power": 0.5}
_NEGLIGIBLE_POWER = 0.5  # the same for a band against the rest, which coupling moves a little


def measure_balance(measures: Mapping[str, np.ndarray], people: People, level: float) -> list[Balance]:
    """Compare (n,) measures of the recordings between the groups, as one family.

    A value that could not be measured ranks lowest, so that one group lacking it shows as a difference.
    """
    balances = [_numeric(name, v, people) for name, v in measures.items() if not np.isnan(v).all()]
    varying = [balance for balance in balances if balance.p_value < 1 or balance.separation > 0]
    corrected = dict(zip((b.name for b in varying), holm([b.p_value for b in varying]).tolist(), strict=True))
    judged = [_judged(balance, corrected.get(balance.name, 1.0), level) for balance in balances]
    return [replace(b, differs=False) if _negligible(b.name, measures[b.name], people) else b for b in judged]


def power_balance(shares: Mapping[str, np.ndarray], people: People, level: float) -> list[Balance]:
    """The same for bands' shares (n,) of the power."""

    def apart(share: np.ndarray) -> bool:
        odds = [median / max(1 - median, 1e-9) for median in map(np.median, people.split(share))]
        return people.change is not None or bool(max(odds) >= min(odds) * 10 ** (_NEGLIGIBLE_POWER / 10))

    balances = measure_balance(shares, people, level)
    return [replace(balance, differs=balance.differs and apart(shares[balance.name])) for balance in balances]


def covariate_balance(
    recordings: pd.DataFrame, names: list[str], people: People, level: float
) -> list[Balance]:
    """Compare columns of the cohort table. Uncorrected: a missed confound costs more than a needless hint."""
    balances = []
    for name in names:
        if is_numeric(recordings[name]):
            values = score_values(recordings, people, name)
            known = ~np.isnan(values)
            if people.paired and known.all():
                balances.append(_numeric(name, values, people))
            elif not people.paired and all(sample.any() for sample in people.split(known)):
                balances.append(_numeric(name, values[known], people.take(known)))
        elif 1 < recordings[name].nunique() <= _MAX_CATEGORIES:
            balances.append(_categorical(name, recordings[name], people))
    return [_judged(balance, balance.p_value, level) for balance in balances]


def ranked(values: np.ndarray) -> np.ndarray:
    """Ranks along the first axis, with NaN lowest."""
    return stats.rankdata(np.where(np.isnan(values), -np.inf, values), axis=0)


def describe(balance: Balance) -> str:
    """Such as "mains power (A: 0.2; C: 0.01)"."""
    groups = "; ".join(f"{group}: {summary}" for group, summary in balance.summary.items())
    return f"{balance.name.replace('_', ' ')} ({groups})"


def _negligible(name: str, values: np.ndarray, people: People) -> bool:
    return bool(np.ptp([np.median(sample) for sample in people.split(values)]) < _NEGLIGIBLE.get(name, 0))


def _judged(balance: Balance, p_corrected: float, level: float) -> Balance:
    return replace(balance, p_corrected=p_corrected, differs=p_corrected <= level)


def _numeric(name: str, values: np.ndarray, people: People) -> Balance:
    summary = {
        group: "not measured" if np.isnan(sample).all() else f"{np.nanmedian(sample):.3g}"
        for group, sample in zip(people.sides, people.split(values), strict=True)
    }
    ranks = ranked(values)
    if len(set(summary.values())) == 1 and np.ptp(ranks):  # equal medians would hide what differs
        summary = {
            group: f"{median}, mean {np.nanmean(sample):.3g}"
            for (group, median), sample in zip(summary.items(), people.split(values), strict=True)
        }
    return Balance(name, summary, _separation(ranks, people), rank_test(ranks, people)[1], 1.0, False)


def _categorical(name: str, column: pd.Series, people: People) -> Balance:
    indicators = pd.get_dummies(column)
    shares = people.mean(indicators)
    summary = {
        group: ", ".join(
            f"{n:.3g} {category}" for category, n in zip(indicators, sample.sum(axis=0), strict=True)
        )
        for group, sample in zip(people.sides, people.split(shares), strict=True)
    }
    # Pearson's chi-square, up to a factor, against its permutation distribution.
    statistic = explained(shares, people, shares[:, :0], people.shuffles(9999, seed=0)) @ (
        1 - shares.mean(axis=0)
    )
    separation = max(_separation(share, people) for share in shares.T)
    return Balance(name, summary, separation, float(share_at_least(statistic[0], statistic)), 1.0, False)


def _separation(values: np.ndarray, people: People) -> float:
    if people.score is not None:
        return abs(effect_size(values, people, np.empty((len(people), 0)), 0.05).value)
    pairs = combinations(people.split(values), 2)
    return max(abs(cliffs_delta(first, second, people.paired, 0.05).value) for first, second in pairs)
