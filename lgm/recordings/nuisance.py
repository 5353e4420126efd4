"""Taking drift and lines out by regression, which unlike a filter leaves the other samples unmixed."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from lgm.recordings import spans as sp
from lgm.recordings.filters import BandPass
from lgm.recordings.splines import Curves, Line, drift_curves, line_curves

# A fixed number of rounds keeps the result smooth in the data. Momentum halves the number needed.
ROUNDS, MOMENTUM = 10, 0.4
_KNOT_SCORES = np.linspace(-2.6, 2.6, 13)
_SAMPLES_AT_ONCE = 2**18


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
    data: np.ndarray, spans: np.ndarray, band_pass: BandPass, lines: Sequence[Line]
) -> np.ndarray:
    """The samples (p, m) in `spans` less their drift and `lines`, with their ranks disturbed least.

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
        if every and varies.any():
            rest[varies] = _most_likely(rest[varies], every)
        parts.append(rest)
    return np.hstack(parts)


def _curves(spans: np.ndarray, sfreq: float, highpass: float | None, lines: Sequence[Line]) -> list[Curves]:
    drift = [drift_curves(spans, sfreq, highpass)] if highpass else []
    return drift + [line_curves(spans, sfreq, line) for line in lines]


def _most_likely(data: np.ndarray, every: Sequence[Curves]) -> np.ndarray:
    """`data` (p, n) less the curves under which their scores z are most nearly N(0, Ω⁻¹).

    With s = dz/dx, a sample's log-likelihood is −½ zᵀΩz + Σ log sᵢ. Lowering xᵢ raises it by
    sᵢ (Ωz)ᵢ − dsᵢ/dzᵢ, with the information sᵢ² Ωᵢᵢ + (dsᵢ/dzᵢ)². So the densest part of a marginal decides.
    """
    p, n = data.shape
    levels = ndtri(np.arange(1, n + 1) / (n + 1))
    # The slope is measured between quantiles, and these (knots, n) carry it smoothly to every rank.
    middles = (_KNOT_SCORES[1:] + _KNOT_SCORES[:-1]) / 2
    kernels = softmax(-(((levels - middles[:, None]) / np.diff(_KNOT_SCORES)[:, None]) ** 2), axis=0)
    kernel_slopes = np.gradient(kernels, levels, axis=1)
    scores, slopes, bends, step = np.zeros((4, p, n))
    for _ in range(ROUNDS):
        order = np.argsort(data) + n * np.arange(p)[:, None]
        widths = np.diff(data.take(order[:, (ndtr(_KNOT_SCORES) * n).astype(int)]))
        # Tied values have no width.
        knot_slopes = np.diff(_KNOT_SCORES) / (widths + 1e-4 * data.std(axis=1, keepdims=True))
        for values, by_rank in (
            (scores, levels),
            (slopes, knot_slopes @ kernels),
            (bends, knot_slopes @ kernel_slopes),
        ):
            values.ravel()[order] = by_rank

        precision = np.linalg.inv(scores @ scores.T / n + 0.01 * np.eye(p))
        diagonal = np.diag(precision)[:, None]
        gradient = slopes * (precision @ scores) - bends
        information = slopes**2 * diagonal + bends**2
        # Each channel steps as if the others stood still, which overshoots along a nearly removed direction.
        damping = min(1, 2 / np.linalg.eigvalsh(precision / np.sqrt(diagonal * diagonal.T))[-1])
        wanted = (gradient - gradient.mean(axis=1, keepdims=True)) * (damping / information)
        weights = information / information.mean(axis=1, keepdims=True)
        step *= MOMENTUM
        for curves in every:
            wanted -= (fitted := curves.fit(wanted, weights))
            step += fitted
        data = data - step
    # The likelihood leaves the level open. Tied to the densest part, it is alike in stretches fitted apart.
    return data - np.mean(weights * data, axis=1, keepdims=True)
