"""The stretches of a Raw that its annotations leave in use."""

import re
from typing import Any

import mne
import numpy as np

from lgm.errors import InputError
from lgm.recordings import spans as sp
from lgm.recordings.preprocess import Preprocess, as_list
from lgm.recordings.timeline import Timeline

# The marks of EEGLAB, MNE, BrainVision, Nihon Kohden, EGI and ANT for a place where the recording was joined.
_BREAK = re.compile(
    r"(\w+/)?(boundary$|edge\b|new segment|segment: rec start|epoc$|amplifier (dis|re)connected)",
    re.IGNORECASE,
)
# "Bad" as a word, so not in "baddeley_task". BrainVision puts a marker's type first: "Comment/BAD_blink".
_BAD = re.compile(
    r"(\w+/)?(BAD(?![A-Z])|[Bb]ad(?![a-z])|(?i:impedance$"
    r"|bad(art|blink|chan|data|epoch|eye|interval|mov|muscle|period|seg|span|time|trial)))"
)
# The break that lgm itself puts between the epochs of a continuous file.
EPOCH_JOIN = "epoch/boundary"


def is_event(description: str) -> bool:
    return not (_BAD.match(description) or _BREAK.match(description.strip()))


def annotated_spans(
    raw: mne.io.BaseRaw, notes: mne.Annotations, rows: list[int], preprocess: Preprocess
) -> np.ndarray:
    ranges = _samples(raw, notes)
    labels = {raw.ch_names[row] for row in rows}
    applies = np.array([not names or not labels.isdisjoint(names) for names in notes.ch_names], bool)
    bad = np.array([bool(_BAD.match(text)) for text in notes.description], bool) & applies
    # The duration of EEGLAB's boundary is that of the data already removed, so only its onset counts.
    joins = np.array([bool(_BREAK.match(text.strip())) for text in notes.description], bool)

    keep, breaks = ~sp.covered(ranges[bad], raw.n_times), ranges[bad | joins, 0]
    if preprocess.annotation is not None:
        keep &= _selected(notes.description[~bad & ~joins], ranges[~bad & ~joins], raw.n_times, preprocess)
    return sp.split(sp.runs(keep), breaks)


def annotated_timeline(raw: mne.io.BaseRaw, notes: mne.Annotations, with_triggers: bool) -> Timeline:
    events = np.array([is_event(text) for text in notes.description], bool)
    ranges, texts = _lasting(_samples(raw, notes)[events], raw.n_times), notes.description[events].tolist()
    marks = list(zip(ranges[:, 0].tolist(), texts, strict=True))
    if with_triggers and "stim" in raw.get_channel_types():
        triggers = mne.find_events(raw, shortest_event=1, consecutive=True, verbose="error").tolist()
        marks += [(sample - raw.first_samp, str(code)) for sample, _, code in triggers]
    return Timeline(ranges=ranges, texts=tuple(texts), marks=tuple(sorted(marks)))


def _samples(raw: mne.io.BaseRaw, notes: mne.Annotations) -> np.ndarray:
    times = np.column_stack([notes.onset, notes.onset + np.nan_to_num(notes.duration)]) - raw.first_time
    return (times * raw.info["sfreq"]).round().astype(int)


def _lasting(ranges: np.ndarray, n: int) -> np.ndarray:
    """An annotation without a duration lasts until the next one."""
    onsets = np.append(np.sort(ranges[:, 0]), n)
    following = onsets[np.minimum(np.searchsorted(onsets, ranges[:, 0], side="right"), len(onsets) - 1)]
    return np.column_stack([ranges[:, 0], np.where(np.diff(ranges)[:, 0] > 1, ranges[:, 1], following)])


def _selected(descriptions: np.ndarray, ranges: np.ndarray, n: int, preprocess: Preprocess) -> np.ndarray:
    """The samples under the wanted annotations."""
    return sp.covered(
        _lasting(ranges, n)[np.isin(descriptions, matching(set(descriptions), preprocess.annotation))], n
    )


def matching(descriptions: set[str], names: Any) -> list[str]:
    wanted = {str(text).strip().lower() for text in as_list(names)}
    # A Latin-1 letter in an EDF file is read as one unknown letter.
    wanted |= {text.encode("latin-1", "replace").decode(errors="replace") for text in wanted}
    found = [text for text in descriptions if wanted & {text.strip().lower(), *text.lower().split("/")}]
    if not found:
        there = ", ".join(sorted(descriptions)[:20]) or "none"
        raise InputError(f"No annotation or event is named {names}; there are: {there}.")
    return found
