"""The first pass over a cohort: what each recording has to offer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from lgm.errors import FitError, InputError
from lgm.recordings import Cohort
from lgm.recordings.events import Around
from lgm.recordings.loading import outline
from lgm.recordings.recording import Recording
from lgm.recordings.signals import Signals
from lgm.spectra import Spectrum
from lgm.spectra.compute import first_segments
from lgm.study.duplicates import fingerprint
from lgm.study.settings import Settings
from lgm.study.workers import can_fork, count_workers

# A cohort this small stays in memory, and is read only once.
KEPT_BYTES = 256e6


@dataclass(frozen=True, eq=False)
class Survey:
    """Attributes:
    signals: the cleaned signals. Their data are empty, unless there was room to keep them.
    n_samples: the length of the data as read.
    outline: the recording that the signals will give, without its samples.
    n_segments, segment_seconds: how the clean data are cut.
    """

    signals: Signals
    n_samples: int
    outline: Recording
    n_segments: int
    segment_seconds: float
    fingerprint: pd.Series

    @property
    def seconds(self) -> float:
        """How much of the clean data fills whole segments."""
        return self.n_segments * self.segment_seconds

    def cut_by(self, spectrum: Spectrum) -> "Survey":
        """Under a study's one length. Nominal, so that rounding to each rate cannot set recordings apart."""
        assert spectrum.exact_seconds is not None
        n_segments = len(spectrum.segments(self.outline))
        return replace(self, n_segments=n_segments, segment_seconds=spectrum.exact_seconds)


def survey_cohort(cohort: Cohort, settings: Settings) -> tuple[dict[int, Survey], dict[int, str]]:
    """By row: the surveys, and the reasons of the recordings that cannot be used."""
    is_shared = not settings.scheduler and (can_fork() or count_workers(settings.n_jobs) == 1)
    room = KEPT_BYTES / len(cohort) * is_shared  # other workers would be sent a copy, and send one back
    tasks = [
        partial(_survey, source, cohort.sfreq, settings, room, files_of(source)) for source in cohort.sources
    ]
    # The first runs here, so that forked workers inherit the readers that it loads.
    results = chain((task() for task in tasks[:1]), settings.run(tasks[1:]))
    bar = tqdm(results, "Reading", len(tasks), leave=False, unit="recording", disable=not settings.progress)
    found = dict(enumerate(bar))
    surveys = {row: result for row, result in found.items() if isinstance(result, Survey)}
    return surveys, {row: result for row, result in found.items() if isinstance(result, str)}


def _survey(
    source: Any, sfreq: float | None, settings: Settings, room: float, files: Sequence[Path]
) -> Survey | str:
    check_visible(files)
    try:
        signals = settings.signals(source, sfreq)
        recording = outline(signals, settings.preprocess)
        n_segments, length = first_segments(recording, settings.spectrum, None).shape
        return Survey(
            signals
            if signals.data.nbytes <= room
            else replace(signals, data=np.empty((len(signals.channels), 0))),
            signals.data.shape[1],
            recording,
            n_segments,
            length / recording.sfreq,
            fingerprint(signals),
        )
    except Exception as error:
        return as_reason(error)


def files_of(source: Any) -> list[Path]:
    """The file behind a source, if it has one and this machine sees it."""
    source = source.source if isinstance(source, Around) else source
    paths = [Path(source).expanduser()] if isinstance(source, str | os.PathLike) else []
    return [path for path in paths if os.path.exists(path)]  # noqa: PTH110, since it never raises


def check_visible(files: Sequence[Path]) -> None:
    """What one worker cannot see must end the study, or the machines would choose the sample."""
    for path in files:
        if not path.exists():
            raise FitError(f"A worker cannot see {path}. All machines need the recordings at the same paths.")


def as_reason(error: Exception) -> str:
    """One line for the table of excluded recordings."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
