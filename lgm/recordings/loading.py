"""From a source to a Recording: read, clean, filter, resample and reference."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import mne
import numpy as np

from lgm.recordings.cleaning.evoked import without_evoked
from lgm.recordings.cleaning.filters import MAINS, BandPass, filter_and_reference
from lgm.recordings.cleaning.quality import measure_quality
from lgm.recordings.cleaning.steps import clean
from lgm.recordings.formats.reading import read_signals
from lgm.recordings.nuisance.lines import find_lines
from lgm.recordings.nuisance.removal import without_lines
from lgm.recordings.preprocess import Preprocess, as_list, check_highest, check_lowest
from lgm.recordings.recording import Recording
from lgm.recordings.signals import Signals, check_size
from lgm.recordings.spans import covered
from lgm.recordings.unfiltered import Unfiltered, checksum


def load_recording(
    source: Any,
    *,
    sfreq: float | None = None,
    preprocess: Preprocess | None = None,
    channel_names: Sequence[str] | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
) -> Recording:
    """Read, clean, filter and reference one recording. The source is never changed.

        recording = lgm.load_recording("rest.edf")

    Args:
        source: MNE Raw or Epochs, a path, a BIDSPath, a (channels, samples) array, or a function that
            returns one of these.
        sfreq: the rate of an array, or of a text file without a time column.
        channel_names: the names of an array's channels.
        fmin, fmax: the lowest and highest frequency that will be analysed. The band-pass widens to hold them.
        preprocess: filters, reference, channel choice and artefact limits.
    """
    preprocess = preprocess or Preprocess()
    check_lowest("fmin", fmin)
    signals = clean_signals(source, sfreq, preprocess, channel_names, fmax)
    quality = measure_quality(signals, signals.reference(preprocess.reference) == "average")
    return replace(prepare(signals, preprocess, fmin, fmax), quality=quality)


def clean_signals(
    source: Any, sfreq: float | None, preprocess: Preprocess, names: Sequence[str] | None, fmax: float | None
) -> Signals:
    signals = read_signals(source, sfreq, preprocess, names)
    _check_band(signals, preprocess, fmax)
    # What lies between the annotated stretches that were asked for is the protocol's, and no damage.
    offered = np.array([[0, signals.data.shape[1]]]) if preprocess.annotation is None else signals.spans
    return clean(replace(signals, offered=offered), preprocess)


def _check_band(signals: Signals, preprocess: Preprocess, fmax: float | None) -> None:
    """Refuse a band that the signals do not hold, and a new rate that makes them too large."""
    if preprocess.resample:
        n_resampled = round(signals.data.shape[1] * preprocess.resample / signals.sfreq)
        check_size(len(signals.channels), n_resampled, preprocess.resample)
    if fmax is not None:
        check_highest(fmax, min(signals.sfreq, preprocess.resample or np.inf), signals.lowpass)


def outline(signals: Signals, preprocess: Preprocess) -> Recording:
    """The Recording that `prepare` would give, without its samples: enough to count its segments."""
    rate, spans, timeline = signals.sfreq, signals.spans, signals.timeline
    if preprocess.resample not in (None, rate):
        lengths = (np.diff(spans).ravel() * preprocess.resample / rate).round().astype(int)
        rate, spans = preprocess.resample, np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
        timeline = timeline.resampled(signals.spans, spans, signals.sfreq)
    located = all(name in signals.positions for name in signals.channels)
    return Recording(
        np.empty((len(signals.channels), 0)),
        float(rate),
        signals.channels,
        spans,
        positions=np.array([signals.positions[name] for name in signals.channels]) if located else None,
        reference=signals.reference(preprocess.reference),
        dropped=signals.dropped,
        notes=signals.notes,
        cuts=signals.cuts,
        timeline=timeline,
        derived=signals.derived,
        independent_share=signals.independent_share,
    )


def prepare(signals: Signals, preprocess: Preprocess, fmin: float | None, fmax: float | None) -> Recording:
    """Filter clean signals, take out steady lines, reference and resample. This uses up `signals.data`."""
    signals.data[:, ~covered(signals.spans, signals.data.shape[1])] = 0
    if signals.flat_reference in signals.channels:
        signals.data[signals.channels.index(signals.flat_reference)] = 0
    recorded, signals = signals, without_evoked(signals)
    recording = outline(signals, preprocess)
    band_pass = band_pass_for(signals.sfreq, preprocess, fmin, fmax)
    average = recording.reference == "average"

    data = filter_and_reference(signals.data, signals.spans, band_pass, average)
    # Lines are sought under the reference that is analysed, so that the recorded one changes nothing.
    passed = (band_pass.highpass or band_pass.stopped, band_pass.stop_band)
    keep_lines = preprocess.keep_lines or preprocess.keep_evoked  # which is as steady as a line
    lines = () if keep_lines else find_lines(data, signals.spans, signals.sfreq, passed)
    if lines:
        # They leave before the filter, which would ring where a span breaks them off.
        data = without_lines(signals.data, signals.spans, band_pass, lines)
        data = filter_and_reference(data, signals.spans, band_pass, average)

    if recording.sfreq != signals.sfreq:
        data = _resampled(data, signals.spans, recording.spans)
    unfiltered = Unfiltered(recorded, keep_lines, checksum(data))
    limits = [edge for edge in (signals.lowpass, band_pass.lowpass, signals.sfreq / 2) if edge]
    lowpass = min(limits) if min(limits) < recording.sfreq / 2 else None
    return replace(
        recording,
        data=data,
        lowpass=lowpass,
        band_pass=band_pass,
        lines=tuple(line.frequency for line in lines),
        unfiltered=unfiltered if recording.sfreq == signals.sfreq else None,
    )


def _resampled(data: np.ndarray, spans: np.ndarray, new_spans: np.ndarray) -> np.ndarray:
    resampled = np.empty((len(data), new_spans[-1, 1]))
    for (start, stop), (first, last) in zip(spans, new_spans, strict=True):
        span = data[:, start:stop]
        resampled[:, first:last] = mne.filter.resample(span, last - first, stop - start, verbose="error")
    return resampled


def band_pass_for(sfreq: float, preprocess: Preprocess, fmin: float | None, fmax: float | None) -> BandPass:
    """The filter that really runs: the settings, widened to hold `fmin` to `fmax`."""
    highpass, lowpass, notch = preprocess.highpass, preprocess.lowpass, as_list(preprocess.notch)
    if highpass and fmin is not None and fmin < highpass:
        highpass = fmin if fmin > 0 else None
    if lowpass and fmax is not None and fmax > lowpass:
        # Widening must not let in the mains that the low-pass would have stopped.
        notch += [line for line in MAINS if lowpass < line < fmax + 3 and line not in notch]
        lowpass = fmax
    return BandPass(sfreq, highpass, lowpass, tuple(notch))
