"""Networks between regions, on a brain."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from lgm.drawing.brain import Brain
from lgm.drawing.style import EDGE, LAGGED, band_name, short, styled, tiles
from lgm.network import Network
from lgm.report.figures.groups import COMMON

MOST_BRAINS = 4  # in a row


@styled
def plot_regions(groups: Mapping[str, Sequence[Network]], band: str) -> Figure:
    """Each group's strongest couplings, and its common edges as arrows. Both widen with the mean strength."""
    first = next(iter(groups.values()))[0]
    means = {name: np.mean([net.strength for net in own], axis=0) for name, own in groups.items()}
    top, n_pairs = max(mean.max() for mean in means.values()), len(squareform(first.strength))
    n_shown, columns = min(len(first.nodes), n_pairs), min(MOST_BRAINS, len(groups))
    figure, axes = tiles(-(-len(groups) // columns), columns, size=4.2, title=0.3)
    for (name, networks), ax in zip(groups.items(), axes.flat, strict=False):
        brain, mean = Brain(ax, first.nodes, first.positions), means[name]
        brain.edges((mean >= np.sort(squareform(mean))[-n_shown]) * (mean / top) ** 2, EDGE)
        brain.arrows((np.mean([net.leads for net in networks], axis=0) >= COMMON) * (mean / top) ** 2, LAGGED)
        ax.set_title(short(name), pad=3)
    shown = f"Lines: the strongest {n_shown} of {n_pairs} pairs. Arrows: an edge in {COMMON:.0%} or more."
    widths = {f"{top * share:.2f}": share**2 for share in (0.5, 0.75, 1)}
    brain.scale(f"{band_name(band, first.band)}. {shown} Mean strength:", widths)
    return figure
