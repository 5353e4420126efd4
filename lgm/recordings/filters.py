"""MNE's FIR filters, applied to one span at a time so that its ends stay clean."""

from dataclasses import dataclass
from functools import lru_cache, reduce

import mne
import numpy as np
from scipy import fft

MAINS = (50.0, 60.0)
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
        fitted, mirrored = min(n, max(round(self.sfreq), 32)), min(n - 1, reach)
        fit, odd_part = _nuisance_model(self, fitted, mirrored)
        image = rows[:, 1 : mirrored + 1] - rows[:, :fitted] @ fit @ odd_part
        return image if mirrored == reach else np.pad(image, ((0, 0), (0, reach - mirrored)), mode="edge")


@lru_cache(maxsize=64)
def _nuisance_model(band: BandPass, fitted: int, mirrored: int) -> tuple[np.ndarray, np.ndarray]:
    """The fit (fitted, k) of a parabola and the stopped mains lines, and g(t) − g(−t), (k, mirrored)."""
    aliases = [abs(line - band.sfreq * round(line / band.sfreq)) for line in MAINS]
    lines = {line for line in aliases if band.lowpass and line > band.lowpass} | set(band.notch)

    def basis(samples: np.ndarray) -> np.ndarray:
        t = samples / fitted
        phases = [2 * np.pi * line * samples / band.sfreq for line in sorted(lines)]
        waves = [wave(phase) for phase in phases for wave in (np.sin, np.cos)]
        # The waves times t allow for mains that is slightly off its nominal frequency.
        return np.array([t**0, t, t**2, *waves, *(t * wave for wave in waves)])

    ahead = np.arange(1, mirrored + 1)
    return np.linalg.pinv(basis(np.arange(fitted)), rtol=1e-6), basis(ahead) - basis(-ahead)


@lru_cache(maxsize=16)
def _taps(band: BandPass) -> np.ndarray:
    def design(low: float | None, high: float | None, **transitions: float) -> np.ndarray:
        return mne.filter.create_filter(None, band.sfreq, low, high, verbose="error", **transitions)

    nyquist = band.sfreq / 2
    parts = []
    if band.highpass and band.highpass < nyquist:
        width = band.highpass - (band.drift or band.highpass / 2)
        parts.append(design(band.highpass, None, l_trans_bandwidth=width))
    if band.lowpass and band.lowpass < 0.98 * nyquist:
        # MNE's own transition, a quarter of the edge, would let a tenth of the mains through.
        room = min([line - 2 - band.lowpass for line in MAINS if line > band.lowpass], default=np.inf)
        width = min(max(room, 1), band.lowpass / 4, nyquist - band.lowpass)
        parts.append(design(None, band.lowpass, h_trans_bandwidth=width))
    parts += [
        design(line + 1, line - 1, l_trans_bandwidth=0.5, h_trans_bandwidth=0.5)
        for line in band.notch
        if 1 < line < nyquist - 1
    ]
    return reduce(np.convolve, parts, np.ones(1))
