"""A network over time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lgm.drawing.style import footnote, grid, group_colour, short, styled
from lgm.network import Network
from lgm.network.measures import measure_table, measures_of
from lgm.wording import pair_name

MOST_PAIRS = 30


@styled
def plot_series(times: np.ndarray, networks: Sequence[Network], step: float, summary: str) -> Figure:
    """The counts above the strengths. A window that was skipped is a gap."""
    figure, ((counts,), (pairs,)) = grid(2, 1, height=3.2, sharex=True, height_ratios=[1, 2.4])
    places = np.rint((times - times[0]) / step).astype(int)
    every = times[0] + step * np.arange(places[-1] + 1)
    table, measures = (
        measure_table(networks).set_axis(places).reindex(range(len(every))),
        measures_of(networks[0]),
    )
    for index, name in enumerate(
        name for name in table if measures[name].is_count and table[name].notna().any()
    ):
        counts.plot(every, table[name], ".-", color=group_colour(index), label=measures[name].noun)
    counts.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    counts.set(ylabel="count", ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=3)

    nodes = networks[0].nodes
    a, b = np.triu_indices(len(nodes), 1)
    strengths = np.full((len(every), len(a)), np.nan)
    strengths[places] = [net.strength[a, b] for net in networks]
    shown = np.argsort(-np.nanmax(strengths, axis=0))[:MOST_PAIRS]
    extent = every[0] - step / 2, every[-1] + step / 2, len(shown) - 0.5, -0.5
    pairs.set_facecolor("#e3e3e3")
    image = pairs.imshow(
        strengths[:, shown].T, "Blues", vmin=0, aspect="auto", extent=extent, interpolation="none"
    )
    pairs.set_yticks(
        range(len(shown)), [pair_name(short(nodes[a[k]], 16), short(nodes[b[k]], 16)) for k in shown], size=7
    )
    pairs.set_xlabel("middle of the window (s)")
    figure.colorbar(image, ax=pairs, label="strength", pad=0.01)
    footnote(figure, f"{summary} Shown: the {len(shown)} of {len(a)} pairs that are strongest in any window.")
    return figure
