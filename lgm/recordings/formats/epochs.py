"""Epochs as one array with a span for each."""

import mne
import numpy as np

from lgm.errors import InputError
from lgm.recordings.formats.annotations import EPOCH_JOIN, is_event, matching
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.signals import Trials, check_size
from lgm.recordings.timeline import Timeline


def epochs_end_to_end(
    epochs: mne.BaseEpochs, rows: list[int], preprocess: Preprocess
) -> tuple[np.ndarray, np.ndarray, Trials, Timeline]:
    """(p, n) data with a span for each epoch. Samples that two epochs share are used once."""
    length = len(epochs.times)
    check_size(len(rows), len(epochs.events) * length, epochs.info["sfreq"])
    if not epochs.preload:
        epochs = epochs.copy()  # loading drops bad epochs in place
    data = epochs.get_data(rows, verbose="error")
    events = epochs.events
    if preprocess.annotation is not None:
        codes = [epochs.event_id[name] for name in matching(set(epochs.event_id), preprocess.annotation)]
        data, events = data[np.isin(events[:, 2], codes)], events[np.isin(events[:, 2], codes)]
    if not len(data):
        raise InputError("Too little data: no epoch is left.")

    starts = np.arange(len(data)) * length
    spans = np.column_stack([starts, starts + length])
    # Event samples count at the rate before any decimation.
    shifts = (np.diff(events[:, 0]) * epochs.info["sfreq"] / epochs._raw_sfreq).round().astype(int)
    for k in np.flatnonzero((shifts > 0) & (shifts < length - 2)):
        # Events are often made up, so the data must bear the overlap out, up to a baseline.
        tail, head = data[k, :, shifts[k] :], data[k + 1, :, : length - shifts[k]]
        if np.median((tail - head).std(axis=1) - 0.1 * head.std(axis=1)) < 0:
            spans[k + 1, 0] += length - shifts[k]
    onsets = starts - np.cumsum(spans[:, 0] - starts)
    names = {code: name for name, code in epochs.event_id.items()}
    texts = tuple(names.get(code, str(code)) for code in events[:, 2])
    marks = tuple(zip((starts - round(epochs.tmin * epochs.info["sfreq"])).tolist(), texts, strict=True))
    timeline = Timeline(starts, events[:, 0] / epochs._raw_sfreq + epochs.tmin, spans, texts, marks)
    return np.hstack(list(data)), spans, Trials(starts, onsets, events[:, 2], length), timeline


def stored_epochs(raw: mne.io.BaseRaw) -> Trials | None:
    """The epochs of a file that BIDS calls epoched. An epoch's kind is the set of events that start in it."""
    notes = raw.annotations
    samples = ((notes.onset - raw.first_time) * raw.info["sfreq"]).round().astype(int)
    starts = np.union1d(0, samples[notes.description == EPOCH_JOIN])
    if len(starts) == 1:
        return None
    events: list[set[str]] = [set() for _ in starts]
    for epoch, text in zip(
        np.searchsorted(starts[1:], samples, side="right"), notes.description, strict=True
    ):
        if is_event(text):
            events[epoch].add(text)
    kinds = np.array(["/".join(sorted(names)) for names in events])
    return Trials(starts, starts, kinds, int(np.diff(starts).min()))
