"""How far estimators trust the data. All share one setting, so that comparing them is fair."""

import math
from dataclasses import dataclass

import numpy as np

from lgm.errors import InputError


@dataclass(frozen=True)
class Trust:
    """EEG is never exactly sparse plus low rank, so unlimited trust keeps finding more in longer data.

        net = lgm.fit(raw, trust=lgm.Trust(error_rate=0.01))

    Attributes:
        max_samples: the most effective samples that a frequency block counts for. None or inf: no cap.
        min_coherence: the weakest partial coherence, as a magnitude, that counts as an edge.
        error_rate: the chance that a test marks any pair in a recording where none is coupled.
        shrinkage: of the spectral matrix behind `marginal_strength`, toward its mean eigenvalue.
    """

    max_samples: float | None = 500.0
    min_coherence: float = 0.1
    error_rate: float = 0.02
    shrinkage: float = 0.5

    def __post_init__(self) -> None:
        if self.max_samples is not None and not self.max_samples > 0:
            raise InputError(f"max_samples must be positive, not {self.max_samples}.")
        if not 0 <= self.min_coherence < 1:
            raise InputError(f"min_coherence must be at least 0 and below 1, not {self.min_coherence}.")
        if not 0 < self.error_rate < 1:
            raise InputError(f"error_rate must lie between 0 and 1, not {self.error_rate}.")
        if not 0 <= self.shrinkage < 1:
            raise InputError(f"shrinkage must be at least 0 and below 1, not {self.shrinkage}.")

    def capped(self, n_samples: np.ndarray) -> np.ndarray:
        """The sample counts whose variance is that of the noise plus that of a fixed model error."""
        return 1 / (1 / n_samples + 1 / (self.max_samples or math.inf))
