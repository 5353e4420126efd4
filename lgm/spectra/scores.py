"""From a recording to Gaussian scores, in the order that its marginals call for.

Ranks undo a rising function of each channel only where it acted last. So they come first if the recorded
channels were bent one by one, and last otherwise. Under a loud shared source the marginals are the
source's, and ranks would make hidden variables of its powers: the scores stay linear.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lgm.errors import InputError
from lgm.recordings import spans as sp
from lgm.recordings.cleaning.evoked import without_evoked
from lgm.recordings.cleaning.filters import BandPass, filter_and_reference
from lgm.recordings.nuisance.lines import find_lines
from lgm.recordings.nuisance.removal import without_nuisance
from lgm.recordings.nuisance.splines import Line
from lgm.recordings.recording import Recording
from lgm.recordings.unfiltered import Unfiltered
from lgm.spectra.copula import Copula, GaussianCopula, NoCopula
from lgm.spectra.marginals import PAIRING_HZ, SAMPLES_JUDGED, Ranking, skew_beside_source
from lgm.spectra.record import Record
from lgm.spectra.source_search import find_sources, gain_beside_loudest, in_scores
from lgm.spectra.subspace import ROUNDING_VARIANCE

# Real EEG stays under a fifth of this, and false edges begin near it.
MAX_SKEW = 0.5


class Scored(NamedTuple):
    """Attributes:
    linear: (p, n) the referenced signals in which removed directions are still exactly removed.
    scores: (p, n).
    """

    linear: np.ndarray
    scores: np.ndarray
    record: Record


def gaussian_scores(recording: Recording, segments: np.ndarray, n_training: int, copula: Copula) -> Scored:
    """The scores of the samples in `segments` (k, length), end to end. The first `n_training` decide."""
    data, m = np.take(recording.data, segments.ravel(), axis=1), segments[:n_training].size
    _check_varies(data[:, :m], recording.channels)
    training = data[:, :m] if n_training < len(segments) else None

    def in_order(order: str) -> Scored:
        scores = (NoCopula() if order == "linear" else copula).scores(data, training)
        return Scored(data, scores, _record(recording, segments, order, recording.lines, scores))

    if not isinstance(copula, GaussianCopula):
        return in_order("linear" if type(copula) is NoCopula else "last")
    if copula.order == "first":
        if not _has_unfiltered(recording):
            raise InputError("The copula cannot come first: the recording was resampled, or changed later.")
        return _copula_first(recording, segments, n_training, copula)[0]
    if copula.order != "auto":
        return in_order(copula.order)

    last = in_order("last")
    ranking = Ranking(data[:, :m], last.scores[:, :m], recording.sfreq)
    gain = ranking.gain()
    # A bend that matters still shows after the linear steps. Most real EEG ends here, at no further cost.
    if (
        _has_unfiltered(recording)
        and (
            gain > copula.clear_gain / 2
            or gain_beside_loudest(data[:, :m], recording.sfreq, copula.max_sources) > copula.clear_gain
        )
        and _may_come_first(recording, segments[:n_training], copula)
    ):
        first, first_gain = _copula_first(recording, segments, n_training, copula)
        if first_gain > gain + copula.clear_gain:
            return first
    is_harmed = (
        gain < -copula.clear_gain
        or ranking.distortion() > copula.max_distortion
        or ranking.dominance() > copula.max_dominance
    )
    return in_order("linear") if is_harmed else last


def _may_come_first(recording: Recording, segments: np.ndarray, copula: GaussianCopula) -> bool:
    """Whether that order gains half of what it must on the opening stretch of a long recording."""
    opening = segments[: math.ceil(SAMPLES_JUDGED * max(1, recording.sfreq / PAIRING_HZ) / segments.shape[1])]
    if len(segments) < 4 * len(opening):
        return True
    data = np.take(recording.data, opening.ravel(), axis=1)
    gain = Ranking(data, copula.scores(data), recording.sfreq).gain()
    return _copula_first(recording, opening, len(opening), copula)[1] > gain + copula.clear_gain / 2


def _check_varies(data: np.ndarray, channels: tuple[str, ...]) -> None:
    spread = np.ptp(data, axis=1)
    unusable = [name for name, size in zip(channels, spread, strict=True) if not 0 < size < np.inf]
    if unusable:
        raise InputError(f"Constant or not finite in the analysed segments: {', '.join(unusable)}.")


def _has_unfiltered(recording: Recording) -> bool:
    return recording.unfiltered is not None and recording.unfiltered.belongs_to(recording.data)


def _copula_first(
    recording: Recording, segments: np.ndarray, n_training: int, copula: GaussianCopula
) -> tuple[Scored, float]:
    """Regress out drift and lines, take ranks, then run the linear steps on the scores. Also their gain."""
    unfiltered, band_pass = recording.unfiltered, recording.band_pass
    assert unfiltered is not None and band_pass is not None
    signals = unfiltered.signals
    # The evoked response is the mean of all epochs, analysed or not, as in the other orders.
    end = segments[-1, -1] + 1 if signals.trials is None else None
    training_end = segments[n_training - 1, -1] + 1
    training_spans, later_spans = (
        sp.at_least(np.clip(recording.spans, *ends), segments.shape[1])
        for ends in ((0, training_end), (training_end, end))
    )
    lines = _recorded_lines(unfiltered, training_spans, band_pass)
    training, courses = without_nuisance(signals.data, training_spans, band_pass, lines)
    summed = signals.data.sum(axis=0)[sp.samples(training_spans)]
    was_averaged = bool(summed.var() < ROUNDING_VARIANCE * training.var(axis=1).sum())
    average = was_averaged or recording.reference == "average"
    if patterns := find_sources(training, recording.sfreq, was_averaged, copula):
        training, courses = without_nuisance(signals.data, training_spans, band_pass, lines, patterns)
    training_scores = copula.scores(training)
    mixing = in_scores(patterns, training, average)
    ranked = np.zeros(signals.data.shape)
    ranked[:, sp.samples(training_spans)] = training_scores + mixing @ courses
    if len(later_spans):
        later, courses = without_nuisance(signals.data, later_spans, band_pass, lines, patterns)
        ranked[:, sp.samples(later_spans)] = copula.scores(later, training) + mixing @ courses

    spans = np.vstack([training_spans, later_spans])
    ranked = without_evoked(replace(signals, data=ranked, spans=spans)).data
    ranked = filter_and_reference(ranked, spans, band_pass, average)
    scores = np.take(ranked, segments.ravel(), axis=1)
    record = _record(recording, segments, "first", tuple(line.frequency for line in lines), scores)
    record = replace(record, n_added_sources=patterns.sources.shape[1] if patterns else 0)
    return Scored(scores, scores, record), Ranking(training, training_scores, recording.sfreq).gain()


def _recorded_lines(unfiltered: Unfiltered, spans: np.ndarray, band_pass: BandPass) -> tuple[Line, ...]:
    """Ranks that come first also meet the mains, and lines that the reference would cancel."""
    high_pass = BandPass(band_pass.sfreq, band_pass.highpass or 1, None)
    lowest = band_pass.stop_band if unfiltered.keep_lines else high_pass.stopped
    level = filter_and_reference(unfiltered.signals.data, spans, high_pass, average=False)
    return find_lines(level, spans, band_pass.sfreq, (lowest, band_pass.sfreq / 2))


def _record(
    recording: Recording, segments: np.ndarray, order: str, lines: tuple[float, ...], scores: np.ndarray
) -> Record:
    used = recording.band_pass or BandPass(recording.sfreq, None, None)
    return Record(
        channels=recording.channels,
        dropped=dict(recording.dropped),
        cuts=dict(recording.cuts),
        notes=recording.notes,
        highpass=used.highpass,
        lowpass=used.lowpass if used.has_lowpass else None,
        notch=used.notch,
        lines=tuple(sorted({round(line, 1) for line in lines})),
        resampled_to=recording.sfreq if recording.sfreq != used.sfreq else None,
        reference=recording.reference,
        derived=recording.derived,
        without_evoked=bool(recording.independent_share < 1),
        order=order,
        still_skewed=skew_beside_source(scores) > MAX_SKEW,
        segment_times=tuple(recording.timeline.times(segments[:, 0], recording.sfreq).tolist()),
        segment_events=tuple(recording.timeline.events(segments[:, segments.shape[1] // 2])),
    )
