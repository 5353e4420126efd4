"""A small seeded version of each row in docs/selection.md."""

from dataclasses import replace

import mne
import numpy as np
import pytest

import lgm
from lgm.simulate import from_spectrum, from_var
from lgm.simulate.processing import remove_components, round_to_16_bits, scale_weakest_direction
from lgm.simulate.recovery import dice
from lgm.simulate.simulation import TEN_TWENTY


def fit(data, **options):
    return lgm.fit(data, sfreq=128, **options)


def scores(truths, change=lambda data: data):
    networks = [fit(change(truth.data)) for truth in truths]
    pairs = list(zip(networks, truths, strict=True))
    assert all(net.converged and net.diagnostics["gap"] <= 1e-6 for net in networks)
    f1 = np.mean([dice(net.adjacency, truth.adjacency) for net, truth in pairs])
    return f1, np.mean([net.n_hidden == truth.n_hidden for net, truth in pairs])


@pytest.mark.parametrize("simulate", [from_spectrum, from_var])
def test_known_networks_are_recovered(simulate):
    sizes = [(16, 120), (19, 60), (64, 40), (19, 60), (32, 20)]
    truths = [simulate(p, s, hidden, marginals="mixed", seed=hidden) for hidden, (p, s) in enumerate(sizes)]
    f1, exact = scores(truths)
    assert f1 >= 0.95 and exact == 1


def test_strong_hidden_variables_with_long_lags_count_once():
    networks = [fit(from_spectrum(19, 60, 2, hidden_power=3, max_lag=0.05, seed=s).data) for s in range(2)]
    assert all(net.n_hidden == 2 and net.n_edges == 19 for net in networks)
    assert all(np.linalg.matrix_rank(net.low_rank, tol=1e-8).max() == 2 for net in networks)


def test_recordings_without_edges_get_none_and_say_what_they_could_show():
    networks = [fit(from_spectrum(19, 20, seed % 4, n_edges=0, seed=seed).data) for seed in range(20)]
    empty = [net for net in networks if net.n_edges == 0]
    assert len(empty) >= 19
    assert f"below {empty[0].detectable_coherence:.2f}" in empty[0].summary()


@pytest.mark.parametrize("store", [np.float32, round_to_16_bits])
def test_an_average_reference_adds_no_edges_and_no_hidden_variable(store):
    truths = [from_spectrum(n_hidden=hidden, seed=hidden) for hidden in range(4)]
    f1, exact = scores(truths, lambda data: store(data - data.mean(axis=0)))
    assert f1 >= 0.95 and exact == 1


@pytest.mark.parametrize("artefacts", [False, True])
def test_ica_cleaning_keeps_the_network(artefacts):
    truths = [from_spectrum(n_hidden=seed % 4, seed=seed) for seed in range(5)]
    f1, exact = scores(truths, lambda data: remove_components(data, 2, artefacts=artefacts))
    assert f1 >= 0.85 and exact >= 0.8


def test_an_average_reference_after_ica_adds_few_false_edges():
    def clean(data):
        cleaned = remove_components(data, 2, artefacts=True)
        return cleaned - cleaned.mean(axis=0)

    f1, exact = scores([from_spectrum(n_hidden=seed, seed=seed) for seed in range(3)], clean)
    assert f1 >= 0.85 and exact == 1


@pytest.mark.parametrize("sources", [[3], [2, 5, 7, 11]])
def test_a_repeated_or_interpolated_channel_leaves_the_others_alone(sources):
    truth = from_spectrum(seed=1)
    net = fit(np.vstack([truth.data, truth.data[sources].mean(axis=0)]))
    assert dice(net.adjacency[:19, :19], truth.adjacency) >= 0.95


@pytest.fixture(scope="module")
def plain():
    data = from_spectrum(marginals="skewed", seed=2).data
    return data, fit(data)


TIMES = np.arange(60 * 128) / 128
GAINS = np.geomspace(1e-4, 1e4, 19)[:, None]
PATTERN = np.linspace(0.5, 1.5, 19)[:, None]


@pytest.mark.parametrize(
    "change",
    [
        lambda x: 1e-6 * x + 5,
        lambda x: GAINS * x,
        lambda x: x + 10 * x.std() * PATTERN * np.sin(2 * np.pi * 0.1 * TIMES),
        lambda x: x + 10 * x.std() * PATTERN * np.sin(2 * np.pi * 50 * TIMES),
    ],
    ids=["unit", "gains", "drift", "mains"],
)
def test_what_is_not_signal_changes_nothing(plain, change):
    data, expected = plain
    net = fit(change(data))
    assert (
        expected.n_edges > 10
        and (net.adjacency == expected.adjacency).all()
        and net.n_hidden == expected.n_hidden
    )


def test_channel_order_changes_nothing(plain):
    data, expected = plain
    order = np.random.default_rng(0).permutation(19)
    net = fit(data[order])
    assert (
        net.adjacency == expected.adjacency[np.ix_(order, order)]
    ).all() and net.n_hidden == expected.n_hidden


def test_few_channels_and_few_seconds_are_admitted():
    net = fit(from_spectrum(6, 8, 2, n_edges=4).data, fmin=8, fmax=13)
    assert net.detectable_coherence > 0.4 and net.countable_hidden <= 2
    assert "could be missed" in net.summary()


@pytest.fixture(scope="module")
def ten_twenty(real_eeg):
    raw = mne.io.read_raw(real_eeg / "eegmmidb" / "S003R01.edf", preload=True, verbose="error")
    mne.datasets.eegbci.standardize(raw)
    return raw.pick(list(TEN_TWENTY)).crop(0, 60).filter(1, None, verbose="error")


@pytest.mark.parametrize("reference", [["Cz"], ["T7", "T8"], "average"])
def test_the_recorded_reference_changes_nothing(ten_twenty, reference):
    expected, net = (
        lgm.fit(ten_twenty),
        lgm.fit(ten_twenty.copy().set_eeg_reference(reference, verbose="error")),
    )
    assert (
        expected.n_edges > 10
        and (net.adjacency == expected.adjacency).all()
        and net.n_hidden == expected.n_hidden
    )


@pytest.mark.filterwarnings("ignore:FastICA did not converge")
def test_removing_the_eyes_keeps_most_of_a_real_network(ten_twenty):
    ica = mne.preprocessing.ICA(random_state=0, max_iter=200, verbose="error").fit(
        ten_twenty, verbose="error"
    )
    power = ica.get_components() ** 2
    frontal = np.argsort(power[:2].sum(axis=0) / power.sum(axis=0))[-2:]
    cleaned = ica.apply(ten_twenty.copy(), exclude=frontal, verbose="error")
    assert dice(lgm.fit(ten_twenty).adjacency, lgm.fit(cleaned).adjacency) >= 0.75


def test_the_halves_of_real_recordings_agree(real_eeg):
    overlaps = []
    for path in sorted(real_eeg.glob("ds004504/sub-*/eeg/*.edf"))[:4]:
        halves = lgm.load_recording(path).halves()
        first, second = lgm.LatentGraphicalLasso().fit(
            [lgm.compute_spectra(h, {"b": (4, 30)})["b"] for h in halves]
        )
        # Under strong hidden variables the screen, not the noise, limits what can be seen.
        assert first.detectable_coherence > 0.12
        assert first.n_edges >= 10 and abs(first.n_hidden - second.n_hidden) <= 1
        overlaps.append(dice(first.adjacency, second.adjacency))
    assert np.mean(overlaps) >= 0.85


def test_the_graph_does_not_jump_as_a_direction_vanishes(real_eeg):
    recording = lgm.load_recording(real_eeg / "eegmat" / "Subject00_2.edf")
    versions = [
        replace(recording, data=scale_weakest_direction(recording.data, v))
        for v in np.geomspace(1e-4, 0.1, 7)
    ]
    networks = lgm.LatentGraphicalLasso().fit(
        [lgm.compute_spectra(one, {"b": (4, 30)})["b"] for one in versions]
    )
    assert min(dice(networks[i].adjacency, networks[i + 1].adjacency) for i in range(6)) >= 0.8
