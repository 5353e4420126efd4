"""What a BIDS recording's sidecar files add to it.

MNE-BIDS is not used. Its reader replaces the file's `boundary` and `BAD_` annotations with events.tsv, and
its search neither merges sidecars nor keeps to those that apply.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import mne
import numpy as np
import pandas as pd

from lgm.errors import InputError, listed
from lgm.recordings.electrodes import electrode_names
from lgm.recordings.formats.annotations import EPOCH_JOIN
from lgm.recordings.formats.bids_names import parse_name, sidecars_of
from lgm.recordings.preprocess import check_positive

Source: TypeAlias = mne.io.BaseRaw | mne.BaseEpochs

_TYPES = {"EEG": "eeg", "ECOG": "ecog", "SEEG": "seeg", "DBS": "dbs"}
_METRES = {"m": 1, "cm": 0.01, "mm": 0.001}
# Coordinate systems that are centred in the head. These point right, forward and up, as MNE's does,
_RIGHT_FIRST = ("CapTrak", "ElektaNeuromag", "NeuromagElektaMEGIN")
# and these forward, left and up.
_NOSE_FIRST = ("CTF", "EEGLAB", "EEGLAB-HJ", "4DBti", "KitYokogawa")


class Stated(NamedTuple):
    """The reference that the sidecars name, and sentences on what in them could not be used."""

    reference: str | None
    notes: list[str]


def apply_sidecars(recording: Source, file: Path) -> Stated:
    """Add channel types, bad channels, positions and events in place."""
    described = sidecars_of(file, f"{file.absolute().parent.name}.json")
    description, notes = _merged(described), []
    # Of tables, only the nearest counts.
    for path in sidecars_of(file, "channels.tsv")[-1:]:
        notes += _apply_channels(recording, _read_table(path, "name"))
    for path in sidecars_of(file, "electrodes.tsv", free=["space"])[-1:]:
        notes += _apply_electrodes(recording, path, file)
    if isinstance(recording, mne.io.BaseRaw):
        for path in sidecars_of(file, "events.tsv")[-1:]:
            _apply_events(recording, _read_table(path, "onset"))
        if description.get("RecordingType") == "epoched":
            with _naming(described[-1]):
                check_positive("EpochLength", length := float(description.get("EpochLength", "nan")))
            joins = np.arange(length, recording.times[-1], max(length, 1 / recording.info["sfreq"]))
            recording.annotations.append(joins + recording.first_time, 0, EPOCH_JOIN)
    return Stated(str(description["EEGReference"]) if "EEGReference" in description else None, notes)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"The sidecar {path} is faulty: {' '.join(str(error).split())}") from error


def _merged(paths: list[Path]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for path in paths:
        with _naming(path):
            merged |= json.loads(path.read_text("utf-8-sig", "replace"))
    return merged


def _read_table(path: Path, needed: str) -> pd.DataFrame:
    """All cells as text. An empty file has no rows."""
    with _naming(path):
        try:
            table = pd.read_csv(
                path, sep="\t", dtype=str, keep_default_na=False, index_col=False, encoding_errors="replace"
            )
        except pd.errors.EmptyDataError:
            return pd.DataFrame(columns=[needed], dtype=str)
        table = table.rename(columns=lambda name: name.strip().lower())
        if needed not in table and len(table):
            raise ValueError(f"it has no column named {needed}. Are its columns separated by tabs?")
    return table.fillna("").map(str.strip)


def _rows_by_channel(recording: Source, table: pd.DataFrame) -> tuple[dict[str, dict[str, str]], list[str]]:
    """The row of each channel that `table` names in any spelling, and the names that match no channel."""
    labels, rows = recording.ch_names, table.to_dict("records")
    as_written = {label.strip().lower(): label for label in labels}
    as_electrode = dict(zip(electrode_names(labels)[::-1], labels[::-1], strict=True))
    found, strays = {}, []
    for row, electrode in zip(rows, electrode_names([row["name"] for row in rows]), strict=True):
        if label := as_written.get(row["name"].lower()) or (electrode and as_electrode.get(electrode)):
            found[label] = row
        elif row["name"]:
            strays.append(row["name"])
    return found, strays


def _apply_channels(recording: Source, channels: pd.DataFrame) -> list[str]:
    types = dict(zip(recording.ch_names, recording.get_channel_types(), strict=True))
    rows, strays = _rows_by_channel(recording, channels)
    # Formats without types call every signal EEG. Where a format has them, they stand.
    changed = {
        label: _TYPES.get(stated, "misc")
        for label, row in rows.items()
        if types[label] == "eeg" and (stated := row.get("type", "").upper()) not in ("", "N/A", "EEG")
    }
    if changed:
        recording.set_channel_types(changed, on_unit_change="ignore")
    bads = {label for label, row in rows.items() if row.get("status", "").lower() == "bad"}
    recording.info["bads"] = sorted(bads.union(recording.info["bads"]))
    return [f"channels.tsv has rows that match no channel: {listed(strays)}."] * bool(strays)


def _apply_electrodes(recording: Source, path: Path, file: Path) -> list[str]:
    if file.absolute().parent.name == "ieeg":
        return []  # lgm draws only a scalp
    space = parse_name(path)[0].get("space")
    systems = sidecars_of(file, "coordsystem.json", free=["space"])
    system = _merged([one for one in systems if parse_name(one)[0].get("space") in (space, None)])
    name, unit = system.get("EEGCoordinateSystem", space), _METRES.get(system.get("EEGCoordinateUnits", ""))
    if unit is None or name not in (*_RIGHT_FIRST, *_NOSE_FIRST):
        return ["electrodes.tsv is not used: coordsystem.json gives no unit, or no system of the head."]
    for label, row in _rows_by_channel(recording, _read_table(path, "name"))[0].items():
        x, y, z = unit * pd.to_numeric([row.get(axis) for axis in "xyz"], errors="coerce")
        if np.isfinite(x + y + z):
            channel = recording.info["chs"][recording.ch_names.index(label)]
            channel["loc"][:3] = (x, y, z) if name in _RIGHT_FIRST else (-y, x, z)
    return []


def _apply_events(raw: mne.io.BaseRaw, events: pd.DataFrame) -> None:
    times = events.reindex(columns=["onset", "duration"]).apply(pd.to_numeric, errors="coerce")
    labels = events.reindex(columns=["trial_type", "value", "type"]).replace({"n/a": None, "": None})
    for column in labels:
        known = times["onset"].notna() & labels[column].notna()
        if known.any():
            onsets, durations = times["onset"][known] + raw.first_time, times["duration"][known].fillna(0)
            raw.annotations.append(onsets.to_numpy(), durations.to_numpy(), list(labels[column][known]))
