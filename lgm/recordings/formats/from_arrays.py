"""Signals from a bare array."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lgm.errors import InputError
from lgm.recordings.formats.channels import choose_channels
from lgm.recordings.preprocess import Preprocess, check_positive
from lgm.recordings.signals import MAX_CHANNELS, Signals, check_enough_channels, check_size


def signals_from_array(
    array: ArrayLike, sfreq: float | None, preprocess: Preprocess, names: Sequence[str] | None = None
) -> Signals:
    """Copy a (channels, samples) array. Without names, its channels are ch1, ch2 and so on."""
    data = _as_matrix(array)
    if sfreq is None:
        raise InputError("An array has no sampling rate; give sfreq (data.sfreq on the command line).")
    check_positive("sfreq", sfreq)
    check_size(len(data), data.shape[1], sfreq)
    if preprocess.annotation is not None:
        raise InputError("An array has no annotations to select by; unset preprocess.annotation.")
    labels = [f"ch{row + 1}" for row in range(len(data))] if names is None else list(map(str, names))
    if len(labels) != len(data):
        raise InputError(f"There are {len(labels)} channel names for {len(data)} channels.")
    choice = choose_channels(labels, preprocess, untyped=False)
    check_enough_channels(len(choice.rows), choice.dropped)
    return Signals(
        np.ascontiguousarray(data[list(choice.rows.values())], dtype=float),
        float(sfreq),
        tuple(choice.rows),
        np.array([[0, data.shape[1]]]),
        n_signals=len(data),
        positions=choice.positions,
        dropped=choice.dropped,
        n_faulty=choice.n_faulty,
    )


def _as_matrix(array: ArrayLike) -> np.ndarray:
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(float), np.nan)
    try:
        data = np.asarray(array)
    except ValueError as error:
        raise InputError("The channels differ in length.") from error
    if data.dtype.kind not in "fiu":
        found = f"{type(array).__name__} of {data.dtype}" if data.ndim else type(array).__name__
        raise InputError(f"Expected a path, MNE Raw or Epochs, or an array of real numbers, not a {found}.")
    if data.ndim != 2:
        hint = " Wrap epochs in mne.EpochsArray." if data.ndim == 3 else ""
        raise InputError(f"Expected an array of shape (channels, samples), not {data.shape}.{hint}")
    n_channels, n_samples = data.shape
    if n_channels > n_samples and n_samples <= MAX_CHANNELS:
        raise InputError(
            f"The array has {n_channels} channels of {n_samples} samples: too little data, or transposed. "
            "lgm expects the shape (channels, samples)."
        )
    return data
