"""Measure the road from clean signals to Gaussian scores, for arrays and for MNE Raws. Prints Markdown.

python scripts/measure_marginals.py DATA [no_edges nuisances ...] [--seeds 20]
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import mne
import numpy as np
from harness import REAL, Row, each, parser_of, run_parts

import lgm
from lgm.simulate import Simulation, from_spectrum, from_var
from lgm.simulate.recovery import dice
from lgm.simulate.trouble import PATTERNS, add_source
from lgm.spectra.scores import gaussian_scores

FIRST_SEED = 220_000
FORMS = ("array", "Raw")
MARGINALS = ("gaussian", "lognormal", "skewed", "heavy", "mixed", "cubed")
# By default the loudest blinks are cut as artefacts, and never meet the copula.
UNCUT = lgm.Preprocess(artefact_factor=None)


def simulate(i: int, marginals: str | None = None, **settings: Any) -> Simulation:
    """19 channels, 60 s and two hidden variables, taking turns through the simulators and the marginals."""
    simulator = (from_spectrum, from_var)[i % 2]
    marginals = marginals or MARGINALS[i // 2 % len(MARGINALS)]
    return simulator(marginals=marginals, seed=FIRST_SEED + i, **settings)


def load(truth: Simulation, form: str, added: np.ndarray | float = 0, **options: Any) -> lgm.Recording:
    changed = replace(truth, data=truth.data + added)
    if form == "Raw":
        return lgm.load_recording(changed.to_raw(), **options)
    return lgm.load_recording(changed.data, sfreq=truth.sfreq, **options)


def fit(truth: Simulation, form: str, added: np.ndarray | float = 0) -> Any:
    changed = replace(truth, data=truth.data + added)
    return lgm.fit(changed.to_raw()) if form == "Raw" else lgm.fit(changed.data, sfreq=truth.sfreq)


def sine(truth: Simulation, hz: float, rng: np.random.Generator) -> np.ndarray:
    """(p, n) with about the signals' amplitude, and each channel's own size and phase."""
    p, n = truth.data.shape
    phases = 2 * np.pi * (hz * np.arange(n) / truth.sfreq + rng.random((p, 1)))
    return truth.data.std() * rng.uniform(0.5, 1.5, (p, 1)) * np.sin(phases)


def trend(
    truth: Simulation, shape: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    p, n = truth.data.shape
    return truth.data.std() * rng.standard_normal((p, 1)) * shape(np.arange(n) / truth.sfreq)


NUISANCES: dict[str, Callable[[Simulation, np.random.Generator], np.ndarray]] = {
    "0.1 Hz": lambda truth, rng: 10 * sine(truth, 0.1, rng),
    "0.3 Hz": lambda truth, rng: 10 * sine(truth, 0.3, rng),
    "a ramp": lambda truth, rng: trend(truth, lambda t: t, rng),
    "an exponential": lambda truth, rng: trend(truth, lambda t: 100 * np.exp(-t / 5), rng),
    "50 Hz": lambda truth, rng: 10 * sine(truth, 50, rng),
    "59.93 Hz and two aliased harmonics": lambda truth, rng: np.sum(
        [10 / k**2 * sine(truth, k * 59.93, rng) for k in (1, 2, 3)], axis=0
    ),
}


def no_edges(data: Path, n: int) -> Iterator[Row]:
    def has_edge(i: int, marginals: str, form: str, power: float) -> bool:
        return bool(fit(simulate(i, marginals, n_edges=0, hidden_power=power), form).n_edges)

    for power, form in product((0.4, 3), FORMS):
        counts = [
            f"{kind} {sum(each(partial(has_edge, marginals=kind, form=form, power=power), range(n)))}"
            for kind in MARGINALS
        ]
        yield f"No edges, hidden power {power}, {form}", f"an edge in: {', '.join(counts)} of {n}"


def known_truth(data: Path, n: int) -> Iterator[Row]:
    def score(i: int, form: str) -> tuple[float, bool]:
        truth = simulate(i, MARGINALS[1 + i // 2 % 5], n_hidden=i % 3 + 1)
        net = fit(truth, form)
        return dice(net.adjacency, truth.adjacency), net.n_hidden == truth.n_hidden

    for form in FORMS:
        f1, exact = np.mean(each(partial(score, form=form), range(2 * n)), axis=0)
        yield f"Known truth, bent marginals, {form}", f"F1 {f1:.3f}; count exact in {exact:.0%} of {2 * n}"


def added_sources(data: Path, n: int) -> Iterator[Row]:
    def with_source(x: np.ndarray, i: int) -> np.ndarray:
        return add_source(x, (0.3, 1, 3, 10, 30, 3, 1)[i % 7], PATTERNS[i % 3], FIRST_SEED + i)

    def score(i: int, form: str, change: Callable[[np.ndarray, int], np.ndarray]) -> tuple[float, bool]:
        truth, empty = (simulate(i, MARGINALS[1 + i // 2 % 5], n_edges=edges) for edges in (19, 0))
        found, none = (fit(replace(one, data=change(one.data, i)), form) for one in (truth, empty))
        return dice(found.adjacency, truth.adjacency), none.n_edges > 0

    changes = {
        "a source at 0.3-30 times": with_source,
        "an average reference": lambda x, i: x - x.mean(axis=0),
    }
    for (name, change), form in product(changes.items(), FORMS):
        f1, false = np.mean(each(partial(score, form=form, change=change), range(2 * n)), axis=0)
        yield (
            f"Bent marginals, then {name}, {form}",
            f"F1 {f1:.3f}; without edges, one in {false:.1%} of {2 * n}",
        )


def nuisances(data: Path, n: int) -> Iterator[Row]:
    def compare(i: int, form: str) -> list[bool]:
        truth, empty, rng = simulate(i), simulate(i, n_edges=0), np.random.default_rng(i)
        plain = fit(truth, form).adjacency
        same = [(fit(truth, form, add(truth, rng)).adjacency == plain).all() for add in NUISANCES.values()]
        everything = np.sum([add(empty, rng) for add in NUISANCES.values()], axis=0)
        return [*same, fit(empty, form, everything).n_edges > 0]

    for form in FORMS:
        *same, false = np.sum(each(partial(compare, form=form), range(n)), axis=0)
        counts = ", ".join(f"{name} {count}" for name, count in zip(NUISANCES, same, strict=True))
        yield f"Drift and mains, all marginals, {form}", f"the same graph with: {counts} of {n}"
        yield f"No edges under all of these, {form}", f"an edge in {false} of {n}"


def lines(data: Path, n: int) -> Iterator[Row]:
    def score(i: int, form: str) -> tuple[bool, bool, bool]:
        empty, rng = simulate(i, n_edges=0, n_hidden=0), np.random.default_rng(i)
        hz = 16.7 if i % 3 == 0 else rng.uniform(4, 30)
        reached = rng.permutation(19)[:, None] < rng.integers(2, 20)
        net = fit(empty, form, 10 ** rng.uniform(-0.3, 1) * reached * sine(empty, hz, rng))
        return net.n_edges > 0, net.n_lagged > 0, round(hz, 1) in net.record.lines

    for form in FORMS:
        edges, lagged, named = np.sum(each(partial(score, form=form), range(2 * n)), axis=0)
        yield (
            f"A line of 0.5-10 times the signal in 2-19 independent channels, {form}",
            f"an edge in {edges}, a lagged edge in {lagged}, the line named in {named} of {2 * n}",
        )


def source(shape: tuple[int, ...], sfreq: float, kind: str, rng: np.random.Generator) -> np.ndarray:
    """(p, n) one source of unit variance, with a random pattern."""
    p, n = shape
    if kind == "Gaussian":
        course = np.convolve(rng.standard_normal(n), 0.7 ** np.arange(30), "same")
    else:
        course = np.convolve(rng.random(n) < 1 / (3 * sfreq), np.hanning(round(0.3 * sfreq)), "same")
    return np.outer(rng.standard_normal(p), course / course.std())


def bend(recording: lgm.Recording) -> float:
    """The largest share of a channel's scores that is no linear function of its signal."""
    segments = lgm.Multitaper().segments(recording)
    scores = gaussian_scores(recording, segments, len(segments), lgm.GaussianCopula()).scores
    pairs = zip(recording.data[:, segments.ravel()], scores, strict=True)
    return max(1 - np.corrcoef(pair)[0, 1] ** 2 for pair in pairs)


def loud_sources(data: Path, n: int) -> Iterator[Row]:
    def simulated(i: int, size: float, kind: str) -> tuple[bool, bool]:
        truth = simulate(i // 2, "gaussian")
        added = source(truth.data.shape, truth.sfreq, kind, np.random.default_rng(i))
        recording = load(truth, FORMS[i % 2], size * truth.data.std() * added, preprocess=UNCUT)
        return bend(recording) < 1e-9, len(recording.channels) < 19

    def real(path: Path, size: float, kind: str) -> tuple[bool, bool]:
        raw = mne.io.read_raw(path, preload=True)
        raw.crop(0, 58)
        before = lgm.load_recording(raw)
        added = source((len(raw.ch_names), raw.n_times), raw.info["sfreq"], kind, np.random.default_rng(0))
        raw.apply_function(lambda x: x + size * before.data.std() * added, "all", channel_wise=False)
        after = lgm.load_recording(raw, preprocess=UNCUT)
        return bend(after) < 1e-9, len(after.channels) < len(before.channels)

    paths = [path for pattern in REAL for path in sorted(data.glob(pattern))[: max(1, n // 4)]]
    hosts: list[tuple[str, Any, Any]] = [
        ("Gaussian channels", simulated, range(n)),
        ("real EEG", real, paths),
    ]
    for kind, (name, work, cases) in product(("Gaussian", "blink-like"), hosts):
        found = np.array([each(partial(work, size=size, kind=kind), cases) for size in (1, 3, 10, 30)])
        linear, dropped = found[..., 0].sum(axis=1), found[..., 1].sum()
        yield (
            f"A {kind} source at 1, 3, 10 and 30 times {name}",
            f"linear scores in {', '.join(map(str, linear))} of {len(cases)}; a channel dropped in {dropped}",
        )


def real_eeg(data: Path, n: int) -> Iterator[Row]:
    def prepared(path: Path) -> Any:
        return lgm.compute_spectra(lgm.load_recording(path), {"b": (4, 30)})["b"].record

    for pattern in REAL:
        found = each(prepared, sorted(data.glob(pattern)))
        orders = ", ".join(
            f"{order} in {k}" for order, k in Counter(one.order for one in found).most_common()
        )
        some, alpha = (
            sum(any(low <= hz <= high for hz in one.lines) for one in found)
            for low, high in ((4, 30), (7, 13))
        )
        yield pattern.split("/")[0], f"{orders}; a line at 4-30 Hz in {some}, at 7-13 Hz in {alpha}"


def main() -> None:
    parts = (no_edges, known_truth, added_sources, nuisances, lines, loud_sources, real_eeg)
    parser = parser_of(__doc__, parts)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    run_parts(parts, arguments, arguments.seeds)


if __name__ == "__main__":
    main()
