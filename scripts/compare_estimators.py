"""Compare the four estimators on ds004504 and on simulated EEG. Prints Markdown tables.

whole     the Bayesian estimators on each whole recording: run time, counts, and the cap on factors
halves    how well the two halves of a recording agree, and how well two people do
held-out  the likelihood of the last quarter of each recording, under a fit to the rest
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from harness import BROAD, show
from joblib import Parallel, delayed
from scipy import stats

import lgm
from lgm.simulate import Simulation, from_dipoles, from_spectrum
from lgm.simulate.recovery import dice

ESTIMATORS: dict[str, lgm.Estimator] = {
    "glasso": lgm.GraphicalLasso(),
    "latent_glasso": lgm.LatentGraphicalLasso(),
    "bayes_latent": lgm.BayesianLatentGraph(),
    "bayes_factor": lgm.BayesianFactors(),
}
SIMULATORS: dict[str, Callable[..., Simulation]] = {
    "19 edges, 2 hidden": from_spectrum,
    "no edges, 2 hidden": partial(from_spectrum, n_edges=0),
    "independent dipoles": from_dipoles,
}


def fit(name: str, spectra: Sequence[lgm.Spectra]) -> tuple[list[lgm.Network], list[dict]]:
    began = time.process_time()
    networks = ESTIMATORS[name].fit(spectra)
    shared = {"estimator": name, "CPU s": (time.process_time() - began) / len(spectra)}
    rows = [
        {
            "edges": net.n_edges,
            "hidden": net.n_hidden if net.fits_hidden else None,
            "converged": net.converged,
        }
        for net in networks
    ]
    return networks, [shared | row for row in rows]


def whole(name: str, paths: Sequence[Path]) -> list[dict]:
    networks, rows = fit(
        name, [lgm.compute_spectra(lgm.load_recording(path), BROAD)["broad"] for path in paths]
    )
    limits = [{"cap": net.diagnostics["max_hidden"], "countable": net.countable_hidden} for net in networks]
    return [row | limit for row, limit in zip(rows, limits, strict=True)]


def halves(name: str, path: Path) -> list[lgm.Network]:
    """Each half has its own copula, subspace and blocks."""
    parts = lgm.load_recording(path).halves()
    return fit(name, [lgm.compute_spectra(part, BROAD)["broad"] for part in parts])[0]


def held_out(data: str, sources: Sequence) -> list[dict]:
    """`sources` are files of real EEG, or seeds for the simulator named `data`."""
    if data in SIMULATORS:
        sources = [SIMULATORS[data](seed=int(seed)).to_raw() for seed in sources]
    splits = [lgm.split_spectra(lgm.load_recording(source), BROAD)["broad"] for source in sources]
    fits = {name: fit(name, [training for training, _ in splits]) for name in ESTIMATORS}
    rows = []
    for i, (_, unseen) in enumerate(splits):
        scores = {name: networks[i].log_likelihood(unseen) for name, (networks, _) in fits.items()}
        for name, score in scores.items():
            rows.append(
                fits[name][1][i] | {"data": data, "score": score, "gain": score - scores["bayes_factor"]}
            )
    return rows


def spread(values: pd.Series) -> str:
    return "n/a" if values.isna().all() else f"{values.median():g} ({values.min():g}-{values.max():g})"


def describe(rows: pd.DataFrame) -> dict:
    counts = {"edges": spread(rows["edges"]), "hidden": spread(rows["hidden"])}
    return counts | {
        "converged": f"{rows['converged'].sum()}/{len(rows)}",
        "CPU s each": round(rows["CPU s"].mean(), 1),
    }


def batches(items: Sequence, size: int = 4) -> list[Sequence]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def whole_table(run: Parallel, paths: list[Path]) -> pd.DataFrame:
    table = {}
    for name in ("bayes_latent", "bayes_factor"):
        began = time.perf_counter()
        rows = pd.concat(map(pd.DataFrame, run(delayed(whole)(name, batch) for batch in batches(paths))))
        table[name] = describe(rows) | {
            "cap": spread(rows["cap"]),
            "at cap": (rows["hidden"] >= rows["cap"]).sum(),
        }
        table[name]["past countable"] = (rows["hidden"] > rows["countable"]).sum()
        table[name]["minutes"] = round((time.perf_counter() - began) / 60, 1)
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("estimator")


def halves_table(run: Parallel, paths: list[Path]) -> pd.DataFrame:
    table = {}
    for name in ("latent_glasso", "bayes_latent"):
        pairs = run(delayed(halves)(name, path) for path in paths)
        strangers = [(a, b) for (a, _), (_, b) in combinations(pairs, 2) if a.channels == b.channels]
        table[name] = {
            "people": len(pairs),
            "Dice of halves": np.mean([dice(a.adjacency, b.adjacency) for a, b in pairs]),
            "Dice between people": np.mean([dice(a.adjacency, b.adjacency) for a, b in strangers]),
            "counts within 1": np.mean([abs(a.n_hidden - b.n_hidden) <= 1 for a, b in pairs]),
        }
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("estimator")


def held_out_table(run: Parallel, paths: list[Path], n_simulated: int) -> pd.DataFrame:
    sources: dict[str, Sequence] = {"ds004504": paths} | dict.fromkeys(SIMULATORS, range(n_simulated))
    results = run(
        delayed(held_out)(data, batch) for data, items in sources.items() for batch in batches(items)
    )
    table = {}
    for key, rows in pd.concat(map(pd.DataFrame, results)).groupby(["data", "estimator"], sort=False):
        gain = rows["gain"]
        margin = stats.t.ppf(0.975, len(gain) - 1) * gain.sem()
        table[key] = {
            "held-out log-likelihood": rows["score"].mean(),
            "gain over factors": f"{gain.mean():+.4f} ± {margin:.4f}" if gain.any() else "",
            "better in": f"{(gain > 0).sum()}/{len(gain)}" if gain.any() else "",
        } | describe(rows)
    return pd.DataFrame.from_dict(table, orient="index").rename_axis(["data", "estimator"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("root", type=Path, help="the folder of ds004504, as EDF")
    parser.add_argument("--whole", type=int, default=65, help="people; 0 skips the table")
    parser.add_argument("--halves", type=int, default=24, help="people; 0 skips the table")
    parser.add_argument("--held-out", type=int, default=24, help="people; 0 skips the table")
    parser.add_argument("--simulated", type=int, default=8, help="recordings from each simulator")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    paths = sorted(args.root.glob("sub-*/eeg/*.edf"))
    if not paths:
        parser.error(f"{args.root} has no sub-*/eeg/*.edf")

    def evenly(n: int) -> list[Path]:
        return [paths[i] for i in np.linspace(0, len(paths) - 1, min(n, len(paths))).astype(int)]

    run = Parallel(args.jobs)
    if args.whole:
        show(whole_table(run, evenly(args.whole)))
    if args.halves:
        show(halves_table(run, evenly(args.halves)), decimals=2)
    if args.held_out:
        show(held_out_table(run, evenly(args.held_out), args.simulated), decimals=4)


if __name__ == "__main__":
    main()
