"""From a source to a Recording: read, clean, filter, resample and reference."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import mne
import numpy as np

from lgm.errors import InputError
from lgm.recordings.cleaning import clean
from lgm.recordings.evoked import without_evoked
from lgm.recordings.filters import MAINS, BandPass
from lgm.recordings.preprocess import Preprocess, as_list
from lgm.recordings.quality import measure_quality
from lgm.recordings.reading import read_signals
from lgm.recordings.recording import Recording
from lgm.recordings.signals import Signals
from lgm.recordings.skew import is_better_unfiltered
from lgm.recordings.spans import covered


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

    Args:
        source: MNE Raw or Epochs, a path, a BIDSPath, a (channels, samples) array, or a function that
            returns one of these.
        sfreq: the rate of an array, or of a text file without a time column.
        channel_names: the names of an array's channels.
        fmin, fmax: the lowest and highest frequency that will be analysed. The band-pass widens to hold them.
    """
    preprocess = preprocess or Preprocess()
    signals = read_signals(source, sfreq, preprocess, channel_names)
    check_band(signals, preprocess, fmax)
    signals = clean(signals, preprocess)
    if signals.flat_reference and not (signals.rereferenced or signals.stated_reference):
        warnings.warn(
            f"{signals.flat_reference} is flat and looks like the reference, so it is kept. "
            "If it is a dead electrode, mark it bad.",
            stacklevel=2,
        )
    quality = measure_quality(signals, signals.reference(preprocess.reference) == "average")
    return prepare(signals, preprocess, fmin, fmax, quality)


def check_band(signals: Signals, preprocess: Preprocess, fmax: float | None) -> None:
    """Refuse a band that the signals do not hold."""
    rate = min(signals.sfreq, preprocess.resample or np.inf)
    if fmax is not None and fmax > rate / 2:
        raise InputError(f"{fmax:g} Hz is beyond the Nyquist frequency of {rate / 2:g} Hz; lower the band.")
    if fmax is not None and signals.lowpass and fmax > signals.lowpass:
        raise InputError(
            f"{fmax:g} Hz is beyond the recording's low-pass of {signals.lowpass:g} Hz; lower the band."
        )


def outline(signals: Signals, preprocess: Preprocess) -> Recording:
    """The Recording that `prepare` would give, without its samples: enough to count its segments."""
    rate, spans = signals.sfreq, signals.spans
    if preprocess.resample not in (None, rate):
        lengths = (np.diff(spans).ravel() * preprocess.resample / rate).round().astype(int)
        rate, spans = preprocess.resample, np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
    located = all(name in signals.positions for name in signals.channels)
    return Recording(
        np.empty((len(signals.channels), 0)),
        float(rate),
        signals.channels,
        spans,
        positions=np.array([signals.positions[name] for name in signals.channels]) if located else None,
        reference=signals.reference(preprocess.reference),
        dropped=signals.dropped,
        independent_share=signals.independent_share,
    )


def prepare(
    signals: Signals,
    preprocess: Preprocess,
    fmin: float | None,
    fmax: float | None,
    quality: Mapping[str, float] | None = None,
) -> Recording:
    """Filter, resample and reference clean signals, a span at a time. This uses up `signals.data`."""
    signals = without_evoked(signals)
    recording = outline(signals, preprocess)
    band_pass = band_pass_for(signals.sfreq, preprocess, fmin, fmax)
    # The default filter gives way; one that the user chose does not. An average mixes the channels anyway.
    is_default = band_pass == band_pass_for(signals.sfreq, Preprocess(), fmin, fmax)
    may_skip = is_default and recording.reference != "average"
    if may_skip and is_better_unfiltered(signals.data, signals.spans, band_pass):
        band_pass = BandPass(signals.sfreq, None, None)
    resampled = recording.sfreq != signals.sfreq
    data = np.empty((len(signals.channels), recording.spans[-1, 1])) if resampled else signals.data
    for (start, stop), (first, last) in zip(signals.spans, recording.spans, strict=True):
        span = signals.data[:, start:stop]
        band_pass(span, in_place=True)
        if resampled:
            data[:, first:last] = mne.filter.resample(span, last - first, stop - start, verbose="error")
    if signals.flat_reference in signals.channels:
        data[signals.channels.index(signals.flat_reference)] = 0
    data[:, ~covered(recording.spans, data.shape[1])] = 0
    if recording.reference == "average":
        data -= data.mean(axis=0)
    limits = [edge for edge in (signals.lowpass, band_pass.lowpass, signals.sfreq / 2) if edge]
    lowpass = min(limits) if min(limits) < recording.sfreq / 2 else None
    return replace(recording, data=data, lowpass=lowpass, quality=quality or {})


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
