"""The settings of reading and cleaning."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from lgm.errors import InputError

# A filter's length grows as its edge falls, and the samples with the rate.
LOWEST_HZ, HIGHEST_RATE = 0.01, 100_000


@dataclass(frozen=True)
class Preprocess:
    """Which signals are used, and how they are cleaned, filtered and referenced.

        net = lgm.fit(raw, preprocess=lgm.Preprocess(reference="recorded"))

    Attributes:
        highpass, lowpass: the pass band in Hz, widened to hold every requested band. None for no filter.
        notch: a frequency, or several, to remove.
        resample: a new sampling rate.
        reference: "average" or "recorded". None means average for scalp EEG and recorded for anything else.
        picks: an MNE channel type, such as "meg", "mag", "ecog", "seeg" or "misc". None means EEG,
            or the only type of brain signal in the file.
        channels: the channels to use, in any spelling. None means every brain channel.
        rename: new names for labels in the file, such as {"P": "P7"}.
        annotation: use only the stretches, or the epochs, with this description or one of these.
        artefact_factor: a window is an artefact only if it is this many times louder than the channel's
            median window. None cuts no artefacts.
        artefact_spread: ... and only if, in log amplitude, it is this many times as far above that median as
            the channel's 90th percentile is. This is what spares heavy tails.
        max_damage: a channel that is missing, stuck or clipped in more than this share of the recording's
            seconds is left out. Otherwise those stretches are cut from all channels.
        keep_lines: keep the steady lines in the pass band, such as 16.7 Hz or a steady-state response.
            `keep_evoked` keeps them too.
        keep_evoked: keep the mean response to each kind of event in epochs, which is otherwise subtracted.
        reader_options: arguments for MNE's reader of the file, such as {"data_format": "int16"}.
        reference_electrode: the electrode that the file was recorded against. If it is among the channels,
            and so flat, the average reference brings it back.
    """

    highpass: float | None = 1.0
    lowpass: float | None = 42.0
    notch: float | Sequence[float] | None = None
    resample: float | None = None
    reference: str | None = None
    picks: str | None = None
    channels: Sequence[str] | None = None
    rename: Mapping[str, str] | None = None
    annotation: str | Sequence[str] | None = None
    artefact_factor: float | None = 4.0
    artefact_spread: float = 5.0
    max_damage: float = 0.25
    keep_evoked: bool = False
    keep_lines: bool = False
    reader_options: Mapping[str, Any] | None = None
    reference_electrode: str | None = None

    def __post_init__(self) -> None:
        if self.reference not in (None, "average", "recorded"):
            raise InputError(f"reference must be 'average' or 'recorded', not {self.reference!r}.")
        for name in ("keep_evoked", "keep_lines"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        for name in ("highpass", "lowpass", "resample", "artefact_factor", "artefact_spread", "max_damage"):
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name))
        for frequency in as_list(self.notch):
            check_positive("notch", frequency)
        check_lowest("highpass", self.highpass)
        if (self.resample or 0) > HIGHEST_RATE:
            raise InputError(f"resample is in Hz, and {self.resample:g} is past the limit of {HIGHEST_RATE}.")
        if not isinstance(self.reader_options, Mapping | None):
            raise InputError(f"reader_options must be written {{name: value}}, not {self.reader_options!r}.")
        if self.highpass and self.lowpass and self.highpass >= self.lowpass:
            raise InputError(f"highpass ({self.highpass} Hz) must be below lowpass ({self.lowpass} Hz).")

    def for_other_files(self) -> "Preprocess":
        """Without the settings that name the channels and annotations of one cohort's files."""
        return replace(self, picks=None, channels=None, rename=None, annotation=None)


def check_positive(name: str, value: object) -> None:
    """Refuse anything but a finite number above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")


def check_lowest(name: str, frequency: float | None) -> None:
    if frequency is not None and 0 < frequency < LOWEST_HZ:
        raise InputError(f"{name} is {frequency:g} Hz, but lgm filters no lower than {LOWEST_HZ} Hz.")


def as_list(setting: Any) -> list:
    """A setting that may be none, one or several values, as a list."""
    if setting is None:
        return []
    return [setting] if isinstance(setting, str | Real) else list(setting)


def check_highest(fmax: float, sfreq: float, lowpass: float | None) -> None:
    """Refuse a frequency that signals of this rate and low-pass do not hold."""
    for name, limit in (("the Nyquist frequency", sfreq / 2), ("the recording's low-pass", lowpass)):
        if limit and fmax > limit:
            raise InputError(f"{fmax:g} Hz is beyond {name} of {limit:g} Hz; lower the band.")
