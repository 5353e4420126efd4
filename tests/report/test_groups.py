from types import SimpleNamespace

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex

from lgm.drawing.differences import plot_differences
from lgm.drawing.style import group_colour, pale


def drawn(significant, doubt=""):
    pairs = pd.DataFrame(
        [("a", "b", -0.2, 0.001), ("a", "c", 0.1, 0.3), ("b", "c", 0.05, 0.6)],
        columns=["channel_a", "channel_b", "estimate", "p_value"],
    ).assign(kind="edge", doubt=doubt, significant=[significant, False, False])
    net = SimpleNamespace(nodes=("a", "b", "c"), positions=None, has_regions=False, band=(8, 13))
    figure = plot_differences(pairs, net, "alpha", "ill minus well", ("ill", "well"))
    lines = [
        part
        for part in figure.axes[0].collections
        if isinstance(part, LineCollection) and part.get_segments()
    ]
    looks = [
        (to_hex(colour), style[1] is None)
        for part in lines
        for colour, style in zip(part.get_colors(), part.get_linestyles(), strict=True)
    ]
    return figure, looks, figure.axes[1].child_axes[0]


def test_a_significant_pair_is_solid_and_dotted_in_the_colour_of_its_sign():
    figure, looks, matrix = drawn(True)
    assert looks == [(pale(group_colour(0)), False)] * 2 + [(group_colour(1), True)]
    assert matrix.lines[0].get_xydata().tolist() == [[0, 1], [1, 0]]
    assert "alpha, 8-13 Hz" in figure.texts[0].get_text()


def test_the_map_and_the_matrix_are_drawn_where_nothing_differs():
    _, looks, matrix = drawn(False)
    assert len(looks) == 3 and not any(solid for _, solid in looks)
    np.testing.assert_array_equal(matrix.images[0].get_array()[0], [0, -0.2, 0.1])
    assert not len(matrix.lines[0].get_xydata())


def test_a_pair_that_may_be_leakage_gets_a_ring_and_no_solid_line():
    _, looks, matrix = drawn(True, doubt="It may be leakage.")
    assert not any(solid for _, solid in looks)
    assert [len(line.get_xydata()) for line in matrix.lines] == [0, 2]


def test_three_groups_show_their_spread_in_the_colour_of_the_highest():
    row = {"channel_a": "a", "channel_b": "b", "kind": "edge", "estimate": 0.0, "spread": 0.2, "higher": "z"}
    pairs = pd.DataFrame([row]).assign(p_value=0.001, significant=True, doubt="")
    net = SimpleNamespace(nodes=("a", "b", "c"), positions=None, has_regions=False, band=(8, 13))
    on_head, tile = plot_differences(pairs, net, "alpha", "", ("x", "y", "z")).axes
    assert to_hex(on_head.collections[-1].get_colors()[0]) == group_colour(2)
    assert tile.child_axes[0].images[0].get_array()[0, 1] == 0.2
