"""The first value on the road: signals that are ready for the copula."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lgm.recordings.cleaning.filters import BandPass
from lgm.recordings.timeline import Timeline
from lgm.recordings.unfiltered import Unfiltered


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Cleaned, filtered and referenced signals.

        first, second = lgm.load_recording(raw).halves()

    Attributes:
        data: (p, n) float64. Samples outside `spans` mean nothing.
        sfreq: samples a second.
        channels: p names.
        spans: (k, 2) sample ranges [start, stop) of clean, continuous data, in time order.
            No analysis window crosses from one to another.
        positions: (p, 3) electrode positions in metres in MNE's head frame, or None if any is unknown.
        reference: "average" if lgm took the average reference, else "recorded".
        lowpass: the highest frequency, in Hz, that the signals still hold; None for the Nyquist frequency.
        dropped: why each channel that was left out was left out.
        quality: measures of the recording as it was read, for the quality table.
        independent_share: the share of the degrees of freedom that removing an evoked response left.
        band_pass: the filter that ran, if lgm ran one.
        lines: the steady lines that were removed, in Hz.
        unfiltered: the signals before those steps, for a copula that comes first. It is ignored once `data`
            has been changed.
        notes: sentences on what the file lacks, or holds and could not be used.
        cuts: the seconds that were cut, by cause.
        timeline: each sample's time in the source, and the events that cover it.
        derived: whether the channels are bipolar pairs or current source densities.
    """

    data: np.ndarray
    sfreq: float
    channels: tuple[str, ...]
    spans: np.ndarray
    positions: np.ndarray | None = None
    reference: str = "recorded"
    lowpass: float | None = None
    dropped: Mapping[str, str] = field(default_factory=dict)
    quality: Mapping[str, float] = field(default_factory=dict)
    independent_share: float = 1.0
    band_pass: BandPass | None = None
    lines: tuple[float, ...] = ()
    unfiltered: Unfiltered | None = None
    notes: tuple[str, ...] = ()
    cuts: Mapping[str, float] = field(default_factory=dict)
    timeline: Timeline = field(default_factory=Timeline)
    derived: bool = False

    @property
    def seconds(self) -> float:
        """The length of the clean data."""
        return float(np.diff(self.spans).sum() / self.sfreq)

    def __repr__(self) -> str:
        size = f"{len(self.channels)} channels, {self.seconds:g} s clean at {self.sfreq:g} Hz"
        return f"<Recording | {size}, {self.reference} reference>"

    def halves(self) -> list["Recording"]:
        """The first and the second half of the samples, to see how well a result repeats."""
        middle = self.data.shape[1] // 2
        return [replace(self, spans=np.clip(self.spans, *ends)) for ends in ((0, middle), (middle, None))]
