"""From a recording to the spectra of its bands."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from lgm.errors import InputError
from lgm.recordings.preprocess import as_list, check_highest, check_lowest
from lgm.recordings.recording import Recording
from lgm.spectra.copula import Copula, GaussianCopula
from lgm.spectra.leakage import check_held, empty_frequencies
from lgm.spectra.methods import Multitaper, Spectrum, effective_samples, fourier_coefficients, within
from lgm.spectra.resolution import check_resolved, checked_counts
from lgm.spectra.scores import gaussian_scores
from lgm.spectra.spectra import Spectra
from lgm.spectra.subspace import find_subspace
from lgm.spectra.weights import level_weights

Bands = Mapping[str, tuple[float, float]]

MAX_BLOCKS = 12
MIN_BLOCK_HZ = 2.0
MIN_SEGMENTS = 2
HELD_OUT_SHARE = 0.25
WIDE_BAND = (4.0, 30.0)


def compute_spectra(
    recording: Recording,
    bands: Bands,
    *,
    copula: Copula | None = None,
    spectrum: Spectrum | None = None,
    seconds: float | None = None,
) -> dict[str, Spectra]:
    """The spectra of each band, from one pass of the copula and of the Fourier transform.

    The defaults are the Gaussian copula and multitaper. `seconds` keeps only that much, from the start.

        spectra = lgm.compute_spectra(recording, {"alpha": (8, 13)})["alpha"]

    Args:
        recording: from `load_recording`.
        bands: by name, the limits in Hz.
        copula, spectrum: as in `lgm.fit`.
    """
    spectrum = spectrum or Multitaper()
    segments = first_segments(recording, spectrum, seconds)
    return _spectra(recording, segments, len(segments), bands, copula or GaussianCopula(), spectrum)


def split_spectra(
    recording: Recording,
    bands: Bands,
    *,
    copula: Copula | None = None,
    spectrum: Spectrum | None = None,
    seconds: float | None = None,
) -> dict[str, tuple[Spectra, Spectra]]:
    """(training, held-out) spectra of each band. The last quarter of the segments is held out.

    The copula, the removed directions, the blocks and their weights come from the training part alone.

        training, held_out = lgm.split_spectra(recording, {"alpha": (8, 13)})["alpha"]

    The arguments are those of `compute_spectra`.
    """
    spectrum = spectrum or Multitaper()
    segments = first_segments(recording, spectrum, seconds)
    n_training = count_training(len(segments))
    spectra = _spectra(recording, segments, n_training, bands, copula or GaussianCopula(), spectrum)
    training = np.arange(len(segments)) < n_training
    return {name: (whole.take(training), whole.take(~training)) for name, whole in spectra.items()}


def count_training(n_segments: int) -> int:
    """How many segments are fitted when the rest is held out."""
    n_training = n_segments - max(1, round(HELD_OUT_SHARE * n_segments))
    if n_training < MIN_SEGMENTS:
        raise InputError(f"{n_segments} segments are too few to hold one out; at least 3 are needed.")
    return n_training


def first_segments(recording: Recording, spectrum: Spectrum, seconds: float | None) -> np.ndarray:
    """Sample indices (n, length) of the segments that make up the first `seconds` of clean data."""
    segments = spectrum.segments(recording)
    segment_seconds = segments.shape[1] / recording.sfreq
    if seconds is not None:
        segments = segments[: max(0, int(seconds / segment_seconds + 1e-6))]
    if len(segments) < MIN_SEGMENTS:
        raise InputError(
            f"Too little data: {len(segments)} clean, unbroken segment(s) of {segment_seconds:g} s, "
            f"where at least {MIN_SEGMENTS} are needed."
        )
    return segments


def checked_bands(bands: Mapping) -> dict[str, tuple[float, float]]:
    if not bands:
        raise InputError("No frequency band was given.")
    checked = {}
    for name, limits in bands.items():
        try:
            fmin, fmax = map(float, as_list(limits))
        except (TypeError, ValueError):
            raise InputError(f"The band {name} must be two frequencies, not {limits!r}.") from None
        if not 0 <= fmin < fmax:
            raise InputError(f"The band {name}, {fmin:g}-{fmax:g} Hz, must have 0 <= fmin < fmax.")
        check_lowest(f"The lower limit of the band {name}", fmin)
        checked[str(name)] = (fmin, fmax)
    return checked


def check_bands(recording: Recording, bands: Bands) -> None:
    check_highest(max(fmax for _, fmax in checked_bands(bands).values()), recording.sfreq, recording.lowpass)


def count_blocks(bandwidth: float, seconds: float, n_channels: int) -> int:
    """Wide blocks smear lags and colour, narrow ones are noisy: split the samples evenly between the two.

    A block is never narrower than the tapers can resolve, nor left with under two samples a channel.
    """
    samples = bandwidth * seconds
    most = min(MAX_BLOCKS, bandwidth / MIN_BLOCK_HZ, samples / (2 * n_channels))
    return max(1, min(round(np.sqrt(samples / 80)), int(most)))


def _spectra(
    recording: Recording,
    segments: np.ndarray,
    n_training: int,
    bands: Bands,
    copula: Copula,
    spectrum: Spectrum,
) -> dict[str, Spectra]:
    check_bands(recording, bands)
    n_segments, length = segments.shape
    linear, scores, record = gaussian_scores(recording, segments, n_training, copula)
    common_mode = 1 / linear[:, : n_training * length].std(axis=1)
    common_mode /= np.linalg.norm(common_mode)
    training = slice(n_training * length)
    subspace = find_subspace(linear[:, training], scores[:, training], recording.reference == "average")

    data = np.take(recording.data, segments, axis=1)
    scores = scores.reshape(data.shape)
    judged, is_empty = empty_frequencies(data, scores, recording.sfreq)
    check_held(judged, is_empty, list(bands.values()))

    limits = {name: (float(fmin), float(fmax)) for name, (fmin, fmax) in bands.items()}
    wider = {
        name: wide_band
        for name, band in limits.items()
        if not spectrum.is_real and (wide_band := _wider(band, recording, judged[is_empty]))
    }
    needed = np.array([*limits.values(), *wider.values()])
    freqs, basis = spectrum.basis(length, recording.sfreq, needed.min(), needed.max())
    coefficients = fourier_coefficients(scores, basis)
    before_copula = None if spectrum.is_real else fourier_coefficients(data, basis)
    seconds = n_training * length / recording.sfreq

    @cache
    def in_band(fmin: float, fmax: float, n_blocks: int | None) -> Spectra:
        bins = np.flatnonzero(within(freqs, (fmin, fmax)))
        _check_enough(len(bins), (fmin, fmax), seconds, len(data))
        check_resolved(basis[:, bins[:1]], (fmin, fmax), recording.sfreq)
        chosen = np.take(coefficients, bins, axis=2)
        if spectrum.is_real:
            chosen = np.sqrt(2) * np.concatenate([chosen.real, chosen.imag], axis=1)
            bounds, weights = np.array([0, len(bins)]), np.full(len(bins), 1 / len(bins))
            # Coloured signals repeat themselves: strong frequencies outweigh the rest.
            power = np.mean(chosen[:n_training] ** 2, axis=(0, 1))
            share = np.mean(power / power.sum(axis=0), axis=1)
            segment_weights = np.ones(n_segments)
            per_segment = np.array([2 / np.sum(share**2)])
        else:
            n_blocks = min(n_blocks or count_blocks(fmax - fmin, seconds, len(data)), len(bins))
            bounds = np.linspace(0, len(bins), n_blocks + 1).round().astype(int)
            blocks = [bins[start:stop] for start, stop in pairwise(bounds)]
            weights, segment_weights = level_weights(chosen @ subspace.basis, bounds, n_training)
            per_segment = np.array([effective_samples(basis[:, block]) for block in blocks])
        nominal = Spectra(
            coefficients=chosen,
            bin_freqs=freqs[bins],
            bin_weights=weights,
            bounds=bounds,
            samples_per_segment=per_segment,
            segment_weights=segment_weights,
            segment_ids=np.arange(n_segments),
            segment_seconds=length / recording.sfreq,
            band=(fmin, fmax),
            channels=recording.channels,
            subspace=subspace,
            positions=recording.positions,
            record=record,
            sfreq=recording.sfreq if recording.band_pass is None else recording.band_pass.sfreq,
            common_mode=common_mode,
            linear=None if before_copula is None else np.take(before_copula, bins, axis=2),
        )
        per_segment = checked_counts(nominal, n_training) * recording.independent_share
        return replace(nominal, samples_per_segment=per_segment)

    spectra = {name: in_band(*band, spectrum.n_blocks) for name, band in limits.items()}
    for name, band in wider.items():
        with suppress(InputError):  # segments that are too short for it
            wide = in_band(*band, None)
            wide = wide if n_training == n_segments else wide.take(np.arange(n_training))
            spectra[name] = replace(spectra[name], wide=wide)
    return spectra


def _wider(band: tuple[float, float], recording: Recording, empty: np.ndarray) -> tuple[float, float] | None:
    """`WIDE_BAND`, or up to the top of `band`, as far as no filter has emptied it. None if no wider."""
    highpass = recording.band_pass and recording.band_pass.highpass
    low = max(WIDE_BAND[0], highpass or 0, *empty[empty < band[0]])
    high = min(max(WIDE_BAND[1], band[1]), recording.lowpass or recording.sfreq / 2, *empty[empty > band[1]])
    return (float(low), float(high)) if high - low > band[1] - band[0] else None


def _check_enough(n_bins: int, band: tuple[float, float], seconds: float, n_channels: int) -> None:
    name = f"{band[0]:g}-{band[1]:g} Hz"
    if n_bins == 0:
        raise InputError(f"No frequency of the segments falls in {name}. Widen it, or raise segment_seconds.")
    if (band[1] - band[0]) * seconds < n_channels / 4:
        needed = np.ceil(n_channels / 4 / (band[1] - band[0]))
        raise InputError(
            f"Too little data: {n_channels} channels in {name} need {needed:g} s, not {seconds:g}."
        )
