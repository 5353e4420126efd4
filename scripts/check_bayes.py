"""Check the Bayesian estimators against known truth, and SVI against NUTS. Prints Markdown tables."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from markdown_table import show
from matplotlib.figure import Figure
from scipy.stats import binomtest

import lgm
from lgm.simulate import Simulation, from_spectrum, from_var

BANDS = {"4-30 Hz": (4.0, 30.0), "8-13 Hz": (8.0, 13.0)}
NO_CAP = lgm.Trust(max_samples=None)
PROBABILITY_BINS = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
FIRST_SEED = 1000


def fit(estimator: lgm.Estimator, truth: Simulation, band: tuple[float, float]) -> lgm.Network:
    return lgm.fit(truth.data, sfreq=truth.sfreq, fmin=band[0], fmax=band[1], estimator=estimator)


def recovery(estimator: lgm.Estimator, simulate: Callable, band: str, index: int, **options: Any) -> dict:
    truth = simulate(19, 60, index % 5, seed=FIRST_SEED + index, **options)
    net = fit(estimator, truth, BANDS[band])
    row = {"estimator": type(estimator).__name__, "simulator": simulate.__name__, "band": band}
    row |= {"count exact": net.n_hidden == truth.n_hidden, "converged": net.converged}
    if net.adjacency is None:
        return row
    return row | {
        "F1": 2 * (net.adjacency & truth.adjacency).sum() / (net.adjacency.sum() + truth.adjacency.sum())
    }


def calibration(band: str, index: int) -> pd.DataFrame:
    """A row for each pair. All edges of a recording have one strength, so that the truth of each is known."""
    strength = (0.2, 0.25, 0.3, 0.35)[index % 4]
    truth = from_spectrum(19, 60, index % 5, coherence=(strength, strength), seed=FIRST_SEED + index)
    net = fit(lgm.BayesianLatentGraph(trust=NO_CAP), truth, BANDS[band])
    assert net.coherence_interval is not None and net.edge_probability is not None
    pairs = np.triu_indices(19, 1)
    low, high = net.coherence_interval[:, *pairs]
    columns = {"edge": truth.adjacency[pairs], "probability": net.edge_probability[pairs]}
    return pd.DataFrame(columns | {"band": band, "too high": low > strength, "too low": high < strength})


def plot_reliability(pairs: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(4.2, 4.2), layout="constrained")
    ax = figure.subplots()
    ax.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    for _, group in pairs.groupby(np.digitize(pairs["probability"], PROBABILITY_BINS)):
        test = binomtest(int(group["edge"].sum()), len(group))
        x = group["probability"].mean()
        ax.plot([x, x], test.proportion_ci(), color="C0", linewidth=1)
        ax.plot(x, test.statistic, "o", color="C0")
        ax.annotate(str(len(group)), (x, test.statistic), (5, -10), textcoords="offset points", fontsize=8)
    ax.set(
        xlabel="Edge probability", ylabel="Share that are true edges", xlim=(-0.04, 1.1), ylim=(-0.07, 1.04)
    )
    figure.savefig(path, dpi=100)


def against_nuts(draws: int) -> pd.DataFrame:
    truth = from_spectrum(8, 40, 1, n_edges=3, coherence=(0.3, 0.4), hidden_power=1, seed=FIRST_SEED)
    rows = []
    for inference in ("svi", "nuts"):
        began = time.process_time()
        net = fit(
            lgm.BayesianLatentGraph(inference=inference, draws=draws, warmup=draws // 3), truth, (8, 20)
        )
        assert net.adjacency is not None and net.coherence_interval is not None
        row: dict[str, Any] = {"inference": inference, "hidden": net.n_hidden, "converged": net.converged}
        for i, j in np.argwhere(np.triu(net.adjacency | truth.adjacency)):
            low, high = net.coherence_interval[:, i, j]
            name = f"{'edge' if truth.adjacency[i, j] else 'no edge'} {i + 1}-{j + 1}"
            row[name] = f"{net.partial_coherence[i, j]:.3f} ({low:.3f}-{high:.3f})"
        row |= {key: net.diagnostics.get(key) for key in ("r_hat", "ess", "divergences")}
        rows.append(row | {"CPU s": time.process_time() - began})
    return pd.DataFrame(rows).set_index("inference")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="+", choices=["recovery", "calibration", "nuts"])
    parser.add_argument("--recordings", type=int, default=20, help="for each row")
    parser.add_argument("--draws", type=int, default=400, help="in each NUTS chain")
    parser.add_argument("--plot", type=Path, default=Path("reliability.png"))
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    run, indices = Parallel(args.jobs), range(args.recordings)

    if "recovery" in args.checks:
        rivals = ((lgm.BayesianLatentGraph(), {}), (lgm.BayesianFactors(), {"n_edges": 0}))
        rows = run(
            delayed(recovery)(estimator, simulate, band, index, **options)
            for estimator, options in rivals
            for simulate in (from_spectrum, from_var)
            for band in BANDS
            for index in indices
        )
        show(pd.DataFrame(rows).groupby(["estimator", "simulator", "band"], sort=False).mean())
    if "calibration" in args.checks:
        pairs = pd.concat(run(delayed(calibration)(band, index) for band in BANDS for index in indices))
        misses = pairs[pairs["edge"]].groupby("band")[["too low", "too high"]].mean()
        show(misses.assign(covered=1 - misses.sum(axis=1)))
        plot_reliability(pairs, args.plot)
    if "nuts" in args.checks:
        show(against_nuts(args.draws))


if __name__ == "__main__":
    main()
