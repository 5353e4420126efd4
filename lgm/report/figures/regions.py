"""Networks between regions, on a brain."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from lgm.drawing.brain import Brain
from lgm.drawing.head import pair_matrix
from lgm.drawing.style import EDGE, LAGGED, MUTED, group_colour, short, styled, tiles
from lgm.network import Network
from lgm.report.figures.groups import COMMON
from lgm.wording import count

MOST_BRAINS = 3  # in a row


@styled
def plot_regions(groups: Mapping[str, Sequence[Network]], band: str, pairs: pd.DataFrame | None) -> Figure:
    """Each group's strongest couplings and common edges; then the `pairs` that differ, by band."""
    first = next(iter(groups.values()))[0]
    means = {name: np.mean([net.strength for net in own], axis=0) for name, own in groups.items()}
    top = max(mean.max() for mean in means.values())
    differing = {} if pairs is None else dict(list(pairs[pairs["significant"]].groupby("band", sort=False)))
    n_panels = len(groups) + len(differing)
    columns = min(MOST_BRAINS, n_panels)
    figure, axes = tiles(-(-n_panels // columns), columns, size=3.3 if columns > 1 else 4.5, title=0.3)
    panels = iter(axes.flat)

    for (name, networks), ax in zip(groups.items(), panels, strict=False):
        brain, mean = Brain(ax, first.nodes, first.positions), means[name]
        weakest = np.sort(squareform(mean))[-min(len(mean), len(squareform(mean)))]
        brain.edges((mean >= weakest) * (mean / top) ** 2, EDGE)
        share = np.mean([net.leads for net in networks], axis=0)
        brain.arrows(share * (share >= COMMON), LAGGED)
        ax.set_title(f"{short(name, 16)}, {short(band, 12)}", pad=3)
        ax.text(0, -1.13, f"widest line: strength {top:.2f}", ha="center", color=MUTED, size=8)
    for (name, found), ax in zip(differing.items(), panels, strict=False):
        brain = Brain(ax, first.nodes, first.positions)
        for index, group in enumerate(groups):
            own = found[found["higher"] == group]
            brain.edges(
                pair_matrix(own, own["effect"].abs().clip(lower=0.01), first.nodes), group_colour(index)
            )
            if len(own):
                place = 0, -1.13 + 0.08 * len(set(found["higher"]) & set(list(groups)[:index]))
                ax.text(*place, f"stronger in {short(group)}", color=group_colour(index), ha="center", size=8)
        ax.set_title(f"{short(name, 12)}: {count(len(found), 'pair differs', 'pairs differ')}", pad=3)
    return figure
