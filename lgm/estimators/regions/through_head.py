"""What the region estimators share: their head, their nodes, and the Network that they return."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lgm.devices import find_device
from lgm.errors import InputError, listed
from lgm.estimators.regions.whitened import FEWEST_DIMENSIONS, Whitened
from lgm.head.atlas import ATLASES, Atlas
from lgm.head.lead_field import LeadField
from lgm.head.parcels import Parcels
from lgm.head.template import template
from lgm.network import Network
from lgm.network.lagged import LaggedEdges
from lgm.network.models import RegionModel
from lgm.spectra import Spectra
from lgm.trust import Trust

FEWEST_CHANNELS = 8
FEWEST_SEGMENTS = 4


@dataclass(frozen=True, eq=False)
class Anatomy:
    """A head, at one recording's channels."""

    head: LeadField
    parcels: Parcels
    atlas: Atlas


@dataclass(frozen=True)
class ThroughHead:
    """See `RegionGraph` for the attributes."""

    atlas: str = "auto"
    lead_field: LeadField | None = None
    _: KW_ONLY
    trust: Trust = field(default_factory=Trust)
    most_overlap: float = 0.5
    misplacement: float = 0.008
    max_dimensions: int = 24
    device: str = "cpu"

    def __post_init__(self) -> None:
        find_device(self.device)
        if self.atlas not in ATLASES:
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

    def fit(self, spectra: Sequence[Spectra]) -> list[Network]:
        # On matrices this small, NumPy's threads only get in PyTorch's way.
        with threadpool_limits(1, user_api="blas"):
            return [self._network(one) for one in spectra]

    def anatomy(self, spectra: Spectra) -> Anatomy:
        """The head and the nodes for these spectra. It raises InputError where they can have no regions."""
        if spectra.linear is None:
            raise InputError("Regions are found from lags, which the time domain does not keep.")
        if len(spectra.channels) < FEWEST_CHANNELS or spectra.n_segments < FEWEST_SEGMENTS:
            raise InputError(
                f"Regions need at least {FEWEST_CHANNELS} channels and {FEWEST_SEGMENTS} segments."
            )
        places: tuple[float, ...] = ()
        if self.lead_field is None:
            if spectra.positions is None or (spectra.record and spectra.record.derived):
                raise InputError(
                    "The template head needs EEG electrodes against one reference, each with a standard "
                    "name or a position. Set a montage, or give a lead_field of your own."
                )
            places = tuple(spectra.positions.ravel())
        return _anatomy(
            self.lead_field, spectra.channels, places, self.atlas, self.misplacement, self.most_overlap
        )

    def _model(self, data: Whitened, anatomy: Anatomy) -> tuple[RegionModel, dict[str, Any]]:
        """The fit, and its diagnostics."""
        raise NotImplementedError

    def _network(self, spectra: Spectra) -> Network:
        anatomy, device = self.anatomy(spectra), find_device(self.device)
        data = Whitened.of(spectra, anatomy.parcels, self.trust.error_rate, self.max_dimensions, device)
        model, diagnostics = self._model(data, anatomy)
        edges = model.weights > 0
        return Network(
            nodes=anatomy.atlas.nodes,
            positions=anatomy.atlas.positions(anatomy.parcels),
            band=spectra.band,
            seconds=spectra.seconds,
            model=model,
            lag_test=LaggedEdges(edges, model.strength, model.delays > 0),
            record=spectra.record,
            trust=self.trust,
            diagnostics=diagnostics
            | {"unused_channels": np.delete(spectra.channels, anatomy.parcels.used).tolist()},
        )


@lru_cache(maxsize=8)
def _anatomy(
    head: LeadField | None,
    channels: tuple[str, ...],
    places: tuple[float, ...],
    atlas: str,
    misplacement: float,
    most_overlap: float,
) -> Anatomy:
    head = head or template(channels, np.reshape(places, (-1, 3)))
    parcels = Parcels.of(head, channels, misplacement)
    return Anatomy(head, parcels, Atlas.of(atlas, parcels, most_overlap))
