"""How well an estimator of regions finds couplings that are known."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from lgm.estimators.regions.through_head import ThroughHead
from lgm.network import Network
from lgm.pipeline import Pipeline
from lgm.simulate.cortex import CortexSimulation, from_cortex, sphere_patches
from lgm.simulate.head import MONTAGES
from lgm.simulate.recovery import dice

PAIR_COUNTS = (0, 1, 2, 3)


def score_regions(network: Network, truth: CortexSimulation) -> dict[str, Any]:
    """Of a network between lobes. `f1_told` is that of the strongest pairs, as many as there truly are."""
    leads, delays = np.zeros((2, *network.leads.shape))
    for leader, follower, delay in truth.links:
        pair = network.nodes.index(leader), network.nodes.index(follower)
        leads[pair], delays[pair] = 1, delay
    true, found = leads + leads.T > 0, network.weights > 0
    hits, n = found & (leads > 0), len(truth.links)
    errors = np.abs(np.nan_to_num(network.delays) - delays)  # an unknown delay is off by the whole true one
    return {
        "f1": dice(found, true) if n else np.nan,
        "f1_told": dice(network.strength >= np.sort(network.strength, None)[-2 * n], true) if n else np.nan,
        "false_edges": (found & ~true).sum() // 2,
        "leader_right": network.leads[hits].mean() if hits.any() else np.nan,
        "delay_error": errors[hits].mean() if hits.any() else np.nan,
    }


def score_region_recovery(
    regions: ThroughHead,
    *,
    n_channels: Sequence[int],
    seconds: Sequence[float],
    repeats: int,
    band: tuple[float, float],
    seed: int,
    **steps: Any,
) -> pd.DataFrame:
    """A row for each repeat of each size, length and count of pairs, in a spherical head.

    The nodes are the lobes, and sizes for which there is no cap are passed over.
    """
    pipeline = Pipeline(bands={"band": band}, estimator=replace(regions, atlas="lobes"), **steps)
    rng, rows = np.random.default_rng(seed), []
    sizes = [p for p in n_channels if p in MONTAGES]
    for p, length, n_pairs, repeat in product(sizes, seconds, PAIR_COUNTS, range(repeats)):
        truth = from_cortex(sphere_patches(p), length, n_pairs, seed=int(rng.integers(2**32)))
        spectra = pipeline.spectra(pipeline.recording(pipeline.signals(truth.signals.to_raw())))["band"]
        started = time.perf_counter()
        [network] = pipeline.fits([spectra])
        labels = {"n_channels": p, "seconds": length, "n_pairs": n_pairs, "repeat": repeat}
        rows.append(labels | score_regions(network, truth) | {"fit_seconds": time.perf_counter() - started})
    return pd.DataFrame(rows)
