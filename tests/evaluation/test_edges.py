from types import SimpleNamespace

import numpy as np
import pytest

from lgm.evaluation import Design
from lgm.evaluation.edges import compare_edges

CHANNELS = tuple("uvwxyz")


def differing(strengths, people, covariates, error_share=1.0):
    """The significant edges, given (bands, n, p, p) strengths of which the negative ones are no edge."""
    none = np.zeros((len(CHANNELS),) * 2)
    networks = {
        str(band): [
            SimpleNamespace(
                channels=CHANNELS, partial_coherence=s, adjacency=s > 0, lagged=none, lagged_strength=none
            )
            for s in each
        ]
        for band, each in enumerate(strengths)
    }
    edges = compare_edges(networks, people, covariates, Design(n_permutations=199), error_share)
    return edges.loc[edges["significant"], ["band", "channel_a", "channel_b", "higher"]].to_numpy().tolist()


@pytest.mark.parametrize(("sizes", "paired"), [((24, 8), False), ((16, 16), True), ((10, 10, 10), False)])
def test_one_planted_edge_is_found_and_false_ones_are_rare(make_people, rng, sizes, paired):
    people, found = make_people(*sizes, paired=paired), []
    for _ in range(80):
        strengths = rng.normal(size=(2, len(people), 6, 6))
        strengths[1, people.labels == 1, 2, 4] += 5
        found.append(differing(strengths, people, np.empty((len(people), 0))))
    assert np.mean([["1", "w", "y", "b"] in edges for edges in found]) > 0.9
    assert np.mean([len(edges) > 1 for edges in found]) <= 0.12


def test_an_edge_that_follows_a_covariate_goes_when_it_is_adjusted_for(make_people, rng):
    people = make_people(40, 40)
    women = np.r_[np.ones(34), np.zeros(40), np.ones(6)]
    strengths = rng.normal(size=(1, 80, 6, 6))
    strengths[0, :, 0, 1] += 5 * women
    assert differing(strengths, people, np.empty((80, 0))) == [["0", "u", "v", "a"]]
    assert ["0", "u", "v", "a"] not in differing(strengths, people, women[:, None])
    assert differing(strengths, people, np.empty((80, 0)), error_share=0.05) == []
