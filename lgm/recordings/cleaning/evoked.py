"""The response that repeats after each kind of event. Left in, it joins the channels that show it."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from lgm.recordings import spans as sp
from lgm.recordings.cleaning.artefacts import cut_artefacts, judging_filter
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.signals import Signals, Trials

# Fitted to a single epoch, the response would be that epoch.
FEWEST_EPOCHS = 2


def without_evoked(signals: Signals, fitted_on: np.ndarray | None = None) -> Signals:
    """Subtract each kind's response, as fitted to the spans in use or to those `fitted_on`.

    Least squares gives the mean over the epochs, and also separates the responses of epochs that overlap.
    It fits the steps from sample to sample, so that an epoch's baseline leaves no mark where it is cut.
    """
    if signals.trials is None:
        return signals
    known = _steps(signals.spans if fitted_on is None else fitted_on, signals.data.shape[1])
    design = _design(signals.trials, known, signals.data.shape[1])
    if not design.shape[1]:
        return replace(signals, trials=None)
    seen = design[known]
    gram = (seen.T @ seen).tocsr()
    jacobi = sparse.diags_array(1 / gram.diagonal())  # the exact inverse, unless epochs overlap

    data = signals.data.copy()
    used, lengths = sp.covered(signals.spans, data.shape[1]), np.diff(signals.spans).ravel()
    for row in data:
        response = cg(gram, seen.T @ (row[known] - row[known - 1]), rtol=1e-8, maxiter=200, M=jacobi)[0]
        wave = np.cumsum((design @ response)[used])
        row[used] -= wave - np.repeat(np.add.reduceat(wave, lengths.cumsum() - lengths) / lengths, lengths)
    return replace(signals, data=data, trials=None, independent_share=1 - design.shape[1] / len(known))


def cut_artefacts_beside_evoked(signals: Signals, preprocess: Preprocess) -> Signals:
    """Judge artefacts on what the response leaves, so that a large response is not cut as one."""
    if signals.trials is None or preprocess.artefact_factor is None:
        return cut_artefacts(signals, preprocess)
    # Through the mean, one epoch's artefact would show in all others, so the loud ones are not averaged.
    band_pass, rest = judging_filter(signals.sfreq), without_evoked(signals).data
    power = np.array([band_pass(rest[:, start:stop]).var(axis=1) for start, stop in signals.spans])
    kinds = signals.trials.kinds[signals.trials.holding(signals.spans[:, 0])]
    for kind in np.unique(kinds):
        power[kinds == kind] -= preprocess.artefact_factor * np.median(power[kinds == kind], axis=0)
    judged = cut_artefacts(without_evoked(signals, signals.spans[power.max(axis=1) <= 0]), preprocess)
    return replace(signals, spans=judged.spans, cuts=judged.cuts)


def _steps(spans: np.ndarray, n_samples: int) -> np.ndarray:
    """The samples that follow another of the same span."""
    return np.flatnonzero(sp.covered(spans + np.array([1, 0]), n_samples))


def _design(trials: Trials, known: np.ndarray, n_samples: int) -> sparse.csr_array:
    """(n, c): how often each sample lies at each latency of each kind.

    Only latencies that the `known` samples show in enough epochs get a column. Kinds without any are pooled.
    """
    samples = np.arange(n_samples)
    epoch = trials.holding(samples)
    moments = trials.onsets[epoch] + samples - trials.starts[epoch]
    latencies = np.arange(trials.length)
    rows = (trials.onsets[:, None] + latencies).ravel()

    def for_kinds(kinds: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        columns = (kinds[:, None] * trials.length + latencies).ravel()
        shape = max(rows.max(), moments.max()) + 1, columns.max() + 1
        design = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)[moments]
        # Epochs that overlap share their samples out.
        seen = design[known]
        n_epochs = seen.T @ (1 / np.maximum(seen.sum(axis=1), 1))
        return design, n_epochs >= FEWEST_EPOCHS - 1e-9

    kinds = np.unique(trials.kinds, return_inverse=True)[1] + 1
    stands_alone = np.asarray(for_kinds(kinds)[1].reshape(-1, trials.length).any(axis=1))
    design, enough = for_kinds(np.where(stands_alone[kinds], kinds, 0))
    return design[:, enough]
