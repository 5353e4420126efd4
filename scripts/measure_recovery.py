"""Measure the automatic rule on known truth and on real EEG. Prints Markdown.

python scripts/measure_recovery.py DATA [known_truth no_edges ...]
"""

import argparse
import contextlib
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import mne
import numpy as np
from gglasso.problem import glasso_problem
from joblib import Parallel, delayed
from sklearn.covariance import GraphicalLassoCV

import lgm
from lgm.evaluation.recovery import SIMULATORS, dice
from lgm.simulate import Simulation, from_head
from lgm.simulate.processing import remove_components, round_to_16_bits, scale_weakest_direction
from lgm.simulate.simulation import TEN_TWENTY

BROAD = {"broad": (4.0, 30.0)}
SIZES = [(16, 20), (16, 300), (19, 20), (19, 60), (19, 120), (32, 20), (32, 120), (64, 40)]
MARGINALS = ["skewed", "heavy", "lognormal", "mixed"]
FIRST_SEED = 50_000
Row = tuple[str, str]
Graph = tuple[np.ndarray, int]


def each(work: Callable[..., Any], cases: Iterable[Any]) -> list[Any]:
    return Parallel(n_jobs=-1)(delayed(_quietly)(work, case) for case in cases)


def _quietly(work: Callable[..., Any], case: Any) -> Any:
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
        mne.use_log_level("error"),
    ):
        return work(case)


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


def by_lgm(source: Any, **options: Any) -> Graph:
    net = lgm.fit(source, sfreq=128 if isinstance(source, np.ndarray) else None, **options)
    assert net.adjacency is not None
    return net.adjacency, net.n_hidden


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


def known_truth(data: Path) -> Iterator[Row]:
    scores = recovery(simulations(160, SIZES, 4, MARGINALS), by_lgm)
    yield "Known truth, 16-64 channels, 20-300 s", summary(scores)
    yield (
        "Its hardest size: 16 channels, 20 s",
        summary(recovery(simulations(40, SIZES[:1], 4, MARGINALS), by_lgm)),
    )
    heads = [partial(from_head, 19, 60, i % 5, seed=FIRST_SEED + i) for i in range(20)]
    yield "Sources seen through a spherical head", summary(recovery(heads, by_lgm))


def no_edges(data: Path) -> Iterator[Row]:
    scores = recovery(
        simulations(320, [(16, 20), (19, 60), (19, 120), (32, 40)], 3, MARGINALS, n_edges=0), by_lgm
    )
    yield "No true edges", f"an edge in {scores[:, 2].mean():.1%} of {len(scores)}"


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
        makers = simulations(40, [(19, 60)], 3, ["gaussian"])
        yield name, summary(recovery(makers, lambda x, change=change: by_lgm(change(x))))  # type: ignore[misc]


def invariance(data: Path) -> Iterator[Row]:
    def unchanged(make: Callable[[], Simulation]) -> list[bool]:
        x, rng = make().data, np.random.default_rng(0)
        order, times = rng.permutation(len(x)), np.arange(x.shape[1]) / 128
        hums = [
            10 * x.std() * rng.uniform(0.5, 1.5, (len(x), 1)) * np.sin(2 * np.pi * hz * times)
            for hz in (0.1, 50)
        ]
        versions = [1e-6 * x + 5, x * 10 ** rng.uniform(-4, 4, (len(x), 1)), *(x + hum for hum in hums)]
        (graph, count), (shuffled, shuffled_count) = by_lgm(x), by_lgm(x[order])
        same = [(other == graph).all() and n == count for other, n in map(by_lgm, versions)]
        return [*same, (shuffled == graph[np.ix_(order, order)]).all() and shuffled_count == count]

    same = np.sum(each(unchanged, simulations(20, [(19, 60)], 4, MARGINALS)), axis=0)
    yield (
        "Unit and offset, gains, drift, mains, order",
        f"the same graph and count in {', '.join(map(str, same))} of 20",
    )


def real_changes(data: Path) -> Iterator[Row]:
    def compare(path: Path) -> tuple[int, float]:
        raw = mne.io.read_raw(path, preload=True)
        mne.datasets.eegbci.standardize(raw)
        raw.pick(list(TEN_TWENTY)).crop(0, 60).filter(1, None)
        graph, count = by_lgm(raw)
        others = [by_lgm(raw.copy().set_eeg_reference(to)) for to in (["Cz"], ["T7", "T8"], "average")]
        ica = mne.preprocessing.ICA(random_state=0).fit(raw)
        power = ica.get_components() ** 2
        cleaned = ica.apply(raw.copy(), exclude=np.argsort(power[:2].sum(axis=0) / power.sum(axis=0))[-2:])
        return sum((other == graph).all() and n == count for other, n in others), dice(
            graph, by_lgm(cleaned)[0]
        )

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


def fit_all(recordings: list[lgm.Recording]) -> list[Any]:
    return lgm.LatentGraphicalLasso().fit([lgm.compute_spectra(one, BROAD)["broad"] for one in recordings])


def halves(data: Path) -> Iterator[Row]:
    def fit_halves(path: Path) -> list[Any]:
        whole = lgm.load_recording(path)
        middle = whole.data.shape[1] // 2
        return fit_all(
            [replace(whole, spans=np.clip(whole.spans, *ends)) for ends in ((0, middle), (middle, None))]
        )

    pairs = each(fit_halves, sorted(data.glob("ds004504/sub-*/eeg/*.edf")))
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
    every = (known_truth, no_edges, processing, invariance, real_changes, halves, rivals)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    print("| Case | Result |\n|---|---|")
    for name in arguments.parts:
        for row in parts[name](arguments.data):
            print("| {} | {} |".format(*row), flush=True)


if __name__ == "__main__":
    main()
