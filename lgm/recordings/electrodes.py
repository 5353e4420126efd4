"""The electrodes of the 10-05 system: one name for every spelling, and a place on a standard head."""

import re
from collections.abc import Sequence
from functools import cache

import mne
import numpy as np

EARS = frozenset({"A1", "A2", "M1", "M2"})
_OLD_NAMES = {"T3": "T7", "T4": "T8", "T5": "P7", "T6": "P8"}
_PREFIX = re.compile(r"^(eeg|pol|raw)(?![a-z])[\s_:.-]*", re.IGNORECASE)
_UNIT = re.compile(r"[\s_]*[(\[].*[)\]]$|[\s_]+[uµμm]?v$", re.IGNORECASE)
_REPEAT_NUMBER = re.compile(r"[-.]\d+$")  # how MNE and pandas tell repeated labels apart
_REFERENCE = re.compile(
    r"(ref\w*|le|re|ar|av|avg|ave|average|car|cle|com|gnd|g2|eeg|aa|([am][12]\W?){1,2}|[am]12)"
)


@cache
def standard_positions() -> dict[str, np.ndarray]:
    """Each electrode's position in metres, in MNE's head frame."""
    montage = mne.channels.make_standard_montage("colin27_1005")
    to_head = mne.channels.compute_native_head_t(montage)
    places = montage.get_positions()["ch_pos"]
    return {name: mne.transforms.apply_trans(to_head, place) for name, place in places.items()}


@cache
def _spellings() -> dict[str, str]:
    return {name.lower(): _OLD_NAMES.get(name, name) for name in standard_positions()}


def derivation(label: str) -> tuple[str, str | None] | None:
    """The electrode that a label names, and the scalp electrode it is measured against, if any.

    "EEG FP1-REF" is ("Fp1", None), "Fp1-T3" is ("Fp1", "T7"), and "ECG" is None.
    """
    label = label.strip().strip("'")  # MATLAB's quotes
    text = _UNIT.sub("", _PREFIX.sub("", _REPEAT_NUMBER.sub("", label))).lower().strip(". ")
    first, _, second = re.sub(r"[\s.]*[-–_:/\s][\s.]*", "|", text, count=1).partition("|")
    if first not in _spellings():
        return None
    second = _PREFIX.sub("", second)
    if not second or _REFERENCE.fullmatch(second.strip("()")):
        return _spellings()[first], None
    return (_spellings()[first], _spellings()[second]) if second in _spellings() else None


def electrode_names(labels: Sequence[str]) -> list[str | None]:
    """The standard name for each label: an electrode, "Fp1-F7" for a bipolar pair, or None.

    Pairs that all end in the same electrode are no bipolar montage: that electrode is their reference.
    """
    found = [derivation(label) for label in labels]
    seconds = [pair[1] for pair in found if pair and pair[1]]
    shared = len(seconds) > 1 and len(set(seconds)) == 1
    return [pair and (pair[0] if shared or not pair[1] else f"{pair[0]}-{pair[1]}") for pair in found]


def sphere_centre(positions: np.ndarray) -> np.ndarray:
    """The centre of the least-squares sphere, or a usual head's where the electrodes cannot fix one."""
    design = np.column_stack([2 * positions, np.ones(len(positions))])
    solution, _, rank, _ = np.linalg.lstsq(design, np.sum(positions**2, axis=1))
    usual = np.array([0, 0.015, 0.045])
    return solution[:3] if rank == 4 and np.linalg.norm(solution[:3] - usual) < 0.05 else usual


def outward(positions: np.ndarray) -> np.ndarray:
    """(p, 3) unit vectors from that centre."""
    offsets = positions - sphere_centre(positions)
    return offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
