"""From any source to Signals: the choice of reader, and its errors."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import mne
import numpy as np

from lgm.errors import InputError
from lgm.recordings.events import Around, Joined, joined
from lgm.recordings.formats.bids_names import folders_above
from lgm.recordings.formats.from_arrays import signals_from_array
from lgm.recordings.formats.from_mne import signals_from_mne
from lgm.recordings.formats.from_text import signals_from_text
from lgm.recordings.formats.readers import main_file, open_file
from lgm.recordings.formats.sidecars import Stated, apply_sidecars
from lgm.recordings.formats.truncation import as_far_as_it_goes
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.signals import Signals

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
# A reader's warnings about what lgm does not use or reports itself. Some would quote a patient's details.
_NOT_ABOUT_THE_DATA = re.compile(
    r"naming conventions|patient|subject|\bdate\b|meas_date|birthday|PNT file|not unique|pass filters|cutoff"
    r"|head radius|montage|fiducial|digitiz|positions|'boundary' events|stim channel|preload",
    re.IGNORECASE,
)
_ASKS_FOR_AN_OPTION = re.compile(r"\w=|data_format|keyword argument")


def read_signals(
    source: Any,
    sfreq: float | None,
    preprocess: Preprocess,
    channel_names: Sequence[str] | None = None,
    with_triggers: bool = False,
) -> Signals:
    """Read the brain channels of a source. See `load_recording` for what a source can be.

    `with_triggers` also takes the steps of a trigger channel for events.
    """
    if isinstance(source, Around):
        whole = read_signals(source.source, sfreq, preprocess, channel_names, with_triggers=True)
        return source.cut(whole, preprocess.keep_evoked)
    if isinstance(source, Joined):
        return joined(*(read_signals(one, sfreq, preprocess, channel_names) for one in source))
    if callable(source):
        source = source()
    if isinstance(source, str | os.PathLike):
        return _read_file(source, sfreq, preprocess, channel_names, with_triggers)
    if isinstance(source, mne.io.BaseRaw | mne.BaseEpochs):
        _check_no_names(channel_names)
        return signals_from_mne(source, preprocess, with_triggers=with_triggers)
    return signals_from_array(source, sfreq, preprocess, channel_names)


def _read_file(
    source: str | os.PathLike,
    sfreq: float | None,
    preprocess: Preprocess,
    names: Sequence[str] | None,
    with_triggers: bool,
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
        return _read_with_mne(path, preprocess, with_triggers)
    except InputError:
        raise
    except Exception as error:  # on a damaged file, readers raise anything
        hint = (
            "" if isinstance(error, ValueError | OSError | RuntimeError) else " Is it damaged or cut short?"
        )
        raise InputError(f"{path.name} cannot be read: {_as_sentence(error)}{hint}") from error


def _read_with_mne(path: Path, preprocess: Preprocess, with_triggers: bool) -> Signals:
    with warnings.catch_warnings(record=True, action="always") as caught, mne.use_log_level("warning"):
        recording = open_file(path, preprocess.reader_options or {})
    said = [_as_sentence(one.message) for one in caught if one.category is RuntimeWarning]
    with mne.use_log_level("error"):
        lost = as_far_as_it_goes(recording, path)
        stated = apply_sidecars(recording, path) if folders_above(path) else Stated(None, [])
        signals = signals_from_mne(recording, preprocess, stated.reference, with_triggers)
    if path.suffix.lower() in (".edf", ".bdf"):
        # `edf_time` has given the length that was lost, and has brought back what a pause put out of range.
        said = [text for text in said if "data range" not in text and not (signals.notes and "size" in text)]
    notes = [f"The reader warns: {text}" for text in said if not _NOT_ABOUT_THE_DATA.search(text)]
    return replace(signals, notes=(*signals.notes, *lost, *dict.fromkeys(notes), *stated.notes))


def _as_sentence(message: object) -> str:
    text = (" ".join(str(message).split()) or type(message).__name__).rstrip(".")
    text = re.sub(r'^File ".*Error: ', "", text)  # Neuroscan's reader quotes a traceback
    where = " The reader's options go in preprocess.reader_options, as {name: value}."
    return f"{text}." + where * bool(_ASKS_FOR_AN_OPTION.search(text))


def _check_no_names(channel_names: Sequence[str] | None) -> None:
    if channel_names is not None:
        raise InputError("This recording names its own channels. Choose among them with preprocess.channels.")
