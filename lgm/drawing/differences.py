"""How the pairs differ: on a head or a brain, and as a matrix."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from lgm.drawing.brain import Brain
from lgm.drawing.head import Head, pair_matrix
from lgm.drawing.matrix import draw_matrix
from lgm.drawing.style import (
    COLOUR_NAMES,
    INK,
    MUTED,
    band_name,
    footnote,
    group_colour,
    pale,
    short,
    styled,
    tiles,
)

if TYPE_CHECKING:
    from lgm.network import Network

TITLES = {
    "edge": "Given hidden variables",
    "lagged": "Lagged",
    "marginal": "Marginal",
    "region": "Between regions",
}
# Of the pairs that do not differ, a map shows so many, those with the lowest p-values.
NEAREST = 10


@styled
def plot_differences(
    pairs: pd.DataFrame, net: "Network", band: str, estimate: str, sides: Sequence[str]
) -> Figure:
    """A column for each kind of pair in one band's rows of a table of tests.

    Args:
        net: any of the networks, for its nodes.
        estimate: what the column of that name is.
        sides: where a pair is stronger if its estimate is positive, and if negative. Of more than two, the
            figure shows the `spread` between them, in the colour of the `higher` one.
    """
    # Every marginal pair is in doubt, which its title says.
    is_leak = pairs["significant"] & (pairs["doubt"] != "") & (pairs["kind"] != "marginal")
    pairs = pairs.assign(is_leak=is_leak, is_own=pairs["significant"] & ~is_leak)
    if is_signed := len(sides) == 2:
        pairs["side"] = (pairs["estimate"] < 0).astype(int)
    else:
        pairs["side"], pairs["estimate"] = pairs["higher"].map(list(sides).index), pairs["spread"]
        estimate = "The highest group's mean minus the lowest's"
    kinds = dict(list(pairs.groupby("kind", sort=False)))
    figure, axes = tiles(2, len(kinds), title=0.35) if len(kinds) > 1 else tiles(1, 2, size=4.6)
    for (on_head, square), (kind, own) in zip(axes.reshape(2, -1).T, kinds.items(), strict=True):
        top = own["estimate"].abs().max() or 1.0
        _draw_map(on_head, own, net, top)
        on_head.set_title(f"{TITLES[kind]}: {own['significant'].sum()} of {len(own)} pairs", pad=3)
        _draw_square(square, own, net, top, is_signed)
    colours = ", ".join(f"{name} for {short(side, 16)}" for name, side in zip(cycle(COLOUR_NAMES), sides))
    marks = "Solid lines and dots: significant. Rings: significant, but perhaps leakage."
    footnote(
        figure,
        f"{band_name(band, net.band)}. {short(estimate, 60)}: {colours}. {marks} "
        f"Dashed: those, and the {NEAREST} next pairs.",
    )
    return figure


def _draw_map(ax: Axes, pairs: pd.DataFrame, net: "Network", top: float) -> None:
    head = (Brain if net.has_regions else Head)(ax, net.nodes, net.positions)
    shown = pd.concat(
        [pairs[pairs["significant"]], pairs[~pairs["significant"]].nsmallest(NEAREST, "p_value")]
    )
    for is_own, side in product((False, True), sorted(set(shown["side"]))):
        sizes = shown["estimate"].abs() / top * (shown["is_own"] == is_own) * (shown["side"] == side)
        weights, colour = pair_matrix(shown, sizes, net.nodes), group_colour(side)
        head.edges(weights, colour if is_own else pale(colour), np.full(weights.shape, is_own))
    head.scale("width", {f"{top * share:.2g}": share for share in (0.25, 1)}, of_figure=False)


def _draw_square(tile: Axes, pairs: pd.DataFrame, net: "Network", top: float, is_signed: bool) -> None:
    margin = 0.2 if net.has_regions else 0.1
    ax = tile.inset_axes((margin, margin + 0.04, 0.84 - margin, 0.84 - margin))
    colours = LinearSegmentedColormap.from_list(
        "signs", [group_colour(1), "white", group_colour(0)] if is_signed else ["white", MUTED]
    )
    image = draw_matrix(
        ax,
        pair_matrix(pairs, pairs["estimate"], net.nodes),
        net.nodes,
        cmap=colours,
        vmin=-top * is_signed,
        vmax=top,
    )
    for column, face in (("is_own", INK), ("is_leak", "none")):
        marked = np.nonzero(pair_matrix(pairs, pairs[column], net.nodes))
        ax.plot(*marked, "o", mfc=face, mec=INK, mew=0.5, ms=min(4, 60 / len(net.nodes)))
    key = tile.figure.colorbar(
        image, ax.inset_axes((1.03, 0.1, 0.035, 0.8)), ticks=[-top] * is_signed + [0, top], format="%.2g"
    )
    key.ax.tick_params(labelsize=7, pad=1)
