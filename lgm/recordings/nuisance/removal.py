"""Taking drift and lines out by regression, which unlike a filter leaves the other samples unmixed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lgm.recordings import spans as sp
from lgm.recordings.cleaning.filters import BandPass
from lgm.recordings.nuisance.added_sources import ROUNDS as SOURCE_ROUNDS
from lgm.recordings.nuisance.added_sources import Patterns, SourceChain
from lgm.recordings.nuisance.copula_likelihood import derivatives
from lgm.recordings.nuisance.splines import Curves, Line, drift_curves, line_curves

# A fixed number of rounds keeps the result smooth in the data. Momentum halves the number needed.
ROUNDS, MOMENTUM = 10, 0.4
_SAMPLES_AT_ONCE = 2**18


class Separated(NamedTuple):
    """Attributes:
    rest: (p, m) what is to be ranked.
    courses: (k, m) those of the sources that were taken out of it.
    """

    rest: np.ndarray
    courses: np.ndarray


def without_lines(
    data: np.ndarray, spans: np.ndarray, band_pass: BandPass, lines: Sequence[Line]
) -> np.ndarray:
    """A copy of `data` (p, n) less its least-squares `lines`. It is linear, and alike for all channels."""
    data = data.copy()
    for batch in sp.batches(spans, _SAMPLES_AT_ONCE):
        used = sp.samples(batch)
        rest = np.take(data, used, axis=1)
        # A drift is set aside meanwhile, or the ends of a large one would pass for lines.
        drift, *waves = _curves(batch, band_pass.sfreq, band_pass.highpass or 1, lines)
        removed = np.zeros_like(rest)
        for curves in 3 * [drift, *waves]:
            rest -= (fitted := curves.fit(rest))
            if curves is not drift:
                removed += fitted
        data[:, used] -= removed
    return data


def without_nuisance(
    data: np.ndarray,
    spans: np.ndarray,
    band_pass: BandPass,
    lines: Sequence[Line],
    patterns: Patterns | None = None,
) -> Separated:
    """The samples in `spans` less their drift, `lines` and added sources, with their ranks disturbed least.

    Least squares also takes the signals' own slow part, and what it leaves is no longer a rising function
    of a Gaussian. So it is only the start, from which Fisher scoring climbs the copula's likelihood.
    As that start is linear, adding a drift to the data changes nothing.
    """
    parts = []
    # Only true drift goes: a higher high-pass runs after the copula.
    highpass = band_pass.highpass and min(band_pass.highpass, 1)
    for batch in sp.batches(spans, _SAMPLES_AT_ONCE):
        rest = np.take(data, sp.samples(batch), axis=1)
        every = _curves(batch, band_pass.sfreq, highpass, lines)
        for curves in 2 * every:
            rest -= curves.fit(rest)
        varies = np.ptp(rest, axis=1) > 0  # the reference electrode does not
        courses = np.zeros((0, rest.shape[1]))
        if (every or patterns) and varies.any():
            own = patterns and patterns._replace(sources=patterns.sources[varies])
            rest[varies], courses = _most_likely(rest[varies], every, own)
        parts.append((rest, courses))
    return Separated(*(np.hstack(part) for part in zip(*parts, strict=True)))


def _curves(spans: np.ndarray, sfreq: float, highpass: float | None, lines: Sequence[Line]) -> list[Curves]:
    drift = [drift_curves(spans, sfreq, highpass)] if highpass else []
    return drift + [line_curves(spans, sfreq, line) for line in lines]


def _most_likely(data: np.ndarray, every: Sequence[Curves], patterns: Patterns | None) -> Separated:
    """`data` (p, n) less the curves and the sources under which its copula is most likely."""
    chain = SourceChain(data, patterns) if patterns else None
    rest, step, draws = data - chain.added if chain else data, np.zeros_like(data), []
    for turn in range(SOURCE_ROUNDS if chain else ROUNDS):
        at = derivatives(rest)
        # Each channel steps as if the others stood still, which overshoots along a nearly removed direction.
        diagonal = np.sqrt(np.diag(at.precision))
        damping = min(1, 2 / np.linalg.eigvalsh(at.precision / np.outer(diagonal, diagonal))[-1])
        wanted = at.gradient * (damping / at.information)
        weights = at.information / at.information.mean(axis=1, keepdims=True)
        step *= MOMENTUM
        for curves in every:
            wanted -= (fitted := curves.fit(wanted, weights))
            step += fitted
        rest = rest - step
        if chain:
            rest = chain.advance(rest, at)
            if turn >= SOURCE_ROUNDS // 2:
                draws.append(chain.courses.copy())
    courses = np.zeros((0, data.shape[1]))
    if chain:
        courses = np.mean(draws, axis=0)
        rest = rest + chain.columns @ (chain.courses - courses)
    # The likelihood leaves the level open. Tied to the densest part, it is alike in stretches fitted apart.
    return Separated(rest - np.mean(weights * rest, axis=1, keepdims=True), courses)
