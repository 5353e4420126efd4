"""What a BIDS recording's sidecar files add to it.

MNE-BIDS finds them. Its own reader is not used, because it replaces the file's `boundary` and `BAD_`
annotations with events.tsv, and writes lock files into the data set.
"""

import json
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd

from lgm.recordings.annotations import EPOCH_JOIN

_TYPES = {"EEG": "eeg", "ECOG": "ecog", "SEEG": "seeg", "DBS": "dbs"}


def in_bids_folder(path: Path) -> bool:
    """Whether it is named and placed as in sub-01/[ses-1/]eeg/sub-01_task-rest_eeg.edf."""
    subject, folders = path.name.partition("_")[0], path.absolute().parts[-4:-1]
    named = subject.startswith("sub-") and path.stem.endswith(("_eeg", "_meg", "_ieeg", "_raw", "_epo"))
    return named and subject in folders[:-1] and folders[-1] in ("eeg", "meg", "ieeg")


def apply_sidecars(recording: mne.io.BaseRaw | mne.BaseEpochs, file: Path) -> str | None:
    """Add channel types, bad channels and events in place. Returns the stated reference, if there is one."""
    import mne_bids  # other files do not pay for this import

    bids_path = mne_bids.get_bids_path_from_fname(file.absolute(), check=False)

    def find(suffix: str, extension: str) -> Any:
        return bids_path.find_matching_sidecar(suffix, extension, on_error="ignore")

    path = find(bids_path.datatype, ".json")
    description = json.loads(path.read_bytes()) if path else {}
    if path := find("channels", ".tsv"):
        _apply_channels(recording, _read_tsv(path))
    if isinstance(recording, mne.io.BaseRaw):
        if path := find("events", ".tsv"):
            _apply_events(recording, _read_tsv(path))
        if description.get("RecordingType") == "epoched":
            length = float(description["EpochLength"])
            joins = np.arange(length, recording.times[-1], length)
            recording.annotations.append(joins + recording.first_time, 0, EPOCH_JOIN)
    return str(description["EEGReference"]) if "EEGReference" in description else None


def _read_tsv(path: Any) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False, encoding_errors="replace")


def _apply_channels(recording: mne.io.BaseRaw | mne.BaseEpochs, channels: pd.DataFrame) -> None:
    types = dict(zip(recording.ch_names, recording.get_channel_types(), strict=True))
    names = {name.strip().lower(): name for name in types}
    changed, bads = {}, set(recording.info["bads"])
    for row in channels.to_dict("records"):
        if (name := names.get(row["name"].strip().lower())) is None:
            continue
        stated = row.get("type", "").strip().upper()
        # Formats without types call every signal EEG. Where a format has them, they stand.
        if types[name] == "eeg" and stated not in ("", "N/A", "EEG"):
            changed[name] = _TYPES.get(stated, "misc")
        if row.get("status", "").strip().lower() == "bad":
            bads.add(name)
    if changed:
        recording.set_channel_types(changed, on_unit_change="ignore")
    recording.info["bads"] = sorted(bads)


def _apply_events(raw: mne.io.BaseRaw, events: pd.DataFrame) -> None:
    times = events.reindex(columns=["onset", "duration"]).apply(pd.to_numeric, errors="coerce")
    labels = events.reindex(columns=["trial_type", "value", "type"]).replace({"n/a": None, "": None})
    for column in labels:
        known = times["onset"].notna() & labels[column].notna()
        if known.any():
            onsets, durations = times["onset"][known] + raw.first_time, times["duration"][known].fillna(0)
            raw.annotations.append(onsets.to_numpy(), durations.to_numpy(), list(labels[column][known]))
