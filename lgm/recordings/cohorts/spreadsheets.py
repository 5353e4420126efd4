"""Tables of people, as spreadsheets save them."""

import io
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from lgm.errors import InputError
from lgm.recordings.formats.delimited import DELIMITERS, split_line


def read_people(path: Path, key_columns: Collection[str]) -> pd.DataFrame:
    """Every cell as trimmed text, under the first row that names a key column in any letter case."""
    try:
        sheets = _sheets(path, key_columns)
    except FileNotFoundError:
        raise InputError(f"There is no table {path}.") from None
    except UnicodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx.") from None
    except Exception as error:
        raise InputError(f"{path.name} cannot be read as a table: {' '.join(str(error).split())}") from error

    for sheet in sheets:
        cells = sheet.fillna("").map(str.strip)
        cells = cells[(cells != "").any(axis=1)]
        headers = cells.map(lambda cell: cell.casefold() in key_columns).any(axis=1)
        if headers.any():
            return _under_header(cells.loc[headers.idxmax() :], path.name)
    first = ", ".join(sheets[0].iloc[0].dropna()) if sheets and len(sheets[0]) else "nothing"
    raise InputError(
        f"{path.name} has no column named {next(iter(key_columns))}. Its first row holds: {first}."
    )


def _sheets(path: Path, key_columns: Collection[str]) -> list[pd.DataFrame]:
    options = {"header": None, "dtype": str, "keep_default_na": False}
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        return list(pd.read_excel(path, sheet_name=None, **options).values())
    text = path.read_text(encoding="utf-8-sig")
    lines = text.split("\n")
    headers = (
        (len(cells), -row, delimiter)
        for delimiter in DELIMITERS
        for row, line in enumerate(lines[:50])
        if any(cell.casefold() in key_columns for cell in split_line(line, delimiter))
        and (cells := split_line(line, delimiter))
    )
    delimiter = max(headers, default=(0, 0, ","))[2]
    width = max(line.count(delimiter) for line in lines) + 1
    return [
        pd.read_csv(io.StringIO(text), sep=delimiter, names=range(width), skipinitialspace=True, **options)
    ]


def _under_header(cells: pd.DataFrame, file: str) -> pd.DataFrame:
    header, body = cells.iloc[0], cells.iloc[1:]
    body = body[(body != header).any(axis=1)]  # pasted tables repeat their header
    named = header[header != ""]
    if len(twice := named[named.str.casefold().duplicated()]):
        raise InputError(f"{file} has two columns named {twice.iloc[0]}.")
    beyond = body.loc[:, body.columns > named.index.max()]
    if (overfull := (beyond != "").any(axis=1)).any():
        row = ", ".join(filter(None, body.loc[overfull.idxmax()]))
        raise InputError(f"{file} has more cells than column names in the row: {row}.")
    return body[named.index].set_axis(list(named), axis=1).reset_index(drop=True)
