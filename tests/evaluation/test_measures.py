from itertools import combinations

import numpy as np
import pytest

import lgm
from lgm.evaluation import Design
from lgm.evaluation.measures import chosen_measures
from lgm.evaluation.node_sets import members
from lgm.network.graph import node_table, shape
from lgm.network.models import PairModel
from lgm.simulate.simulation import TEN_TWENTY


def network(strength, nodes=None):
    nodes = nodes or tuple(map(str, range(len(strength))))
    return lgm.Network(nodes, None, (8, 13), 60, PairModel(strength * (strength > 0.5), strengths=strength))


def test_two_cliques_apart_have_their_closed_forms():
    strength = 0.1 + 0.8 * np.kron(np.eye(2), np.ones((4, 4))) - 0.9 * np.eye(8)
    found = [shape(name, network(strength), [12 / 28]) for name in ("efficiency", "clustering", "modularity")]
    assert found == pytest.approx([12 / 28, 1, 0.5])
    assert node_table(network(strength), [12 / 28]).iloc[0].tolist() == ["0", 3, pytest.approx(3.1 / 7), 1]


def test_the_shape_does_not_follow_the_number_of_edges(rng):
    upper = np.triu(rng.random((19, 19)), 1)
    dense, sparse = network(upper + upper.T), network((upper + upper.T) ** 4)
    assert dense.n_edges > 2 * sparse.n_edges
    for name in ("efficiency", "clustering", "modularity"):
        assert shape(name, dense) == shape(name, sparse) > 0
    assert shape("efficiency", network((upper + upper.T) * (upper + upper.T > 0.95))) is None


def test_sets_are_found_on_the_scalp_and_in_the_brain():
    def inside(name, nodes, **sets):
        return np.array(nodes)[members(name, nodes, sets)].tolist()

    assert inside("parietal", TEN_TWENTY) == ["P7", "P3", "Pz", "P4", "P8"]
    assert inside("left", ["Fp1", "Fp2", "Fz", "T9", "S1"]) == ["Fp1", "T9"]
    assert inside("mine", TEN_TWENTY, mine=["t3", "CZ", "occipital"]) == ["T7", "Cz", "O1", "O2"]
    regions = ["frontal-lh", "precentral+postcentral-rh", "cuneus-lh", "central-lh"]
    assert inside("central", regions) == regions[1::2] and inside("right", regions) == [regions[1]]


def test_a_contrast_is_the_mean_between_two_sets_and_the_difference_within_them(rng):
    upper, nodes = np.triu(rng.random((19, 19)), 1), TEN_TWENTY
    net, front, back = network(upper + upper.T, nodes), range(7), range(12, 17)
    [measures] = chosen_measures(Design(contrasts=["frontal", "parietal"]), [net])
    within = [np.mean([upper[pair] for pair in combinations(own, 2)]) for own in (front, back)]
    assert measures["frontal_with_parietal"].of(net) == pytest.approx(upper[:7, 12:17].mean())
    assert measures["frontal_minus_parietal"].of(net) == pytest.approx(within[0] - within[1])
    with pytest.raises(lgm.InputError, match="No channel or region is in 'C33'"):
        chosen_measures(Design(contrasts=[["motor"]], sets={"motor": ["C4", "C33"]}), [net])


@pytest.mark.parametrize(
    "settings",
    [
        {"measures": "speed"},
        {"correction": "holm"},
        {"densities": 2},
        {"contrasts": ["a", "b", "c"]},
        {"sets": ["Cz"]},
    ],
)
def test_a_wrong_setting_is_refused(settings):
    with pytest.raises(lgm.InputError):
        Design(**settings)
