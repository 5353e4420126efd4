import numpy as np
import pytest
from scipy import stats

import lgm
from lgm.simulate import from_dipoles, from_head, from_spectrum, from_var, simulated_cohort
from lgm.spectra.whittle import partial_coherence


def inverse_spectrum(simulation):
    recording = lgm.load_recording(simulation.data, sfreq=simulation.sfreq)
    return np.linalg.inv(lgm.compute_spectra(recording, {"b": (4, 30)})["b"].matrices)


@pytest.mark.parametrize("simulate", [from_spectrum, from_var])
def test_the_stated_graph_is_that_of_the_inverse_spectrum(simulate):
    truth = simulate(12, 600, 0)
    strength = partial_coherence(inverse_spectrum(truth))
    assert truth.adjacency.sum(axis=0).max() <= 3
    assert 0.18 < strength[truth.adjacency].min() < strength[truth.adjacency].max() < 0.37
    assert strength[~truth.adjacency].max() < 0.06


@pytest.mark.parametrize("simulate", [from_spectrum, from_var, from_head])
def test_a_seed_fixes_the_recording_and_marginals_keep_its_ranks(simulate):
    plain, skewed, other = simulate(19, 5), simulate(19, 5, marginals="lognormal"), simulate(19, 5, seed=1)
    assert (plain.data.argsort() == skewed.data.argsort()).all() and stats.skew(skewed.data, axis=1).min() > 1
    assert not np.allclose(plain.data, other.data)


def test_neighbouring_electrodes_share_more_of_independent_dipoles():
    head = from_dipoles(seconds=20)
    pairs = np.triu_indices(19, 1)
    distances = np.linalg.norm(head.positions[:, None] - head.positions, axis=-1)[pairs]
    assert stats.spearmanr(distances, np.corrcoef(head.data)[pairs]).statistic < -0.7


def test_the_cohort_differs_in_edges_and_not_in_hidden_variables():
    cohort = simulated_cohort(6, 4)
    truth = cohort.table.assign(
        **{key: [s.keywords[key] for s in cohort.sources] for key in ("n_edges", "n_hidden")}
    )
    control, patient = (truth[truth["group"] == name] for name in ("control", "patient"))
    assert control["n_edges"].min() > patient["n_edges"].max()
    assert list(control["n_hidden"]) == list(patient["n_hidden"])
