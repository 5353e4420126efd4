"""Brain signals on their way from a file to a Recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lgm.errors import InputError, listed
from lgm.recordings.timeline import Timeline

MAX_CHANNELS = 512
MAX_HOURS = 24
MAX_VALUES = 2_000_000_000


@dataclass(frozen=True, eq=False)
class Trials:
    """Epochs of `length` samples that lie end to end in the data.

    Attributes:
        starts: (k,) each one's first sample in the data.
        onsets: (k,) the same on a clock on which epochs that share samples overlap.
        kinds: (k,) each one's kind of event.
    """

    starts: np.ndarray
    onsets: np.ndarray
    kinds: np.ndarray
    length: int

    def holding(self, samples: np.ndarray) -> np.ndarray:
        """The epoch in which each of these samples of the data is stored."""
        return np.searchsorted(self.starts, samples, side="right") - 1


@dataclass(frozen=True, eq=False)
class Signals:
    """The chosen channels, unfiltered and under their recorded reference.

    Attributes:
        data: (p, n) float64, never the caller's own array.
        spans: (k, 2) the stretches that are still in use.
        n_signals: how many signals of any kind the source holds.
        positions: head-frame positions, in metres, of the channels that have one.
        scalp: whether these are scalp electrodes against a common reference.
        derived: whether they have positions, and yet are bipolar pairs or current source densities.
        stated_reference: the reference's name, if the source gives it.
        rereferenced: whether the source says that it was re-referenced after recording.
        flat_reference: the channel that is flat because it is the reference, and is kept for that reason.
        lowpass: the source's own low-pass, in Hz.
        dropped: why each channel that was left out was left out.
        n_faulty: how many of those were brain channels.
        cuts: the seconds cut for each cause.
        trials: the epochs whose evoked response is still to be removed.
        independent_share: the share of the degrees of freedom that this removal left.
        notes: sentences on what the file lacks, or holds and could not be used.
        offered: the spans that cleaning started from.
    """

    data: np.ndarray
    sfreq: float
    channels: tuple[str, ...]
    spans: np.ndarray
    n_signals: int
    positions: Mapping[str, np.ndarray] = field(default_factory=dict)
    scalp: bool = False
    derived: bool = False
    stated_reference: str | None = None
    rereferenced: bool = False
    flat_reference: str | None = None
    lowpass: float | None = None
    dropped: Mapping[str, str] = field(default_factory=dict)
    n_faulty: int = 0
    cuts: Mapping[str, float] = field(default_factory=dict)
    trials: Trials | None = None
    independent_share: float = 1.0
    notes: tuple[str, ...] = ()
    timeline: Timeline = field(default_factory=Timeline)
    offered: np.ndarray | None = None

    @property
    def seconds(self) -> float:
        return float(np.diff(self.spans).sum() / self.sfreq)

    def reference(self, wanted: str | None) -> str:
        """The reference that a setting means for these signals."""
        return wanted or ("average" if self.scalp else "recorded")

    def pick(self, channels: Sequence[str]) -> "Signals":
        """These channels, in this order."""
        if tuple(channels) == self.channels:
            return self
        if missing := [name for name in channels if name not in self.channels]:
            raise InputError(f"The recording lacks {', '.join(missing)}.")
        rows = [self.channels.index(name) for name in channels]
        return replace(self, data=self.data[rows], channels=tuple(channels))

    def without(self, reasons: Mapping[str, str]) -> "Signals":
        """Leave channels out, and remember why."""
        kept = [name for name in self.channels if name not in reasons]
        dropped = {**self.dropped, **reasons}
        check_enough_channels(len(kept), dropped)
        return replace(self.pick(kept), dropped=dropped, n_faulty=self.n_faulty + len(reasons))

    def within(self, spans: np.ndarray, cause: str) -> "Signals":
        """Keep only these spans, and remember why the rest was cut."""
        lost = self.seconds - float(np.diff(spans).sum() / self.sfreq)
        cuts = {**self.cuts, cause: self.cuts.get(cause, 0) + lost} if lost else self.cuts
        if not len(spans):
            causes = ", ".join(f"{seconds:.3g} s {why}" for why, seconds in cuts.items())
            raise InputError(f"Too little data: nothing usable is left ({causes or cause}).")
        return replace(self, spans=spans, cuts=cuts)


def check_size(n_channels: int, n_samples: int, sfreq: float) -> None:
    """Refuse what is past the stated limits, before the samples are read."""
    if n_channels > MAX_CHANNELS:
        raise InputError(f"{n_channels} channels are past the limit of {MAX_CHANNELS}; choose fewer.")
    if (hours := n_samples / sfreq / 3600) > MAX_HOURS:
        raise InputError(f"{hours:.1f} hours at {sfreq:g} Hz are past the limit of {MAX_HOURS} hours.")
    if n_channels * n_samples > MAX_VALUES:
        raise InputError(
            f"{n_channels} channels of {n_samples:,} samples are past the limit of {MAX_VALUES:,} values; "
            "crop or resample the recording first."
        )


def check_enough_channels(n_channels: int, dropped: Mapping[str, str]) -> None:
    if n_channels < 2:
        reasons = [f"{name} ({why})" for name, why in dropped.items()]
        left_out = f" Left out: {listed(reasons)}." if reasons else ""
        raise InputError(f"A network needs two channels or more, and {n_channels} can be used.{left_out}")
