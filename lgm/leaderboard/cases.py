"""The cases on which every estimator is scored: known networks, and real recordings if there are any."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform
from tqdm import tqdm

from lgm.devices import is_on_gpu
from lgm.errors import InputError, InvalidFitError
from lgm.estimators.convex.given_graph import network_from_graph
from lgm.network import Network
from lgm.pipeline import Pipeline
from lgm.progress import progress_line
from lgm.recordings import Cohort, Recording
from lgm.simulate import Simulation, from_dipoles, from_head, from_spectrum, from_var
from lgm.simulate.head import template_fields
from lgm.simulate.recovery import dice, score_network
from lgm.simulate.trouble import add_source
from lgm.spectra import Spectra
from lgm.study.workers import count_workers, run_tasks
from lgm.threads import single_threaded

N_CHANNELS, SECONDS, LOUDNESS = 19, 60, 10

# Each is a score's name, the case, and its value; NaN where the model has no such thing.
Scores = Iterator[tuple[str, str, float]]


@single_threaded()
def score_estimator(
    pipeline: Pipeline,
    cohort: Cohort | None = None,
    *,
    repeats: int = 20,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """A row for each `score` and `case`, with its `value`, for a pipeline of one band.

    A recording that cannot be read, or that the estimator declines, gives a row of the score "declined".

        scores = score_estimator(one_band(4, 30, lgm.Coherence()), repeats=2)  # lgm.api.one_band

    Args:
        cohort: real recordings. Of these the first of each person is used, for `repeats` people at most.
        repeats: recordings of each simulated kind.
        seed: of the simulated recordings. Estimators are compared only under the same one.
        n_jobs, progress: as for `run_study`.
    """
    simulated = replace(pipeline, preprocess=pipeline.preprocess.for_other_files())
    seeds = np.random.default_rng(seed).integers(2**32, size=repeats).tolist()
    cases: list[Callable[[], Scores]] = [
        partial(kind, simulated, index, own)
        for kind in (_known, _edgeless, _loud, _through_head, _dipoles)
        for index, own in enumerate(seeds)
    ]
    if cohort is not None:
        rows = cohort.table["subject"].drop_duplicates().index
        for row in rows[np.linspace(0, len(rows) - 1, min(repeats, len(rows))).round().astype(int)]:
            cases.append(partial(_real, pipeline, cohort.sources[row], cohort.sfreq))
    n_workers = 1 if is_on_gpu(pipeline.estimator) else count_workers(n_jobs)
    with progress_line(shown=False):
        results = run_tasks([partial(_unless_declined, case) for case in cases], n_workers)
        scored = list(tqdm(results, "Scoring", len(cases), leave=False, unit="case", disable=not progress))
    table = pd.DataFrame([row for own in scored for row in own], columns=["score", "case", "value"])
    if (table["score"] == "declined").all():
        raise InputError(f"No case could be scored. {table['case'][0]}")
    return table.astype({"value": float})


def _unless_declined(case: Callable[[], Scores]) -> list[tuple[str, str, float]]:
    try:
        return list(case())
    except InvalidFitError:
        raise
    except InputError as error:
        return [("declined", str(error), np.nan)]


def _known(pipeline: Pipeline, index: int, seed: int) -> Scores:
    simulate = (from_spectrum, from_var)[index % 2]
    truth = simulate(N_CHANNELS, SECONDS, index % 5, marginals="mixed", seed=seed)
    recording = _recording(pipeline, truth.to_raw())
    [spectra] = pipeline.spectra(recording).values()
    started = time.perf_counter()
    [network] = pipeline.fits([spectra])
    yield "seconds", str(seed), time.perf_counter() - started
    scores = score_network(network, truth)
    yield "known_f1", str(seed), scores["f1"]
    yield "known_hidden", str(seed), scores["hidden_exact"]
    yield "known_held_out", *_held_out(pipeline, recording)


def _edgeless(pipeline: Pipeline, index: int, seed: int) -> Scores:
    truth = from_spectrum(N_CHANNELS, SECONDS, index % 5, n_edges=0, marginals="mixed", seed=seed)
    yield "edgeless_false", str(seed), _scored(pipeline, truth)["false_edges"]


def _loud(pipeline: Pipeline, index: int, seed: int) -> Scores:
    truth = from_spectrum(N_CHANNELS, SECONDS, index % 3, seed=seed)
    truth = replace(truth, data=add_source(truth.data, LOUDNESS, seed=seed))
    yield "loud_f1", str(seed), _scored(pipeline, truth)["f1"]


def _through_head(pipeline: Pipeline, index: int, seed: int) -> Scores:
    truth = from_head(N_CHANNELS, SECONDS, index % 3, head=template_fields, seed=seed)
    yield "head_f1", str(seed), _scored(pipeline, truth)["f1"]


def _dipoles(pipeline: Pipeline, index: int, seed: int) -> Scores:
    truth = from_dipoles(seconds=SECONDS, seed=seed)
    recording = _recording(pipeline, truth.to_raw())
    yield "dipoles_false", str(seed), _scored(pipeline, truth, recording)["false_edges"]
    yield "dipoles_held_out", *_held_out(pipeline, recording)


def _real(pipeline: Pipeline, source: Any, sfreq: float | None) -> Scores:
    """Each half has its own copula, subspace and blocks. The case is named by its samples, not its person."""
    recording = _recording(pipeline, source, sfreq)
    first, second = pipeline.fits(
        [one for half in recording.halves() for one in pipeline.spectra(half).values()]
    )
    case = hashlib.sha256(repr((recording.channels, recording.spans.tolist())).encode())
    case.update(np.ascontiguousarray(recording.data).data)
    name = case.hexdigest()[:16]
    if first.adjacency is not None and second.adjacency is not None:
        # Two empty graphs agree, and say nothing.
        overlap = dice(first.adjacency, second.adjacency) if first.n_edges or second.n_edges else 0.0
        yield "halves_dice", name, overlap
        strengths = [squareform(net.strength, checks=False) for net in (first, second)]
        yield "halves_r", name, np.corrcoef(strengths)[0, 1] if np.ptp(strengths, axis=1).all() else 0.0
    yield "real_held_out", *_held_out(pipeline, recording)


def _recording(pipeline: Pipeline, source: Any, sfreq: float | None = None) -> Recording:
    return pipeline.recording(pipeline.signals(source, sfreq))


def _scored(pipeline: Pipeline, truth: Simulation, recording: Recording | None = None) -> dict[str, Any]:
    recording = recording or _recording(pipeline, truth.to_raw())
    [network] = pipeline.fits(list(pipeline.spectra(recording).values()))
    return score_network(network, truth)


def _held_out(pipeline: Pipeline, recording: Recording) -> tuple[str, float]:
    """The gain over independent channels. Its case is the spectra: likelihoods compare only on equal ones."""
    [(training, held_out)] = pipeline.split_spectra(recording, None).values()
    [network] = pipeline.fits([training])
    independent = network_from_graph(training, np.zeros_like(network.weights))
    gain = _with_likelihood(network, training).log_likelihood(held_out) - independent.log_likelihood(held_out)
    return training.digest()[:16], gain


def _with_likelihood(network: Network, spectra: Spectra) -> Network:
    return network if network.has_precision else network_from_graph(spectra, network.weights > 0)
