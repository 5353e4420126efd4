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
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.signals import Signals


def read_signals(
    source: Any, sfreq: float | None, preprocess: Preprocess, channel_names: Sequence[str] | None = None
) -> Signals:
    """Read the brain channels of a source. See `load_recording` for what a source can be."""
    if callable(source):
        source = source()
    if isinstance(source, str | os.PathLike):
        source = mne.io.read_raw(source, verbose="error")
    if isinstance(source, mne.io.BaseRaw | mne.BaseEpochs):
        return signals_from_mne(source, preprocess)
    return signals_from_array(source, sfreq, preprocess, channel_names)
