"""The record of what really ran between a source and its spectra."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np


@dataclass(frozen=True)
class Record:
    """Reports read this, and derive none of it from the settings.

    Attributes:
        channels: those that were analysed.
        dropped: why each other signal was left out.
        cuts: the seconds that were cut, by cause.
        notes: sentences on what the file lacks, or holds and could not be used.
        highpass, lowpass: the filter's edges in Hz; None where it had none.
        notch: the frequencies that it notched.
        lines: the steady lines that were found and removed, in Hz.
        resampled_to: the new rate, if lgm changed it.
        reference: "average" or "recorded".
        derived: whether the channels came as bipolar pairs or current source densities.
        without_evoked: whether each kind of event's mean response was subtracted from its epochs.
        order: "first" if the copula ran before the filter and the reference, "last" if after them, and
            "linear" if the channels were only standardised.
        n_added_sources: how many sources were set aside while the ranks were taken.
        still_skewed: whether the scores are skewed beside their strongest shared signal.
        segment_times: when each segment starts, in seconds of the source's samples.
        segment_events: the events or annotations that cover its middle, joined by "/".
    """

    channels: tuple[str, ...]
    dropped: Mapping[str, str] = field(default_factory=dict)
    cuts: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    highpass: float | None = None
    lowpass: float | None = None
    notch: tuple[float, ...] = ()
    lines: tuple[float, ...] = ()
    resampled_to: float | None = None
    reference: str = "recorded"
    derived: bool = False
    without_evoked: bool = False
    order: str = "linear"
    n_added_sources: int = 0
    still_skewed: bool = False
    segment_times: tuple[float, ...] = ()
    segment_events: tuple[str, ...] = ()

    def take(self, segments: np.ndarray) -> "Record":
        """For some of the segments, given as indices or a mask."""
        times, events = (
            np.array(one)[segments].tolist() for one in (self.segment_times, self.segment_events)
        )
        return replace(self, segment_times=tuple(times), segment_events=tuple(events))
