"""The PyTorch path of a GPU, run on the CPU, against the NumPy path."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import lgm
from lgm.simulate import from_dipoles, from_spectrum
from lgm.simulate.processing import remove_components, sample_in_turn
from lgm.simulate.trouble import add_source


def on_both(source, **options):
    """A tensor that is made without its device lands on "meta", and fails as it would beside a GPU."""
    with torch.device("meta"):
        other = lgm.fit(source, estimator=lgm.LatentGraphicalLasso(device="cpu:0"), **options)
    return lgm.fit(source, **options), other


@pytest.mark.parametrize("spectrum", [lgm.Multitaper(), lgm.TimeDomain()])
@pytest.mark.parametrize("reference", ["average", "recorded"])
def test_cleaned_signals_beside_a_loud_source_give_the_same_network(spectrum, reference):
    truth = from_spectrum(16, 60, 1, seed=1)
    raw = replace(truth, data=remove_components(add_source(truth.data, 10), 1, artefacts=True)).to_raw()
    plain, other = on_both(raw, spectrum=spectrum, reference=reference)
    assert plain.n_edges > 0 and other.n_hidden == plain.n_hidden
    assert_array_equal(other.adjacency, plain.adjacency)
    assert_allclose(other.strength, plain.strength, atol=1e-4)


def test_an_amplifiers_delays_are_undone_alike(monkeypatch):
    truth = from_dipoles(seed=1, pairs=[[0, 9], [4, 15]])
    late = sample_in_turn(add_source(truth.data, 10), np.arange(19) / 19)
    called, pinv = [], torch.linalg.pinv
    monkeypatch.setattr(torch.linalg, "pinv", lambda x, **how: called.append(x.dtype) or pinv(x, **how))
    plain, other = on_both(replace(truth, data=late).to_raw())
    assert plain.n_lagged > 0 and torch.float64 in called  # only the lagged test inverts real patterns
    assert_array_equal(other.leads, plain.leads)
    assert_allclose(other.lagged_strength, plain.lagged_strength, atol=1e-6)
