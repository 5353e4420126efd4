"""Samples that are no measurement: missing, stuck or clipped."""

from dataclasses import replace
from functools import reduce

import numpy as np

from lgm.recordings import spans as sp
from lgm.recordings.cleaning.artefacts import window_length
from lgm.recordings.cleaning.repeats import HARMLESS_SHARE
from lgm.recordings.signals import Signals

CLIPPED_SECONDS = 0.02
PADDING_SECONDS = 0.05


def flat_channels(signals: Signals) -> list[str]:
    """The channels that hold one value throughout, or none."""
    used = sp.covered(signals.spans, signals.data.shape[1])
    rows = signals.data if used.all() else (row[used] for row in signals.data)
    return [name for name, row in zip(signals.channels, rows, strict=True) if _is_flat(row)]


def _is_flat(row: np.ndarray) -> bool:
    low, high = np.fmin.reduce(row), np.fmax.reduce(row)
    return not np.isinf(high - low) and not high - low > 1e-13 * max(abs(low), abs(high))


def fill_short_gaps(signals: Signals) -> Signals:
    """Bridge NaNs that last under `CLIPPED_SECONDS` by a straight line, in place, where they are few.

    A cut costs a whole segment, so one missing sample a second would leave nothing.
    """
    n, n_filled = signals.data.shape[1], 0
    for row in signals.data:
        gaps = sp.runs(np.isnan(row))
        gaps = gaps[np.diff(gaps)[:, 0] <= max(1, CLIPPED_SECONDS * signals.sfreq)]
        holders = signals.spans[np.searchsorted(signals.spans[:, 0], gaps[:, 0], side="right") - 1]
        gaps = gaps[(holders[:, 0] < gaps[:, 0]) & (gaps[:, 1] < holders[:, 1])]
        if 0 < np.diff(gaps).sum() <= HARMLESS_SHARE * np.diff(signals.spans).sum():
            missing, known = np.flatnonzero(sp.covered(gaps, n)), np.flatnonzero(~np.isnan(row))
            row[missing] = np.interp(missing, known, row[known])
            n_filled += len(missing)
    note = f"{n_filled} scattered missing values were interpolated."
    return replace(signals, notes=(*signals.notes, note)) if n_filled else signals


def cut_damage(signals: Signals, max_damage: float, spare: list[str]) -> Signals:
    """Leave out the channels that are often damaged, and cut the damaged stretches of the others.

    Args:
        spare: channels that are not judged.
    """
    n = signals.data.shape[1]
    padding = _padding(signals)
    damage = {
        name: _damaged(row, padding, signals.sfreq)
        for name, row in zip(signals.channels, signals.data, strict=True)
        if name not in spare
    }

    second_starts = np.arange(0, n, max(round(signals.sfreq), 16))
    touched = np.array([np.logical_or.reduceat(mask, second_starts) for mask in damage.values()])
    # What strikes most channels at once is the recording's fault and no channel's.
    fair = np.logical_or.reduceat(sp.covered(signals.spans, n), second_starts) & (touched.mean(axis=0) <= 0.5)
    shares = touched[:, fair].sum(axis=1) / max(fair.sum(), 1)
    broken = {
        name: f"missing, stuck or clipped in {share:.0%} of the seconds"
        for name, share in zip(damage, shares, strict=True)
        if share > max_damage and share * fair.sum() > 2
    }

    unwanted = reduce(np.logical_or, (mask for name, mask in damage.items() if name not in broken), padding)
    spans = sp.at_least(sp.cut(signals.spans, unwanted), window_length(signals.sfreq))
    return signals.without(broken).within(spans, "missing, constant, clipped or in short pieces")


def _padding(signals: Signals) -> np.ndarray:
    """The samples in which no channel moves."""
    n = signals.data.shape[1]
    still = np.ones(n - 1, bool)
    for row in signals.data:
        still &= (row[1:] == row[:-1]) | (np.isnan(row[1:]) & np.isnan(row[:-1]))
    return sp.covered(_repeats(still, max(PADDING_SECONDS * signals.sfreq, 4)), n)


def _damaged(row: np.ndarray, padding: np.ndarray, sfreq: float) -> np.ndarray:
    finite = np.isfinite(row)
    held = _repeats((row[1:] == row[:-1]) & ~padding[1:] & ~padding[:-1], max(CLIPPED_SECONDS * sfreq, 3))
    if not len(held) or not finite.any():
        return ~finite
    clipped = np.isin(row[held[:, 0]], [row[finite].min(), row[finite].max()])
    stuck = held[:, 1] - held[:, 0] >= window_length(sfreq)
    return ~finite | sp.covered(held[clipped | stuck], len(row))


def _repeats(same_as_next: np.ndarray, length: float) -> np.ndarray:
    """The spans of at least that many equal samples."""
    return sp.at_least(sp.runs(same_as_next) + np.array([0, 1]), int(np.ceil(length)))
