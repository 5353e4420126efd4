"""Numbers and names as a reader sees them."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

NOT_APPLICABLE = "n/a"


def text(value: object) -> str:
    """A table's cell, with nothing for a missing one."""
    return "" if pd.isna(value) else str(value)


def number(value: float | None, digits: int = 2) -> str:
    if value is None or pd.isna(value):
        return NOT_APPLICABLE
    size = "∞" if math.isinf(value) else f"{abs(value):.{digits}f}"
    return f"−{size}" if round(float(value), digits) < 0 else size


def brief(value: float | None) -> str:
    """Three significant digits, and whole numbers in full."""
    if value is None or pd.isna(value) or math.isinf(value) or abs(value) >= 100:
        return number(value, 0)
    return f"{value:.3g}".replace("-", "−")


def interval(estimate: Sequence[float | None] | None, digits: int = 2) -> str:
    """`value (low to high)`."""
    if estimate is None or pd.isna(estimate[0]):
        return NOT_APPLICABLE
    value, low, high = (number(part, digits) for part in estimate)
    return f"{value} (no interval)" if low == high == NOT_APPLICABLE else f"{value} ({low} to {high})"


def brief_interval(estimate: Sequence[float]) -> str:
    """The same, with the decimals that show the interval's width to two digits."""
    if math.isnan(width := estimate[2] - estimate[1]):
        return interval(estimate, 3)
    return interval(estimate, min(6, max(1, 1 - math.floor(math.log10(width)))) if width > 1e-9 else 1)


def p_value(p: float | None) -> str:
    if p is None or pd.isna(p):
        return NOT_APPLICABLE
    return "< 0.001" if p < 0.001 else number(p, 3 if p < 0.1 else 2)


def p_equals(p: float | None, name: str = "p") -> str:
    shown = p_value(p)
    return f"{name} {shown}" if shown.startswith("<") else f"{name} = {shown}"


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n} {noun if n == 1 else plural or noun + 's'}"


def ranged(text: str, limits: Sequence[float] | None) -> str:
    """A count with its range across the trade-off, where it has one that is more than a point."""
    if limits is None or pd.isna(limits[0]) or limits[0] == limits[1]:
        return text
    return f"{text} ({brief(limits[0])}–{brief(limits[1])})"


def listing(items: Iterable[object]) -> str:
    """`a, b and c`."""
    *most, last = [str(item) for item in items] or [""]
    return f"{', '.join(most)} and {last}" if most else last


def pair_name(first: str, second: str) -> str:
    """`Fz–Cz`, and with spaces where a name has a hyphen of its own."""
    return f"{first} – {second}" if "-" in first + second else f"{first}–{second}"
