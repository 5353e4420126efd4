"""The convex estimators."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar

from lgm.devices import find_device
from lgm.errors import InputError
from lgm.estimators.convex.auto import AutoSelection
from lgm.estimators.convex.consensus import MOST_CHANNELS
from lgm.estimators.convex.fixed import FixedPenalties
from lgm.estimators.convex.task import Selection, Task
from lgm.estimators.parameters import Parameters
from lgm.network import Network
from lgm.progress import progress_line
from lgm.spectra import Spectra
from lgm.threads import single_threaded
from lgm.trust import Trust

CONTROL_TOL = 1e-4


@dataclass(frozen=True)
class LatentGraphicalLasso(Parameters):
    """A sparse graph less a low-rank part, from the convex problem of `lgm.solve`.

        net = lgm.fit(raw, estimator=lgm.LatentGraphicalLasso())

    Chandrasekaran, Parrilo and Willsky, Ann Stat 40:1935, 2012.

    Attributes:
        selection: how penalties are chosen; by default from each recording alone.
        alpha, beta: short for `selection=FixedPenalties(alpha, beta)`.
        tol: the duality gap of the convex solve. The two that give the default rule's range stop at 1e-3.
        device: "cpu" or "cuda", for the matrix algebra after the spectra.
        trust: the cap on the sample size, the floor on an edge and the error rate.
    """

    selection: Selection = field(default_factory=AutoSelection)
    _: KW_ONLY
    alpha: float | None = None
    beta: float | None = None
    trust: Trust = field(default_factory=Trust)
    tol: float = 1e-6
    device: str = "cpu"
    fits_hidden: ClassVar[bool] = True

    def __post_init__(self) -> None:
        find_device(self.device)
        if not hasattr(self.selection, "select"):
            raise InputError(f"{self.selection!r} is no selection rule. Give penalties as alpha= and beta=.")
        if self.alpha is None and self.beta is None:
            return
        if self.selection != AutoSelection():
            raise InputError("Give either a selection rule or alpha and beta, not both.")
        if self.alpha is None or (self.beta is None) == self.fits_hidden:
            needed = "both alpha and beta" if self.fits_hidden else "alpha, and no beta"
            raise InputError(f"Fixed penalties for {type(self).__name__} need {needed}.")
        self._rule()

    @single_threaded()
    @progress_line()
    def fit(self, spectra: Sequence[Spectra]) -> list[Network]:
        tasks = [Task(one, self.fits_hidden, self.trust, self.tol, self.device) for one in spectra]
        return self._rule().select(tasks)

    def _rule(self) -> Selection:
        if self.alpha is None:
            return self.selection
        return FixedPenalties(self.alpha) if self.beta is None else FixedPenalties(self.alpha, self.beta)


@dataclass(frozen=True)
class GraphicalLasso(LatentGraphicalLasso):
    """The same estimator and selection, with no hidden variables.

        net = lgm.fit(raw, estimator=lgm.GraphicalLasso())

    Friedman, Hastie and Tibshirani, Biostatistics 9:432, 2008.

    The settings are those of `LatentGraphicalLasso`, without `beta`.
    """

    fits_hidden: ClassVar[bool] = False


def for_controls(estimator: Any, n_channels: int) -> Any:
    """The default estimator in under half the time: without its range, and with a gap that is just enough."""
    is_default = type(estimator) is LatentGraphicalLasso and type(estimator.selection) is AutoSelection
    if not is_default or estimator.alpha is not None or n_channels <= MOST_CHANNELS:  # few use its low end
        return estimator
    selection = replace(estimator.selection, rank_price_spread=0)
    return replace(estimator, selection=selection, tol=max(estimator.tol, CONTROL_TOL))
