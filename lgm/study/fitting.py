"""The second pass over a cohort: from each recording to its networks, a batch at a time."""

import math
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from lgm.errors import FitError, InputError, InvalidFitError
from lgm.network import Network
from lgm.pipeline import with_record
from lgm.recordings import Cohort
from lgm.recordings.formats.reading import read_signals
from lgm.recordings.loading import outline
from lgm.recordings.signals import Signals
from lgm.spectra import BandSummary, Spectra, band_summaries
from lgm.spectra.compute import count_training
from lgm.study.cache import Cache
from lgm.study.settings import Settings
from lgm.study.stretch import stretch_quality
from lgm.study.survey import Survey, as_reason
from lgm.study.workers import count_workers, run_tasks

BATCH_BYTES = 200e6
MAX_BATCH = 16  # also the most that a killed worker loses


@dataclass
class Fit:
    """One recording's results, by band. `no_regions` says why it has none, which does not exclude it."""

    summaries: dict[str, BandSummary]
    digests: dict[str, str]
    quality: dict[str, float]
    networks: dict[str, Network] = field(default_factory=dict)
    regions: dict[str, Network] = field(default_factory=dict)
    no_regions: str | None = None
    held_out: dict[str, float] = field(default_factory=dict)
    n_cached: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class _Loaded:
    fit: Fit
    training: dict[str, Spectra]
    held_out: dict[str, Spectra]


def fit_cohort(
    cohort: Cohort, surveys: Mapping[int, Survey], channels: Sequence[str], settings: Settings
) -> tuple[dict[int, Fit], dict[int, str]]:
    """By row: the fits, and the reasons of the recordings that could not be fitted."""
    # Each process on a GPU would hold a context of its own there.
    n_workers = 1 if settings.uses_gpu else count_workers(settings.n_jobs, len(surveys))
    caches = Cache.of(settings, settings.estimator), Cache.of(settings, settings.regions)
    batches = _batches(list(surveys), len(channels), settings, n_workers)
    tasks = [
        partial(_fit_batch, cohort, {row: surveys[row] for row in rows}, channels, settings, *caches)
        for rows in batches
    ]
    found: dict[int, Fit | str] = {}
    with tqdm(
        desc="Fitting", total=len(surveys), leave=False, unit="recording", disable=not settings.progress
    ) as bar:
        for results in run_tasks(tasks, n_workers):
            found |= results
            bar.update(len(results))
    fits = {row: result for row, result in sorted(found.items()) if isinstance(result, Fit)}
    return fits, {row: result for row, result in found.items() if isinstance(result, str)}


def _batches(rows: list[int], n_channels: int, settings: Settings, n_workers: int) -> list[list[int]]:
    """Even batches within the memory budget, equally many for each worker."""
    bandwidth = sum(fmax - fmin for fmin, fmax in settings.bands.values())
    coefficients = (
        6 * (settings.seconds or 0) * bandwidth * n_channels
    )  # three tapers, with and without the copula
    working_matrices = 20 * 6 * len(settings.bands) * n_channels**2  # a solver's, in about six blocks a band
    size = int(np.clip(BATCH_BYTES / (16 * (coefficients + working_matrices)), 1, MAX_BATCH))
    count = min(len(rows), n_workers * math.ceil(len(rows) / size / n_workers))
    return [batch.tolist() for batch in np.array_split(rows, count)]


def _fit_batch(
    cohort: Cohort,
    surveys: Mapping[int, Survey],
    channels: Sequence[str],
    settings: Settings,
    cache: Cache,
    region_cache: Cache,
) -> dict[int, Fit | str]:
    loaded, names = {}, cohort.table["recording"]
    refused: dict[int, str] = {}
    for row, survey in surveys.items():
        with _refusal_kept(refused, row, f"Computing the spectra of {names[row]}"):
            loaded[row] = _load(cohort.sources[row], cohort.sfreq, survey, channels, settings)
    for item in loaded.values():
        cached = {band: cache.get(key) for band, key in item.fit.digests.items()}
        item.fit.networks = {
            band: with_record(net, item.training[band]) for band, net in cached.items() if net
        }
        item.fit.n_cached = len(item.fit.networks)
    try:
        _complete(list(loaded.values()), settings, cache)
        together = None
    except Exception as error:
        together = as_reason(error)
    if together is not None:
        # One by one, to learn whom it concerns.
        estimator = type(settings.estimator).__name__
        for row, item in loaded.items():
            with _refusal_kept(refused, row, f"Fitting {names[row]} with {estimator}"):
                _complete([item], settings, cache)
        if not refused.keys() & loaded.keys():
            warnings.warn(f"{estimator} fits recordings only one by one. Together: {together}", stacklevel=2)
    for row, item in loaded.items():
        reasons: dict[int, str] = {}
        with _refusal_kept(reasons, row, f"Fitting the regions of {names[row]}"):
            _add_regions(item, settings, region_cache)
        item.fit.no_regions = f"{names[row]}: {reasons[row]}" if reasons else None
    return {row: refused[row] if row in refused else loaded[row].fit for row in surveys}


@contextmanager
def _refusal_kept(refused: dict[int, str], row: int, step: str) -> Iterator[None]:
    """A refusal costs its recording. Any other error stops the study: a bug must not choose the sample."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, InputError) or isinstance(error, InvalidFitError):
            raise FitError(f"{step} failed. {as_reason(error)}") from error
        refused[row] = as_reason(error)


def _load(
    source: Any, sfreq: float | None, survey: Survey, channels: Sequence[str], settings: Settings
) -> _Loaded:
    signals = surveyed_signals(source, sfreq, survey, channels, settings)
    outlined = outline(signals, settings.preprocess)
    assert settings.seconds is not None
    segments = settings.spectrum.segments(outlined)[: round(settings.seconds / survey.segment_seconds)]
    fitted = segments[: count_training(len(segments))] if settings.held_out else segments
    quality = stretch_quality(signals, outlined, fitted)

    recording, held_out = settings.recording(signals), {}
    seconds = segments.size / recording.sfreq
    if settings.held_out:
        parts = settings.split_spectra(recording, seconds)
        training, held_out = ({band: pair[k] for band, pair in parts.items()} for k in (0, 1))
    else:
        training = settings.spectra(recording, seconds)
    fit = Fit(
        band_summaries(recording, settings.bands, segments=fitted),
        digests={band: spectra.digest() for band, spectra in training.items()},
        quality={"directions_removed": max(spectra.n_removed for spectra in training.values()), **quality},
    )
    return _Loaded(fit, training, held_out)


def surveyed_signals(
    source: Any, sfreq: float | None, survey: Survey, channels: Sequence[str], settings: Settings
) -> Signals:
    """The survey's cleaned signals, with their samples read again if they were not kept."""
    if survey.signals.data.size:
        data = survey.signals.pick(channels).data.copy()
    else:
        data = read_signals(source, sfreq, settings.preprocess).pick(channels).data
    if data.shape[1] != survey.n_samples:
        raise InputError("The recording changed while the study was running.")
    return replace(survey.signals, data=data, channels=tuple(channels))


def _complete(batch: Sequence[_Loaded], settings: Settings, cache: Cache) -> None:
    """Fit, in one call, the networks that these recordings still lack, and score the held-out data."""
    todo = [(item, band) for item in batch for band in settings.bands if band not in item.fit.networks]
    started = time.perf_counter()
    networks = settings.fits([item.training[band] for item, band in todo])
    elapsed = time.perf_counter() - started
    for (item, band), network in zip(todo, networks, strict=True):
        network = settings.completed(network, item.training[band])
        cache.put(item.fit.digests[band], network)
        item.fit.networks[band] = network
        item.fit.seconds += elapsed / len(todo)
    for item in batch:
        scores = {band: item.fit.networks[band].log_likelihood(part) for band, part in item.held_out.items()}
        item.fit.held_out = scores


def _add_regions(item: _Loaded, settings: Settings, cache: Cache) -> None:
    if settings.regions is None:
        return
    for band, spectra in item.training.items():
        if (network := cache.get(item.fit.digests[band])) is None:
            [network] = settings.regions.fit([spectra])
            cache.put(item.fit.digests[band], network)
        item.fit.regions[band] = with_record(network, spectra)
