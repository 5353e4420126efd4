"""Finding steady lines: sines from mains, railways or devices, which join every channel that they reach."""

import numpy as np
from scipy import fft, ndimage, signal, stats

from lgm.recordings import spans as sp
from lgm.recordings.splines import line_curves

FALSE_ALARM_RATE = 0.001  # for each recording and test, were the signals Gaussian
MOST_LINES = 24
SECONDS_JUDGED = 240
# A brain rhythm is a hertz wide or more, so its peak does not stand out from this neighbourhood.
NEIGHBOURHOOD_HZ = 0.5
NEIGHBOURS = (8, 64)  # on either side: the fewest and the most
FEWEST_WINDOWS = 8
_LOBE = 2  # the bins on either side that a Hann window spreads a sine over


def find_lines(
    data: np.ndarray, spans: np.ndarray, sfreq: float, within: tuple[float, float]
) -> tuple[float, ...]:
    """The frequencies, `within` a range in Hz, of the lines in `data` (p, n), which must hold no drift."""
    length = _window_length(spans, sfreq)
    indices = sp.windows(spans, length, max(1, round(SECONDS_JUDGED * sfreq / length)))
    sample = _whitened(np.take(data, indices.ravel(), axis=1))
    windows = length * (np.arange(len(indices))[:, None] + np.array([0, 1]))
    spacing = sfreq / length
    lines: list[float] = []
    powers = _periodograms(sample, length)
    # Kept as it was: a removed line leaves a dip, beside which anything would stand out.
    background = powers.mean(axis=1)
    # Looking again finds what a line hid, and the side bands of one whose frequency wanders.
    while new := [
        frequency
        for frequency in _peaks(powers, background, spacing, within)
        if all(abs(frequency - old) > spacing / 2 for old in lines)
    ][: MOST_LINES - len(lines)]:
        for frequency in new:
            sample -= line_curves(windows, sfreq, frequency).fit(sample)
        lines += new
        powers = _periodograms(sample, length)
    return tuple(sorted(lines))


def _window_length(spans: np.ndarray, sfreq: float) -> int:
    """The length of the span that the median sample lies in. The longer, the higher a line stands."""
    lengths = np.sort(np.diff(spans).ravel())
    typical = lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)]
    return fft.prev_fast_len(int(min(typical, SECONDS_JUDGED * sfreq)), real=True)


def _whitened(data: np.ndarray) -> np.ndarray:
    """Uncorrelated mixtures of the channels, so that a loud shared source hides no line."""
    data = data - data.mean(axis=1, keepdims=True)
    covariance = data @ data.T
    scales = np.sqrt(np.maximum(np.diag(covariance), np.finfo(float).tiny))
    variances, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
    # The floor keeps the rounding noise in a removed direction small.
    return ((directions / np.sqrt(np.maximum(variances, 0) + 1e-4)) @ directions.T / scales) @ data


def _periodograms(data: np.ndarray, length: int) -> np.ndarray:
    """(p, K, B) of `data` (p, K × length), under Hann's window."""
    spectra = fft.rfft(data.reshape(len(data), -1, length) * signal.windows.hann(length, sym=False))
    return spectra.real**2 + spectra.imag**2 + np.finfo(float).tiny


def _peaks(
    powers: np.ndarray, background: np.ndarray, spacing: float, within: tuple[float, float]
) -> list[float]:
    """The lines in `powers` (p, K, B), the highest over `background` (p, B) first, in Hz."""
    power = powers.mean(axis=1)
    bins = np.arange(_LOBE, power.shape[1] - _LOBE)
    bins = bins[(within[0] < bins * spacing) & (bins * spacing < within[1])]
    if not len(bins):
        return []
    level = FALSE_ALARM_RATE / (len(power) * len(bins))
    reach = int(np.clip(NEIGHBOURHOOD_HZ / spacing, *NEIGHBOURS))

    limit = _narrow_limit(level, reach) if reach * spacing <= 2 * NEIGHBOURHOOD_HZ else np.inf
    limits = np.where(_is_steady(powers[:, :, bins], level), 2, limit)

    # Medians are slow, so a geometric mean first picks the tops that have a chance.
    rough = np.exp(ndimage.uniform_filter1d(np.log(background), 2 * reach + 1, mode="mirror"))
    is_top = (power[:, bins] > power[:, bins - 1]) & (power[:, bins] >= power[:, bins + 1])
    rows, columns = np.nonzero(is_top & (power[:, bins] > limits / 4 * rough[:, bins]))
    tops = bins[columns]
    padded = np.pad(background, ((0, 0), (reach, reach)), mode="reflect")
    around = padded[rows[:, None], tops[:, None] + np.arange(2 * reach + 1)]
    # The higher side counts, so that the edge of a filter is no peak.
    floor = np.maximum(np.median(around[:, :reach], axis=1), np.median(around[:, reach + 1 :], axis=1))
    heights = power[rows, tops] / floor
    is_line = heights > limits[rows, columns]

    found: list[float] = []
    for _, row, top in sorted(zip(-heights[is_line], rows[is_line], tops[is_line], strict=True)):
        below, middle, above = np.sqrt(power[row, top - 1 : top + 2])
        place = top + 2 * (above - below) / (below + 2 * middle + above)  # exact for a sine under Hann
        if all(abs(place - other) > _LOBE for other in found):
            found.append(place)
    return [float(place * spacing) for place in found]


def _narrow_limit(level: float, reach: int) -> float:
    """How far over the median of its neighbours a periodogram rises by chance, with probability `level`.

    A periodogram is exponential, with the median ln 2. Hann's window leaves half of the 2 × `reach`
    neighbours independent, and their median is worth a mean of half of those: `reach` degrees of freedom.
    Several windows are judged as one, since a burst may put all their power into one.
    """
    return float(stats.f.isf(level, 2, reach) / np.log(2))


def _is_steady(powers: np.ndarray, level: float) -> np.ndarray:
    """(p, B): where `powers` (p, K, B) vary less from window to window than those of noise can.

    Short windows cannot tell a line from a rhythm by its width, but a rhythm waxes and wanes. This is the
    lower tail of Bartlett's test for equal variances.
    """
    n_windows = powers.shape[1]
    if n_windows < FEWEST_WINDOWS:
        return np.zeros((len(powers), powers.shape[2]), bool)
    unevenness = np.log(powers.mean(axis=1)) - np.log(powers).mean(axis=1)
    statistic = 2 * n_windows * unevenness / (1 + (n_windows + 1) / (6 * n_windows))
    return statistic < stats.chi2.ppf(level, n_windows - 1)
