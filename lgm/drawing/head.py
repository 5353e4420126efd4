"""Channels on a head seen from above, nose up, or on a circle where they have no positions.

mne.viz is not used: it draws no edges, needs an Info, and takes over ten times as long for each head.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist, pdist

from lgm.drawing.style import EDGE, FAINT, INK, MUTED, short

CENTRE = np.array([0.0, 0.02, 0.04])  # of an adult head, in metres in MNE's head frame
HALF_WIDTH = 1.14  # of a panel; the head has radius 1
SMALLEST_FONT = 4.0
MOST_DISCS = 40  # more electrodes are drawn as dots, so that the lines have room
BENDS = (0, 0.1, -0.1, 0.2, -0.2, 0.3, -0.3, 0.4, -0.4, 0.5, -0.5)
LAGGED_BENDS = (0.15, -0.15, 0.25, -0.25, 0.36, -0.36, 0.46, -0.46)  # other than those, so that both show


class Head:
    """One panel. Making it draws the outline and the channels; the methods add what lies between them."""

    def __init__(self, ax: Axes, channels: Sequence[str], positions: np.ndarray | None, labels: bool = True):
        self.ax = ax
        flat = None if positions is None else self._project(positions)
        # Sensors that share a place, as in MEG, cannot be told apart on a head.
        self.on_head = flat is not None and pdist(flat).min() > 0.02
        self.xy = flat if flat is not None and self.on_head else _ring(len(channels))
        ax.set(xlim=(-HALF_WIDTH, HALF_WIDTH), ylim=(-HALF_WIDTH, HALF_WIDTH), aspect="equal")
        ax.set_axis_off()
        self.points = 72 * ax.get_window_extent().width / ax.figure.dpi / (2 * HALF_WIDTH)  # per unit
        self.radius = min(0.085, 0.42 * pdist(self.xy).min())
        if self.on_head:
            self._outline()
        self._channels(self._names(channels), labels)

    def edges(self, weights: np.ndarray, colour: str, solid: np.ndarray | None = None) -> None:
        """A line for each pair whose weight, (p, p) from 0 to 1, is not zero; dashed unless it is `solid`."""
        first, second = np.nonzero(np.triu(weights, 1))
        lines = self._lines(self._curves(first, second, lagged=False), weights[first, second], colour)
        if solid is not None and len(first):
            lines.set_linestyle(["-" if own else "--" for own in solid[first, second]])

    def arrows(self, weights: np.ndarray, colour: str) -> None:
        """An arrow from i to j for each weight[i, j] that is not zero."""
        source, target = np.nonzero(weights)
        curves = self._curves(source, target, lagged=True)
        self._lines(curves, weights[source, target], colour)
        tips = list(map(self._arrowhead, curves, weights[source, target].clip(0, 1)))
        heads = PolyCollection(tips, fc=colour, ec="white", lw=0.3)
        heads.set_zorder(5.5)
        self.ax.add_collection(heads, autolim=False)

    def field(self, values: np.ndarray, cmap: str, low: float, high: float) -> AxesImage | EllipseCollection:
        """Colour the scalp by a value at each channel, or the channels themselves on a circle."""
        if not self.on_head:
            size = min(0.2, 0.9 * pdist(self.xy).min())
            return self._discs(size / 2, array=values, cmap=cmap, clim=(low, high), zorder=5)
        axis = np.linspace(-1, 1, 48)
        places = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
        smooth = RBFInterpolator(self.xy, values, kernel="linear")(places).reshape(48, 48)
        image = self.ax.imshow(
            smooth, cmap, vmin=low, vmax=high, origin="lower", extent=(-1, 1, -1, 1), interpolation="bilinear"
        )
        image.set_clip_path(Circle((0, 0), 1, transform=self.ax.transData))
        return image

    def scale(self, text: str, ticks: Mapping[str, float], of_figure: bool = True) -> None:
        """Say what a line's width means, with a line for each of the named weights."""
        looks = zip(
            self._widths(weights := np.array([*ticks.values()])), _colours(EDGE, weights), strict=True
        )
        handles = [Line2D([], [], lw=0), *(Line2D([], [], lw=width, color=own) for width, own in looks)]
        owner: Any = self.ax.figure if of_figure else self.ax
        place: dict[str, Any] = (
            {"loc": "lower center"} if of_figure else {"loc": "upper center", "bbox_to_anchor": (0.47, 0.045)}
        )
        look = {
            "fontsize": 8,
            "labelcolor": MUTED,
            "columnspacing": 0.8,
            "handlelength": 1.5,
            "handletextpad": 0.5,
        }
        owner.legend(handles, [text, *ticks], ncols=len(handles), borderaxespad=0.1, **place, **look)

    def note(self, text: str) -> None:
        self.ax.text(0, -1.03, text, ha="center", va="top", color=MUTED, size=8)

    def _project(self, positions: np.ndarray) -> np.ndarray:
        return project(positions)

    def _names(self, channels: Sequence[str]) -> list[str]:
        return [short(name, 10) for name in channels]

    def _outline(self) -> None:
        turn = np.linspace(0, 2 * np.pi, 97)
        ear = np.column_stack([0.997 + 0.06 * np.sin(turn[:49]), 0.14 * np.cos(turn[:49])])
        nose = [(-0.11, 0.994), (0, 1.11), (0.11, 0.994)]
        outline = [np.column_stack([np.cos(turn), np.sin(turn)]), ear, ear * [-1, 1], np.array(nose)]
        self.ax.add_collection(LineCollection(outline, colors="#aab4bc", lw=1), autolim=False)

    def _channels(self, names: list[str], labels: bool) -> None:
        size = min(9.0, self.points * self.radius * 2.7 / max(3, *map(len, names)))
        inside = labels and self.on_head and size >= SMALLEST_FONT and len(names) <= MOST_DISCS
        if not inside:
            self.radius = min(self.radius / 3, 0.025) if self.on_head else min(self.radius, 0.025)
        self._discs(self.radius, fc="white" if inside else INK, ec=MUTED if inside else FAINT, zorder=4)
        if inside:
            for (x, y), name in zip(self.xy, names, strict=True):
                self.ax.text(x, y, name, size=size, ha="center", va="center_baseline", zorder=6)
        elif labels and not self.on_head:
            self._label_ring(names)
        elif labels and size >= SMALLEST_FONT - 1:
            for (x, y), name in zip(self.xy + self.radius * np.array([0.8, -1]), names, strict=True):
                self.ax.text(x, y, name, size=0.85 * size, color=MUTED, ha="left", va="top", zorder=1)

    def _label_ring(self, names: list[str]) -> None:
        size = min(9.0, self.points * min(0.85 * pdist(self.xy).min(), 0.5 / max(map(len, names))))
        for (x, y), name in zip(self.xy * 1.07, names, strict=True):
            angle, side = np.degrees(np.arctan2(y, x)) + 180 * (x < 0), "right" if x < 0 else "left"
            self.ax.text(x, y, name, size=size, rotation=angle, rotation_mode="anchor", ha=side, va="center")

    def _discs(self, radius: float, **look: object) -> EllipseCollection:
        place = {"offsets": self.xy, "offset_transform": self.ax.transData}
        discs = EllipseCollection(2 * radius, 2 * radius, 0, units="xy", lw=0.6, **place, **look)
        self.ax.add_collection(discs, autolim=False)
        return discs

    def _curves(self, first: np.ndarray, second: np.ndarray, lagged: bool) -> np.ndarray:
        """(n, 33, 2) curves from rim to rim. Each bends just enough to miss other channels, if it can."""
        start, stop = self.xy[first], self.xy[second]
        if not self.on_head:
            return _bezier(
                start, stop, np.linalg.norm(start + stop, axis=1) * 0.25 + 0.12 * lagged, self.radius
            )
        bends = LAGGED_BENDS if lagged else BENDS
        options = np.stack(
            [_bezier(start, stop, np.full(len(start), bend), self.radius) for bend in bends], axis=1
        )
        curves = []
        for option, ends in zip(options, zip(first, second, strict=True), strict=True):
            distances = cdist(option.reshape(-1, 2), np.delete(self.xy, ends, axis=0))
            clearance = distances.reshape(len(bends), -1).min(axis=1, initial=self.radius + 0.025)
            curves.append(option[clearance.argmax()])
        return np.reshape(curves, (-1, 33, 2))

    def _widths(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray(
            (0.4 + 2.8 * weights.clip(0, 1)) * self.points / 100 * min(1, (19 / len(self.xy)) ** 0.4)
        )

    def _lines(self, curves: np.ndarray, weights: np.ndarray, colour: str) -> LineCollection:
        """Above the channels, so that one which passes a channel cannot seem to end there."""
        weights = weights.astype(float)
        lines = LineCollection(
            list(curves), colors=_colours(colour, weights), linewidths=self._widths(weights), zorder=5
        )
        self.ax.add_collection(lines, autolim=False)
        return lines

    def _arrowhead(self, curve: np.ndarray, weight: float) -> np.ndarray:
        direction = (curve[-1] - curve[-3]) / np.linalg.norm(curve[-1] - curve[-3])
        size = (0.05 + 0.06 * weight) * min(1, (19 / len(self.xy)) ** 0.4)
        tip, wing = curve[-1], 0.42 * size * direction[::-1] * [1, -1]
        return np.array([tip, tip - size * direction + wing, tip - size * direction - wing])


def _colours(colour: str, weights: np.ndarray) -> list[tuple[float, float, float, float]]:
    return [to_rgba(colour, 0.3 + 0.65 * weight) for weight in weights.clip(0, 1)]


def project(positions: np.ndarray) -> np.ndarray:
    """(p, 3) to (p, 2): the distance from the middle is the angle from the vertex."""
    x, y, z = (positions - CENTRE).T
    radius, azimuth = np.arctan2(np.hypot(x, y), z) / (np.pi / 2), np.arctan2(y, x)
    radius *= 0.89 / max(1, radius.max())
    return radius[:, None] * np.column_stack([np.cos(azimuth), np.sin(azimuth)])


def pair_matrix(pairs: pd.DataFrame, values: pd.Series, channels: Sequence[str]) -> np.ndarray:
    """(p, p) from a table with the columns channel_a and channel_b."""
    matrix, index = np.zeros((len(channels),) * 2), pd.Index(channels)
    matrix[index.get_indexer(pairs["channel_a"]), index.get_indexer(pairs["channel_b"])] = values
    return matrix + matrix.T


def _bezier(start: np.ndarray, stop: np.ndarray, bend: np.ndarray, inset: float) -> np.ndarray:
    """(n, 33, 2) from `inset` short of the ends (n, 2). A positive bend (n,) is toward the middle."""
    middle, across = (start + stop) / 2, (stop - start)[:, ::-1] * [1, -1]
    across *= (np.where((across * middle).sum(axis=1) > 0, -bend, bend) / np.linalg.norm(across, axis=1))[
        :, None
    ]
    short_of = np.minimum(inset / (2 * np.linalg.norm(middle + across - start, axis=1)), 0.45)
    t = np.linspace(short_of, 1 - short_of, 33, axis=1)[..., None]
    return (1 - t) ** 2 * start[:, None] + 2 * t * (1 - t) * (middle + across)[:, None] + t**2 * stop[:, None]


def _ring(p: int) -> np.ndarray:
    angle = 2 * np.pi * np.arange(p) / p
    return 0.72 * np.column_stack([np.sin(angle), np.cos(angle)])
