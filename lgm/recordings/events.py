"""Sources that are made of other sources' epochs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.recordings.formats.annotations import matching
from lgm.recordings.preprocess import as_list
from lgm.recordings.signals import Signals, Trials, check_size
from lgm.recordings.timeline import Timeline


@dataclass(frozen=True)
class Around:
    """The epochs of `source` around an event. It can stand wherever a recording can.

        net = lgm.fit(lgm.Around(raw, "stimulus", (0, 1)))

    Attributes:
        event: the name of an annotation, an epoch's event or a trigger's code, or several. None for any.
        window: seconds from the event, up to but without the second. None for the whole of given epochs.
    """

    source: Any
    event: str | int | Sequence[str | int] | None
    window: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.window is None:
            return
        ends = as_list(self.window)
        if (
            len(ends) != 2
            or not all(isinstance(end, Real) and math.isfinite(end) for end in ends)
            or ends[0] >= ends[1]
        ):
            raise InputError(f"A window is a start and a later end in seconds, not {self.window!r}.")

    def cut(self, signals: Signals, keep_evoked: bool) -> Signals:
        """Only epochs that lie wholly in one span are used, and samples that two share only once."""
        marks = signals.timeline.marks
        names = {name for _, name in marks}
        if self.event is not None:
            names = {name for one in as_list(self.event) for name in matching(names, one)}
        chosen = {sample: name for sample, name in marks if name in names}
        begin, end = self.window or epoch_limits(signals)
        low, length = round(begin * signals.sfreq), round((end - begin) * signals.sfreq)
        if signals.timeline.is_of_epochs:  # the samples beside an epoch are another one's
            first, last = epoch_limits(signals)
            if min(begin - first, last - end) < -0.5 / signals.sfreq:
                raise InputError(f"The window must lie inside the epochs, {first:g} to {last:g} s.")
            low = min(low, round(last * signals.sfreq) - length)
        firsts, spans = np.array(list(chosen), int) + low, _with_shared_samples(signals)
        holder = spans[np.searchsorted(spans[:, 0], firsts, side="right") - 1]
        is_whole = (holder[:, 0] <= firsts) & (firsts + length <= holder[:, 1]) & (length > 0)
        if not is_whole.any():
            raise InputError(f"No epoch around {self.event} lies in unbroken data. Is the window in seconds?")
        firsts, texts = firsts[is_whole], np.array(list(chosen.values()))[is_whole]
        check_size(len(signals.channels), len(firsts) * length, signals.sfreq)

        starts, onsets = np.arange(len(firsts)) * length, _on_the_clock(signals, firsts)
        shared = np.maximum(length - np.diff(onsets, prepend=onsets[0] - length), 0)
        spans = np.column_stack([starts + shared, starts + length])
        marks = tuple(zip((starts - low).tolist(), texts.tolist(), strict=True))
        lost = (
            f"{np.sum(~is_whole)} of {len(is_whole)} epochs around {self.event} do not lie in unbroken data."
        )
        return replace(
            signals,
            data=signals.data[:, (firsts[:, None] + np.arange(length)).ravel()],
            spans=spans,
            trials=None if keep_evoked else Trials(starts, starts - shared.cumsum(), texts, length),
            timeline=Timeline(
                starts, signals.timeline.times(firsts, signals.sfreq), spans, tuple(texts.tolist()), marks
            ),
            notes=(*signals.notes, *[lost] * (not is_whole.all())),
            cuts={},
        )


class Joined(NamedTuple):
    """Two sets of epochs as one source, so that they are cleaned, filtered and transformed alike."""

    first: Any
    second: Any


def joined(first: Signals, second: Signals) -> Signals:
    """Each epoch's event becomes "set number kind", as "0 17 2". Each set keeps its own responses."""
    if not (first.timeline.is_of_epochs and second.timeline.is_of_epochs):
        raise InputError(
            "A contrast needs two sets of epochs, with several in each. Use mne.Epochs or lgm.Around."
        )
    lengths = [int(one.timeline.starts[1]) for one in (first, second)]
    if first.sfreq != second.sfreq or lengths[0] != lengths[1]:
        sizes = f"{lengths[0]} samples at {first.sfreq:g} Hz, and {lengths[1]} at {second.sfreq:g}"
        raise InputError(f"The two sets of epochs must have one length and one rate. They have {sizes}.")
    if apart := set(first.channels) ^ set(second.channels):
        first = first.without(dict.fromkeys(sorted(apart), "in only one set of epochs"))
    second, shift = second.pick(first.channels), first.data.shape[1]
    lines = first.timeline, second.timeline
    starts, trials = np.concatenate([lines[0].starts, lines[1].starts + shift]), None
    if first.trials and second.trials:
        kinds = [
            f"{side} {kind}" for side, own in enumerate((first.trials, second.trials)) for kind in own.kinds
        ]
        trials = Trials(
            starts, np.append(first.trials.onsets, second.trials.onsets + shift), np.array(kinds), lengths[0]
        )
    texts = tuple(
        f"{side} {number} {kind}"
        for side, line in enumerate(lines)
        for number, kind in enumerate(pd.factorize(np.array(line.texts))[0])
    )
    ranges = np.column_stack([starts, starts + lengths[0]])
    return replace(
        first,
        data=np.hstack([first.data, second.data]),
        spans=np.vstack([first.spans, second.spans + shift]),
        trials=trials,
        timeline=Timeline(starts, np.append(lines[0].onsets, lines[1].onsets), ranges, texts),
        notes=tuple(dict.fromkeys([*first.notes, *second.notes])),
    )


def named_epochs(source: Any, events: Mapping[Any, Any]) -> dict[str, Around]:
    """From {name: [event, start, end]}, or {name: event} for a source that is cut into epochs already."""
    if not isinstance(events, Mapping) or not events:
        raise InputError(f"events must be a mapping such as {{after: [stimulus, 0, 1]}}, not {events!r}.")
    named = {}
    for name, given in events.items():
        parts = [] if isinstance(given, Mapping) else as_list(given)
        if len(parts) not in (1, 3):
            raise InputError(f"events.{name} must be [event, start, end], not {given!r}.")
        named[str(name)] = Around(source, parts[0], (parts[1], parts[2]) if parts[1:] else None)
    return named


def epoch_limits(signals: Signals) -> tuple[float, float]:
    """Where the epochs start and end, in seconds from their event."""
    if not signals.timeline.is_of_epochs:
        raise InputError("A continuous recording needs a window around its events, as [event, start, end].")
    event, length = signals.timeline.marks[0][0], int(signals.timeline.starts[1])
    return -event / signals.sfreq, (length - event) / signals.sfreq


def _with_shared_samples(signals: Signals) -> np.ndarray:
    """The spans, with the start given back to each epoch that shares it with the one before."""
    spans = signals.spans.copy()
    if trials := signals.trials:
        own = trials.holding(spans[:, 0])
        shared = np.diff(trials.starts - trials.onsets, prepend=0)[own]
        spans[:, 0] -= shared * (spans[:, 0] == trials.starts[own] + shared)
    return spans


def _on_the_clock(signals: Signals, samples: np.ndarray) -> np.ndarray:
    """So that samples which two stored epochs share are the same."""
    trials = signals.trials
    return samples if trials is None else samples - (trials.starts - trials.onsets)[trials.holding(samples)]
