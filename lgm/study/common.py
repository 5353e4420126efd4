"""The channels, the segments and the length on which all recordings are compared.

Edge counts depend on each, so they must be equal. What is usual is judged within each group and condition,
so that no rule can remove a whole one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from lgm.errors import InputError, listed
from lgm.spectra.resolution import check_resolved
from lgm.study.settings import Settings
from lgm.study.survey import Survey

MIN_SHARE_OF_USUAL_LENGTH = 0.5


def too_short(table: pd.DataFrame, surveys: Mapping[int, Survey], seconds: float | None) -> dict[int, str]:
    """The rows with less than the length asked for, or else less than half the usual length."""
    lengths = pd.Series({row: survey.seconds for row, survey in surveys.items()})
    if seconds is None:
        usual = _usual(table, lengths)
        least, rule = MIN_SHARE_OF_USUAL_LENGTH * usual, f"under half the usual {usual:g} s"
    else:
        least, rule = seconds, f"less than the {seconds:g} s asked for"
    short = lengths[lengths < least - 1e-6]
    return {row: f"Too short: {length:g} s of clean data, {rule}." for row, length in short.items()}


def unresolved(surveys: Mapping[int, Survey], settings: Settings) -> dict[int, str]:
    """The rows whose own segments are too short for a band. Shared, they would lose it for everybody."""

    @cache
    def refusal(seconds: float, sfreq: float) -> str | None:
        try:
            for band in settings.bands.values():
                freqs, waves = settings.spectrum.basis(round(seconds * sfreq), sfreq, *band)
                if not len(freqs):
                    return (
                        f"No frequency of segments of {seconds:.3g} s falls in {band[0]:g}-{band[1]:g} Hz. "
                        "Widen it, or raise segment_seconds."
                    )
                check_resolved(waves[:, :1], band, sfreq)
        except InputError as error:
            return str(error)
        return None

    reasons = {row: refusal(survey.segment_seconds, survey.outline.sfreq) for row, survey in surveys.items()}
    return {row: reason for row, reason in reasons.items() if reason}


def too_broken(table: pd.DataFrame, surveys: Mapping[int, Survey]) -> dict[int, str]:
    """The rows whose segments have under half the usual length, which everybody would have to share."""
    lengths = pd.Series({row: survey.segment_seconds for row, survey in surveys.items()})
    usual = _usual(table, lengths)
    # An epoch that includes both its ends is a sample longer than it is said to be.
    slack = 1 / min(survey.outline.sfreq for survey in surveys.values())
    broken = lengths[lengths < MIN_SHARE_OF_USUAL_LENGTH * usual - slack]
    return {
        row: f"Its epochs or gaps allow segments of {length:.3g} s, under half the usual {usual:.3g} s."
        for row, length in broken.items()
    }


def common_segment_seconds(surveys: Mapping[int, Survey]) -> float:
    """The shortest segment that a recording needs, in whole samples at the lowest rate."""
    rate = min(survey.outline.sfreq for survey in surveys.values())
    return int(min(survey.segment_seconds for survey in surveys.values()) * rate + 1e-6) / rate


def common_channels(table: pd.DataFrame, surveys: Mapping[int, Survey]) -> tuple[str, ...]:
    """The channels that keep the most data, counted as channels × recordings that have them all."""
    held = {row: dict.fromkeys(survey.signals.channels, True) for row, survey in surveys.items()}
    has = pd.DataFrame(list(held.values()), index=list(held)).notna()
    cells = _cells(table, has.index)
    usual = has.loc[:, (has.groupby(cells).mean() > 0.5).all()]
    by_count = usual[usual.sum().sort_values(ascending=False, kind="stable").index]
    complete = by_count.cummin(axis=1)  # which recordings have the first k channels
    enough = (complete.groupby(cells).mean() > 0.5).all().to_numpy()
    data = complete.sum().to_numpy() * np.arange(1, complete.shape[1] + 1) * enough
    if not data[1:].any():
        kinds = Counter(listed(survey.signals.channels, 6) for survey in surveys.values())
        examples = "; ".join(f"{count} with {names}" for names, count in kinds.most_common(3))
        raise InputError(f"The recordings have no two channels in common ({examples}).")
    chosen = by_count.columns[: 2 + data[1:].argmax()]
    return tuple(name for name in has.columns if name in chosen)


def lacking(surveys: Mapping[int, Survey], channels: Sequence[str]) -> dict[int, str]:
    """The rows that do not have all these channels."""
    reasons = {}
    for row, survey in surveys.items():
        dropped = survey.signals.dropped
        missing = [name for name in channels if name not in survey.signals.channels]
        if missing:
            named = [f"{name} ({dropped[name]})" if name in dropped else name for name in missing]
            reasons[row] = (
                f"It lacks {len(missing)} of the study's {len(channels)} channels: {listed(named)}."
            )
    return reasons


def _usual(table: pd.DataFrame, values: pd.Series) -> float:
    return values.groupby(_cells(table, values.index)).median().min()


def _cells(table: pd.DataFrame, rows: pd.Index) -> pd.Series:
    """Each row's group and condition. Cells of one recording are pooled, since one sets no norm."""
    cells = table.loc[rows].groupby(["group", "condition"]).ngroup()
    alone = ~cells.duplicated(keep=False)
    return cells.mask(alone, -1 if alone.sum() > 1 else cells.mode()[0])
