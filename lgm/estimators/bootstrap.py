"""How much a network depends on which stretches of the recording it saw."""

import numpy as np

from lgm.errors import InputError
from lgm.estimators.protocol import Estimator
from lgm.network import Network
from lgm.progress import now_counting
from lgm.spectra import Spectra

MIN_SEGMENTS = 4
BATCH = 10


def bootstrapped(
    network: Network, spectra: Spectra, estimator: Estimator, n_resamples: int, seed: int = 0
) -> Network:
    """`network` with each edge's frequency and a 90% interval for the hidden count, over bootstrap refits.

    Whole segments are drawn, with replacement, since neighbouring samples are not independent.
    """
    n = spectra.n_segments
    if n < MIN_SEGMENTS:
        raise InputError(f"Resampling needs at least {MIN_SEGMENTS} segments, and there are {n}.")
    draws = np.random.default_rng(seed).integers(n, size=(n_resamples, n))
    graphs, counts = [], []
    for first in range(0, n_resamples, BATCH):
        now_counting(f"resample {first + 1} of {n_resamples}")
        for refit in estimator.fit([spectra.take(draw) for draw in draws[first : first + BATCH]]):
            graphs.append(refit.adjacency)
            counts.append(refit.n_hidden)
    interval = [np.quantile(counts, 0.05, method="lower"), np.quantile(counts, 0.95, method="higher")]
    frequency = np.mean(np.array(graphs), axis=0) if network.has_edges else None
    return network.with_uncertainty(edge_frequency=frequency, hidden_interval=np.array(interval))
