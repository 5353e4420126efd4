"""Signals from delimited text with one column a channel."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.recordings import spans as sp
from lgm.recordings.electrodes import derivation
from lgm.recordings.formats.channels import choose_channels
from lgm.recordings.formats.delimited import read_samples
from lgm.recordings.preprocess import Preprocess, check_positive
from lgm.recordings.signals import Signals, check_enough_channels, check_size

_TIME = re.compile(
    r"(t|times?|timestamps?|s|secs?|seconds)([\W_]+(in )?(?P<unit>s|secs?|seconds|ms)\W*)?", re.IGNORECASE
)
_MAX_MARKER_VALUES = 8
GAP_SECONDS = 0.1
RATE_TOLERANCE = 0.02
MIN_RATE = 10  # a slower time column is taken to count milliseconds or samples


def signals_from_text(
    path: Path, sfreq: float | None, preprocess: Preprocess, names: Sequence[str] | None = None
) -> Signals:
    """Columns with 10-20 names are scalp EEG. Others keep their reference, as an array does."""
    table = read_samples(path)
    if names is not None:
        if len(names) != table.shape[1]:
            raise InputError(f"There are {len(names)} channel names for {table.shape[1]} columns.")
        table.columns = list(map(str, names))
    if preprocess.annotation is not None:
        raise InputError("A text file has no annotations to select by; unset preprocess.annotation.")
    if sfreq is not None:
        check_positive("sfreq", sfreq)
    sfreq, breaks = _rate_and_breaks(_times(table), sfreq, path.name)

    labels = list(table.columns)
    other = [row for row, label in enumerate(labels) if _is_bookkeeping(label, table.iloc[:, row])]
    choice = choose_channels(labels, preprocess, not_brain=other)
    check_enough_channels(len(choice.rows), choice.dropped)
    check_size(len(choice.rows), len(table), sfreq)
    return Signals(
        np.array([_numbers(table.iloc[:, row], path.name) for row in choice.rows.values()]),
        sfreq,
        tuple(choice.rows),
        sp.split(np.array([[0, len(table)]]), breaks),
        n_signals=len(labels),
        positions=choice.positions,
        scalp=bool(choice.positions) and not choice.bipolar,
        dropped=choice.dropped,
        n_faulty=choice.n_faulty,
    )


def _numbers(column: pd.Series, file: str) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce")
    if (unread := numbers.isna() & column.notna()).any():
        row = int(unread.argmax())
        raise InputError(
            f"{file}: {column.iloc[row]!r}, sample {row + 1} of the column {column.name}, is no number. "
            "Write numbers without units or thousands separators, and leave a missing one empty."
        )
    return numbers.to_numpy(float)


def _is_bookkeeping(label: str, column: pd.Series) -> bool:
    """Whether a column holds text, times, a counter or markers, whatever it is called."""
    values = pd.to_numeric(column, errors="coerce").dropna().to_numpy(float)
    is_text = len(values) < column.count() / 2 and not derivation(label)
    if is_text or _TIME.fullmatch(label):
        return True
    steps = np.diff(values)
    if not steps.any():  # flat, or not numbers: the later checks say which
        return False
    counts_up = (steps >= 0).all() or np.mean(steps == 1) > 0.9
    return bool(counts_up or (np.mean(steps == 0) > 0.9 and len(np.unique(values)) <= _MAX_MARKER_VALUES))


def _times(table: pd.DataFrame) -> np.ndarray | None:
    """The first time column, in seconds."""
    for label, column in table.items():
        if match := _TIME.fullmatch(str(label)):
            times = pd.to_numeric(column, errors="coerce").replace([np.inf, -np.inf], np.nan)
            times = times.interpolate(limit_direction="both").to_numpy(float)
            if np.isfinite(times).all() and times.max() > times.min():
                return times / 1000 if (match["unit"] or "").lower() == "ms" else times
    return None


def _rate_and_breaks(times: np.ndarray | None, sfreq: float | None, file: str) -> tuple[float, np.ndarray]:
    """The rate, and the samples that follow a jump in the time column."""
    if times is None:
        if sfreq is None:
            raise InputError(f"{file} has no time column. Give sfreq (data.sfreq on the command line).")
        return float(sfreq), np.empty(0, int)

    if np.mean(np.diff(times) < -GAP_SECONDS) > 0.1:
        raise InputError(f"{file}: the rows are not in time order. Sort them by the time column.")
    step, breaks = _step_and_breaks(times)
    if not 0 < step <= 1 / MIN_RATE:
        if sfreq is None:
            raise InputError(
                f"{file}: the time column advances by {step:.3g} a sample, so it is not in seconds. "
                "Give the rate as sfreq (data.sfreq on the command line)."
            )
    elif sfreq is None:
        sfreq = round(1 / step) if abs(round(1 / step) * step - 1) < 1e-3 else 1 / step
    elif abs(sfreq * step - 1) > RATE_TOLERANCE:
        raise InputError(f"sfreq is {sfreq:g} Hz, but the time column of {file} gives {1 / step:.4g} Hz.")
    return float(sfreq), breaks


def _step_and_breaks(times: np.ndarray) -> tuple[float, np.ndarray]:
    steps = np.diff(times)
    # Samples often arrive in packets with one time stamp, so a gap must stand out from the usual long steps.
    long_step = np.quantile(np.abs(steps[steps != 0]), 0.95)
    # A clock that does not jitter shows even a few lost samples.
    is_steady = np.isclose(long_step, np.median(steps), rtol=RATE_TOLERANCE, atol=0)
    breaks = np.flatnonzero(np.abs(steps) > max(2.5 * long_step, 0 if is_steady else GAP_SECONDS)) + 1
    # Least squares over the unbroken pieces, so that jitter averages out.
    pieces = np.split(times, breaks)
    counts = np.concatenate([np.arange(len(piece)) - (len(piece) - 1) / 2 for piece in pieces])
    elapsed = np.concatenate([piece - piece[0] for piece in pieces])
    return float(counts @ elapsed / (counts @ counts)), breaks
