import mne
import numpy as np
import pytest

import lgm
from lgm.simulate import from_spectrum
from lgm.simulate.cortex import from_cortex

SHARED = {"graph_seed": 1, "coherence": (0.25, 0.3)}
GRAPH = from_spectrum(19, 4, **SHARED).adjacency
PAIR = tuple(np.argwhere(GRAPH)[0])


def epochs_of(simulation):
    return mne.make_fixed_length_epochs(simulation.to_raw(), preload=True, verbose="error")


def edges_found(result):
    return [tuple(pair) for pair in np.argwhere(np.triu(result.significant))]


@pytest.fixture(scope="module")
def epochs():
    return epochs_of(from_spectrum(19, 120, 2, seed=3, **SHARED))


def test_the_edge_that_one_set_lacks_is_the_one_that_differs(epochs):
    gains = np.ones((19, 19))
    gains[PAIR] = gains[PAIR[::-1]] = 0
    without = epochs_of(from_spectrum(19, 120, 2, seed=3, edge_gains=gains, **SHARED))
    result = lgm.contrast(epochs[:60], without[60:], names=("with", "without"))
    assert edges_found(result) == [PAIR] and result.n_trials == (60, 60)
    row = result.table.query("significant").iloc[0]
    assert row["higher"] == "with" and row["low"] < 0.27 < row["high"]
    assert result.difference[PAIR] == row["estimate"] and "Stronger in with" in result.summary()
    assert "4-30 Hz" in result.plot().texts[0].get_text()


def test_an_evoked_response_and_a_louder_set_are_no_difference(epochs):
    second = epochs[1::2]
    second._data *= 1.5
    second._data += 4e-5 * np.outer(np.linspace(-1, 2, 19), np.sin(20 * np.pi * second.times))
    assert not lgm.contrast(epochs[::2], second).table["significant"].any()


def test_a_few_trials_get_p_values_and_no_intervals(epochs):
    table = lgm.contrast(epochs[:6], epochs[6:40], n_permutations=99).table
    assert table[["low", "high"]].isna().all().all()
    assert table[["estimate", "p_corrected"]].notna().all().all()


def test_random_splits_rarely_differ(epochs):
    estimator, found = lgm.LatentGraphicalLasso(alpha=0.2, beta=0.4), []
    for seed in range(8):
        is_first = np.random.default_rng(seed).permutation(60) < 12
        result = lgm.contrast(
            epochs[:60][is_first], epochs[:60][~is_first], estimator=estimator, n_permutations=199
        )
        found.append(result.table["p_value"])
    assert np.mean(np.array(found) <= 0.05) == pytest.approx(0.05, abs=0.02)


def test_between_regions_the_planted_pair_alone_is_beyond_doubt():
    coupled, apart = (from_cortex(seconds=160, coherence=coherence, seed=3) for coherence in (0.7, 0))
    result = lgm.contrast(
        epochs_of(coupled.signals)[:80], epochs_of(apart.signals)[80:], estimator=lgm.RegionGraph()
    )
    [found] = result.table.query("significant and doubt == ''").itertuples()
    assert {found.channel_a, found.channel_b} == set(coupled.links[0][:2]) and found.higher == "first"


def test_what_cannot_be_compared_is_refused(epochs):
    raw = from_spectrum(19, 20).to_raw()
    for first, second, message in (
        (raw, raw, "two sets of epochs"),
        (epochs[:30], epochs[30:].crop(0, 0.5), "one length"),
        (epochs[:30], epochs[30:33], "second has 3 clean trials"),
        (epochs[:30], epochs[:30], "repeat"),
        (epochs[:40], epochs[5:46], "second has 6 clean trials of 41"),
    ):
        with pytest.raises(lgm.InputError, match=message):
            lgm.contrast(first, second)
