"""The second pass over a cohort: from each recording to its networks, a batch at a time."""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from lgm.devices import is_large
from lgm.errors import FitError, InputError, InvalidFitError
from lgm.network import Network
from lgm.pipeline import with_record
from lgm.progress import ticking
from lgm.recordings import Cohort
from lgm.recordings.formats.reading import read_signals
from lgm.recordings.loading import outline
from lgm.recordings.signals import Signals
from lgm.spectra import BandSummary, Spectra, band_summaries
from lgm.spectra.compute import WIDE_BAND, count_training
from lgm.study.cache import Cache
from lgm.study.settings import Settings
from lgm.study.shelf import Shelf
from lgm.study.stretch import stretch_quality
from lgm.study.survey import Survey, as_reason, check_visible, files_of
from lgm.study.workers import can_fork, count_workers, run_tasks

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

    def shelved(self, shelf: Shelf) -> "Fit":
        by_band = {kind: getattr(self, kind) for kind in ("summaries", "networks", "regions")}
        put: Any = {
            kind: {band: shelf.put(item) for band, item in own.items()} for kind, own in by_band.items()
        }
        return replace(self, **put)


@dataclass(frozen=True)
class _Loaded:
    name: str
    fit: Fit
    training: dict[str, Spectra]
    held_out: dict[str, Spectra]


class _Listed(NamedTuple):
    """One recording as a worker gets it. `files` are those that the study's own machine sees."""

    name: str
    source: Any
    sfreq: float | None
    survey: Survey
    files: list[Path]


def fit_cohort(
    cohort: Cohort, surveys: Mapping[int, Survey], channels: Sequence[str], settings: Settings
) -> tuple[dict[int, Fit], dict[int, str]]:
    """By row: the fits, their results on a `Shelf`, and the reasons of those that could not be fitted."""
    names, sources = cohort.table["recording"], cohort.sources
    batches = [
        {
            row: _Listed(names[row], sources[row], cohort.sfreq, surveys[row], files_of(sources[row]))
            for row in rows
        }
        for rows in _batches(list(surveys), len(channels), settings)
    ]
    caches = Cache.of(settings, settings.estimator), Cache.of(settings, settings.regions)
    loads = [partial(_load_batch, batch, channels, settings) for batch in batches]
    results: Iterator[dict[int, Fit | str]]
    if settings.uses_gpu and not settings.scheduler:
        # Workers make the spectra. Only this process fits, since each would hold a context on the GPU.
        results = (_fit_batch(loaded, settings, *caches) for loaded in settings.run(loads))
    else:
        fit = partial(_fit_batch, settings=settings, cache=caches[0], region_cache=caches[1])
        spare = count_workers(settings.n_jobs) if len(loads) == 1 and not settings.scheduler else 1
        results = settings.run([partial(_chained, load, partial(fit, n_workers=spare)) for load in loads])
    found: dict[int, Fit | str] = {}
    shelf = Shelf()
    with (
        tqdm(
            desc="Fitting",
            total=len(surveys),
            leave=False,
            unit="recording",
            smoothing=0,
            disable=not settings.progress,
        ) as bar,
        ticking(bar),
    ):
        for batch in results:
            found |= {row: one.shelved(shelf) if isinstance(one, Fit) else one for row, one in batch.items()}
            bar.update(len(batch))
    fits = {row: result for row, result in sorted(found.items()) if isinstance(result, Fit)}
    return fits, {row: result for row, result in found.items() if isinstance(result, str)}


def _chained(first: Callable[[], Any], then: Callable[[Any], dict[int, Fit | str]]) -> dict[int, Fit | str]:
    return then(first())


def _batches(rows: list[int], n_channels: int, settings: Settings) -> list[list[int]]:
    """Even batches within the memory budget, equally many for each worker."""
    bandwidth = sum(fmax - fmin for fmin, fmax in {*settings.bands.values(), WIDE_BAND})
    # Three tapers, with and without the copula; and a solver's matrices, in about six blocks a band.
    coefficients = 6 * (settings.seconds or 0) * bandwidth * n_channels
    working_matrices = 20 * 6 * len(settings.bands) * n_channels**2
    size = int(np.clip(BATCH_BYTES / (16 * (coefficients + working_matrices)), 1, MAX_BATCH))
    # A cluster's size is not known, and a batch of large recordings saves nothing.
    if settings.scheduler or (is_large(n_channels, "cpu") and not settings.uses_gpu):
        size = 1
    n_workers = count_workers(settings.n_jobs)
    count = min(len(rows), n_workers * math.ceil(len(rows) / size / n_workers))
    return [batch.tolist() for batch in np.array_split(rows, count)]


def _load_batch(
    batch: Mapping[int, _Listed], channels: Sequence[str], settings: Settings
) -> tuple[dict[int, _Loaded], dict[int, str]]:
    """By row: the spectra, and the reasons of the recordings that have none."""
    loaded = {}
    refused: dict[int, str] = {}
    for row, one in batch.items():
        check_visible(one.files)
        with _refusal_kept(refused, row, f"Computing the spectra of {one.name}"):
            loaded[row] = _load(one, channels, settings)
    return loaded, refused


def _fit_batch(
    batch: tuple[dict[int, _Loaded], dict[int, str]],
    settings: Settings,
    cache: Cache,
    region_cache: Cache,
    n_workers: int = 1,
) -> dict[int, Fit | str]:
    """A lone batch shares its bands among `n_workers`."""
    loaded, refused = batch
    for item in loaded.values():
        cached = {band: cache.get(key) for band, key in item.fit.digests.items()}
        item.fit.networks = {
            band: with_record(net, item.training[band]) for band, net in cached.items() if net
        }
        item.fit.n_cached = len(item.fit.networks)
    try:
        _complete(list(loaded.values()), settings, cache, n_workers)
        together = None
    except Exception as error:
        together = as_reason(error)
    if together is not None:
        # One by one, to learn whom it concerns.
        estimator = type(settings.estimator).__name__
        for row, item in loaded.items():
            with _refusal_kept(refused, row, f"Fitting {item.name} with {estimator}"):
                _complete([item], settings, cache)
        if not refused.keys() & loaded.keys():
            warnings.warn(f"{estimator} fits recordings only one by one. Together: {together}", stacklevel=2)
    for row, item in loaded.items():
        reasons: dict[int, str] = {}
        with _refusal_kept(reasons, row, f"Fitting the regions of {item.name}"):
            _add_regions(item, settings, region_cache)
        item.fit.no_regions = f"{item.name}: {reasons[row]}" if reasons else None
    return {row: refused.get(row) or loaded[row].fit for row in sorted(loaded.keys() | refused.keys())}


@contextmanager
def _refusal_kept(refused: dict[int, str], row: int, step: str) -> Iterator[None]:
    """A refusal costs its recording. Any other error stops the study: a bug must not choose the sample."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, InputError) or isinstance(error, InvalidFitError):
            raise FitError(f"{step} failed. {as_reason(error)}") from error
        refused[row] = as_reason(error)


def _load(one: _Listed, channels: Sequence[str], settings: Settings) -> _Loaded:
    signals = surveyed_signals(one.source, one.sfreq, one.survey, channels, settings)
    outlined = outline(signals, settings.preprocess)
    assert settings.seconds is not None
    segments = settings.spectrum.segments(outlined)[: round(settings.seconds / one.survey.segment_seconds)]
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
    return _Loaded(one.name, fit, training, held_out)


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


def _complete(batch: Sequence[_Loaded], settings: Settings, cache: Cache, n_workers: int = 1) -> None:
    """Fit the networks that these recordings still lack, and score the held-out data."""
    todo = [(item, band) for item in batch for band in settings.bands if band not in item.fit.networks]
    spectra = [item.training[band] for item, band in todo]
    calls = [[one] for one in spectra] if n_workers > 1 and can_fork() else [spectra]
    results = run_tasks([partial(_networks, some, settings) for some in calls], n_workers)
    for (item, band), (network, seconds) in zip(todo, chain.from_iterable(results), strict=True):
        cache.put(item.fit.digests[band], network)
        item.fit.networks[band] = network
        item.fit.seconds += seconds
    for item in batch:
        for band, part in item.held_out.items():
            network = item.fit.networks[band]
            item.fit.held_out[band] = network.log_likelihood(part) if network.has_precision else np.nan


def _networks(spectra: Sequence[Spectra], settings: Settings) -> list[tuple[Network, float]]:
    """From one call of the estimator, each with its share of that call's seconds."""
    started = time.perf_counter()
    networks = settings.fits(spectra)
    seconds = (time.perf_counter() - started) / max(len(spectra), 1)
    return [(settings.completed(*pair), seconds) for pair in zip(networks, spectra, strict=True)]


def _add_regions(item: _Loaded, settings: Settings, cache: Cache) -> None:
    if settings.regions is None:
        return
    for band, spectra in item.training.items():
        if (network := cache.get(item.fit.digests[band])) is None:
            [network] = settings.regions.fit([spectra])
            cache.put(item.fit.digests[band], network)
        item.fit.regions[band] = with_record(network, spectra)
