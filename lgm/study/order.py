"""One order of the copula for a whole study, so that no difference between people comes from it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lgm.errors import InputError
from lgm.recordings import Cohort
from lgm.spectra.compute import count_training, first_segments
from lgm.spectra.copula import Copula, GaussianCopula
from lgm.spectra.scores import gaussian_scores
from lgm.study.fitting import surveyed_signals
from lgm.study.settings import Settings
from lgm.study.survey import Survey

VOTERS = 9


def common_copula(
    cohort: Cohort, surveys: Mapping[int, Survey], channels: Sequence[str], settings: Settings
) -> Copula:
    """The copula with the order that most of a few recordings, spread over the cohort, choose."""
    copula = settings.copula
    if not isinstance(copula, GaussianCopula) or copula.order != "auto":
        return copula
    spread = np.linspace(0, len(surveys) - 1, min(VOTERS, len(surveys))).round().astype(int)
    tasks = [
        partial(_vote, cohort.sources[row], cohort.sfreq, surveys[row], channels, settings)
        for row in np.array(list(surveys))[spread]
    ]
    votes = list(settings.run(tasks))
    return replace(
        copula, order=max(("last", "linear", "first"), key=votes.count)
    )  # a tie goes to the earlier


def _vote(
    source: Any, sfreq: float | None, survey: Survey, channels: Sequence[str], settings: Settings
) -> str | None:
    try:
        recording = settings.recording(surveyed_signals(source, sfreq, survey, channels, settings))
        segments = first_segments(recording, settings.spectrum, settings.seconds)
        n_training = count_training(len(segments)) if settings.held_out else len(segments)
        return gaussian_scores(recording, segments, n_training, settings.copula).record.order
    except InputError:  # the fit will give the reason
        return None
