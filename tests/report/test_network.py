from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

import lgm
from lgm.drawing.head import Head
from lgm.drawing.style import picture
from lgm.report import plot_hidden, plot_marginal_and_conditional
from lgm.simulate import from_spectrum


@pytest.fixture(scope="module")
def net():
    return lgm.fit(from_spectrum(19, seconds=40, n_edges=8, n_hidden=2, seed=0).to_raw(), fmin=4, fmax=30)


def head_of(net):
    return Head(Figure().subplots(), net.channels, net.positions)


def test_the_nose_is_up_and_the_left_ear_is_left(net):
    place = dict(zip(net.channels, head_of(net).xy, strict=True))
    assert place["Fz"][1] > place["Cz"][1] > place["Pz"][1]
    assert place["C3"][0] < place["Cz"][0] < place["C4"][0]
    assert np.linalg.norm(list(place.values()), axis=1).max() < 1


@pytest.mark.parametrize("on_head", [True, False])
def test_lines_join_the_edges_and_an_arrow_points_at_the_channel_that_follows(net, on_head):
    leads = np.zeros_like(net.leads)
    leads[7, 2] = True
    net = replace(
        net,
        lag_test=replace(net.lags, leads=leads, lagged=leads | leads.T),
        positions=net.positions if on_head else None,
    )
    ax, xy = Figure().subplots(), head_of(net).xy
    assert net.plot(ax) is ax.figure

    def nearest(point):
        return int(np.linalg.norm(xy - point, axis=1).argmin())

    *_, edges, _ = (part for part in ax.collections if isinstance(part, LineCollection))
    drawn = {(nearest(curve[0]), nearest(curve[-1])) for curve in edges.get_segments()}
    assert drawn == set(zip(*np.nonzero(np.triu(net.adjacency)), strict=True)) != set()
    (tips,) = (part for part in ax.collections if isinstance(part, PolyCollection))
    assert [nearest(tip.vertices[0]) for tip in tips.get_paths()] == [2]


def test_an_edge_goes_round_the_channel_in_its_way(net):
    head, (fz, cz, pz) = head_of(net), map(net.channels.index, ("Fz", "Cz", "Pz"))
    weights = np.zeros((19, 19))
    weights[fz, pz] = weights[pz, fz] = 1
    head.edges(weights, "k")
    (curve,) = head.ax.collections[-1].get_segments()
    assert np.linalg.norm(curve - head.xy[cz], axis=1).min() > head.radius


def test_channel_names_stay_text_and_the_callers_style_is_kept(net):
    before = dict(mpl.rcParams)
    figure = replace(net, nodes=(r"$\nope$", *net.channels[1:])).plot()
    figure.canvas.draw()
    plt.close(figure)
    assert r"$\nope$" in [text.get_text() for text in figure.axes[0].texts]
    assert {key for key in before if before[key] != mpl.rcParams[key]} <= {"backend"}


def test_an_empty_or_unconverged_fit_says_so(net):
    ax = Figure().subplots()
    replace(net, model=replace(net.model, sparse=net.sparse * np.eye(19)), converged=False).plot(ax)
    assert "not converged" in ax.get_title()
    assert any("could be missed" in text.get_text() for text in ax.texts)


@pytest.mark.parametrize("on_head", [True, False])
def test_each_hidden_variable_and_kind_of_uncertainty_gets_a_panel(net, on_head):
    net = replace(net, positions=net.positions if on_head else None).with_uncertainty(
        edge_frequency=net.adjacency * 1.0
    )
    hidden, graphs = plot_hidden(net), plot_marginal_and_conditional(net)
    assert sum(ax.get_title().startswith("Hidden") for ax in hidden.axes) == 2 * net.n_hidden == 4
    assert f"Frequency in resamples\n{net.n_edges} edges at 0.9 or more" in [
        ax.get_title() for ax in graphs.axes
    ]
    assert picture(hidden).png.startswith(b"\x89PNG")


def test_an_edge_that_does_not_last_is_dashed_and_the_counts_show_their_range(net):
    fewer, (a, b) = net.adjacency.copy(), np.argwhere(net.adjacency)[0]
    fewer[a, b] = fewer[b, a] = False
    graphs, ax = np.array([fewer, net.adjacency, net.adjacency]), Figure().subplots()
    net.with_uncertainty(tradeoff_graphs=graphs, tradeoff_hidden=np.array([3, 2, 2])).plot(ax)
    *_, edges, _ = (part for part in ax.collections if isinstance(part, LineCollection))
    assert [dashes is not None for _, dashes in edges.get_linestyles()] == [True] + [False] * (
        net.n_edges - 1
    )
    assert f"{net.n_edges} edges ({net.n_edges - 1}–{net.n_edges})" in ax.get_title()
    assert "2 hidden variables (2–3)" in ax.get_title()
