from dataclasses import dataclass
from typing import ClassVar

import mne
import numpy as np
import pandas as pd
import pytest

from lgm.network import Network
from lgm.recordings import Cohort
from lgm.study import Controls, run_study

CHANNELS = ["Fp1", "Fp2", "C3", "Cz", "C4", "O1"]


@dataclass(frozen=True)
class FirstPair:
    """A quick estimator: one edge of a set strength."""

    strength: float = 0.3
    device: str = "cpu"
    has_edges: bool = True
    fitted: ClassVar[list[int]] = []

    def fit(self, spectra):
        self.fitted.append(len(spectra))
        networks = []
        for one in spectra:
            sparse = np.zeros_like(one.matrices) + np.eye(len(one.channels))
            sparse[:, 0, 1] = sparse[:, 1, 0] = self.strength
            networks.append(Network.from_fit(one, sparse, has_edges=self.has_edges))
        return networks


@pytest.fixture
def first_pair():
    FirstPair.fitted.clear()
    return FirstPair


@pytest.fixture
def raw():
    def make(seed, seconds=20, channels=CHANNELS):
        data = 1e-5 * np.random.default_rng(seed).standard_normal((len(channels), 128 * seconds))
        return mne.io.RawArray(data, mne.create_info(channels, 128, "eeg"), verbose="error")

    return make


@pytest.fixture
def study_of(first_pair):
    def run(sources, columns=None, **options):
        table = pd.DataFrame({"subject": [f"s{k}" for k in range(len(sources))], **(columns or {})})
        defaults = {"bands": {"broad": (4, 30)}, "estimator": first_pair(), "n_jobs": 1, "progress": False}
        return run_study(
            Cohort(table, sources), **defaults | {"controls": Controls.none(), "regions": None} | options
        )

    return run
