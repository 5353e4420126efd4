"""A value for each pair of nodes, as a square."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from lgm.drawing.style import short

MOST_NAMES = 32


def draw_matrix(ax: Axes, values: np.ndarray, nodes: Sequence[str], **look: Any) -> AxesImage:
    """Of many nodes, every second or third is named. Plain text draws several times faster than ticks."""
    image = ax.imshow(values, interpolation="none", **look)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="#aab4bc")
    named = range(0, len(nodes), -(-len(nodes) // MOST_NAMES))
    size = min(6.5, 150 / len(named))
    for index in named:
        name = short(nodes[index], 12)
        ax.text(-0.015, index, name, transform=ax.get_yaxis_transform(), size=size, ha="right", va="center")
        ax.text(
            index,
            -0.015,
            name,
            transform=ax.get_xaxis_transform(),
            size=size,
            ha="center",
            va="top",
            rotation=90,
        )
    return image
