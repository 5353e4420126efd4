"""A cohort with a planted group difference."""

from dataclasses import replace
from functools import partial
from typing import Any

import mne
import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.recordings import Cohort
from lgm.simulate.cortex import sphere_patches
from lgm.simulate.simulation import eeg_colour, following, white_spectrum
from lgm.simulate.spectrum import from_spectrum

HIDDEN_COUNTS = (0, 1)  # beside the two sources in the cortex, which are hidden variables too
LOBES = ("parietal-lh", "frontal-rh")
SOURCE_POWER = 0.15  # of each, against the channels'
DELAY = 0.016
EDGE_SPREAD = 3


def simulated_cohort(
    n_per_group: int = 12,
    seconds: float = 60.0,
    seed: int = 0,
    *,
    control_edges: int = 20,
    patient_edges: int = 12,
    control_coherence: float = 0.7,
    patient_coherence: float = 0.0,
    marginals: str = "skewed",
) -> Cohort:
    """Two groups on the 10-20 montage that differ in their true edge count, and not in their hidden count.

    Each person has their own graph, within three edges of their group's mean. Each also has a source in the
    left parietal lobe that leads one in the right frontal lobe, with their group's coherence.

        cohort = simulated_cohort(n_per_group=10, seconds=60)

    Args:
        control_edges, patient_edges: the groups' mean edge counts.
        control_coherence, patient_coherence: of the two sources.
        marginals: gaussian, skewed, heavy, lognormal, cubed or mixed.
    """
    if n_per_group < 1 or seconds <= 0 or min(control_edges, patient_edges) < 0:
        raise InputError(
            "A simulated cohort needs positive n_per_group and seconds, and no negative edge count."
        )
    if not (0 <= control_coherence < 1 and 0 <= patient_coherence < 1):
        raise InputError("A simulated coherence must be at least 0 and below 1.")
    rng = np.random.default_rng(seed)
    rows, sources = [], []
    groups = ("control", control_edges, control_coherence), ("patient", patient_edges, patient_coherence)
    for group, mean_edges, coherence in groups:
        for i in range(n_per_group):
            n_edges = max(0, mean_edges + int(rng.integers(-EDGE_SPREAD, EDGE_SPREAD + 1)))
            truth = {"n_edges": n_edges, "n_hidden": HIDDEN_COUNTS[i % len(HIDDEN_COUNTS)]}
            rows.append({"subject": f"{group}-{i + 1:02d}", "group": group})
            sources.append(
                partial(
                    _raw,
                    coherence,
                    seconds=seconds,
                    marginals=marginals,
                    seed=int(rng.integers(2**32)),
                    **truth,
                )
            )
    return Cohort(pd.DataFrame(rows), sources)


def _raw(coherence: float, marginals: str, seed: int, **settings: Any) -> mne.io.RawArray:
    scalp, head, rng = (
        from_spectrum(19, seed=seed, **settings),
        sphere_patches(),
        np.random.default_rng([seed, 1]),
    )
    freqs = np.fft.rfftfreq(n_times := scalp.data.shape[1], 1 / scalp.sfreq)
    leader, own = white_spectrum(rng, 2, len(freqs)) * eeg_colour(rng, 1, freqs)
    data = scalp.data / scalp.data.std(axis=1, keepdims=True)
    for lobe, source in zip(LOBES, (leader, following(leader, own, coherence, DELAY * freqs)), strict=True):
        inner = head.patterns[:, head.inner & (head.lobes == lobe)]
        pattern = inner[:, np.linalg.norm(inner, axis=0).argmax()]  # the one that the electrodes see best
        added = np.outer(pattern, np.fft.irfft(source, n_times))
        data += np.sqrt(SOURCE_POWER) * added / added.std()
    return replace(scalp, data=data).with_marginals(marginals).to_raw()
