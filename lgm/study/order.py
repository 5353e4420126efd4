"""One order of the copula for a whole study, so that no difference between people comes from it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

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
    rows = list(surveys)
    votes = dict.fromkeys(("last", "linear", "first"), 0)  # a tie goes to the earlier
    for at in np.linspace(0, len(rows) - 1, min(VOTERS, len(rows))).round().astype(int):
        with suppress(InputError):  # the fit will give the reason
            signals = surveyed_signals(
                cohort.sources[rows[at]], cohort.sfreq, surveys[rows[at]], channels, settings
            )
            recording = settings.recording(signals)
            segments = first_segments(recording, settings.spectrum, settings.seconds)
            n_training = count_training(len(segments)) if settings.held_out else len(segments)
            votes[gaussian_scores(recording, segments, n_training, copula).record.order] += 1
    return replace(copula, order=max(votes, key=votes.__getitem__))
