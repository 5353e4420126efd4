"""Cohorts from a table of files, from a file-name pattern, or from files alone."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from lgm.errors import InputError
from lgm.recordings.cohorts.cells import as_covariates, as_label, one_spelling
from lgm.recordings.cohorts.cohort import KEYS, Cohort
from lgm.recordings.cohorts.spreadsheets import read_people
from lgm.recordings.formats.readers import SUFFIXES, main_file
from lgm.recordings.formats.reading import TEXT_SUFFIXES

_SUFFIXES = (*SUFFIXES, ".npy", *TEXT_SUFFIXES)
_PATH_COLUMNS = ("path", "file", "filename")


def table_cohort(path: str | Path, sfreq: float | None = None, pattern: str | None = None) -> Cohort:
    """The recordings that a CSV, TSV or xlsx table lists, or with `pattern` those of a folder.

    The table has the columns `path` (relative to the table) and `subject`, and may have `group` and
    `condition`. Other columns are covariates.

        cohort = table_cohort("cohort.csv")

    Args:
        sfreq, pattern: as for `file_cohort`.
    """
    path = Path(path).expanduser()
    if pattern is not None:
        return _pattern_cohort(path, pattern, sfreq)
    if path.is_dir():
        raise InputError(
            f"{path} is a folder. Give a table, or a pattern such as '{{group}} {{subject}}.edf'."
        )
    table = read_people(path, _PATH_COLUMNS)
    columns = {name.casefold(): name for name in table}
    files = table.pop(next(columns[name] for name in _PATH_COLUMNS if name in columns))
    table = table.rename(columns={columns[key]: key for key in KEYS if key in columns})
    if "subject" not in table:
        raise InputError(f"{path.name} has no column named subject. It has: {', '.join(columns.values())}.")

    reasons = pd.Series("", table.index)
    reasons[table["subject"] == ""] = "The table gives it no subject."
    reasons[files == ""] = "The table gives it no file."
    out = reasons != ""
    excluded = [
        (who, file or who, why)
        for who, file, why in zip(table["subject"][out], files[out], reasons[out], strict=True)
    ]
    # Tables made on Windows separate folders with backslashes.
    sources = [path.parent / Path(file.replace("\\", "/")).expanduser() for file in files[~out]]
    return _cohort(table[~out], sources, sfreq, excluded=excluded)


def file_cohort(
    path: str | Path | Sequence[str | Path], sfreq: float | None = None, pattern: str | None = None
) -> Cohort:
    """Recordings without groups: a file, the files of a folder, a glob, or a list of these.

    Each file is a subject of its own, unless `pattern` says otherwise.

        cohort = file_cohort("recordings/*.edf")

    Args:
        sfreq: the rate of files that state none.
        pattern: how names are made, as in "{group} {subject}.edf".
    """
    places = [Path(place).expanduser() for place in ([path] if isinstance(path, str | os.PathLike) else path)]
    if pattern is not None:
        if len(places) != 1:
            raise InputError("With a pattern, path must be one folder.")
        return _pattern_cohort(places[0], pattern, sfreq)
    files = list(dict.fromkeys(file for place in places for file in _expand(place)))
    names = pd.Series([file.stem for file in files])
    if names.duplicated().any():
        top = os.path.commonpath([file.absolute() for file in files])
        names = pd.Series([file.absolute().relative_to(top).as_posix() for file in files])
    return Cohort(pd.DataFrame({"subject": names}), files, sfreq)


def _expand(place: Path) -> list[Path]:
    if place.is_file() or (place.is_dir() and _is_recording(place)):
        return [place]
    matches = place.iterdir() if place.is_dir() else map(Path, glob.glob(str(place), recursive=True))  # noqa: PTH207
    files = sorted({main_file(file) for file in matches if _is_recording(file)})
    if not files:
        raise InputError(f"There is no recording {'in' if place.is_dir() else 'at'} {place}.")
    return files


def _is_recording(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and not path.name.startswith(".")


def _pattern_cohort(folder: Path, pattern: str, sfreq: float | None) -> Cohort:
    """The files whose path within the folder fits a pattern such as "{group} S{subject} {condition}.edf"."""
    if not folder.is_dir():
        raise InputError(f"With a pattern, path must be a folder, and {folder} is none.")
    expression = _as_expression(pattern)
    depth = "/".join("*" * (pattern.count("/") + 1))
    files = sorted({main_file(file) for file in folder.glob(depth) if _is_recording(file)})
    names = {file: file.relative_to(folder).as_posix() for file in files}
    matches = {file: match for file, name in names.items() if (match := expression.fullmatch(name))}
    if not matches:
        examples = ", ".join(list(names.values())[:3]) or "no recordings"
        raise InputError(f"No file fits the pattern {pattern!r}. {folder} has: {examples}.")
    table = pd.DataFrame([match.groupdict() for match in matches.values()]).map(str.strip)
    kinds = {file.suffix.lower() for file in matches}
    strays = [name for file, name in names.items() if file not in matches and file.suffix.lower() in kinds]
    excluded = [("", name, f"Its name does not fit the pattern {pattern!r}.") for name in strays]

    notes = []
    if "group" in table:
        groups, subjects = as_label(table["group"]), one_spelling(table["subject"])
        if (groups.groupby(subjects).nunique() > 1).any():
            table["subject"] = groups + " " + subjects
            notes.append(
                "The same subject labels occur in several groups, and are taken to be different people. "
                "If they are the same people, write {condition} for {group} in the pattern."
            )
    return _cohort(table, list(matches), sfreq, excluded=excluded, notes=notes)


def _as_expression(pattern: str) -> re.Pattern[str]:
    """`{name}` captures text, `*` skips text, and a space stands for any number of spaces."""
    seen, parts = set(), []
    for piece in re.split(r"(\{[A-Za-z_]\w*\}|\*| +)", pattern):
        if re.fullmatch(r"\{[A-Za-z_]\w*\}", piece):
            name = piece[1:-1].lower() if piece[1:-1].lower() in KEYS else piece[1:-1]
            parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>[^/]+?)")
            seen.add(name)
        else:
            parts.append("[^/]*" if piece == "*" else " +" if piece.isspace() else re.escape(piece))
    if "subject" not in seen:
        raise InputError(f"The pattern {pattern!r} needs a {{subject}}.")
    return re.compile("".join(parts), re.IGNORECASE)


def _cohort(
    table: pd.DataFrame,
    sources: list[Path],
    sfreq: float | None,
    excluded: Sequence[tuple[str, str, str]],
    notes: Sequence[str] = (),
) -> Cohort:
    """Tidy a table of text. "s01" and "S01" are one person, or that person would count twice."""
    tidy = {"subject": one_spelling, "group": as_label, "condition": as_label, "recording": pd.Series.copy}
    keys = pd.DataFrame({name: tidy[name](table[name]) for name in KEYS if name in table})
    covariates, doubts = as_covariates(table.drop(columns=keys.columns))
    return Cohort(keys.join(covariates), sources, sfreq, excluded, [*notes, *doubts])
