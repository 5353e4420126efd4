"""Check the Bayesian estimators against known truth, and SVI against NUTS. Prints Markdown tables."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyro
import torch
from harness import show
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from pyro.distributions import Normal
from pyro.infer.autoguide import AutoNormal
from scipy.stats import binomtest

import lgm
from lgm.estimators.bayes import model
from lgm.simulate import Simulation, from_spectrum, from_var
from lgm.simulate.recovery import dice, score_network
from lgm.simulate.trouble import with_twin

BANDS = {"4-30 Hz": (4.0, 30.0), "8-13 Hz": (8.0, 13.0)}
NO_CAP = lgm.Trust(max_samples=None)
PROBABILITY_BINS = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
FIRST_SEED = 64_000
# Gates to start from. A shut one feels no gradient, so a cold start has them all ajar.
OPEN, AJAR, SHUT = 0.2, -0.1, -1.0


def fit(estimator: lgm.Estimator, truths: list[Simulation], band: tuple[float, float]) -> list[lgm.Network]:
    recordings = (lgm.load_recording(truth.data, sfreq=truth.sfreq) for truth in truths)
    return estimator.fit([lgm.compute_spectra(recording, {"band": band})["band"] for recording in recordings])


def calibration(band: str, n: int) -> pd.DataFrame:
    """A row for each pair. All edges of a recording have one strength, so that the truth of each is known."""
    strengths = np.resize([0.2, 0.25, 0.3, 0.35], n)
    truths = [
        from_spectrum(19, 60, i % 5, coherence=(s, s), seed=FIRST_SEED + i) for i, s in enumerate(strengths)
    ]
    networks = fit(lgm.BayesianLatentGraph(trust=NO_CAP), truths, BANDS[band])
    pairs, tables = np.triu_indices(19, 1), []
    for strength, truth, net in zip(strengths, truths, networks, strict=True):
        assert net.coherence_interval is not None and net.edge_probability is not None
        low, high = net.coherence_interval[:, *pairs]
        columns = {"edge": truth.adjacency[pairs], "probability": net.edge_probability[pairs]}
        tables.append(pd.DataFrame(columns | {"too high": low > strength, "too low": high < strength}))
    return pd.concat(tables).assign(band=band)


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


def gates(data: lgm.bayes.Data) -> None:
    """The prior of `bayes_latent`, for Pyro's own inference."""
    F, p, E = data.n_blocks, data.n_channels, data.n_pairs
    level = pyro.sample("level", Normal(model.usual_level(p), model.LEVEL_SPREAD))
    gate = pyro.sample("gate", Normal(level.expand(E), 1.0).to_event(1))
    units = pyro.sample("units", Normal(torch.zeros(F, E, data.parts), 1.0).to_event(3))
    usual = torch.full((F, p), model.LOG_DIAGONAL_MEAN)
    log_diagonal = pyro.sample("log_diagonal", Normal(usual, model.LOG_DIAGONAL_SPREAD).to_event(2))
    couplings = model.coupling_scale(gate, data.parts)[:, None] * units
    lgm.bayes.whittle(data, lgm.bayes.positive_definite(data, couplings, log_diagonal))


def stock(starts: dict[str, Any]) -> lgm.Estimator:
    """That prior under Pyro's SVI and `AutoNormal`, from these values of its latents."""

    def guide(gated: Callable[..., None], init_loc_fn: Callable[..., Any]) -> AutoNormal:
        def start(site: dict[str, Any]) -> torch.Tensor:
            if site["name"] not in starts:
                return init_loc_fn(site)
            return torch.as_tensor(starts[site["name"]]).float().expand(site["fn"].shape()).clone()

        return AutoNormal(gated, init_loc_fn=start)

    return lgm.PyroEstimator(gates, guide=guide, learning_rate=0.02)


def convex_start(spectra: lgm.Spectra) -> dict[str, Any]:
    """The latents of the convex fit, where the built-in loop starts."""
    data, [net] = lgm.bayes.Data.of(spectra), lgm.LatentGraphicalLasso().fit([spectra])
    [K] = data.batch.start_from(net.sparse / data.task.to_standard)
    own, (i, j) = K.diagonal(dim1=1, dim2=2).real, np.triu_indices(K.shape[-1], 1)
    couplings = torch.view_as_real(K[:, i, j] / (own[:, i] * own[:, j]).sqrt())
    gate = torch.where(couplings.any(dim=(0, 2)), OPEN, SHUT)
    units = couplings / model.coupling_scale(gate, 2)[:, None]
    return {"gate": gate, "units": units, "log_diagonal": own.log()}


def by_paths(index: int) -> pd.DataFrame:
    """One recording under each path. The last two of every four have a pair correlated at 0.95 or 0.995."""
    truth = (from_spectrum, from_var)[index % 2](19, 60, index % 5, seed=FIRST_SEED + index)
    truth = with_twin(truth, (0.95, 0.995)[index % 2], seed=index) if index % 4 > 1 else truth
    spectra = lgm.compute_spectra(lgm.load_recording(truth.to_raw()), {"b": BANDS["4-30 Hz"]})["b"]
    paths = {
        "`bayes_latent`": lgm.BayesianLatentGraph(),
        "The same with `start=cold`": lgm.BayesianLatentGraph(start="cold"),
        "Its prior under stock SVI, from the same start": stock(convex_start(spectra)),
        "Its prior under stock SVI, cold": stock({"gate": AJAR, "log_diagonal": 0.0}),
        "`horseshoe`, cold": lgm.PyroEstimator(lgm.bayes.horseshoe),
    }
    rows, networks = [], []
    for name, estimator in paths.items():
        began = time.process_time()
        networks.append(net := lgm.fit(truth.to_raw(), estimator=estimator, progress=False))
        scores, first, graph = score_network(net, truth), networks[0].weights, net.weights > 0
        rows.append(
            {"path": name, "F1": scores["f1"], "count exact": scores["hidden_exact"]}
            | {"strong pair found": graph[0, -1] if index % 4 > 1 else np.nan}
            | {"Dice with the first": dice(first > 0, graph)}
            | {"its edges differ by": np.abs(net.weights - first)[first > 0].mean()}
            | {"ELBO against it": net.diagnostics["elbo"][-1] - networks[0].diagnostics["elbo"][-1]}
            | {"CPU s": time.process_time() - began}
        )
    return pd.DataFrame(rows).set_index("path").astype(float)


def few_channels(index: int) -> pd.DataFrame:
    truth, rows = on_eight_channels(index), []
    estimators: dict[str, lgm.Estimator] = {
        "`latent_glasso`": lgm.LatentGraphicalLasso(),
        "`bayes_latent`": lgm.BayesianLatentGraph(),
        "from the convex start alone": lgm.BayesianLatentGraph(start=lgm.LatentGraphicalLasso()),
    }
    for name, estimator in estimators.items():
        graph = fit(estimator, [truth], (8, 20))[0].weights > 0
        counts = {"edges": graph.sum() // 2, "false": (graph & ~truth.adjacency).sum() // 2}
        rows.append({"estimator": name} | counts)
    return pd.DataFrame(rows)


def on_eight_channels(index: int) -> Simulation:
    return from_spectrum(8, 40, 1, n_edges=3, coherence=(0.3, 0.4), hidden_power=1, seed=FIRST_SEED + index)


def against_nuts(draws: int) -> pd.DataFrame:
    truth = on_eight_channels(0)
    rows = []
    for inference in ("svi", "nuts"):
        began = time.process_time()
        estimator = lgm.BayesianLatentGraph(inference=inference, draws=draws, warmup=draws // 4)
        (net,) = fit(estimator, [truth], (8, 20))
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
    parser.add_argument("checks", nargs="+", choices=["calibration", "paths", "nuts"])
    parser.add_argument("--recordings", type=int, default=20, help="for each row")
    parser.add_argument("--draws", type=int, default=600, help="in each NUTS chain")
    parser.add_argument("--plot", type=Path, default=Path("reliability.png"))
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    run, n = Parallel(args.jobs), args.recordings

    if "calibration" in args.checks:
        pairs = pd.concat(run(delayed(calibration)(band, n) for band in BANDS))
        misses = pairs[pairs["edge"]].groupby("band")[["too low", "too high"]].mean()
        show(misses.assign(covered=1 - misses.sum(axis=1)))
        sure = pairs[pairs["probability"] > PROBABILITY_BINS[-1]]
        show(sure.groupby("band")["edge"].agg(["size", "mean"]))
        plot_reliability(pairs, args.plot)
    if "paths" in args.checks:
        show(
            pd.concat(run(delayed(by_paths)(index) for index in range(n))).groupby("path", sort=False).mean(),
            3,
        )
    if "nuts" in args.checks:
        show(against_nuts(args.draws))
        show(
            pd.concat(run(delayed(few_channels)(index) for index in range(3 * n))).groupby("estimator").sum()
        )


if __name__ == "__main__":
    main()
