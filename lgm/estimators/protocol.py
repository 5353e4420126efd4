"""The one interface that an estimator has to meet."""

from collections.abc import Sequence
from typing import Protocol

from lgm.network import Network
from lgm.spectra import Spectra


class Estimator(Protocol):
    """Any object with this `fit`. It need not inherit from anything.

        [net] = estimator.fit([spectra])

    docs/estimators.md gives the rules, and `lgm.check_estimator` checks them.
    """

    def fit(self, spectra: Sequence[Spectra]) -> list[Network]:
        """One network for each of `spectra`, in order. No result depends on the rest of the batch."""
        ...
