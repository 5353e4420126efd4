"""Finding the table in a text file: its delimiter, its header and its decimal mark. pandas reads it.

Its own sniffer takes the first line for the header, and knows neither rows of units nor decimal commas.
"""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from lgm.errors import InputError
from lgm.recordings.signals import MAX_CHANNELS, MAX_VALUES

DELIMITERS = ("\t", ";", "|", ",")
# It also takes spellings that pandas will not read, so that their row is no header and the error names them.
_NUMBER = re.compile(r"[-+−(]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?[-)]?|nan", re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)
_POINT_NUMBER = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?", re.IGNORECASE)
_LINES_SEARCHED = 200


def read_samples(path: Path) -> pd.DataFrame:
    """A numeric table. Lines above its header are skipped; without a header the columns are ch1, ch2, ..."""
    # Only labels can hold letters, so a wrong guess at the encoding cannot change a number.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.rstrip("\n") for line in islice(file, _LINES_SEARCHED)]
    if any("\0" in line for line in lines):
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.")
    if max(map(len, lines), default=0) > csv.field_size_limit():
        raise InputError(f"{path.name} has very long lines. Is it transposed? Each channel must be a column.")
    delimiter, rows, first = _find_numbers(lines, path.name)
    width = max(len(row) for row in rows[first : first + 5])
    if width > 2 * MAX_CHANNELS or len(lines) < min(width, _LINES_SEARCHED):
        raise InputError(f"{path.name} has {width} columns. Is it transposed? Each channel must be a column.")
    if path.stat().st_size / len(lines[first]) * width > 2 * MAX_VALUES:
        raise InputError(f"{path.name} is past the limit of {MAX_VALUES:,} values; crop it first.")
    labels = _labels(rows[:first], [row for row in rows[first:] if row], width, path.name)
    cells = [cell for row in rows[first:] for cell in row]
    commas, points = (sum(map(bool, map(form.fullmatch, cells))) for form in (_COMMA_NUMBER, _POINT_NUMBER))
    table = pd.read_csv(
        path,
        sep=delimiter or r"\s+",
        header=None,
        names=range(width),
        skiprows=first,
        decimal="," if commas > points else ".",
        skipinitialspace=True,
        encoding="utf-8-sig",
        encoding_errors="replace",
        low_memory=False,
    )
    table.columns = labels
    return table


def split_line(line: str, delimiter: str | None) -> list[str]:
    """A line's cells. No delimiter means any white space."""
    cells = (
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if delimiter else line.split()
    )
    return [cell.strip() for cell in cells]


def _find_numbers(lines: Sequence[str], file: str) -> tuple[str | None, list[list[str]], int]:
    """The delimiter that gives rows of numbers, the rows, and the first of the table's numeric rows."""
    for delimiter in (*DELIMITERS, None):
        rows = [split_line(line, delimiter) for line in lines]
        numeric = [k for k, row in enumerate(rows) if _is_numeric(row)]
        if numeric and 2 * len(numeric) > sum(any(row) for row in rows[numeric[0] :]):
            width = len(rows[numeric[len(numeric) // 2]])
            first = next(k for k in numeric if len(rows[k]) == width)
            return delimiter, rows, first + _numbers_the_columns(rows[first])
    raise InputError(f"{file} holds no table of numbers with a column for each channel.")


def _is_numeric(row: Sequence[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in row)
    return numbers >= 2 and 2 * numbers > sum(map(bool, row))


def _numbers_the_columns(row: Sequence[str]) -> bool:
    """Whether it is a header such as 0, 1, 2, which pandas writes above unnamed columns."""
    cells = [cell for cell in row if _NUMBER.fullmatch(cell)]
    return any(cells == [str(start + k) for k in range(len(cells))] for start in (0, 1))


def _labels(above: Sequence[list[str]], numbers: Sequence[list[str]], width: int, file: str) -> list[str]:
    """Of the full lines just above the numbers, the one with most distinct cells: not a row of units."""
    full = [row for row in [row for row in above if any(row)][-3:] if 2 * sum(map(bool, row)) > width]
    if not full:
        return [f"ch{k + 1}" for k in range(width)]
    full = [row[1:] if row[0] in ("#", "%") and len(row) > width else row for row in full]
    header = max(reversed(full), key=lambda row: (len(row) == width, len(set(row))))
    if len(header) == width - 1:  # R names no column above its row numbers
        header = ["", *header] if all(row[-1] for row in numbers) else [*header, ""]
    if len(header) < width or any(header[width:]):
        raise InputError(f"{file} has {len(header)} names in its header, above {width} columns.")
    return [cell.lstrip("#% ") or f"unnamed {k + 1}" for k, cell in enumerate(header[:width])]
