from types import SimpleNamespace

import numpy as np
import pytest

from lgm.evaluation import Design
from lgm.evaluation.statistics.edges import compare_edges

CHANNELS = tuple("uvwxyz")


def compare(strengths, people, covariates, error_share=1.0):
    """The tests, given (bands, n, p, p) strengths of which the negative ones are no edge."""
    none = np.zeros((len(CHANNELS),) * 2)
    networks = {
        str(band): [
            SimpleNamespace(
                channels=CHANNELS,
                weights=s,
                has_edges=True,
                has_regions=False,
                lagged=none,
                lagged_strength=none,
            )
            for s in each
        ]
        for band, each in enumerate(strengths)
    }
    return compare_edges(networks, people, covariates, Design(n_permutations=199), error_share)


def one_edge(values, people, covariates=None):
    strengths = np.zeros((1, len(people), 6, 6))
    strengths[0, :, 0, 1] = values
    return compare(strengths, people, np.empty((len(people), 0)) if covariates is None else covariates).iloc[
        0
    ]


def differing(*arguments, **settings):
    edges = compare(*arguments, **settings)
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


@pytest.mark.parametrize(("sizes", "paired"), [((40, 40), False), ((40, 40), True), ((30, 30, 30), False)])
def test_the_higher_group_is_the_one_that_is_higher_at_equal_covariates(make_people, rng, sizes, paired):
    people = make_people(*sizes, paired=paired)
    age = rng.normal(size=len(people)) + 2.5 * (people.labels == 0)
    values = 20 + age + 1.0 * (people.labels == 1) + rng.normal(0, 0.1, len(people))
    plain, adjusted = one_edge(values, people), one_edge(values, people, age[:, None])
    assert (plain["higher"], adjusted["higher"], adjusted["significant"]) == ("a", "b", True)
    assert adjusted["effect"] < 0 < plain["effect"]


@pytest.mark.parametrize(
    ("sizes", "paired"), [((9, 14), False), ((9, 5, 14), False), ((20, 20), True), ((20,) * 3, True)]
)
def test_the_effect_is_cliffs_delta_against_the_rest(make_people, rng, sizes, paired):
    people = make_people(*sizes, paired=paired)
    values = 10.0 * people.person + rng.poisson(2 + 2 * (people.labels == 0)) + 1
    first, *rest = people.split(values)
    signs = np.sign(first - np.array(rest) if paired else first[:, None] - np.concatenate(rest))
    assert one_edge(values, people)["effect"] == pytest.approx(signs.mean())


def test_a_covariate_does_not_break_the_ties_of_people_without_the_edge(make_people, rng):
    people = make_people(30, 30, paired=True)
    values = 1.0 * ((people.person < 4) & (people.labels == 0))
    assert (
        abs(one_edge(values, people, (people.labels + rng.normal(size=60))[:, None])["effect"])
        <= 4 / 30 + 1e-9
    )
