"""Finding steady lines: sines from mains, railways or devices, which join every channel that they reach."""

import numpy as np
from scipy import fft, ndimage, signal, stats

from lgm.recordings import spans as sp
from lgm.recordings.nuisance.splines import Line, line_curves

FALSE_ALARM_RATE = 0.001  # for each recording and test, were the signals Gaussian
MOST_LINES = 24
WIDEST_HZ = 0.5
SECONDS_JUDGED = 240
# A brain rhythm is a hertz wide or more, so its peak does not stand out from this neighbourhood.
NEIGHBOURHOOD_HZ = 0.5
NEIGHBOURS = (8, 64)  # on either side: the fewest and the most
FEWEST_WINDOWS = 8
_TINY = np.finfo(float).tiny
_LOBE = 2  # the bins on either side that a Hann window spreads a sine over


def find_lines(
    data: np.ndarray, spans: np.ndarray, sfreq: float, within: tuple[float, float]
) -> tuple[Line, ...]:
    """The lines, `within` a range in Hz, of `data` (p, n), which must hold no drift."""
    length = _window_length(spans, sfreq)
    indices = sp.windows(spans, length, max(1, round(SECONDS_JUDGED * sfreq / length)))
    sample = np.take(data, indices.ravel(), axis=1)
    windows = length * (np.arange(len(indices))[:, None] + np.array([0, 1]))
    spacing = sfreq / length
    sample = sample[np.ptp(sample, axis=1) > 0]  # not the reference electrode
    spectra = _spectra(sample, length)
    bins = np.arange(_LOBE, spectra.shape[-1] - _LOBE)
    bins = bins[(within[0] < bins * spacing) & (bins * spacing < within[1])]
    if not (len(bins) and len(sample)):
        return ()
    whitener = _whitener(spectra[:, :, bins[0] : bins[-1] + 1])
    powers = _powers(whitener, spectra)
    # Kept as it was: a removed line leaves a dip, beside which anything would stand out.
    background = powers.mean(axis=1)
    lines: list[Line] = []
    # Looking again finds what a line hid, and the trace of one whose frequency wanders.
    while changed := _account_for(_peaks(powers, background, bins, spacing), lines, spacing):
        for line in changed:
            sample -= line_curves(windows, sfreq, line).fit(sample)
        powers = _powers(whitener, _spectra(sample, length))
    return tuple(sorted(lines))


def _account_for(peaks: list[float], lines: list[Line], spacing: float) -> list[Line]:
    """Add each peak to `lines`, or widen the line that it lies beside. Returns the lines that changed."""
    changed: dict[int, Line] = {}
    for peak in peaks:
        distances = [abs(peak - line.frequency) for line in lines]
        if min(distances, default=np.inf) < WIDEST_HZ / 4 + spacing:
            at = int(np.argmin(distances))
            if at not in changed and lines[at].width < WIDEST_HZ:
                changed[at] = lines[at] = lines[at]._replace(width=2 * lines[at].width)
        elif len(lines) < MOST_LINES:
            lines.append(Line(peak))
            changed[len(lines) - 1] = lines[-1]
    return list(changed.values())


def _window_length(spans: np.ndarray, sfreq: float) -> int:
    """The length of the span that the median sample lies in. The longer, the higher a line stands."""
    lengths = np.sort(np.diff(spans).ravel())
    typical = lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)]
    return fft.prev_fast_len(int(min(typical, SECONDS_JUDGED * sfreq)), real=True)


def _spectra(data: np.ndarray, length: int) -> np.ndarray:
    """(p, K, B) of `data` (p, K × length), under Hann's window."""
    return fft.rfft(
        data.reshape(len(data), data.shape[1] // length, length) * signal.windows.hann(length, sym=False)
    )


def _whitener(spectra: np.ndarray) -> np.ndarray:
    """(p, p) uncorrelated mixtures of the channels, so that a loud shared source hides no line.

    Every frequency of `spectra` (p, K, B) counts alike, or a strong line would be whitened away itself.
    """
    power = np.mean(spectra.real**2 + spectra.imag**2, axis=1) + _TINY
    typical = np.exp(np.log(power).mean(axis=1, keepdims=True))
    levelled = spectra / np.sqrt(typical * np.mean(power / typical, axis=0))[:, None]
    parts = levelled.reshape(len(spectra), -1).view(float)
    variances, directions = np.linalg.eigh(parts @ parts.T / parts.shape[1])
    # The floor keeps the rounding noise in a removed direction small.
    return (directions / np.sqrt(np.maximum(variances, 0) + 1e-4)) @ directions.T / np.sqrt(typical.T)


def _powers(whitener: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    mixed = (whitener @ spectra.reshape(len(spectra), -1).view(float)).view(complex).reshape(spectra.shape)
    return mixed.real**2 + mixed.imag**2 + _TINY


def _peaks(powers: np.ndarray, background: np.ndarray, bins: np.ndarray, spacing: float) -> list[float]:
    """The lines among the `bins` of `powers` (p, K, B), in Hz, the highest over `background` (p, B) first."""
    power = powers.mean(axis=1)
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

    highest_first = np.flatnonzero(is_line)[np.argsort(-heights[is_line])]
    rows, tops = rows[highest_first], tops[highest_first]
    below, middle, above = (np.sqrt(power[rows, tops + step]) for step in (-1, 0, 1))
    places = tops + 2 * (above - below) / (below + 2 * middle + above)  # exact for a sine under Hann's window
    return (places * spacing).tolist()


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
