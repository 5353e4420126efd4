"""Coupling with a phase that instantaneous mixing cannot produce.

Real mixing of independent sources has a real spectral matrix, whose inverse is real too. So the test asks
whether the unpenalised inverse has an imaginary part. It uses no estimator.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from lgm.spectra import Spectra

MAX_STRETCHES = 40
SPARE_SAMPLES = 10


@dataclass(frozen=True, eq=False)
class LaggedEdges:
    """Attributes, each (p, p):
    marked: the lagged pairs.
    strength: the root mean square over blocks of imaginary partial coherency, less what noise gives.
    leads: whether channel i leads channel j, for the marked pairs.
    """

    marked: np.ndarray
    strength: np.ndarray
    leads: np.ndarray


def can_test_lags(spectra: Spectra) -> bool:
    """Lags need phases, and enough samples to invert each block."""
    return not spectra.is_real and spectra.n_samples.min() >= len(spectra.channels) + SPARE_SAMPLES


def find_lagged_edges(spectra: Spectra, error_rate: float) -> LaggedEdges:
    p = len(spectra.channels)
    if not can_test_lags(spectra):
        return LaggedEdges(np.zeros((p, p), bool), np.zeros((p, p)), np.zeros((p, p), bool))
    raise NotImplementedError
