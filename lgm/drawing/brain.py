"""Regions on a brain seen from above, with the left hemisphere on the left."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.patheffects import withStroke
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import ConvexHull

from lgm.drawing.head import Head
from lgm.drawing.style import INK, short
from lgm.head.template import cortex_places, stored

LENGTH = 0.088  # half a brain's, in metres
# From straight above, the temporal lobe would hide under the central one. So lower places are drawn wider.
FLARE = 7.0
MOST_NAMED = 12  # of more regions, only those that a line reaches are named


class Brain(Head):
    """A `Head` whose nodes are regions."""

    def _project(self, positions: np.ndarray) -> np.ndarray:
        return _from_above(positions)

    def _names(self, channels: Sequence[str]) -> list[str]:
        """Without the side, which the place shows. A merged region goes by its first part."""
        bare = [name.removesuffix("-lh").removesuffix("-rh") for name in channels]
        return [short(name.split("+")[0], 22) + "+" * ("+" in name) for name in bare]

    def _outline(self) -> None:
        halves = PolyCollection(_hemispheres(), fc="#f3eeea", ec="#b9aea5", lw=1, zorder=0)
        self.ax.add_collection(halves, autolim=False)
        for x, side in ((-0.8, "L"), (0.8, "R")):
            self.ax.text(x, 0.85, side, color="#8d8179", ha="center")

    def _channels(self, names: list[str], labels: bool) -> None:
        if not self.on_head:
            return super()._channels(names, labels)
        is_crowded = len(names) > MOST_NAMED
        self.radius = 0.018 if is_crowded else min(self.radius, 0.035)
        self._discs(self.radius, fc=INK, ec="white", zorder=4)
        self.unnamed = dict(enumerate(names)) if labels else {}
        self.size = min(8.5, self.points * (0.055 if is_crowded else 0.085))
        self._name(() if is_crowded else range(len(names)))

    def _curves(self, first: np.ndarray, second: np.ndarray, lagged: bool) -> np.ndarray:
        if self.on_head:
            self._name([*first, *second])
        return super()._curves(first, second, lagged)

    def _name(self, nodes: Iterable[int]) -> None:
        halo = [withStroke(linewidth=1.6, foreground="white")]
        for node in self.unnamed.keys() & set(nodes):
            x, y = self.xy[node] - [0, 1.5 * self.radius]
            self.ax.text(
                x,
                y,
                self.unnamed.pop(node),
                size=self.size,
                ha="center",
                va="top",
                zorder=6,
                path_effects=halo,
            )


def _from_above(positions: np.ndarray) -> np.ndarray:
    cortex = cortex_places()
    x, y, z = (positions - (cortex.min(axis=0) + cortex.max(axis=0)) / 2).T
    return np.column_stack([x * (1 - FLARE * np.clip(z, -0.02, 0.02)), y]) / LENGTH


@cache
def _hemispheres() -> list[np.ndarray]:
    """The smoothed hull of each half of the template."""
    flat, outlines = _from_above(cortex_places()), []
    for side in ("-lh", "-rh"):
        own = flat[np.char.endswith(stored()["labels"], side)]
        corners = own[ConvexHull(own).vertices]
        along = np.linspace(corners, np.roll(corners, -1, axis=0), 50, endpoint=False, axis=1).reshape(-1, 2)
        lengths = np.linalg.norm(np.diff(along, axis=0, prepend=along[:1]), axis=1).cumsum()
        even = along[np.searchsorted(lengths, np.linspace(0, lengths[-1], 200))]
        outlines.append(gaussian_filter1d(even, 4, axis=0, mode="wrap") * 1.04)
    return outlines
