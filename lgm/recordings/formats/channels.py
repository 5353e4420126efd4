"""Which of a file's signals are brain channels, judged by their labels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from lgm.errors import InputError
from lgm.recordings.electrodes import EARS, derivation, electrode_names, standard_positions
from lgm.recordings.preprocess import Preprocess, as_list

# PreCG is the precentral gyrus.
_NOT_BRAIN = re.compile(
    r"(?<!pr)ecg|ekg|eog|emg|timestamp|trigger|marker|counter|annotation|^(time|status)$", re.IGNORECASE
)
# Words of recording equipment. An accelerometer has an axis or a number: ACC alone is a region.
_EQUIPMENT = re.compile(
    r"(?<![a-z])(time\w*|date\w*|sec(ond)?s?|samples?|index|idx|packet\w*|trig|mark|events?|stim\w*|sti"
    r"|status|class|labels?|epoch|trial|condition|acc[\W_]*[xyz\d]\d*|accel\w*|gyro\w*|analog|digital|aux|ergo|erg"
    r"|resp\w*|pulse|pleth|spo2|sao2|gsr|eda|ppg|photic|battery|ear|mastoid|chin|snore"
    r"|not used|unnamed)(?![a-z])",
    re.IGNORECASE,
)
_REGION = re.compile(r"^(ctx[-_])?[lr]h[-_.]|[-_.][lr]h$", re.IGNORECASE)  # as FreeSurfer and MNE name them
_EXTERNAL = re.compile(r"EXG\d")  # BioSemi's inputs for eyes and mastoids
_BANK_AND_NUMBER = re.compile(r"[A-I]\d+")  # C3 and A1 are also sites of BioSemi's caps


@dataclass(frozen=True)
class Choice:
    """The channels to read.

    Attributes:
        rows: the place of each among the file's signals, by the name it gets.
        dropped: why the others were left out, by their labels.
        n_faulty: how many of those are brain channels.
        positions: standard positions of those that are electrodes of the 10-05 system.
        bipolar: whether they are differences between neighbouring electrodes.
    """

    rows: dict[str, int]
    dropped: dict[str, str]
    n_faulty: int
    positions: dict[str, np.ndarray]
    bipolar: bool


def choose_channels(
    labels: Sequence[str],
    preprocess: Preprocess,
    *,
    other_type: Collection[int] = (),
    not_brain: Collection[int] = (),
    unusable: dict[int, str] | None = None,
    located: Collection[int] = (),
    may_be_scalp: bool = True,
    untyped: bool = True,
) -> Choice:
    """Name the brain channels among a file's signals.

    Args:
        other_type, not_brain: signals whose type, or content, says that they are something else.
            The user can still name them.
        unusable: signals to leave out in any case, with the reason.
        located: signals whose position the file gives. They need no standard name.
        may_be_scalp: False where a label such as C3 is no scalp electrode.
        untyped: whether the source may hold any signal of the equipment without saying so.
    """
    labels = _renamed(labels, preprocess)
    patterns = (_NOT_BRAIN, _EQUIPMENT) if untyped else (_NOT_BRAIN,)
    by_label = [
        row
        for row, label in enumerate(labels)
        if any(words.search(label) for words in patterns) and not _REGION.search(label)
    ]
    reasons = dict.fromkeys(other_type, "not of the chosen type")
    reasons |= dict.fromkeys([*by_label, *not_brain], "not a brain channel")
    candidates = [row for row in range(len(labels)) if row not in reasons]
    electrodes = electrode_names(labels) if may_be_scalp else [None] * len(labels)
    standard = _follows_standard([labels[row] for row in candidates], [electrodes[row] for row in candidates])
    names = [(standard and electrode) or label for electrode, label in zip(electrodes, labels, strict=True)]

    if preprocess.channels is not None:
        wanted = _find(as_list(preprocess.channels), labels, names)
        reasons = {row: "not chosen" for row in range(len(labels)) if row not in wanted}
    else:
        wanted = candidates
        if standard:
            reasons |= _off_the_scalp({row: electrodes[row] for row in candidates}, located)
        elif len(external := [row for row in candidates if _EXTERNAL.fullmatch(labels[row])]) < len(wanted):
            reasons |= dict.fromkeys(external, "not a brain channel")
    n_brain = len(labels) - len(reasons)
    reasons = (unusable or {}) | reasons

    rows: dict[str, int] = {}
    for row in wanted:
        if row not in reasons and rows.setdefault(names[row], row) != row:
            reasons[row] = f"a second channel named {names[row]}"
    places = standard_positions() if standard else {}
    return Choice(
        rows,
        dropped={labels[row]: why for row, why in sorted(reasons.items())},
        n_faulty=n_brain - len(rows),
        positions={name: places[name] for name in rows if name in places},
        bipolar=standard and any("-" in (electrodes[row] or "") for row in rows.values()),
    )


def _renamed(labels: Sequence[str], preprocess: Preprocess) -> list[str]:
    new = {str(old).strip().lower(): str(name) for old, name in (preprocess.rename or {}).items()}
    return [new.get(label.strip().lower(), label.strip()) for label in labels]


def _follows_standard(labels: Sequence[str], electrodes: Sequence[str | None]) -> bool:
    """Whether the labels are 10-20 names, and not another scheme that shares a few of them."""
    if len(labels) > 2 and _are_numbered(labels):
        return False
    found = [name for name in electrodes if name and name not in EARS]
    unmistakable = [name for name in found if not _BANK_AND_NUMBER.fullmatch(name)]
    return len(unmistakable) >= 2 or 2 * len(found) > len(electrodes)


def _are_numbered(labels: Sequence[str]) -> bool:
    """Whether they are one letter and a count, as c1 to c8 are."""
    letter = labels[0][:1]
    return any(set(labels) == {f"{letter}{first + k}" for k in range(len(labels))} for first in (0, 1))


def _off_the_scalp(electrodes: dict[int, str | None], located: Collection[int]) -> dict[int, str]:
    pairs = {row for row, name in electrodes.items() if name and "-" in name}
    singles = {row for row, name in electrodes.items() if name and name not in EARS} - pairs
    fewer = pairs if len(pairs) <= len(singles) else singles
    reasons = dict.fromkeys(fewer, "not in the montage of the other channels")
    for row, name in electrodes.items():
        if name in EARS:
            reasons[row] = "an ear or mastoid electrode"
        elif name is None and row not in located:
            reasons[row] = "not the name of a scalp electrode"
    return reasons


def _find(wanted: Sequence[object], labels: Sequence[str], names: Sequence[str]) -> list[int]:
    """The rows of the channels that the user named."""
    rows = {name.lower(): row for known in (names, labels) for row, name in reversed(list(enumerate(known)))}
    found, missing = [], []
    for name in map(str, wanted):
        electrode = "-".join(filter(None, derivation(name) or ()))
        row = rows.get(name.strip().lower(), rows.get(electrode.lower()) if electrode else None)
        if row is None:
            missing.append(name)
        else:
            found.append(row)
    if missing:
        raise InputError(f"No channel is named {', '.join(missing)}. There are: {', '.join(labels)}.")
    return found
