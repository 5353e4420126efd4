import numpy as np
import pytest

import lgm
from lgm.estimators.convex import FixedPenalties
from lgm.simulate.recovery import score_recovery


class Complete:
    def fit(self, spectra):
        return [lgm.Network.from_fit(one, np.linalg.inv(one.matrices)) for one in spectra]


def test_a_complete_graph_has_full_recall_and_the_precision_of_chance():
    table = score_recovery(Complete(), seconds=[10], n_hidden=[0, 1], repeats=1, progress=False)
    assert len(table) == 6 and (table["recall"] == 1).all()
    assert table["precision"].tolist() == pytest.approx(np.repeat([19, 18, 19], 2) / 171)
    assert table["hidden_exact"].tolist() == [True, False] * 3


def test_an_unknown_simulator_is_named():
    with pytest.raises(lgm.InputError, match="'dipole'"):
        score_recovery(Complete(), simulators=["dipole"])


def test_a_model_without_hidden_variables_is_not_scored_on_their_count():
    estimator = lgm.GraphicalLasso(selection=FixedPenalties(0.3))
    table = score_recovery(
        estimator, simulators=["var"], seconds=[10], n_hidden=[0], repeats=1, progress=False
    )
    assert table[["found_hidden", "hidden_exact"]].isna().all(axis=None)
