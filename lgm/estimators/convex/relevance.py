"""A start for the search that owes nothing to the screen: sparse Bayesian learning (Wipf and Rao, 2007).

Every pair is an edge, with a Gaussian prior on its partial coherency whose variance γ is shared by all
blocks. Each round takes a Newton step on K and moves each γ towards its greatest evidence, which drives
most to zero. A greedy search, in contrast, keeps whichever of two exchangeable edges it met first.
"""

import numpy as np

from lgm.estimators.convex.information import Entries
from lgm.estimators.convex.refit import Ranks, Refitter, information_factors
from lgm.spectra.whittle import partial_coherence

# The prior's size at the start. The data replace it.
FIRST_COHERENCE = 0.1
# The first rounds only let K reach the data.
ROUNDS, FIRST_UPDATE, MAX_HALVINGS = 15, 2, 6


def relevant_edges(refitter: Refitter, ranks: Ranks, start: np.ndarray) -> np.ndarray:
    """K (F, p, p) on the complete graph, from `start`."""
    blocks, p = refitter.blocks, start.shape[-1]
    entries = Entries.of(~np.eye(p, dtype=bool), blocks.parts == 2)
    rows, columns, every = entries.rows[p:], entries.columns[p:], np.arange(len(start))
    gamma = np.maximum(partial_coherence(start)[rows, columns], FIRST_COHERENCE) ** 2 / blocks.parts
    state = refitter.evaluate(start, ranks, every)
    for turn in range(ROUNDS):
        diagonal, x = np.einsum("fii->fi", state.K).real, entries.pack(state.K)
        scales = np.tile(diagonal[:, rows] * diagonal[:, columns], blocks.parts)
        ridge = 1 / (2 * blocks.weights[:, None] * scales * np.tile(gamma, blocks.parts))
        ridge = np.pad(ridge, ((0, 0), (p, 0)))
        information = np.array([entries.information(G) for G in information_factors(state).swapaxes(0, 1)])
        covariance = np.linalg.inv(information + ridge[:, :, None] * np.eye(entries.size))
        step = -np.einsum("fij,fj->fi", covariance, entries.pack(refitter.gradient(state, every)) + ridge * x)

        before = state.loss + np.sum(ridge * x**2, axis=1) + 1e-9
        for _ in range(MAX_HALVINGS):
            trial = refitter.evaluate(state.K + entries.expand(step), ranks, every)
            worse = trial.loss + np.sum(ridge * (x + step) ** 2, axis=1) >= before
            if not worse.any():
                break
            step[worse] /= 2
        else:
            step[worse] = 0
            trial = refitter.evaluate(state.K + entries.expand(step), ranks, every)
        state = trial

        if turn >= FIRST_UPDATE:
            # MacKay's update: a pair's squared size over the number of its parameters that the data set.
            size = ((x + step)[:, p:] ** 2 / scales).reshape(-1, len(rows)).sum(axis=0)
            n_set = (1 - ridge * np.einsum("fii->fi", covariance))[:, p:].reshape(-1, len(rows)).sum(axis=0)
            gamma = np.maximum(size / np.maximum(n_set, 1e-9), 1e-7)
    return state.K
