"""Spectral methods. Each is a set of tapers on disjoint segments, so segments can be resampled freely."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy.signal import windows

from lgm.errors import InputError
from lgm.recordings.recording import Recording


@dataclass(frozen=True)
class Spectrum:
    """What the methods share: cutting a recording into segments, and their Fourier coefficients.

    Attributes:
        n_blocks: the blocks that a band is cut into; None chooses by the amount of data.
        exact_seconds: cut segments of just this length, as a study does to treat its recordings alike.
            None adapts `segment_seconds` to each recording's epochs and gaps.
    """

    segment_seconds: float = 2.0
    n_blocks: int | None = field(default=None, kw_only=True)
    exact_seconds: float | None = field(default=None, kw_only=True, repr=False)
    is_real: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not self.segment_seconds >= 0.25:
            raise InputError(f"segment_seconds must be at least 0.25, not {self.segment_seconds}.")
        if self.n_blocks is not None and not (isinstance(self.n_blocks, int) and self.n_blocks >= 1):
            raise InputError(f"n_blocks must be a whole number from 1, not {self.n_blocks}.")
        if self.exact_seconds is not None and not self.exact_seconds > 0:
            raise InputError(f"exact_seconds must be positive, not {self.exact_seconds}.")

    def tapers(self, length: int, sfreq: float) -> tuple[np.ndarray, float]:
        """Tapers (K, length) of unit energy, and the spacing in Hz of the frequencies they are used at."""
        raise NotImplementedError

    def segments(self, recording: Recording) -> np.ndarray:
        """Sample indices (n, length) of disjoint segments, each inside one of the recording's spans."""
        length = self._segment_length(recording)
        starts = [start for a, b in recording.spans for start in range(a, b - length + 1, length)]
        return np.array(starts, dtype=int)[:, None] + np.arange(length)

    def usable_seconds(self, recording: Recording) -> float:
        return self.segments(recording).size / recording.sfreq

    def basis(self, length: int, sfreq: float, fmin: float, fmax: float) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies (B,) in the range, and the tapered waves (K, B, length) that give the coefficients."""
        tapers, spacing = self.tapers(length, sfreq)
        freqs = spacing * np.arange(1, np.ceil(sfreq / 2 / spacing - 1e-9))
        freqs = freqs[within(freqs, (fmin, fmax))]
        waves = np.exp(-2j * np.pi * np.outer(freqs, np.arange(length) / sfreq))
        return freqs, tapers[:, None] * waves

    def _segment_length(self, recording: Recording) -> int:
        """`segment_seconds`; for epochs the nearest length that fills one; for a few short spans, half."""
        if self.exact_seconds is not None:
            # Rounded down, so that it fits the epoch that it came from at any rate.
            return max(1, int(self.exact_seconds * recording.sfreq + 1e-6))
        target = round(self.segment_seconds * recording.sfreq)
        lengths, counts = np.unique(np.diff(recording.spans), return_counts=True)
        if counts.size and counts.max() >= max(3, counts.sum() / 2):
            epoch = int(lengths[counts.argmax()])
            if recording.sfreq / 4 <= epoch <= 4 * target:
                return epoch // max(1, round(epoch / target))
        too_broken = counts @ (lengths // target) < 2 <= counts @ lengths / target
        return target // 2 if too_broken else target


@dataclass(frozen=True)
class Multitaper(Spectrum):
    """Slepian tapers, which smooth over ± `time_bandwidth` / `segment_seconds` Hz.

        net = lgm.fit(raw, spectrum=lgm.Multitaper(segment_seconds=4))

    Thomson, Proc IEEE 70:1055, 1982.

    Attributes:
        segment_seconds: the length of the segments that the recording is cut into.
        n_blocks: how many blocks of frequencies a band has. By default the amount of data decides.
        time_bandwidth: NW, which gives 2NW − 1 tapers.
    """

    time_bandwidth: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.time_bandwidth <= 10:
            raise InputError(f"time_bandwidth must be from 1 to 10, not {self.time_bandwidth}.")

    def tapers(self, length: int, sfreq: float) -> tuple[np.ndarray, float]:
        n_tapers = int(2 * self.time_bandwidth) - 1
        return windows.dpss(length, self.time_bandwidth, n_tapers), sfreq / length


@dataclass(frozen=True)
class Welch(Spectrum):
    """Hann windows of `window_seconds` that overlap by half within each segment.

        net = lgm.fit(raw, spectrum=lgm.Welch(window_seconds=2))

    Welch, IEEE Trans Audio Electroacoust 15:70, 1967.

    Attributes:
        segment_seconds, n_blocks: as for `Multitaper`.
        window_seconds: its inverse is the spacing of the frequencies.
    """

    segment_seconds: float = 4.0
    window_seconds: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0.1 <= self.window_seconds <= self.segment_seconds:
            raise InputError(
                f"window_seconds must be from 0.1 to segment_seconds, not {self.window_seconds}."
            )

    def tapers(self, length: int, sfreq: float) -> tuple[np.ndarray, float]:
        width = min(length, round(self.window_seconds * sfreq))
        hann = windows.hann(width, sym=False)
        padded = np.pad(hann / np.linalg.norm(hann), (0, length - width))
        starts = range(0, length - width + 1, width // 2)
        return np.stack([np.roll(padded, start) for start in starts]), sfreq / width


@dataclass(frozen=True)
class TimeDomain(Spectrum):
    """The covariance of the band-limited signals as one real block, for the models that ignore time.

    By Parseval's theorem it is the real part of the untapered cross-spectrum, summed over the band.

        net = lgm.fit(raw, spectrum=lgm.TimeDomain())

    Attributes:
        segment_seconds: as for `Multitaper`.
    """

    n_blocks: int | None = field(default=1, init=False)
    is_real: ClassVar[bool] = True

    def tapers(self, length: int, sfreq: float) -> tuple[np.ndarray, float]:
        return np.full((1, length), length**-0.5), sfreq / length


def within(freqs: np.ndarray, band: tuple[float, float]) -> np.ndarray:
    """Which frequencies lie in the band, ends included."""
    return (freqs >= band[0] - 1e-9) & (freqs <= band[1] + 1e-9)


def fourier_coefficients(segments: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Coefficients (n, K, B, p) of `segments` (p, n, length), less their means, on `basis` (K, B, length)."""
    waves = basis.reshape(-1, basis.shape[-1])
    waves = np.ascontiguousarray((waves - waves.mean(axis=1, keepdims=True)).T)
    # One real product, on interleaved real and imaginary parts, is half the work of a complex one.
    coefficients = (segments.reshape(-1, len(waves)) @ waves.view(float)).view(complex)
    return np.moveaxis(coefficients.reshape(*segments.shape[:2], *basis.shape[:2]), 0, -1)


def effective_samples(basis: np.ndarray) -> float:
    """How many independent samples the coefficients on `basis` (K, B, length) are worth.

    Their mean square has the variance of a mean of (tr G)² / ‖G‖² independent ones, G being the Gram matrix.
    """
    waves = basis.reshape(-1, basis.shape[-1])
    gram = waves @ waves.conj().T
    return float(np.trace(gram).real ** 2 / np.linalg.norm(gram) ** 2)
