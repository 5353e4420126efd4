"""How well an estimator finds networks that are known."""

import time
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from lgm.errors import InputError
from lgm.estimators.protocol import Estimator
from lgm.network import Network
from lgm.pipeline import Pipeline, given
from lgm.progress import progress_line
from lgm.recordings import Preprocess
from lgm.simulate import Simulation, from_head, from_spectrum, from_var
from lgm.spectra import Spectrum
from lgm.spectra.copula import Copula

SIMULATORS: dict[str, Callable[..., Simulation]] = {
    "spectrum": from_spectrum,
    "var": from_var,
    "dipoles": from_head,
}
CONDITIONS = ("simulator", "n_channels", "seconds", "n_hidden", "marginals")


def dice(first: np.ndarray, second: np.ndarray) -> float:
    """The overlap of two graphs (p, p), which is the F1 score if one is the truth. Two empty graphs agree."""
    size = first.sum() + second.sum()
    return float(2 * (first & second).sum() / size) if size else 1.0


def score_network(network: Network, truth: Simulation) -> dict[str, Any]:
    """Scores are NaN for what the model lacks, and where a ratio has nothing to divide by."""
    scores: dict[str, Any] = dict.fromkeys(("f1", "precision", "recall", "false_edges"), np.nan)
    if network.adjacency is not None:
        found = np.zeros_like(truth.adjacency)
        kept = [truth.channels.index(name) for name in network.channels]
        found[np.ix_(kept, kept)] = network.adjacency
        hits = (found & truth.adjacency).sum()
        scores.update(
            f1=dice(found, truth.adjacency),
            precision=hits / found.sum() if found.any() else np.nan,
            recall=hits / truth.adjacency.sum() if truth.adjacency.any() else np.nan,
            false_edges=(found.sum() - hits) // 2,
        )
    hidden = network.n_hidden if network.fits_hidden else None
    return scores | {
        "found_hidden": np.nan if hidden is None else hidden,
        "hidden_exact": np.nan if hidden is None else hidden == truth.n_hidden,
        "converged": network.converged,
    }


def score_recovery(
    estimator: Estimator,
    *,
    simulators: Sequence[str] = tuple(SIMULATORS),
    n_channels: Sequence[int] = (19,),
    seconds: Sequence[float] = (20, 60),
    n_hidden: Sequence[int] = (0, 2, 4),
    marginals: Sequence[str] = ("mixed",),
    repeats: int = 3,
    band: tuple[float, float] = (4.0, 30.0),
    copula: Copula | None = None,
    spectrum: Spectrum | None = None,
    preprocess: Preprocess | None = None,
    seed: int = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """A row for each repeat of each combination of `CONDITIONS`, with `score_network` and `fit_seconds`.

    The recordings depend on the grid and the seed alone, so estimators are scored on the same ones.
    """
    if unknown := sorted(set(simulators) - set(SIMULATORS)):
        raise InputError(f"Unknown simulator {unknown[0]!r}. Choose from {', '.join(SIMULATORS)}.")
    grid = list(product(simulators, n_channels, seconds, n_hidden, marginals))
    if not grid or repeats < 1:
        raise InputError("The recovery grid is empty: give every condition a value, and at least one repeat.")
    steps = given(preprocess=preprocess, copula=copula, spectrum=spectrum)
    pipeline = Pipeline(bands={"band": band}, estimator=estimator, **steps)
    rng, rows = np.random.default_rng(seed), []
    for condition in tqdm(grid, desc="Conditions", disable=not progress):
        simulator, p, length, hidden, marginal = condition
        seeds = rng.integers(2**32, size=repeats)
        truths = [
            SIMULATORS[simulator](p, length, hidden, marginals=marginal, seed=int(one)) for one in seeds
        ]
        recordings = (pipeline.recording(pipeline.signals(t.data, t.sfreq, t.channels)) for t in truths)
        spectra = [pipeline.spectra(recording)["band"] for recording in recordings]
        started = time.perf_counter()
        with progress_line(shown=False):
            networks = pipeline.fits(spectra)
        shared = {"fit_seconds": (time.perf_counter() - started) / repeats}
        for repeat, (network, truth) in enumerate(zip(networks, truths, strict=True)):
            labels = dict(zip(CONDITIONS, condition, strict=True))
            rows.append(
                labels | {"repeat": repeat} | score_network(network, truth) | shared | {"seed": seeds[repeat]}
            )
    return pd.DataFrame(rows)
