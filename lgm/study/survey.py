"""The first pass over a cohort: what each recording has to offer, without keeping its samples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from tqdm import tqdm

from lgm.errors import InputError
from lgm.recordings import Cohort
from lgm.recordings.cleaning import clean
from lgm.recordings.loading import check_band, outline
from lgm.recordings.quality import measure_quality
from lgm.recordings.reading import read_signals
from lgm.recordings.signals import Signals
from lgm.spectra.compute import first_segments
from lgm.study.duplicates import fingerprint
from lgm.study.settings import Settings
from lgm.study.workers import count_workers, run_tasks


@dataclass(frozen=True, eq=False)
class Survey:
    """Attributes:
    signals: the cleaned signals' channels and spans. Their data are empty.
    n_samples: the length of the data as read.
    seconds: how much of the clean data fills whole segments.
    """

    signals: Signals
    n_samples: int
    seconds: float
    quality: Mapping[str, float]
    fingerprint: np.ndarray


def survey_cohort(cohort: Cohort, settings: Settings) -> tuple[dict[int, Survey], dict[int, str]]:
    """By row: the surveys, and the reasons of the recordings that cannot be used."""
    tasks = [partial(_survey, source, cohort.sfreq, settings) for source in cohort.sources]
    # The first runs here, so that forked workers inherit the readers that it loads.
    results = chain(run_tasks(tasks[:1], 1), run_tasks(tasks[1:], count_workers(settings.n_jobs, len(tasks))))
    bar = tqdm(results, "Reading", len(tasks), leave=False, unit="recording", disable=not settings.progress)
    found = dict(enumerate(bar))
    surveys = {row: result for row, result in found.items() if isinstance(result, Survey)}
    return surveys, {row: result for row, result in found.items() if isinstance(result, str)}


def _survey(source: Any, sfreq: float | None, settings: Settings) -> Survey | str:
    preprocess = settings.preprocess
    try:
        signals = read_signals(source, sfreq, preprocess)
        check_band(signals, preprocess, settings.fmax)
        signals = clean(signals, preprocess)
        recording = outline(signals, preprocess)
        return Survey(
            replace(signals, data=np.empty((len(signals.channels), 0))),
            signals.data.shape[1],
            first_segments(recording, settings.spectrum, None).size / recording.sfreq,
            measure_quality(signals, recording.reference == "average"),
            fingerprint(signals),
        )
    except Exception as error:
        return as_reason(error)


def as_reason(error: Exception) -> str:
    """One line for the table of excluded recordings."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
