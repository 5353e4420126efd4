"""From a table's cells, which are all text, to labels and covariates."""

import numpy as np
import pandas as pd

_MISSING = r"|n/?a|nan|null|[-?.]|#(n/a|div/0!|value!|ref!|num!)"
_CODE = r"0\d+"
_COMMA_OR_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"
_POINT_OR_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"


def one_spelling(column: pd.Series) -> pd.Series:
    """Labels that differ only in letter case, spacing or Unicode form take their commonest spelling."""
    keys = column.str.normalize("NFKC").str.casefold().str.split().str.join(" ")
    return keys.map(column.groupby(keys).agg(lambda spellings: spellings.value_counts().index[0]))


def as_label(column: pd.Series) -> pd.Series:
    """Groups or conditions: text in one spelling, and empty where missing."""
    return one_spelling(column.mask(column.str.casefold().isin({"n/a", "#n/a"}), ""))


def as_covariates(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Columns of numbers, or else of text; and notes on those that were nearly numbers.

    1,234 and 1.234 may each be one or a thousand. Decimal commas elsewhere in the table settle the first
    and put the second in doubt. A column with a doubtful cell stays text.
    """
    table = table.apply(lambda column: column.mask(column.str.fullmatch(_MISSING, case=False)))
    cells = pd.Series(table.to_numpy().ravel(), dtype=str).dropna()
    decimal_comma = (cells.str.fullmatch(r"[-+]?\d+,\d+") & ~cells.str.fullmatch(_COMMA_OR_THOUSANDS)).any()
    doubtful = _POINT_OR_THOUSANDS if decimal_comma else _COMMA_OR_THOUSANDS

    columns, notes = {}, []
    for name, column in table.items():
        numbers = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
        unclear = column.notna() & (~np.isfinite(numbers) | column.str.fullmatch(doubtful))
        is_text = unclear.any() or column.str.fullmatch(_CODE).any()
        columns[name] = one_spelling(column) if is_text else numbers
        if unclear.any() and 2 * numbers.count() > column.count():
            notes.append(
                f"The column {name} is read as text: {column[unclear].iloc[0]!r} is no plain number."
            )
    return pd.DataFrame(columns, index=table.index), notes
