"""A start for the search that owes nothing to the screen: sparse Bayesian learning (Wipf and Rao, 2007).

Every pair is an edge, with a Gaussian prior on its partial coherency whose variance γ is shared by all
blocks. Each round takes a Newton step on K and moves each γ towards its greatest evidence, which drives
most to zero. A greedy search, in contrast, keeps whichever of two exchangeable edges it met first.
"""

import numpy as np
import torch

from lgm.devices import as_array
from lgm.estimators.convex.likelihood import Ranks, diagonal
from lgm.estimators.convex.refit import Refitter
from lgm.spectra.whittle import partial_coherence

# The prior's size at the start. The data replace it.
FIRST_COHERENCE = 0.1
# The first rounds only let K reach the data.
ROUNDS, FIRST_UPDATE, MAX_HALVINGS = 15, 2, 6


@torch.inference_mode()
def relevant_edges(refitter: Refitter, ranks: Ranks, start: np.ndarray) -> np.ndarray:
    """K (F, p, p) on the complete graph, from `start`."""
    fit, parts, p = refitter.likelihood(ranks), refitter.blocks.parts, start.shape[-1]
    entries = refitter.entries(~np.eye(p, dtype=bool))
    rows, columns = entries.rows[0, p:], entries.columns[0, p:]
    gamma = refitter.tensor(partial_coherence(start))[rows, columns].clamp(min=FIRST_COHERENCE) ** 2 / parts
    state = fit.evaluate(refitter.tensor(start))
    for turn in range(ROUNDS):
        own, x = diagonal(state.K), entries.pack(state.K)
        scales = (own[:, rows] * own[:, columns]).tile(parts)
        ridge = torch.nn.functional.pad(1 / (2 * fit.weights[:, None] * scales * gamma.tile(parts)), (p, 0))
        information = entries.information(*state.information_factors()) + ridge.diag_embed()
        covariance = torch.cholesky_inverse(torch.linalg.cholesky_ex(information).L)
        step = -((entries.pack(fit.gradient(state)) + ridge * x)[:, None] @ covariance)[:, 0]

        before = state.loss + (ridge * x**2).sum(1) + 1e-9
        for _ in range(MAX_HALVINGS):
            trial = fit.evaluate(state.K + entries.expand(step))
            worse = ~(trial.loss + (ridge * (x + step) ** 2).sum(1) < before)
            if not worse.any():
                break
            step[worse] /= 2
        else:
            step[worse] = 0
            trial = fit.evaluate(state.K + entries.expand(step))
        state = trial

        if turn >= FIRST_UPDATE:
            # MacKay's update: a pair's squared size over the number of its parameters that the data set.
            size = ((x + step)[:, p:] ** 2 / scales).reshape(-1, len(rows)).sum(0)
            n_set = (1 - ridge * diagonal(covariance))[:, p:].reshape(-1, len(rows)).sum(0)
            gamma = (size / n_set.clamp(min=1e-9)).clamp(min=1e-7)
    return as_array(state.K)
