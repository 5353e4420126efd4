"""A cohort with a planted group difference."""

from functools import partial
from typing import Any

import mne
import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.recordings import Cohort
from lgm.simulate.spectrum import from_spectrum

HIDDEN_COUNTS = (1, 2, 3)
EDGE_SPREAD = 3


def simulated_cohort(
    n_per_group: int = 12,
    seconds: float = 60.0,
    seed: int = 0,
    *,
    control_edges: int = 20,
    patient_edges: int = 12,
    marginals: str = "skewed",
) -> Cohort:
    """Two groups on the 10-20 montage that differ in their true edge count, and not in their hidden count.

    Each person has their own graph, within three edges of their group's mean.
    """
    if n_per_group < 1 or seconds <= 0 or min(control_edges, patient_edges) < 0:
        raise InputError(
            "A simulated cohort needs positive n_per_group and seconds, and no negative edge count."
        )
    rng = np.random.default_rng(seed)
    rows, sources = [], []
    for group, mean_edges in (("control", control_edges), ("patient", patient_edges)):
        for i in range(n_per_group):
            n_edges = max(0, mean_edges + int(rng.integers(-EDGE_SPREAD, EDGE_SPREAD + 1)))
            truth = {"n_edges": n_edges, "n_hidden": HIDDEN_COUNTS[i % len(HIDDEN_COUNTS)]}
            rows.append({"subject": f"{group}-{i + 1:02d}", "group": group})
            sources.append(
                partial(_raw, seconds=seconds, marginals=marginals, seed=rng.integers(2**32), **truth)
            )
    return Cohort(pd.DataFrame(rows), sources)


def _raw(**settings: Any) -> mne.io.RawArray:
    return from_spectrum(19, **settings).to_raw()
