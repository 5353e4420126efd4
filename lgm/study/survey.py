"""The first pass over a cohort: what each recording has to offer."""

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
from lgm.study.workers import can_fork, count_workers, run_tasks

# A cohort this small stays in memory, and is read only once.
KEPT_BYTES = 256e6


@dataclass(frozen=True, eq=False)
class Survey:
    """Attributes:
    signals: the cleaned signals. Their data are empty, unless there was room to keep them.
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
    n_workers = count_workers(settings.n_jobs, len(cohort))
    room = (
        KEPT_BYTES / len(cohort) if n_workers == 1 or can_fork() else 0
    )  # fresh workers would each get a copy
    tasks = [partial(_survey, source, cohort.sfreq, settings, room) for source in cohort.sources]
    # The first runs here, so that forked workers inherit the readers that it loads.
    results = chain(run_tasks(tasks[:1], 1), run_tasks(tasks[1:], n_workers))
    bar = tqdm(results, "Reading", len(tasks), leave=False, unit="recording", disable=not settings.progress)
    found = dict(enumerate(bar))
    surveys = {row: result for row, result in found.items() if isinstance(result, Survey)}
    return surveys, {row: result for row, result in found.items() if isinstance(result, str)}


def _survey(source: Any, sfreq: float | None, settings: Settings, room: float) -> Survey | str:
    preprocess = settings.preprocess
    try:
        signals = read_signals(source, sfreq, preprocess)
        check_band(signals, preprocess, settings.fmax)
        signals = clean(signals, preprocess)
        recording = outline(signals, preprocess)
        return Survey(
            signals
            if signals.data.nbytes <= room
            else replace(signals, data=np.empty((len(signals.channels), 0))),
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
