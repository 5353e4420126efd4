"""The clock of an EDF or BDF file: its pauses, its annotations' places, and records that are missing.

MNE joins the records of an EDF+D file, but leaves its annotations in clock time, and drops those that then
lie past the end.
"""

import re
from itertools import compress
from pathlib import Path

import mne
import numpy as np

from lgm.errors import InputError

# An onset, perhaps a duration, and texts. The first in each record is that record's own time.
_TIMED_TEXTS = re.compile(rb"([+-]\d+\.?\d*)(?:\x15(\d+\.?\d*))?\x14([^\0]*)")
# Writers round their times, and MNE its annotations.
ROUNDING_SECONDS = 1e-3


def lost_records(raw: mne.io.BaseRaw) -> list[str]:
    """A sentence if the file ends before its header says."""
    if not (start := _start_of_file(raw)):
        return []
    header, stated = raw._raw_extras[0], int(start[236:244].strip(b" \0"))
    promised, held = header["record_length"][0] * np.array([stated, header["n_records"]])
    return [f"The file is cut short: it holds {held:g} s of {promised:g} s."] if held < promised else []


def on_stored_time(raw: mne.io.BaseRaw) -> tuple[mne.Annotations, np.ndarray]:
    """The annotations of `raw` on the samples that they belong to, and the times of its pauses.

    An annotation that is not the file's own stays where the user put it.
    """
    if _start_of_file(raw)[192:197] not in (b"EDF+D", b"BDF+D") or not len(raw._raw_extras[0]["tal_idx"]):
        return raw.annotations, np.empty(0)
    starts, ranges, texts = _read_times(raw)
    length = raw._raw_extras[0]["record_length"][0]
    tolerance = max(ROUNDING_SECONDS, 0.5 / raw.info["sfreq"])
    after_pause = np.flatnonzero(np.abs(np.diff(starts) - length) > tolerance) + 1
    if not after_pause.size:
        return raw.annotations, np.empty(0)

    clock = np.maximum.accumulate(np.column_stack([starts, starts + length]).ravel())
    moved = np.interp(ranges, clock, (np.arange(len(clock)) + 1) // 2 * length)
    first, last = raw.first_time, raw.first_time + raw.duration
    was_kept = (ranges[:, 0] <= last) & (ranges[:, 1] >= first)
    as_kept = np.clip(ranges[was_kept], first, last)
    notes = raw.annotations.copy()
    for k, onset in enumerate(raw.annotations.onset):
        errors = np.abs(as_kept - [onset, onset + notes.duration[k]])
        if (alike := errors[:, 0] < tolerance).any():
            start, stop = moved[was_kept][np.argmin(np.where(alike, errors[:, 1], np.inf))]
            notes.onset[k], notes.duration[k] = start, stop - start
    for (start, stop), text in compress(zip(moved, texts, strict=True), ~was_kept):
        notes.append(start, stop - start, text)
    return notes, after_pause * length


def _start_of_file(raw: mne.io.BaseRaw) -> bytes:
    """The fixed part of the header, if `raw` is one EDF or BDF file that is still there."""
    path = raw.filenames[0] if len(raw.filenames) == 1 else None
    if path is None or Path(path).suffix.lower() not in (".edf", ".bdf") or not Path(path).is_file():
        return b""
    with Path(path).open("rb") as file:
        return file.read(256)


def _read_times(raw: mne.io.BaseRaw) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each record's start (n,), and each annotation's range (k, 2) and text, from the first record on."""
    header, path = raw._raw_extras[0], Path(raw.filenames[0])
    ends = np.cumsum([0, *header["n_samps"]]) * header["dtype_byte"]
    records = np.memmap(path, np.uint8, "r", header["data_offset"], (header["n_records"], ends[-1]))
    starts: list[float] = []
    ranges, texts = [], []
    for record in records:
        content = b"\0".join(record[ends[row] : ends[row + 1]].tobytes() for row in header["tal_idx"])
        if not (found := _TIMED_TEXTS.findall(content)):
            raise InputError(f"{path.name} may have pauses, but its record {len(starts) + 1} gives no time.")
        starts.append(float(found[0][0]))
        for onset, duration, words in found:
            for text in filter(None, words.decode(errors="replace").split("\x14")):
                ranges.append([float(onset), float(onset) + float(duration or 0)])
                texts.append(text.partition("@@")[0])
    return np.array(starts) - starts[0], np.reshape(ranges, (-1, 2)) - starts[0], texts
