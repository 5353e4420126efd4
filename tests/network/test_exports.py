"""A planted network, as other tools see it."""

import networkx
import numpy as np
import pytest

import lgm
from lgm.simulate import from_cortex, from_spectrum


@pytest.fixture(scope="module")
def planted():
    truth = from_spectrum(seconds=120)
    return truth, lgm.fit(truth.data, sfreq=128, channel_names=truth.channels)


def test_networkx_gets_the_planted_graph(planted):
    truth, net = planted
    np.testing.assert_array_equal(
        networkx.to_numpy_array(net.to_networkx(), truth.channels) > 0, truth.adjacency
    )
    assert len(net.to_dataframe()) == 19 * 18 / 2


def test_mne_connectivity_keeps_each_value_with_its_names(planted):
    truth, net = planted
    exported = net.to_mne_connectivity()
    assert tuple(exported.names) == truth.channels and exported.freqs == [17]
    np.testing.assert_array_equal(exported.get_data("dense")[:, :, 0] > 0.12, truth.adjacency)


def test_a_region_edge_takes_its_leader_and_delay_along():
    truth = from_cortex(seconds=120, seed=3)
    [(leader, follower, delay)] = truth.links
    graph = lgm.fit(truth.signals.to_raw(), estimator=lgm.RegionGraph()).to_networkx()
    assert graph.number_of_edges() == 1 and graph.edges[leader, follower]["leader"] == leader
    assert graph.edges[leader, follower]["delay"] == pytest.approx(delay, abs=0.003)
