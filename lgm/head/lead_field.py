"""How each source shows at each sensor, and the region that it lies in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import mne
import numpy as np

from lgm.errors import InputError

BACKGROUND = ""


@dataclass(frozen=True, eq=False)
class LeadField:
    """A head for `RegionGraph`.

        head = lgm.LeadField.from_forward(forward, labels)

    Attributes:
        gain: (p, n), or (p, n, 3) for sources of free orientation, in the unit of the signals.
        channels: p names.
        labels: the region of each of the n sources. One labelled "" belongs to the background.
        positions: (n, 3) in metres, in MNE's head frame. Without them no source is allowed to be misplaced.
        is_eeg: whether the signals are potentials, of which only differences count.
        eyes: (p, k) patterns of the eyes, which belong to the background.
    """

    gain: np.ndarray = field(repr=False)
    channels: Sequence[str] = field(repr=False)
    labels: Sequence[str] = field(repr=False)
    positions: np.ndarray | None = field(default=None, repr=False)
    is_eeg: bool = True
    eyes: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        gain = np.atleast_3d(np.array(self.gain, float))
        channels, labels = tuple(map(str, self.channels)), tuple(map(str, self.labels))
        positions = None if self.positions is None else np.array(self.positions, float)
        if gain.ndim != 3 or gain.shape[:2] != (len(channels), len(labels)):
            raise InputError(
                f"The gain is {np.shape(self.gain)}, for {len(channels)} channels and {len(labels)} labels. "
                "It needs a row for each channel, and a label for each source."
            )
        if positions is not None and (positions.shape != (len(labels), 3) or not np.ptp(positions) < 1):
            raise InputError(f"The sources' positions must be ({len(labels)}, 3), in metres.")
        if not np.isfinite(gain).all() or not gain.any(axis=(0, 2)).all():
            raise InputError("The gain must be finite, and every source must reach some channel.")
        if len(set(labels) - {BACKGROUND}) < 2:
            raise InputError("A network needs at least two labelled regions.")
        for name, value in {
            "gain": gain,
            "channels": channels,
            "labels": labels,
            "positions": positions,
        }.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_forward(cls, forward: Any, labels: Sequence[Any]) -> "LeadField":
        """From an `mne.Forward` or its file, and a list of `mne.Label`, or else a name for each source."""
        if isinstance(forward, str | PathLike):
            forward = mne.read_forward_solution(forward, verbose="error")
        channels, n_sources = forward["sol"]["row_names"], forward["nsource"]
        if any(isinstance(label, mne.Label) for label in labels):
            labels = _names_of_sources(forward["src"], labels)
        gain = forward["sol"]["data"].reshape(len(channels), n_sources, -1)
        kinds = {mne.channel_type(forward["info"], row) for row in range(len(channels))}
        if "eeg" in kinds and len(kinds) > 1:
            raise InputError("The forward has both EEG and MEG. Pick one with mne.pick_types_forward.")
        return cls(gain, channels, labels, forward["source_rr"], is_eeg="eeg" in kinds)


def _names_of_sources(spaces: mne.SourceSpaces, labels: Sequence[mne.Label]) -> list[str]:
    if [space["type"] for space in spaces[:2]] != ["surf", "surf"]:
        raise InputError("mne.Label needs a surface source space. Give a name for each source instead.")
    names = [np.full(space["nuse"], BACKGROUND, object) for space in spaces]
    for label in labels:
        side = ("lh", "rh").index(label.hemi)
        if not label.name.lower().startswith(("unknown", "???", "medial_wall")):
            names[side][np.isin(spaces[side]["vertno"], label.vertices)] = label.name
    return list(np.concatenate(names))
