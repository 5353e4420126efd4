"""Sentences on what a study did to its recordings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from lgm.errors import listed
from lgm.study.survey import Survey


def length_note(names: pd.Series, surveys: Mapping[int, Survey], seconds: float) -> list[str]:
    shortest = min(surveys, key=lambda row: surveys[row].seconds)
    longest = max(survey.seconds for survey in surveys.values())
    if longest <= seconds:
        return []
    why = (
        f"the length of the shortest, {names[shortest]}"
        if surveys[shortest].seconds <= seconds
        else "as asked, in whole segments"
    )
    return [
        f"Every recording gives its first {seconds:g} s of clean data, {why}. The longest has {longest:g} s."
    ]


def segment_note(seconds: float, asked: float, set_by: Sequence[str]) -> str:
    note = f"Every recording is cut into segments of {seconds:.3g} s"
    if not set_by:
        return f"{note}."
    return f"{note}, not {asked:g} s, to fit the epochs or gaps of {listed(set_by, 5)}."


def file_notes(names: pd.Series, surveys: Mapping[int, Survey]) -> list[str]:
    said_of = defaultdict(list)
    for row, survey in surveys.items():
        for note in survey.signals.notes:
            said_of[note].append(names[row])
    return [f"{listed(who, 5)}: {note}" for note, who in said_of.items()]


def channel_notes(names: pd.Series, surveys: Mapping[int, Survey], channels: Sequence[str]) -> list[str]:
    unshared = {name: None for survey in surveys.values() for name in survey.signals.channels}
    lacked_by = defaultdict(list)
    dropped_as: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for name in unshared:
        if name not in channels:
            rows = [row for row, survey in surveys.items() if name not in survey.signals.channels]
            lacked_by[listed(names[rows], 5)].append(name)
    for survey in surveys.values():
        for name, why in survey.signals.dropped.items():
            dropped_as[why][name] = None
    notes = [
        f"Left out for everybody, being missing or unusable in {who}: {listed(lost, 20)}."
        for who, lost in lacked_by.items()
        if who
    ]
    if dropped_as:
        causes = [f"{listed(lost)} ({why})" for why, lost in dropped_as.items()]
        notes.append(f"Signals not used in one file or more: {listed(causes)}.")
    return notes


def reference_notes(names: pd.Series, surveys: Mapping[int, Survey], channels: Sequence[str]) -> list[str]:
    flat = pd.Series({names[row]: survey.signals.flat_reference for row, survey in surveys.items()})
    return [
        f"{name} is flat in {listed(flat.index[flat == name], 5)}, and is kept as the reference electrode."
        for name in channels
        if (flat == name).any()
    ]


def cut_note(surveys: Mapping[int, Survey]) -> list[str]:
    cuts = pd.DataFrame([survey.signals.cuts for survey in surveys.values()])
    causes = [f"{cuts[why].sum():.1f} s {why}, from {cuts[why].count()} recording(s)" for why in cuts]
    return [f"Cut in all: {'; '.join(causes)}."] if causes else []
