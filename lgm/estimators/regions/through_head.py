"""What the region estimators share: their head, their nodes, and the Network that they return."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from torch import Tensor

from lgm.devices import find_device
from lgm.errors import InputError, listed
from lgm.estimators.parameters import Parameters
from lgm.estimators.regions.strength import strengths, subset_energies
from lgm.estimators.regions.whitened import FEWEST_DIMENSIONS, Whitened
from lgm.head.atlas import ATLASES, Atlas
from lgm.head.lead_field import LeadField
from lgm.head.parcels import Parcels
from lgm.head.template import template
from lgm.network import Network
from lgm.network.lagged import LAGS, LaggedEdges
from lgm.network.models import RegionModel
from lgm.progress import progress_line
from lgm.spectra import Spectra
from lgm.threads import single_threaded
from lgm.trust import Trust

FEWEST_CHANNELS = 8
FEWEST_SEGMENTS = 4


@dataclass(frozen=True, eq=False)
class Anatomy:
    """A head, at one recording's channels."""

    head: LeadField
    parcels: Parcels
    atlas: Atlas


class Fitted(NamedTuple):
    """Attributes:
    gains: (R, q, q) as in `Sources`, for each region. The strengths come from these.
    crosstalk: (R, R) as in `Sources`.
    """

    gains: Tensor
    crosstalk: Tensor
    edges: list[RegionModel.Edge]
    diagnostics: dict[str, Any]


@dataclass(frozen=True)
class ThroughHead(Parameters):
    """See `RegionGraph` for the attributes."""

    atlas: str | Atlas = "auto"
    lead_field: LeadField | None = None
    _: KW_ONLY
    trust: Trust = field(default_factory=Trust)
    most_overlap: float = 0.5
    misplacement: float = 0.008
    max_dimensions: int = 24
    device: str = "cpu"

    def __post_init__(self) -> None:
        find_device(self.device)
        if not isinstance(self.atlas, Atlas) and self.atlas not in ATLASES:
            raise InputError(f"There is no atlas {self.atlas!r}. Choose from: {listed(ATLASES)}.")
        if not isinstance(self.lead_field, LeadField | None):
            raise InputError("lead_field must be an lgm.LeadField. See LeadField.from_forward.")
        if not isinstance(self.max_dimensions, int) or self.max_dimensions < FEWEST_DIMENSIONS:
            raise InputError(f"max_dimensions must be a whole number from {FEWEST_DIMENSIONS}.")
        self._check_range("most_overlap", 0, 1)
        self._check_range("misplacement", 0, 0.05)

    def _check_range(self, name: str, low: float, high: float) -> None:
        if not isinstance(value := getattr(self, name), Real) or not low <= float(value) <= high:
            raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")

    @single_threaded()
    @progress_line()
    def fit(self, spectra: Sequence[Spectra]) -> list[Network]:
        return [self._network(one) for one in spectra]

    def for_montage(self, channels: Sequence[str], positions: np.ndarray | None, derived: bool) -> Self:
        """With the nodes that this montage gives, whatever the next recording's positions are."""
        return replace(self, atlas=self._anatomy(channels, positions, derived).atlas)

    def subset_energies(self, spectra: Spectra) -> Callable[[np.ndarray], np.ndarray]:
        """From masks (B, segments) to each subset's squared strengths (B, R, R), with the sources of all."""
        data, anatomy = self._whitened(spectra)
        return subset_energies(data, self._fitted(data, anatomy).gains)

    def _anatomy(self, channels: Sequence[str], positions: np.ndarray | None, derived: bool) -> Anatomy:
        if len(channels) < FEWEST_CHANNELS:
            raise InputError(f"Regions need at least {FEWEST_CHANNELS} channels, not {len(channels)}.")
        places: tuple[float, ...] = ()
        if self.lead_field is None:
            if positions is None or derived:
                raise InputError(
                    "The template head needs EEG electrodes against one reference, each with a standard "
                    "name or a position. Set a montage, or give a lead_field of your own."
                )
            places = tuple(positions.ravel())
        settings = self.atlas, self.misplacement, self.most_overlap
        return _anatomy(self.lead_field, tuple(channels), places, *settings)

    def _fitted(self, data: Whitened, anatomy: Anatomy) -> Fitted:
        raise NotImplementedError

    def _whitened(self, spectra: Spectra) -> tuple[Whitened, Anatomy]:
        if spectra.linear is None:
            raise InputError("Regions are found from lags, which the time domain does not keep.")
        if (n := len(set(spectra.segment_ids))) < FEWEST_SEGMENTS:
            raise InputError(f"Regions need at least {FEWEST_SEGMENTS} segments, not {n}.")
        derived, device = bool(spectra.record and spectra.record.derived), find_device(self.device)
        anatomy = self._anatomy(spectra.channels, spectra.positions, derived)
        return Whitened.of(
            spectra, anatomy.parcels, self.trust.error_rate, self.max_dimensions, device
        ), anatomy

    def _network(self, spectra: Spectra) -> Network:
        data, anatomy = self._whitened(spectra)
        fit = self._fitted(data, anatomy)
        model = RegionModel.of(strengths(data, fit.gains), fit.crosstalk.cpu().numpy(), fit.edges)
        edges, unused = model.weights > 0, np.delete(spectra.channels, anatomy.parcels.used).tolist()
        # A fit that ran to the end of its range gives a leader, but no delay.
        delays = np.where(np.abs(model.delays) < LAGS[-1], model.delays, np.nan)
        # A flip of all segments, or of none, gives the data again.
        can_tell = 2.0 ** (1 - len(data.parts)) + 1 / (len(data.flipped) + 1) <= self.trust.error_rate
        return Network(
            nodes=anatomy.atlas.nodes,
            positions=anatomy.atlas.positions(anatomy.parcels),
            band=spectra.band,
            seconds=spectra.seconds,
            model=replace(model, delays=delays),
            lag_test=LaggedEdges(edges, model.strength, model.delays > 0, can_tell),
            record=spectra.record,
            trust=self.trust,
            diagnostics=fit.diagnostics | {"unused_channels": unused},
        )


@lru_cache(maxsize=8)
def _anatomy(
    head: LeadField | None,
    channels: tuple[str, ...],
    places: tuple[float, ...],
    atlas: str | Atlas,
    misplacement: float,
    most_overlap: float,
) -> Anatomy:
    head = head or template(channels, np.reshape(places, (-1, 3)))
    parcels = Parcels.of(head, channels, misplacement)
    return Anatomy(
        head, parcels, atlas if isinstance(atlas, Atlas) else Atlas.of(atlas, parcels, most_overlap)
    )
