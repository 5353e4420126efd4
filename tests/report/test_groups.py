from types import SimpleNamespace

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex

from lgm.drawing.style import group_colour
from lgm.report.figures.groups import plot_differing_edges


def test_only_significant_edges_are_drawn_in_the_colour_of_the_group_that_has_them():
    edges = pd.DataFrame(
        [
            ("alpha", "edge", "a", "b", "well", -0.9, True),
            ("alpha", "edge", "a", "c", "ill", 0.4, False),
            ("beta", "lagged", "b", "c", "ill", 0.8, True),
            ("delta", "edge", "b", "c", "ill", 0.2, False),
        ],
        columns=["band", "kind", "channel_a", "channel_b", "higher", "effect", "significant"],
    )
    evaluation = SimpleNamespace(edges=edges, groups={"ill": 9, "well": 9})
    figure = plot_differing_edges(evaluation, ("a", "b", "c"), None)

    def colours(ax):
        lines = [part.get_colors() for part in ax.collections if isinstance(part, LineCollection)]
        return [to_hex(colour) for colour in np.vstack(lines)]

    assert {ax.get_title(): colours(ax) for ax in figure.axes} == {
        "alpha: 1 edge": [group_colour(1)],
        "beta: 1 lagged edge": [group_colour(0)],
    }
