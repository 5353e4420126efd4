"""Plain descriptions of a band, before the copula: the baselines that a network has to beat."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from lgm.recordings.recording import Recording
from lgm.spectra.compute import Bands, check_bands, first_segments
from lgm.spectra.methods import Multitaper, fourier_coefficients, within

USUAL_BANDS = {"delta": (1.0, 4.0), "theta": (4.0, 8.0), "alpha": (8.0, 13.0), "beta": (13.0, 30.0)}
TOTAL_POWER_BAND = (1.0, 30.0)


@dataclass(frozen=True, eq=False)
class PowerSpectrum:
    """The `density` (B, p) at `freqs` (B,), in the recording's unit squared per Hz."""

    freqs: np.ndarray
    density: np.ndarray

    def power(self, band: tuple[float, float]) -> np.ndarray:
        """(p,) the integral over a band within `freqs`, wherever its ends fall between them."""
        return make_interp_spline(self.freqs, self.density, k=1).integrate(*band)


@dataclass(frozen=True, eq=False)
class BandSummary:
    """Attributes:
    relative_power: (p,) the band's share of the power at 1-30 Hz, or of a wider range if a band needs it.
    covariance: (p, p) of the band-limited signals, in the recording's unit squared.
    coherence: (p, p) the magnitude of coherency, averaged over the band's frequencies.
    spectrum: the recording's, not the band's: over that whole range, as far as the recording holds it.
    """

    relative_power: np.ndarray
    covariance: np.ndarray
    coherence: np.ndarray
    spectrum: PowerSpectrum


def band_summaries(
    recording: Recording, bands: Bands, *, seconds: float | None = None, segments: np.ndarray | None = None
) -> dict[str, BandSummary]:
    """Multitaper summaries of each band, from the first `seconds` of clean data.

    `segments`, sample indices (n, length), name the data instead: those that a network was fitted to.
    """
    check_bands(recording, bands)
    spectrum = Multitaper()
    if segments is None:
        segments = first_segments(recording, spectrum, seconds)
    ends = [end for band in (*bands.values(), TOTAL_POWER_BAND) for end in band]
    freqs, basis = spectrum.basis(segments.shape[1], recording.sfreq, min(ends), max(ends))
    coefficients = fourier_coefficients(np.take(recording.data, segments, axis=1), basis)
    by_bin = coefficients.transpose(2, 3, 0, 1).reshape(len(freqs), len(recording.channels), -1)
    cross = by_bin @ by_bin.conj().mT * (2 / (by_bin.shape[-1] * segments.shape[1]))
    power = np.einsum("bii->bi", cross).real
    coherence = np.abs(cross) / np.sqrt(power[:, :, None] * power[:, None])
    held = within(freqs, (0, recording.lowpass or np.inf))
    whole = PowerSpectrum(freqs[held], power[held] * segments.shape[1] / recording.sfreq)
    bins = {name: within(freqs, band) for name, band in bands.items()}
    return {
        name: BandSummary(
            power[chosen].sum(axis=0) / power.sum(axis=0),
            cross[chosen].real.sum(axis=0),
            coherence[chosen].mean(axis=0),
            whole,
        )
        for name, chosen in bins.items()
    }
