import numpy as np
import pytest
from numpy.testing import assert_allclose

import lgm
from lgm.estimators.convex import ebic
from lgm.simulate import from_spectrum
from lgm.simulate.recovery import dice


def spectra_of(data):
    return lgm.compute_spectra(lgm.load_recording(data, sfreq=128), {"b": (4, 30)})["b"]


TRUTH = from_spectrum(16, 60, 1, n_edges=12)
SPECTRA = spectra_of(TRUTH.data)


def test_fixed_penalties_give_the_convex_solution_itself():
    [net] = lgm.LatentGraphicalLasso(alpha=0.15, beta=0.3).fit([SPECTRA])
    solution = lgm.solve(lgm.standardize(SPECTRA).matrices, 0.15, 0.3)
    assert net.n_edges > 0 and net.n_hidden == int(np.median(solution.rank)) > 0
    assert_allclose(net.sparse, solution.sparse, atol=1e-6)
    assert_allclose(net.low_rank, solution.low_rank, atol=1e-7)


@pytest.mark.parametrize(
    "estimator",
    [lgm.GraphicalLasso(), lgm.GraphicalLasso(alpha=0.2), lgm.LatentGraphicalLasso(alpha=0.2, beta=50)],
)
def test_an_average_reference_fakes_no_edges_where_no_l_absorbs_it(estimator):
    truth = from_spectrum(19, 60, 0)
    [net] = estimator.fit([spectra_of(truth.data - truth.data.mean(axis=0))])
    assert net.n_hidden == 0 and not net.low_rank.any() and dice(net.adjacency, truth.adjacency) > 0.85


def test_the_literal_problem_stays_definite_where_ica_took_out_a_channel():
    data = TRUTH.data.copy()
    data[0] = 0.3 * data[1:].mean(axis=0) + data[1]
    [net] = lgm.LatentGraphicalLasso(lgm.FixedPenalties(0.2, 0.35, True)).fit([spectra_of(data)])
    assert np.linalg.eigvalsh(net.sparse - net.low_rank).min() > 1e-3


def test_ignoring_a_hidden_variable_makes_the_graph_denser():
    [latent], [plain] = lgm.LatentGraphicalLasso().fit([SPECTRA]), lgm.GraphicalLasso().fit([SPECTRA])
    assert plain.n_edges > 1.5 * latent.n_edges


@pytest.mark.parametrize("selection", [lgm.ExtendedBIC(), lgm.StabilitySelection(10)])
def test_the_other_rules_find_an_easy_network(selection):
    [net] = lgm.LatentGraphicalLasso(selection).fit([SPECTRA])
    assert dice(net.adjacency, TRUTH.adjacency) > 0.8 and net.n_hidden == 1
    assert net.converged and not net.diagnostics["at_grid_edge"]


def test_a_grid_that_starts_far_off_widens_to_the_same_choice(monkeypatch):
    spectra = spectra_of(from_spectrum(12, 60, 0).data)
    estimator = lgm.GraphicalLasso(lgm.ExtendedBIC())
    [near] = estimator.fit([spectra])
    monkeypatch.setattr(lgm.AutoSelection, "penalties", lambda self, task: (0.02, 1.0))
    [far] = estimator.fit([spectra])
    assert far.diagnostics["alpha"] > 0.02 * ebic.GRID_STEP**3
    assert near.n_edges > 0 and (far.adjacency == near.adjacency).all()


@pytest.mark.parametrize(
    "build",
    [
        lambda: lgm.LatentGraphicalLasso(alpha=0.1),
        lambda: lgm.LatentGraphicalLasso(0.1),
        lambda: lgm.LatentGraphicalLasso(lgm.ExtendedBIC(), alpha=0.1, beta=0.3),
        lambda: lgm.GraphicalLasso(alpha=-1),
        lambda: lgm.GraphicalLasso(device="gpu"),
    ],
)
def test_settings_that_make_no_sense_are_refused(build):
    with pytest.raises(lgm.InputError):
        build()


def test_the_graphical_lasso_is_a_fair_rival_on_real_eeg(real_eeg):
    recording = lgm.load_recording(sorted(real_eeg.glob("ds004504/sub-*/eeg/*.edf"))[1])
    training, held_out = lgm.split_spectra(recording, {"b": (4, 30)})["b"]
    plain, latent = (model().fit([training])[0] for model in (lgm.GraphicalLasso, lgm.LatentGraphicalLasso))
    assert plain.n_edges > 1.5 * latent.n_edges
    assert plain.log_likelihood(held_out) > latent.log_likelihood(held_out) - 0.06
