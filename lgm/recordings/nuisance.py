"""Taking drift and lines out by regression, which unlike a filter leaves the other samples unmixed."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from lgm.recordings import spans as sp
from lgm.recordings.filters import BandPass
from lgm.recordings.splines import Curves, drift_curves, line_curves

# Eight rounds leave exp(z) and z³ within 2% of z's variance in the band; the first leaves 15%.
REWEIGHTINGS = 8
_KNOT_SCORES = np.linspace(-2.4, 2.4, 13)
_SAMPLES_AT_ONCE = 2**18


def without_lines(
    data: np.ndarray, spans: np.ndarray, band_pass: BandPass, lines: Sequence[float]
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
    data: np.ndarray, spans: np.ndarray, band_pass: BandPass, lines: Sequence[float]
) -> np.ndarray:
    """The samples (p, m) in `spans` less their drift and `lines`, with their ranks disturbed least.

    In x = g(z) + drift, an error δ in the drift moves z by δ / g′(z). So each sample is weighted by the
    squared slope of the map from x to z, and the samples where the marginal is densest decide. The first
    fit is unweighted, so adding a drift to the data changes nothing.
    """
    parts = []
    # Only true drift goes: a higher high-pass runs after the copula.
    highpass = band_pass.highpass and min(band_pass.highpass, 1)
    for batch in sp.batches(spans, _SAMPLES_AT_ONCE):
        rest = np.take(data, sp.samples(batch), axis=1)
        every = _curves(batch, band_pass.sfreq, highpass, lines)
        for curves in 2 * every:
            rest -= curves.fit(rest)
        for _ in range(REWEIGHTINGS if every else 0):
            weights = _squared_slopes(rest)
            for curves in every:
                rest -= curves.fit(rest, weights)
        parts.append(rest)
    return np.hstack(parts)


def _curves(spans: np.ndarray, sfreq: float, highpass: float | None, lines: Sequence[float]) -> list[Curves]:
    drift = [drift_curves(spans, sfreq, highpass)] if highpass else []
    return drift + [line_curves(spans, sfreq, frequency) for frequency in lines]


def _squared_slopes(data: np.ndarray) -> np.ndarray:
    """(p, n): (dz/dx)² at each sample, from the spacing of the quantiles, with a mean of 1 in each row."""
    knots = np.sort(data)[:, (ndtr(_KNOT_SCORES) * data.shape[1]).astype(int)]
    weights = np.ones(data.shape)
    for row, quantiles, weight in zip(data, knots, weights, strict=True):
        if (spread := quantiles[-1] - quantiles[0]) > 0:
            widths = np.diff(quantiles) / spread + 1e-4  # tied values have no width
            weight[:] = np.interp(row, (quantiles[1:] + quantiles[:-1]) / 2, widths**-2)
    return weights / weights.mean(axis=1, keepdims=True)
