"""Where a recording was paused, as formats say it outside their annotations."""

import mne
import numpy as np

from lgm.recordings.formats.edf_time import on_stored_time

PAUSE = "pause/boundary"
# BioSemi raises this bit of its Status channel in the first record after a pause.
_NEW_EPOCH = 1 << 16
# ANT's trigger codes for a discontinuity and for a reset of the amplifier.
_ANT_BREAKS = ("__", "rs")


def with_pauses(raw: mne.io.BaseRaw) -> mne.Annotations:
    """A copy of the annotations of `raw`, on their true samples and with a `PAUSE` at each pause."""
    notes, in_edf = on_stored_time(raw)
    times = np.concatenate([in_edf, _in_egi(raw), _in_biosemi(raw), _in_ant(raw)])
    notes = notes.copy()
    if times.size:
        notes.append(times, 0, PAUSE)
    return notes


def _in_egi(raw: mne.io.BaseRaw) -> np.ndarray:
    """MNE marks a pause in an .mff only if it has a length."""
    header = raw._raw_extras[0]
    if len(raw.filenames) != 1 or not {"disk_samps", "first_samps", "sfreq"} <= header.keys():
        return np.empty(0)
    return np.asarray(header["first_samps"][1:]) / header["sfreq"]


def _in_biosemi(raw: mne.io.BaseRaw) -> np.ndarray:
    if "Status" not in raw.ch_names or not str(raw.filenames[0]).lower().endswith(".bdf"):
        return np.empty(0)
    is_new = raw.get_data(["Status"], verbose="error")[0].astype(int) & _NEW_EPOCH
    times = raw.first_time + (np.flatnonzero(np.diff(is_new) > 0) + 1) / raw.info["sfreq"]
    # Other writers use the bit for triggers, which do not wait for a record to begin.
    records = times / raw._raw_extras[0]["record_length"][0]
    return times if np.allclose(records, records.round(), rtol=0, atol=1e-4) else np.empty(0)


def _in_ant(raw: mne.io.BaseRaw) -> np.ndarray:
    if "orig_ch_units" not in raw._raw_extras[0]:
        return np.empty(0)
    codes = [text.partition("/")[0].lower() for text in raw.annotations.description]
    return raw.annotations.onset[np.isin(codes, _ANT_BREAKS)]
