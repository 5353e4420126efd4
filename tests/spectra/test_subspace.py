import numpy as np
import pytest
from numpy.testing import assert_allclose

from lgm import GaussianCopula
from lgm.simulate import from_spectrum
from lgm.simulate.processing import remove_components, round_to_16_bits, scale_weakest_direction
from lgm.spectra.subspace import find_subspace

DATA = from_spectrum(seconds=30).data
AVERAGED = DATA - DATA.mean(axis=0)
GAINS = np.geomspace(1e-3, 1e3, 19)[:, None]


def subspace_of(data):
    return find_subspace(data, GaussianCopula().scores(data))


@pytest.mark.parametrize(
    ("data", "n_references", "n_removed"),
    [
        (DATA, 0, 0),
        (GAINS * DATA, 0, 0),
        (round_to_16_bits(AVERAGED), 1, 0),
        (GAINS * AVERAGED, 1, 0),
        (AVERAGED[1:], 1, 0),
        (round_to_16_bits(remove_components(DATA, 2)), 0, 2),
        (remove_components(DATA, 12), 0, 12),
    ],
)
def test_what_was_taken_out_is_found(data, n_references, n_removed):
    subspace = subspace_of(data)
    assert (subspace.reference.shape[1], subspace.n_removed) == (n_references, n_removed)


def test_the_reference_has_the_pattern_of_a_common_signal_whatever_the_gains():
    pattern = 1 / AVERAGED.std(axis=1)
    assert_allclose(
        subspace_of(GAINS * AVERAGED).reference[:, 0], pattern / np.linalg.norm(pattern), atol=2e-3
    )


def test_removal_fades_in_as_a_direction_fades_out():
    weights = [
        subspace_of(scale_weakest_direction(DATA, v)).weights.sum() for v in np.geomspace(0.2, 1e-3, 12)
    ]
    assert (weights[0], weights[-1]) == (0, 1)
    assert np.diff(weights).min() >= 0 and np.diff(weights).max() < 0.25
