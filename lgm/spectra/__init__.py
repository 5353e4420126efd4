"""Spectral matrices of a recording, in blocks of neighbouring frequencies."""

from lgm.spectra.compute import compute_spectra, split_spectra
from lgm.spectra.methods import Multitaper, Spectrum, TimeDomain, Welch
from lgm.spectra.spectra import Spectra
from lgm.spectra.subspace import Subspace
from lgm.spectra.summaries import BandSummary, band_summaries

__all__ = [
    "BandSummary",
    "Multitaper",
    "Spectra",
    "Spectrum",
    "Subspace",
    "TimeDomain",
    "Welch",
    "band_summaries",
    "compute_spectra",
    "split_spectra",
]
