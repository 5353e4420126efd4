"""MNE's FIR filters, applied to one span at a time so that its ends stay clean."""

from dataclasses import dataclass
from functools import lru_cache, reduce

import mne
import numpy as np
from scipy import fft

MAINS = (50.0, 60.0)
_MAINS_ERRORS = np.linspace(-0.2, 0.2, 5)
_WAVE_SIZE = 5
_VALUES_AT_ONCE = 2**18


@dataclass(frozen=True)
class BandPass:
    """A zero-phase filter. An edge that is None, or that the Nyquist frequency makes moot, is left open.

    Attributes:
        drift: the highest frequency that the high-pass stops fully; half its edge by default.
    """

    sfreq: float
    highpass: float | None
    lowpass: float | None
    notch: tuple[float, ...] = ()
    drift: float | None = None

    @property
    def stopped(self) -> float:
        return self.drift or (self.highpass or 1) / 2

    @property
    def has_lowpass(self) -> bool:
        return bool(self.lowpass and self.lowpass < 0.98 * self.sfreq / 2)

    @property
    def stop_band(self) -> float:
        """The frequency above which the low-pass lets nothing through."""
        nyquist = self.sfreq / 2
        if not (self.lowpass and self.has_lowpass):
            return nyquist
        # MNE's own transition, a quarter of the edge, would let a tenth of the mains through.
        room = min([line - 2 - self.lowpass for line in MAINS if line > self.lowpass], default=np.inf)
        return min(self.lowpass + min(max(room, 1), self.lowpass / 4), nyquist)

    def __call__(self, span: np.ndarray, *, in_place: bool = False) -> np.ndarray:
        """Filter (p, n) continuous samples."""
        taps = _taps(self)
        if len(taps) == 1:
            return span
        n, reach = span.shape[1], len(taps) // 2
        size = fft.next_fast_len(n + 2 * reach, real=True)
        response = fft.rfft(taps, size)
        filtered = span if in_place else np.empty_like(span)
        step = max(1, _VALUES_AT_ONCE // size)
        for first in range(0, len(span), step):
            rows = span[first : first + step]
            if self.highpass:
                rows = rows - rows.mean(axis=1, keepdims=True)
            before, after = self._continue(rows, reach)[:, ::-1], self._continue(rows[:, ::-1], reach)
            spectrum = fft.rfft(np.hstack([before, rows, after]), size) * response
            filtered[first : first + step] = fft.irfft(spectrum, size)[:, 2 * reach : 2 * reach + n]
        return filtered

    def _continue(self, rows: np.ndarray, reach: int) -> np.ndarray:
        """x(−1), ..., x(−reach): the mirror image of x, except that a drift and a mains line run on.

        A plain mirror breaks both, and the break rings into the pass band. With g the fitted drift
        and line, x(−t) = x(t) − (g(t) − g(−t)).
        """
        n = rows.shape[1]
        fitted, mirrored = min(n, max(round(self.sfreq / self.stopped), 2)), min(n - 1, reach)
        fit, odd_part = _nuisance_model(self, fitted, mirrored)
        image = rows[:, 1 : mirrored + 1] - rows[:, :fitted] @ fit @ odd_part
        if mirrored == reach:
            return image
        # A short span's image is held at its last level. One sample, held, would be loud and slow noise.
        return np.pad(image, ((0, 0), (0, reach - mirrored)), mode="mean", stat_length=max(1, n // 4))


def filter_and_reference(
    data: np.ndarray, spans: np.ndarray, band_pass: BandPass, average: bool
) -> np.ndarray:
    """A copy of `data` (p, n), filtered a span at a time and zero between them, less its average if asked."""
    filtered = np.zeros(data.shape)
    for start, stop in spans:
        filtered[:, start:stop] = data[:, start:stop]
        band_pass(filtered[:, start:stop], in_place=True)
    if average:
        filtered -= filtered.mean(axis=0)
    return filtered


@lru_cache(maxsize=64)
def _nuisance_model(band: BandPass, fitted: int, mirrored: int) -> tuple[np.ndarray, np.ndarray]:
    """The fit (fitted, k) of a straight line and of the stopped waves, and g(t) − g(−t), (k, mirrored).

    It is a ridge regression: each wave is expected to be several times as large as the signal.
    """
    aliases = [abs(line - band.sfreq * round(line / band.sfreq)) for line in MAINS]
    lines = sorted({line for line in aliases if band.lowpass and line > band.lowpass} | set(band.notch))
    # In under half a cycle a drift cannot be told from the pass band, which continuing it would amplify.
    n_drifts = 10 if fitted >= band.sfreq / band.stopped / 2 else 0
    freqs = np.append(np.linspace(0.1, 1, n_drifts) * band.stopped, np.add.outer(lines, _MAINS_ERRORS))

    def basis(samples: np.ndarray) -> np.ndarray:
        phases = 2 * np.pi * np.outer(freqs, samples / band.sfreq)
        straight = 1e3 * np.array([np.ones(len(samples)), samples / fitted])
        return np.vstack([straight, _WAVE_SIZE * np.sin(phases), _WAVE_SIZE * np.cos(phases)])

    u, singular, vt = np.linalg.svd(basis(np.arange(fitted)).T, full_matrices=False)
    ahead = np.arange(1, mirrored + 1)
    return u * (singular / (singular**2 + 1)), vt @ (basis(ahead) - basis(-ahead))


@lru_cache(maxsize=16)
def _taps(band: BandPass) -> np.ndarray:
    def design(low: float | None, high: float | None, **transitions: float) -> np.ndarray:
        return mne.filter.create_filter(None, band.sfreq, low, high, verbose="error", **transitions)

    nyquist = band.sfreq / 2
    parts = []
    if band.highpass and band.highpass < nyquist:
        width = band.highpass - band.stopped
        parts.append(design(band.highpass, None, l_trans_bandwidth=width))
    if band.lowpass and band.has_lowpass:
        parts.append(design(None, band.lowpass, h_trans_bandwidth=band.stop_band - band.lowpass))
    parts += [
        design(line + 1, line - 1, l_trans_bandwidth=0.5, h_trans_bandwidth=0.5)
        for line in band.notch
        if 1 < line < nyquist - 1
    ]
    return reduce(np.convolve, parts, np.ones(1))
