"""Measure the automatic rule on known truth and on real EEG. Prints the rows of docs/selection.md.

python scripts/measure_recovery.py DATA [known_truth no_edges ...]
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import mne
import numpy as np
from gglasso.problem import glasso_problem
from harness import BROAD, Row, each, parser_of, run_parts
from sklearn.covariance import GraphicalLassoCV

import lgm
from lgm.simulate import Simulation, from_head, from_spectrum
from lgm.simulate.processing import remove_components, round_to_16_bits, scale_weakest_direction
from lgm.simulate.recovery import SIMULATORS, dice
from lgm.simulate.simulation import TEN_TWENTY, channel_names
from lgm.simulate.trouble import PATTERNS, add_source, with_twin

SIZES = [(16, 20), (16, 300), (19, 20), (19, 60), (19, 120), (32, 20), (32, 120), (64, 40)]
MARGINALS = ["skewed", "heavy", "lognormal", "mixed"]
FIRST_SEED = 340_000
FORMS = ("array", "Raw")
Graph = tuple[np.ndarray, int]


def simulations(
    n: int, sizes: list[tuple[int, int]], most_hidden: int, marginals: list[str], **settings: Any
) -> list[Callable[[], Simulation]]:
    """`n` recordings that take turns through the two simulators, the hidden counts, sizes and marginals."""
    conditions = list(product(sizes, range(most_hidden + 1), ("spectrum", "var")))
    makers: list[Callable[[], Simulation]] = []
    for i in range(n):
        size, hidden, simulator = conditions[i % len(conditions)]
        marginal = marginals[i // 3 % len(marginals)]
        makers.append(
            partial(SIMULATORS[simulator], *size, hidden, marginals=marginal, seed=FIRST_SEED + i, **settings)
        )
    return makers


def as_form(data: np.ndarray, form: str) -> Any:
    """An array keeps its own reference, and a Raw gets the average."""
    signals = Simulation(data, 128, channel_names(len(data)), np.zeros(0), 0)
    return signals.to_raw() if form == "Raw" else data


def by_lgm(data: np.ndarray, form: str = "array", **options: Any) -> Graph:
    """The graph on all channels of `data`. One that lgm leaves out has no edges."""
    names = channel_names(len(data))
    given = {"sfreq": 128, "channel_names": names} if form == "array" else {}
    net = lgm.fit(as_form(data, form), **given, **options)  # type: ignore[arg-type]
    graph, kept = np.zeros((len(data), len(data)), bool), [names.index(name) for name in net.channels]
    graph[np.ix_(kept, kept)] = net.adjacency
    return graph, net.n_hidden


def real_graph(raw: mne.io.BaseRaw) -> tuple[set[tuple[str, str]], int]:
    net = lgm.fit(raw)
    pairs = np.argwhere(np.triu(net.partial_coherence))
    return {(net.channels[i], net.channels[j]) for i, j in pairs}, net.n_hidden


def overlap_of(first: set[tuple[str, str]], second: set[tuple[str, str]]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def by_gglasso(data: np.ndarray) -> Graph:
    spectra = time_domain(data)
    problem = glasso_problem(lgm.standardize(spectra).matrices[0], int(spectra.n_samples[0]), latent=True)
    problem.model_selection()
    return (problem.solution.precision_ != 0) & ~np.eye(len(data), dtype=bool), np.linalg.matrix_rank(
        problem.solution.lowrank_
    )


def by_scikit_learn(data: np.ndarray) -> Graph:
    samples = time_domain(data).coefficients.reshape(-1, len(data))
    return (GraphicalLassoCV().fit(samples / samples.std(axis=0)).precision_ != 0) & ~np.eye(
        len(data), dtype=bool
    ), 0


def time_domain(data: np.ndarray) -> lgm.Spectra:
    return lgm.compute_spectra(lgm.load_recording(data, sfreq=128), BROAD, spectrum=lgm.TimeDomain())["broad"]


def recovery(makers: Iterable[Callable[[], Simulation]], fit: Callable[[np.ndarray], Graph]) -> np.ndarray:
    """(n, 3): F1 on the simulated channels, whether the count is exact, and whether any edge was found."""

    def score(make: Callable[[], Simulation]) -> tuple[float, bool, bool]:
        truth = make()
        graph, n_hidden = fit(truth.data)
        p = len(truth.data)
        return dice(graph[:p, :p], truth.adjacency), n_hidden == truth.n_hidden, bool(graph.any())

    return np.array(each(score, makers))


def summary(scores: np.ndarray) -> str:
    return f"F1 {scores[:, 0].mean():.3f}; count exact in {scores[:, 1].mean():.0%} of {len(scores)}"


def any_edge(scores: np.ndarray) -> str:
    return f"an edge in {scores[:, 2].mean():.1%} of {len(scores)}"


def in_both_forms(
    name: str,
    makers: list[Callable[[], Simulation]],
    describe: Callable[[np.ndarray], str] = summary,
    change: Callable[[np.ndarray], np.ndarray] = lambda x: x,
) -> Row:
    return name, *(describe(recovery(makers, lambda x, form=form: by_lgm(change(x), form))) for form in FORMS)  # type: ignore[misc]


def known_truth(data: Path) -> Iterator[Row]:
    yield in_both_forms("Known truth, 16-64 channels, 20-300 s", simulations(160, SIZES, 4, MARGINALS))
    yield in_both_forms("Its hardest size: 16 channels, 20 s", simulations(40, SIZES[:1], 4, MARGINALS))
    yield in_both_forms(
        "Sources seen through a spherical head",
        [partial(from_head, 19, 60, i % 5, seed=FIRST_SEED + i) for i in range(20)],
    )


def no_edges(data: Path) -> Iterator[Row]:
    sizes = [(16, 20), (19, 60), (19, 120), (32, 40)]
    yield in_both_forms("No true edges", simulations(320, sizes, 3, MARGINALS, n_edges=0), any_edge)
    strong = simulations(96, [(19, 60)], 3, ["lognormal"], n_edges=0, hidden_power=3)
    yield in_both_forms("The same with strong hidden variables, log-normal", strong, any_edge)


def loud_sources(data: Path) -> Iterator[Row]:
    def make(i: int, pattern: str, is_seen: bool) -> Simulation:
        truth = simulations(i + 1, [(19, 60), (19, 120)], 2, ["gaussian"])[i]()
        loud = add_source(truth.data, (1, 3, 5, 10, 30)[i % 5], pattern, FIRST_SEED + i)
        return replace(truth, data=loud, n_hidden=truth.n_hidden + is_seen)

    for pattern in PATTERNS:
        results = []
        for form in FORMS:
            # The average reference subtracts a source that is the same everywhere.
            makers = [partial(make, i, pattern, (pattern, form) != ("common", "Raw")) for i in range(30)]
            results.append(summary(recovery(makers, partial(by_lgm, form=form))))
        yield f"One more source at 1-30 times the signal, pattern `{pattern}`", *results


def strong_edges(data: Path) -> Iterator[Row]:
    def score(i: int, form: str) -> tuple[float, bool, bool]:
        plain = simulations(i + 1, [(18, 60)], 3, ["gaussian"])[i]()
        truth = with_twin(plain, (0.8, 0.9, 0.95, 0.98, 0.995)[i % 5], FIRST_SEED + i)
        graph, n_hidden = by_lgm(truth.data, form)
        return dice(graph, truth.adjacency), n_hidden == truth.n_hidden, graph[0, -1]

    scores = [np.array(each(partial(score, form=form), range(40))) for form in FORMS]
    yield (
        "A pair correlated at 0.8-0.995 beside weak edges",
        *(f"{summary(one)}; the pair found in {one[:, 2].sum():.0f}" for one in scores),
    )

    def many_pairs(i: int) -> Simulation:
        truth = from_spectrum(16 - i % 4, 120, 2, seed=FIRST_SEED + i)
        for k in range(3 + i % 4):
            truth = with_twin(truth, (0.8, 0.9, 0.95, 0.98, 0.995)[i % 5], FIRST_SEED + 9 * i + k, of=k)
        return truth

    yield in_both_forms("3-6 such pairs in 19 channels", [partial(many_pairs, i) for i in range(40)])
    yield in_both_forms(
        "A hub of degree 6-8",
        [partial(from_spectrum, 19, 60, i % 4, hub_degree=6 + i % 3, seed=FIRST_SEED + i) for i in range(36)],
    )


def few_channels(data: Path) -> Iterator[Row]:
    def score(i: int, p: int, form: str) -> list[float]:
        truth = from_spectrum(p, (60, 120)[i % 2], i // 2 % 3, n_edges=3 * p // 4, seed=FIRST_SEED + i)
        loud = replace(truth, data=add_source(truth.data, (3, 10, 20)[i // 6 % 3], seed=FIRST_SEED + i))
        net = lgm.fit(loud.to_raw()) if form == "Raw" else lgm.fit(loud.data, sfreq=128)
        assert net.adjacency is not None and net.lasting is not None
        rows = [truth.channels.index(name) for name in net.channels] if form == "Raw" else list(range(p))
        kept, graph = np.ix_(rows, rows), np.zeros_like(truth.adjacency)
        graph[kept] = net.adjacency  # a channel that lgm leaves out has no edges
        false = [np.sum(found & ~truth.adjacency[kept]) / 2 for found in (net.adjacency, net.lasting)]
        return [dice(graph, truth.adjacency), *false]

    for p in (8, 10, 12, 14):
        scores = [np.mean(each(partial(score, p=p, form=form), range(36)), axis=0) for form in FORMS]
        yield (
            f"{p} channels, 0-2 hidden variables and a source at 3-20 times",
            *("F1 {:.3f}; {:.1f} false edges, of which {:.1f} last".format(*one) for one in scores),
        )


def at_price(price: float) -> lgm.LatentGraphicalLasso:
    return lgm.LatentGraphicalLasso(lgm.AutoSelection(rank_price=price))


def prices(data: Path) -> Iterator[Row]:
    def is_same(make: Callable[[], Simulation], form: str) -> bool:
        x = make().data
        low, usual, high = (by_lgm(x, form, estimator=at_price(price))[0] for price in (0.6, 0.8, 1.0))
        return bool((low == usual).all() and (high == usual).all())

    makers = simulations(20, [(19, 60)], 4, MARGINALS)
    yield (
        "`rank_price` at 0.6, 0.8 and 1.0",
        *(f"the same graph in {sum(each(partial(is_same, form=form), makers))} of 20" for form in FORMS),
    )


def processing(data: Path) -> Iterator[Row]:
    def averaged(x: np.ndarray) -> np.ndarray:
        return x - x.mean(axis=0)

    changes: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "Average reference, float32": lambda x: averaged(x).astype(np.float32),
        "Average reference, 16-bit": lambda x: round_to_16_bits(averaged(x)),
        "Two artefacts removed by ICA": lambda x: remove_components(x, 2, artefacts=True),
        "Two of the signal's own components removed": lambda x: remove_components(x, 2),
        "Two artefacts removed, then an average reference": lambda x: averaged(
            remove_components(x, 2, artefacts=True)
        ),
        "An interpolated channel": lambda x: np.vstack([x, x[[2, 5, 7, 11]].mean(axis=0)]),
        "A repeated channel": lambda x: np.vstack([x, x[3]]),
    }
    for name, change in changes.items():
        yield in_both_forms(name, simulations(40, [(19, 60)], 3, ["gaussian"]), change=change)


def invariance(data: Path) -> Iterator[Row]:
    def unchanged(make: Callable[[], Simulation], form: str) -> list[bool]:
        x, rng = make().data, np.random.default_rng(0)
        order, times = rng.permutation(len(x)), np.arange(x.shape[1]) / 128
        hums = [
            10 * x.std() * rng.uniform(0.5, 1.5, (len(x), 1)) * np.sin(2 * np.pi * hz * times)
            for hz in (0.1, 50)
        ]
        # The average reference mixes channels, so it needs equal gains.
        gains = 10 ** rng.uniform(-4, 4, (len(x) if form == "array" else 1, 1))
        versions = [1e-6 * x + (5 if form == "array" else 5e-6), x * gains, *(x + hum for hum in hums)]
        (graph, count), (shuffled, shuffled_count) = by_lgm(x, form), by_lgm(x[order], form)
        same = [(other == graph).all() and n == count for other, n in (by_lgm(one, form) for one in versions)]
        return [*same, (shuffled == graph[np.ix_(order, order)]).all() and shuffled_count == count]

    makers = simulations(20, [(19, 60)], 4, MARGINALS)
    same = [np.sum(each(partial(unchanged, form=form), makers), axis=0) for form in FORMS]
    yield (
        "Unit and offset, gains, drift, mains, order",
        *(f"the same graph and count in {', '.join(map(str, one))} of 20" for one in same),
    )


def real_changes(data: Path) -> Iterator[Row]:
    def compare(path: Path) -> tuple[int, float]:
        raw = mne.io.read_raw(path, preload=True)
        mne.datasets.eegbci.standardize(raw)
        raw.pick(list(TEN_TWENTY)).crop(0, 60).filter(1, None)
        graph, count = real_graph(raw)
        others = [real_graph(raw.copy().set_eeg_reference(to)) for to in (["Cz"], ["T7", "T8"], "average")]
        ica = mne.preprocessing.ICA(random_state=0).fit(raw)
        power = ica.get_components() ** 2
        cleaned = ica.apply(raw.copy(), exclude=np.argsort(power[:2].sum(axis=0) / power.sum(axis=0))[-2:])
        return others.count((graph, count)), overlap_of(graph, real_graph(cleaned)[0])

    same, overlap = np.array(each(compare, sorted(data.glob("eegmmidb/*.edf")))).T
    yield "eegmmidb under three other references", f"the same network in {same.sum():.0f} of {3 * len(same)}"
    yield "eegmmidb before and after ICA", f"Dice {overlap.mean():.2f}, lowest {overlap.min():.2f}"

    def sweep(path: Path) -> list[float]:
        recording = lgm.load_recording(path)
        versions = [
            replace(recording, data=scale_weakest_direction(recording.data, v))
            for v in np.logspace(-6, -1, 11)
        ]
        return [dice(a.adjacency, b.adjacency) for a, b in pairwise(fit_all(versions))]

    steps = np.array(each(sweep, sorted(data.glob("eegmat/*_2.edf"))))
    yield (
        "eegmat as its weakest direction vanishes",
        f"Dice between steps {steps.mean():.3f}, lowest {steps.min():.2f}",
    )


def real_loud(data: Path) -> Iterator[Row]:
    def compare(case: tuple[int, Path]) -> list[float]:
        raw = mne.io.read_raw(case[1], preload=True)
        before = real_graph(raw)[0]
        signals, overlaps = raw.get_data("eeg"), []
        for k, amplitude in enumerate((1, 3, 10, 30)):
            pattern = ("random", "zero_sum")[(case[0] + k) % 2]
            raw[mne.pick_types(raw.info, eeg=True)] = add_source(
                signals, amplitude, pattern, FIRST_SEED + 4 * case[0] + k
            )
            overlaps.append(overlap_of(before, real_graph(raw)[0]))
        return overlaps

    for pattern, step in (("eegmat/*_2.edf", 1), ("eegmmidb/*.edf", 2), ("ds004504/sub-*/eeg/*.edf", 4)):
        overlaps = np.array(each(compare, enumerate(sorted(data.glob(pattern))[::step])))
        yield (
            f"{len(overlaps)} of {pattern.split('/')[0]} with a source at 1, 3, 10 and 30 times the signal",
            f"Dice {', '.join(f'{one:.2f}' for one in overlaps.mean(axis=0))}; lowest {overlaps.min():.2f}",
        )


def fit_all(recordings: list[lgm.Recording]) -> list[Any]:
    return lgm.LatentGraphicalLasso().fit([lgm.compute_spectra(one, BROAD)["broad"] for one in recordings])


def halves(data: Path) -> Iterator[Row]:
    def fit_halves(path: Path) -> list[Any]:
        return fit_all(lgm.load_recording(path).halves())

    pairs = each(fit_halves, sorted(data.glob("ds004504/sub-*/eeg/*.edf")))
    pairs = [pair for pair in pairs if len(pair[0].channels) == 19]  # one person has a bridged electrode
    for name, count in (("adjacency", "n_edges"), ("lagged", "n_lagged")):
        overlap = np.array([[dice(getattr(a, name), getattr(b, name)) for _, b in pairs] for a, _ in pairs])
        counts = np.array([[getattr(net, count) for net in pair] for pair in pairs])
        found = counts.any(axis=1)
        yield (
            f"The halves of ds004504, `{name}`",
            (
                f"Dice {np.diag(overlap)[found].mean():.2f} within a person, "
                f"{overlap[np.ix_(found, found)][~np.eye(found.sum(), dtype=bool)].mean():.2f} "
                f"between people; median {np.median(counts):.0f} pairs; "
                f"counts correlate at {np.corrcoef(counts.T)[0, 1]:.2f}"
            ),
        )
    close = np.mean([abs(a.n_hidden - b.n_hidden) <= 1 for a, b in pairs])
    yield "The halves of ds004504, hidden count", f"within 1 in {close:.0%}"
    networks = [net for pair in pairs for net in pair]
    low, usual, high = np.median([net.tradeoff_graphs.sum(axis=(1, 2)) // 2 for net in networks], axis=0)
    yield (
        "The same at a `rank_price` of 0.6, 0.8 and 1.0",
        f"median {low:.0f}, {usual:.0f} and {high:.0f} edges, of which "
        f"{np.median([net.lasting.sum() // 2 for net in networks]):.0f} last; the screen decided in "
        f"{sum(net.diagnostics['decided_by'] == 'screen' for net in networks)} of {len(networks)}",
    )


def rivals(data: Path) -> Iterator[Row]:
    fits: dict[str, Callable[[np.ndarray], Graph]] = {
        "lgm's default": by_lgm,
        "Without the copula": partial(by_lgm, copula=lgm.NoCopula()),
        "Without hidden variables": partial(by_lgm, estimator=lgm.GraphicalLasso()),
        "In the time domain": partial(by_lgm, spectrum=lgm.TimeDomain()),
        "Extended BIC": partial(by_lgm, estimator=lgm.LatentGraphicalLasso(lgm.ExtendedBIC())),
        "Stability selection": partial(by_lgm, estimator=lgm.LatentGraphicalLasso(lgm.StabilitySelection())),
        "GGLasso's `model_selection`": by_gglasso,
        "scikit-learn's `GraphicalLassoCV`": by_scikit_learn,
    }
    for name, fit in fits.items():
        yield name, summary(recovery(simulations(20, [(19, 60)], 4, MARGINALS), fit))


def main() -> None:
    simulated = (
        known_truth,
        no_edges,
        loud_sources,
        strong_edges,
        few_channels,
        processing,
        invariance,
        prices,
    )
    parts = (*simulated, real_changes, real_loud, halves, rivals)
    run_parts(parts, parser_of(__doc__, parts).parse_args())


if __name__ == "__main__":
    main()
