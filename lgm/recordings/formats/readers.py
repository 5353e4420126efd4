"""Which of MNE's readers opens a file, and with which options."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mne

from lgm.errors import InputError

# Files that hold part of a recording, and the suffixes of those that may be opened for them.
COMPANIONS = {
    ".eeg": (".vhdr",),
    ".vmrk": (".vhdr",),
    ".dat": (".vhdr", ".lay"),
    ".fdt": (".set",),
    ".head": (".data",),
    ".dap": (".dat",),
}
SUFFIXES = (
    *(".edf", ".bdf", ".gdf", ".vhdr", ".set", ".fif", ".fif.gz", ".eeg", ".cnt", ".mff", ".raw", ".data"),
    *(".ds", ".con", ".sqd", ".cdt", ".dap", ".lay", ".nedf", ".mefd"),
)


def main_file(path: Path) -> Path:
    """The header that belongs to a data or marker file, or else the file itself."""
    candidates = (path.with_suffix(suffix) for suffix in COMPANIONS.get(path.suffix.lower(), ()))
    return next((candidate for candidate in candidates if candidate.exists()), path)


def open_file(path: Path, options: Mapping[str, Any]) -> mne.io.BaseRaw | mne.BaseEpochs:
    """`options` go to the reader."""
    suffix = path.suffix.lower()
    if path.name.lower().endswith((".fif", ".fif.gz")) and mne.what(path) == "epochs":
        return mne.read_epochs(path, **{"proj": False, **options})
    if suffix in (".edf", ".bdf"):
        return _open_edf(path, **options)
    if suffix == ".cnt":
        return _open_cnt(path, options)
    if suffix == ".raw":
        return mne.io.read_raw_egi(path, **options)
    if suffix == ".data":
        return mne.io.read_raw_nicolet(path, **{"ch_type": "eeg", **options})
    try:
        return mne.io.read_raw(path, **options)
    except TypeError as error:
        if "read_epochs_eeglab" not in str(error):
            raise
        return mne.read_epochs_eeglab(path, **options)


def _open_edf(path: Path, encoding: str = "utf-8", **options: Any) -> mne.io.BaseRaw:
    """Latin-1 keeps every byte, so that a letter in another encoding costs only itself."""
    raw = mne.io.read_raw(path, encoding="latin-1", **options)
    texts = set(raw.annotations.description)
    raw.annotations.rename({text: text.encode("latin-1").decode(encoding, "replace") for text in texts})
    return raw


def _open_cnt(path: Path, options: Mapping[str, Any]) -> mne.io.BaseRaw:
    """ANT and Neuroscan share the suffix, and ANT's library ends the process on any but a whole ANT file."""
    with path.open("rb") as file:
        start = file.read(12)
    if not start.startswith((b"RIFF", b"RF64")):
        return mne.io.read_raw_cnt(path, **options)
    stated = int.from_bytes(start[4 : 8 if start.startswith(b"RIFF") else 12], "little")
    if not 0 < stated <= path.stat().st_size:
        raise InputError(f"{path.name} is cut short, and has lost the index that ANT keeps at its end.")
    return mne.io.read_raw_ant(path, **options)
