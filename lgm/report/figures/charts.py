"""The marks that several charts share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lgm.drawing.style import EDGE, FAINT, INK, MUTED, group_colour


def boxes(ax: Axes, samples: Sequence[pd.Series], start: float, colours: Sequence[str] | None = None) -> None:
    """A box of the quartiles for each sample, under its own points."""
    for index, sample in enumerate(samples):
        values, colour = sample.dropna().to_numpy(float), colours[index] if colours else group_colour(index)
        if not len(values):
            continue
        low, median, high = np.percentile(values, [25, 50, 75])
        x = start + index
        ax.fill_between([x - 0.38, x + 0.38], low, high, color=colour, alpha=0.18, lw=0)
        ax.plot([x - 0.38, x + 0.38], [median, median], color=colour, lw=1.5, solid_capstyle="butt")
        ax.plot(
            x + jitter(len(values)),
            values,
            "o",
            color=colour,
            ms=4 if len(values) < 20 else 3,
            mew=0,
            alpha=0.75,
        )


def jitter(n: int) -> np.ndarray:
    """(n,) how far each point of a box lies from its middle."""
    return 0.6 * ((np.arange(n) * 0.618 + 0.5) % 1 - 0.5)


def above(ax: Axes, x: float, text: str, strong: bool) -> None:
    look = {"color": INK, "weight": "bold"} if strong else {"color": MUTED}
    ax.text(x, 1.02, text, transform=ax.get_xaxis_transform(), ha="center", va="bottom", fontdict=look)


def legend(figure: Figure, names: Sequence[str], place: Any = "outside upper center") -> None:
    handles = [Line2D([], [], color=group_colour(index), lw=4) for index in range(len(names))]
    figure.legend(handles, names, loc=place, ncols=min(4, len(names)), borderaxespad=0.1)


def intervals(ax: Axes, names: Sequence[str], estimates: np.ndarray, chance: float | None = None) -> None:
    """A row for each name, from (n, 3) values with their bounds. A row of NaN reads "n/a"."""
    rows = np.arange(len(names))
    value, low, high = np.asarray(estimates, dtype=float).T
    if chance is not None:
        ax.axvline(chance, color=MUTED, lw=1, ls=":")
    ax.hlines(rows, low, high, color=EDGE, lw=1.6)
    ax.plot(value, rows, "o", color=EDGE, ms=5, clip_on=False)
    for row in rows[np.isnan(value)]:
        ax.text(0.03, row, "n/a", transform=ax.get_yaxis_transform(), color=MUTED, va="center")
    ax.set_yticks(rows, names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(axis="y", color=FAINT, lw=0.5)
    ax.set_axisbelow(True)
