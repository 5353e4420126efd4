"""From any source to Signals: the choice of reader, and its errors."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mne
import numpy as np

from lgm.errors import InputError
from lgm.recordings.from_arrays import signals_from_array
from lgm.recordings.from_mne import signals_from_mne
from lgm.recordings.from_text import signals_from_text
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.sidecars import apply_sidecars, in_bids_folder
from lgm.recordings.signals import Signals

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
# Files that hold part of a recording, and the suffix of the file that is opened for them.
COMPANIONS = {".eeg": ".vhdr", ".dat": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}


def read_signals(
    source: Any, sfreq: float | None, preprocess: Preprocess, channel_names: Sequence[str] | None = None
) -> Signals:
    """Read the brain channels of a source. See `load_recording` for what a source can be."""
    if callable(source):
        source = source()
    if isinstance(source, str | os.PathLike):
        return _read_file(source, sfreq, preprocess, channel_names)
    if isinstance(source, mne.io.BaseRaw | mne.BaseEpochs):
        _check_no_names(channel_names)
        return signals_from_mne(source, preprocess)
    return signals_from_array(source, sfreq, preprocess, channel_names)


def main_file(path: Path) -> Path:
    """The header that belongs to a data or marker file, or else the file itself."""
    suffix = COMPANIONS.get(path.suffix.lower())
    return path.with_suffix(suffix) if suffix and path.with_suffix(suffix).exists() else path


def _read_file(
    source: str | os.PathLike, sfreq: float | None, preprocess: Preprocess, names: Sequence[str] | None
) -> Signals:
    path = main_file(Path(source).expanduser())
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    try:
        if path.suffix.lower() == ".npy":
            return signals_from_array(np.load(path, mmap_mode="r"), sfreq, preprocess, names)
        if path.suffix.lower() in TEXT_SUFFIXES:
            return signals_from_text(path, sfreq, preprocess, names)
        _check_no_names(names)
        with mne.use_log_level("error"):
            recording = _open(path)
            reference = apply_sidecars(recording, path) if in_bids_folder(path) else None
            return signals_from_mne(recording, preprocess, reference)
    except InputError:
        raise
    except Exception as error:  # on a damaged file, readers raise anything
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{path.name} cannot be read: {cause}") from error


def _open(path: Path) -> mne.io.BaseRaw | mne.BaseEpochs:
    if path.name.lower().endswith((".fif", ".fif.gz")) and mne.what(path) == "epochs":
        return mne.read_epochs(path)
    try:
        return mne.io.read_raw(path)
    except TypeError:
        if path.suffix.lower() != ".set":
            raise
        return mne.read_epochs_eeglab(path)


def _check_no_names(channel_names: Sequence[str] | None) -> None:
    if channel_names is not None:
        raise InputError("This recording names its own channels. Choose among them with preprocess.channels.")
