"""Measure the lagged test, the pairwise tests and epochs, on known truth and on real EEG. Prints Markdown.

python scripts/measure_timing.py DATA [lagged in_turn ...] [--share 0.1]
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import mne
import numpy as np
from harness import COHORT, Row, each, parser_of, run_parts
from scipy import signal

import lgm
from lgm.network.lagged import LaggedEdges, amplifier_delays, find_lagged_edges
from lgm.recordings.spans import samples
from lgm.simulate import from_dipoles
from lgm.simulate.processing import sample_in_turn
from lgm.simulate.recovery import dice
from lgm.simulate.simulation import TEN_TWENTY
from lgm.spectra import Spectrum

FIRST_SEED = 350_000
BANDS = {"delta": (1, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "broad": (4, 30)}
NARROW = {name: band for name, band in BANDS.items() if name != "broad"} | {"30-45 Hz": (30, 45)}
INFO = mne.create_info(list(TEN_TWENTY), 128, "eeg")
Seeds = Callable[[int], range]
Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def lags_of(recording: lgm.Recording) -> LaggedEdges:
    spectra = lgm.compute_spectra(recording, {"broad": BANDS["broad"]})["broad"]
    return find_lagged_edges(spectra, lgm.Trust().error_rate)


def unchanged(data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return data


def in_random_turns(data: np.ndarray, rng: np.random.Generator, period: float = 1) -> np.ndarray:
    return sample_in_turn(data, period * rng.permutation(len(data)) / len(data))


def with_source(data: np.ndarray, rng: np.random.Generator, gain: float) -> np.ndarray:
    source = signal.convolve(rng.standard_normal(data.shape[1]), 0.7 ** np.arange(30), "same")
    return data + gain * np.outer(rng.standard_normal(len(data)), source / source.std())


def dipoles(seeds: range, n_pairs: int, change: Change = unchanged, **settings: float) -> str:
    """The lagged test's score on Raw, which gets the average reference, and on arrays, which do not."""

    def count(case: tuple[bool, int]) -> tuple[int, int, int]:
        as_raw, seed = case
        rng = np.random.default_rng([seed, 1])
        pairs = rng.permutation(19)[: 2 * n_pairs].reshape(-1, 2)
        truth = from_dipoles(seed=seed, pairs=pairs.tolist(), **settings)  # type: ignore[arg-type]
        truth = replace(truth, data=change(truth.data, rng))
        recording = (
            lgm.load_recording(truth.to_raw()) if as_raw else lgm.load_recording(truth.data, sfreq=128)
        )
        edges, rows = lags_of(recording), [TEN_TWENTY.index(name) for name in recording.channels if as_raw]
        leads = np.zeros((19, 19), bool)
        leads[np.ix_(rows or range(19), rows or range(19))] = edges.leads
        return leads.sum(), (leads | leads.T)[*pairs.T].sum(), leads[*pairs.T].sum()

    def score(counts: np.ndarray) -> str:
        if not n_pairs:
            return f"a lagged edge in {np.mean(counts[:, 0] > 0):.1%} of {len(seeds)}"
        (marked, hits, led), n = counts.sum(axis=0), n_pairs * len(seeds)
        return (
            f"{hits / n:.0%} of {n} found, F1 {2 * hits / (n + marked):.2f}, leader right in {led / hits:.0%}"
        )

    raw, array = np.split(np.array(each(count, product((True, False), seeds))), 2)
    return f"Raw: {score(raw)}. Array: {score(array)}"


def lagged(data: Path, seeds: Seeds) -> Iterator[Row]:
    yield "No coupling", dipoles(seeds(300), 0)
    yield "Three lagged pairs", dipoles(seeds(100), 3)
    yield "With sensor noise at 0.2", dipoles(seeds(100), 3, sensor_noise=0.2)
    yield "With sensor noise at 0.2 of the power", dipoles(seeds(100), 3, sensor_noise=0.2**0.5)
    yield "With noise at 0.2, and pairs at 0.35", dipoles(seeds(100), 3, sensor_noise=0.2, amplitude=0.35)
    loud = partial(with_source, gain=30)
    yield "No coupling, and a source of 30 times the signal", dipoles(seeds(100), 0, loud)
    yield "Three pairs, and that source", dipoles(seeds(100), 3, loud)


def in_turn(data: Path, seeds: Seeds) -> Iterator[Row]:
    for period in (1, 0.25):
        change = partial(in_random_turns, period=period)
        yield f"No coupling, sampled in turn over {period:g} of a period", dipoles(seeds(100), 0, change)
    yield "Three pairs, sampled in turn", dipoles(seeds(100), 3, in_random_turns)
    yield (
        "No coupling, a source of 10 times the signal, sampled in turn",
        dipoles(seeds(100), 0, lambda x, rng: in_random_turns(with_source(x, rng, 10), rng)),
    )

    def by_band(seed: int) -> list[bool]:
        rng, truth = np.random.default_rng([seed, 1]), from_dipoles(seed=seed)
        raw = replace(truth, data=in_random_turns(with_source(truth.data, rng, 10), rng)).to_raw()
        return [
            bool(lgm.fit(raw, fmin=low, fmax=high, estimator=lgm.Coherence()).n_lagged)
            for low, high in NARROW.values()
        ]

    shares = np.mean(each(by_band, seeds(100)), axis=0)
    yield (
        "The same as Raw, in narrow bands",
        ", ".join(f"{name} {s:.0%}" for name, s in zip(NARROW, shares, strict=True)),
    )

    def taken_for_in_turn(path: Path) -> bool:
        bands = lgm.compute_spectra(lgm.load_recording(path), BANDS)
        return any(amplifier_delays(one, lgm.Trust().error_rate) is not None for one in bands.values())

    taken = each(taken_for_in_turn, sorted(data.glob(COHORT)))
    yield "ds004504 as recorded, in five bands", f"{sum(taken)} of {len(taken)} are taken for sampled in turn"

    def before_and_after(case: tuple[int, Path]) -> tuple[int, int, float]:
        raw, rng = mne.io.read_raw(case[1], preload=True), np.random.default_rng(case[0])
        before = lags_of(lgm.load_recording(raw)).lagged
        raw.apply_function(partial(in_random_turns, rng=rng), channel_wise=False)
        after = lags_of(lgm.load_recording(raw)).lagged
        return before.sum() // 2, after.sum() // 2, dice(before, after) if before.shape == after.shape else 0

    found = np.array(each(before_and_after, zip(seeds(26), sorted(data.glob("eyes/**/*.edf")), strict=False)))
    before, after, overlap = found.mean(axis=0)
    yield (
        f"{len(found)} real recordings, sampled in turn",
        f"{before:.1f} lagged pairs before and {after:.1f} after; Dice {overlap:.2f}",
    )


def pairwise(data: Path, seeds: Seeds) -> Iterator[Row]:
    """Real EEG with a known null: each channel is from another person. Real mixing then adds no lag."""
    for pattern in ("ds004504/sub-*/eeg/*.edf", "eyes/*.edf"):
        recordings = each(lgm.load_recording, sorted(data.glob(pattern)))
        sfreq, n = recordings[0].sfreq, round(60 * recordings[0].sfreq)
        clean = [one.data[:, samples(one.spans)] for one in recordings]
        signals = [x[:, :n] for x in clean if x.shape[1] >= n]

        def any_edge(seed: int, signals: list[np.ndarray] = signals, sfreq: float = sfreq) -> list[bool]:
            rng = np.random.default_rng(seed)
            people = rng.choice(len(signals), 19, replace=False)
            x = np.array([rng.choice(signals[person]) for person in people])
            mixed = (np.eye(19) + 0.3 * rng.standard_normal((19, 19))) @ x
            cases = (lgm.Coherence(), x), (lgm.PartialCoherence(), x), (lgm.ImaginaryCoherence(), mixed)
            return [bool(lgm.fit(y, sfreq=sfreq, estimator=one).n_edges) for one, y in cases]

        shares = np.mean(each(any_edge, seeds(200)), axis=0)
        yield (
            f"An edge by coherence, partial coherence, imcoh in {pattern.split('/')[0]}",
            *(f"{s:.1%}" for s in shares),
        )


def independent_epochs(seed: int, seconds: float) -> np.ndarray:
    """(epochs, 19, samples): 120 s of unrelated channels, whose power is flat, 1/f or 1/f² in turn."""
    noise = np.random.default_rng(seed).standard_normal((19, 128 * 120))
    freqs = np.maximum(np.fft.rfftfreq(noise.shape[1], 1 / 128), 0.2)
    coloured = np.fft.irfft(np.fft.rfft(noise) * freqs ** (-(seed % 3) / 2))
    return (coloured / coloured.std()).reshape(19, -1, round(128 * seconds)).swapaxes(0, 1)


def false_edges(networks: list[lgm.Network]) -> str:
    edges, lags = np.sum([(bool(net.n_edges), bool(net.n_lagged)) for net in networks], axis=0)
    return f"an edge in {edges} and a lagged edge in {lags} of {len(networks)}"


def evoked(data: Path, seeds: Seeds) -> Iterator[Row]:
    def fit(seed: int, n_kinds: int, size: float, keep: bool) -> lgm.Network:
        rng, kinds = np.random.default_rng([seed, 1]), np.arange(120) % n_kinds
        times = np.arange(128) / 128 - rng.uniform(0.28, 0.36, (n_kinds, 19, 1))
        waves = np.exp(-((times / 0.08) ** 2) / 2) * np.sin(2 * np.pi * 8 * times)
        waves[:, rng.permutation(19)[3:]] = 0
        events = np.column_stack([1000 * np.arange(120), 0 * kinds, kinds + 1])
        epochs = mne.EpochsArray(1e-5 * (independent_epochs(seed, 1) + size * waves[kinds]), INFO, events)
        reference = ("average", "recorded")[seed % 2]
        return lgm.fit(epochs, reference=reference, preprocess=lgm.Preprocess(keep_evoked=keep))

    for name, (n_kinds, size, keep) in {
        "An evoked wave of twice the noise, kept": (2, 2, True),
        "The same, removed": (2, 2, False),
        "A wave of 20 times the noise": (2, 20, False),
        "60 kinds of event with two epochs each": (60, 2, False),
    }.items():
        yield name, false_edges(each(partial(fit, n_kinds=n_kinds, size=size, keep=keep), seeds(60)))


def short_epochs(data: Path, seeds: Seeds) -> Iterator[Row]:
    def fit_bands(seed: int, seconds: float, spectrum: Spectrum) -> dict[str, lgm.Network]:
        epochs = mne.EpochsArray(1e-5 * independent_epochs(seed, seconds), INFO)
        preprocess = lgm.Preprocess(reference=("average", "recorded")[seed % 2])
        recording = lgm.load_recording(epochs, preprocess=preprocess)
        spectra: dict[str, lgm.Spectra] = {}
        for name, band in BANDS.items():
            try:
                spectra |= lgm.compute_spectra(recording, {name: band}, spectrum=spectrum)
            except lgm.InputError:
                continue
        return dict(zip(spectra, lgm.LatentGraphicalLasso().fit(list(spectra.values())), strict=True))

    for seconds, spectrum in product((0.25, 0.5, 1, 2, 4), (lgm.Multitaper(), lgm.Welch())):
        fits = each(partial(fit_bands, seconds=seconds, spectrum=spectrum), seeds(60))
        refused = ", ".join(name for name in BANDS if name not in fits[0]) or "none"
        yield (
            f"Epochs of {seconds:g} s, {type(spectrum).__name__}",
            f"{false_edges([net for bands in fits for net in bands.values()])}; refused: {refused}",
        )


def main() -> None:
    parts = (lagged, in_turn, pairwise, evoked, short_epochs)
    parser = parser_of(__doc__, parts)
    parser.add_argument("--share", type=float, default=1.0, help="run this share of the simulations")
    arguments = parser.parse_args()

    def seeds(count: int) -> range:
        return range(FIRST_SEED, FIRST_SEED + max(1, round(arguments.share * count)))

    run_parts(parts, arguments, seeds)


if __name__ == "__main__":
    main()
