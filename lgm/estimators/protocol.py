"""The one interface that an estimator has to meet."""

from collections.abc import Sequence
from typing import Protocol

from lgm.network import Network
from lgm.spectra import Spectra


class Estimator(Protocol):
    def fit(self, spectra: Sequence[Spectra]) -> list[Network]:
        """One network for each of `spectra`, in order. No result depends on the rest of the batch."""
        ...
