"""Intervals for shares, areas under the curve and shifts. Each covers 1 − level.

SciPy's take whole counts and raw samples. These must also take an effective n and an adjusted effect.
"""

import numpy as np
from scipy import optimize, stats

from lgm.evaluation.results import Estimate


def wilson(share: float, n: float, level: float) -> Estimate:
    """Wilson's score interval for a share of n."""
    z2 = stats.norm.isf(level / 2) ** 2 / n
    middle, margin = share + z2 / 2, np.sqrt(z2 * share * (1 - share) + z2**2 / 4)
    low, high = np.clip([(middle - margin) / (1 + z2), (middle + margin) / (1 + z2)], 0, 1)
    return Estimate(float(share), float(min(low, share)), float(max(high, share)))


def widened(level: float, inflation: float) -> float:
    """The level at which an interval allows for a variance that is `inflation` times its own."""
    return float(2 * stats.norm.sf(stats.norm.isf(level / 2) * np.sqrt(inflation)))


def mean_of(estimates: list[Estimate]) -> Estimate:
    """The mean of independent estimates, with their margins added in quadrature on each side."""
    value, low, high = np.array(estimates).T
    below, above = (np.linalg.norm(bound - value) / len(value) for bound in (low, high))
    return Estimate(float(value.mean()), float(value.mean() - below), float(value.mean() + above))


def area_under_curve(first: np.ndarray, second: np.ndarray, level: float) -> Estimate:
    """P(first > second) + P(tie) / 2."""
    area = float(np.sign(first[:, None] - second).mean() + 1) / 2
    return _area_interval(area, len(first), len(second), level)


def _area_interval(area: float, m: float, n: float, level: float) -> Estimate:
    """A score interval, which stays open when the groups separate.

    The variance is Hanley and McNeil's, made symmetric in the two sizes as Newcombe proposed.
    """
    z = stats.norm.isf(level / 2)

    def beyond(a: float) -> float:
        variance = a * (1 - a) * (1 + ((m + n) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))) / (m * n)
        return (area - a) ** 2 - z**2 * variance

    inside = float(np.clip(area, 1e-9, 1 - 1e-9))
    low = optimize.brentq(beyond, 0, inside) if area > 0 else 0.0
    high = optimize.brentq(beyond, inside, 1) if area < 1 else 1.0
    return Estimate(area, low, high)


def cliffs_delta(first: np.ndarray, second: np.ndarray, paired: bool, level: float) -> Estimate:
    """P(first > second) − P(first < second): within a person when paired, else between people."""
    delta = np.sign(first - second if paired else first[:, None] - second).mean()
    return delta_interval(float(delta), len(first), len(second), paired, level)


def delta_interval(delta: float, m: float, n: float, paired: bool, level: float) -> Estimate:
    """The interval of a Cliff's delta between m and n people."""
    share = wilson((delta + 1) / 2, n, level) if paired else _area_interval((delta + 1) / 2, m, n, level)
    return Estimate(*(2 * bound - 1 for bound in share))


def mean_difference(
    first: np.ndarray, second: np.ndarray, paired: bool, level: float, is_count: bool = True
) -> Estimate:
    return Estimate(
        *mean_differences(first[:, None], second[:, None], paired, level, is_count)[:, 0].tolist()
    )


def mean_differences(
    first: np.ndarray, second: np.ndarray, paired: bool, level: float, is_count: bool
) -> np.ndarray:
    """(3, m) the first mean minus the second, for samples (n, m), with Welch's or the paired t interval.

    Counts tie so often that an interval from ranks shrinks to a point. For the same reason a variance is
    never taken for less than one person with a count that is off by one would give.
    """
    samples = [first - second] if paired else [first, second]
    sizes = np.array([[len(sample)] for sample in samples])
    least = 1 / sizes if is_count else np.finfo(float).tiny ** 0.25
    variances = np.maximum([np.var(sample, axis=0, ddof=1) for sample in samples], least) / sizes
    freedom = variances.sum(axis=0) ** 2 / np.sum(variances**2 / (sizes - 1), axis=0)
    margin = stats.t.isf(level / 2, freedom) * np.sqrt(variances.sum(axis=0))
    return first.mean(axis=0) - second.mean(axis=0) + np.outer([0, -1, 1], margin)
