"""Where the data settle the trade-off between edges and hidden variables, and where they do not."""

import pytest

import lgm
from lgm.simulate import from_spectrum


def at_price(source, price):
    return lgm.fit(source, estimator=lgm.LatentGraphicalLasso(lgm.AutoSelection(rank_price=price)))


def test_where_tests_decide_the_price_changes_nothing():
    raw = from_spectrum(19, 60, 2, seed=5).to_raw()
    low, usual, high = (at_price(raw, price) for price in (0.6, 0.8, 1.0))
    assert usual.diagnostics["decided_by"] == "tests" and usual.n_edges > 15
    assert (low.adjacency == usual.adjacency).all() and (high.adjacency == usual.adjacency).all()
    assert usual.is_settled and "trade-off" not in usual.summary()


def test_on_real_eeg_the_range_is_that_of_the_other_prices(real_eeg):
    path = sorted(real_eeg.glob("ds004504/sub-*/eeg/*.edf"))[0]
    low, usual, high = (at_price(path, price) for price in (0.6, 0.8, 1.0))
    assert usual.diagnostics["decided_by"] == "screen" and low.n_edges < usual.n_edges < high.n_edges
    assert usual.edge_range == (low.n_edges, high.n_edges)
    assert (usual.lasting == low.adjacency & usual.adjacency & high.adjacency).all()
    assert f"{low.n_edges} to {high.n_edges} edges" in usual.summary()


def test_five_channels_do_not_settle_whether_edges_are_hidden_variables():
    truths = [from_spectrum(5, 60, 2, n_edges=0, hidden_power=1, seed=seed) for seed in range(4)]
    for net in (lgm.fit(truth.to_raw()) for truth in truths):
        assert not net.n_edges or (
            net.lasting.sum() < net.adjacency.sum() and "do not settle" in net.summary()
        )


def test_a_few_channels_without_hidden_variables_keep_their_edges():
    truth = from_spectrum(8, 120, 0, n_edges=5, seed=0)
    assert (lgm.fit(truth.data, sfreq=128).adjacency == truth.adjacency).all()


@pytest.mark.parametrize("setting", [{"rank_price": 0}, {"rank_price_spread": 1}, {"loudest": "high"}])
def test_senseless_settings_are_named(setting):
    with pytest.raises(lgm.InputError, match=next(iter(setting))):
        lgm.AutoSelection(**setting)
