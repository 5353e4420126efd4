"""From a recording to Gaussian scores, in the order that its marginals call for.

Ranks undo a rising function of each channel only where it acted last. So they come first if the recorded
channels were bent one by one, and last otherwise. Under a loud shared source the marginals are the
source's, and ranks would make hidden variables of its powers: the scores stay linear.
"""

from typing import NamedTuple

import numpy as np

from lgm.copula import Copula, GaussianCopula, NoCopula
from lgm.errors import InputError
from lgm.recordings import spans as sp
from lgm.recordings.filters import BandPass, filter_and_reference
from lgm.recordings.lines import find_lines
from lgm.recordings.nuisance import without_nuisance
from lgm.recordings.recording import Recording
from lgm.spectra.marginals import Ranking
from lgm.spectra.preparation import Preparation

# Ranks come first only for this much more likelihood, in nats a value: a tenth less unexplained variance.
CLEAR_GAIN = 0.05
# Ranks must not change the whitened signals by more than their own size,
MAX_DISTORTION = 1.0
# nor be those of a source with four times the amplitude of everything else together.
MAX_DOMINANCE = 16.0


class Scored(NamedTuple):
    """Attributes:
    linear: (p, n) the referenced signals in which removed directions are still exactly removed.
    scores: (p, n).
    """

    linear: np.ndarray
    scores: np.ndarray
    preparation: Preparation


def gaussian_scores(recording: Recording, segments: np.ndarray, n_training: int, copula: Copula) -> Scored:
    """The scores of the samples in `segments` (k, length), end to end. The first `n_training` decide."""
    data, m = np.take(recording.data, segments.ravel(), axis=1), segments[:n_training].size
    _check_varies(data[:, :m], recording.channels)
    training = data[:, :m] if n_training < len(segments) else None

    def in_order(order: str) -> Scored:
        scores = (NoCopula() if order == "linear" else copula).scores(data, training)
        return Scored(data, scores, _preparation(recording, order, recording.lines))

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
    if gain > CLEAR_GAIN / 2 and _has_unfiltered(recording):
        first, first_gain = _copula_first(recording, segments, n_training, copula)
        if first_gain > gain + CLEAR_GAIN:
            return first
    is_harmed = ranking.distortion() > MAX_DISTORTION or ranking.dominance() > MAX_DOMINANCE
    return in_order("linear") if is_harmed else last


def _check_varies(data: np.ndarray, channels: tuple[str, ...]) -> None:
    spread = np.ptp(data, axis=1)
    unusable = [name for name, size in zip(channels, spread, strict=True) if not 0 < size < np.inf]
    if unusable:
        raise InputError(f"Constant or not finite in the analysed segments: {', '.join(unusable)}.")


def _has_unfiltered(recording: Recording) -> bool:
    return recording.unfiltered is not None and recording.unfiltered.belongs_to(recording.data)


def _copula_first(
    recording: Recording, segments: np.ndarray, n_training: int, copula: Copula
) -> tuple[Scored, float]:
    """Regress out drift and lines, take ranks, then filter and reference the scores. Also the ranks' gain."""
    unfiltered, band_pass = recording.unfiltered, recording.band_pass
    assert unfiltered is not None and band_pass is not None
    training_end, end = segments[n_training - 1, -1] + 1, segments[-1, -1] + 1
    spans, held_out = (
        sp.at_least(np.clip(recording.spans, *ends), 1) for ends in ((0, training_end), (training_end, end))
    )
    # Here mains, and a line that the reference would cancel, must go too.
    high_pass = BandPass(band_pass.sfreq, band_pass.highpass or 1, None)
    sought = (band_pass.stop_band if unfiltered.keep_lines else high_pass.stopped, band_pass.sfreq / 2)
    lines = find_lines(
        filter_and_reference(unfiltered.data, spans, high_pass, False), spans, band_pass.sfreq, sought
    )

    training = without_nuisance(unfiltered.data, spans, band_pass, lines)
    ranked = np.zeros(unfiltered.data.shape)
    ranked[:, sp.samples(spans)] = training_scores = copula.scores(training)
    if len(held_out):
        rest = without_nuisance(unfiltered.data, held_out, band_pass, lines)
        ranked[:, sp.samples(held_out)] = copula.scores(rest, training)
    ranked = filter_and_reference(
        ranked, np.vstack([spans, held_out]), band_pass, recording.reference == "average"
    )
    scores = np.take(ranked, segments.ravel(), axis=1)
    gain = Ranking(training, training_scores, recording.sfreq).gain()
    return Scored(scores, scores, _preparation(recording, "first", lines)), gain


def _preparation(recording: Recording, order: str, lines: tuple[float, ...]) -> Preparation:
    used = recording.band_pass or BandPass(recording.sfreq, None, None)
    lowpass = used.lowpass if used.has_lowpass else None
    rounded = tuple(sorted({round(line, 1) for line in lines}))
    return Preparation(order, used.highpass, lowpass, used.notch, rounded, recording.reference)
