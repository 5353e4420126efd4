"""A sparse graph of lagged couplings between regions, beside a hidden zero-lag background."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from lgm.estimators.regions.links import Link, direct, without_ghosts
from lgm.estimators.regions.sources import Sources, focal_sources, spread_sources
from lgm.estimators.regions.strength import energies, familywise_p, many_energies
from lgm.estimators.regions.subspace import lagged_subspace
from lgm.estimators.regions.through_head import Anatomy, Fitted, ThroughHead
from lgm.estimators.regions.whitened import Whitened
from lgm.network.models import RegionModel

# A pair is a rival if it explains an edge at least this well against the pair that is named.
RIVAL_SHARE = 1 / 3


@dataclass(frozen=True)
class RegionGraph(ThroughHead):
    """Which regions of the cortex interact with a lag. docs/regions.md says what that can and cannot show.

        net = lgm.fit(raw, fmin=8, fmax=13, estimator=lgm.RegionGraph(atlas="lobes"))

    Attributes:
        atlas: "lobes", "desikan", a lead field's own "labels", or "auto": those, merged where the montage
            cannot tell them apart.
        lead_field: your own head. By default the template.
        trust: its `error_rate` is the chance of any edge where nothing is coupled.
        most_overlap: "auto" merges two regions whose patterns overlap by more.
        misplacement: how far the head may be wrong about a source's place, in metres.
        sensor_error: how far it may be wrong about each sensor, against the size of a pattern.
        max_dimensions: only this many of the strongest spatial directions are used.
        device: "cpu" or "cuda".
    """

    _: KW_ONLY
    sensor_error: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_range("sensor_error", 0.001, 1)

    def _fitted(self, data: Whitened, anatomy: Anatomy) -> Fitted:
        parcels = anatomy.parcels
        members = data.whitener.new_tensor(anatomy.atlas.members(parcels.labels) * parcels.weights[:, None])
        covariances = self._covariances(data, anatomy)
        sources = spread_sources(_unit_trace(covariances), members)
        gains, crosstalk, focality = sources.gains, sources.crosstalk, 0.0

        subspace, sizes = lagged_subspace(data, self.trust.error_rate)
        if len(sizes):
            # A pattern is known only to within the noise of Y. The parcels' patterns have a size of 1.
            loudness = (torch.linalg.pinv(data.filters) @ subspace).square().sum(0).mean()
            blur = data.noise.square().mean() * sizes.reciprocal().mean() / loudness
            identity = torch.eye(len(subspace)).to(subspace)
            focal, evidence = focal_sources(subspace, _unit_trace(covariances + blur * identity), members)
            # Each source was placed where it fits best, so it must earn the price of naming a parcel again.
            focality = float(expit(evidence - math.log(len(members))))
            rest = identity - subspace @ subspace.T
            located = torch.tensordot(focal.regions.T, focal.gains, 1) + rest @ gains @ rest
            gains, sources = focality * located + (1 - focality) * gains, focal if focality > 0.5 else sources

        edges = self._edges(data, sources) if len(sizes) else []
        return Fitted(gains[:-1], crosstalk[:-1, :-1], edges, {"n_sources": len(sizes), "focality": focality})

    def _covariances(self, data: Whitened, anatomy: Anatomy) -> Tensor:
        """(J, q, q) of each parcel's whitened pattern."""
        W, patterns = data.whitener, data.whitener.new_tensor(anatomy.parcels.patterns)
        errors = W * patterns.new_tensor(np.sqrt(anatomy.parcels.sensor_shares()))
        # What reaches one sensor alone owes little to the head. With no error at all, it would be left with
        # the noise's prior, which comes from the data and so fits any loud source.
        sizes = patterns.new_tensor(self.sensor_error * np.where(anatomy.parcels.is_sensor, 1 / 3, 1)) ** 2
        return (W @ patterns) @ (W @ patterns).mT + sizes[:, None, None] * (errors @ errors.T)

    def _edges(self, data: Whitened, sources: Sources) -> list[RegionModel.Edge]:
        energy = energies(sources.gains, data.lagged)
        p_values = familywise_p(energy, many_energies(sources.gains, data.noise))
        passing = (p_values <= self.trust.error_rate) | np.eye(len(energy), dtype=bool)
        crosstalk, regions = sources.crosstalk.cpu().numpy(), sources.regions.cpu().numpy()
        sizes, axes = torch.linalg.eigh(sources.gains)
        filters = (axes * sizes.clamp(min=0).sqrt()[:, None]).mT
        links = [
            Link.between((i, k), filters[[i, k]], data)
            for i, k in without_ghosts(energy.cpu().numpy(), passing, crosstalk)
            if i != k
        ]
        edges, background, origins = [], regions.shape[1] - 1, sources.origins.cpu().numpy()
        for link in direct(links, data.spectra.bounds):
            i, k = link.ends
            a, b = int(regions[i].argmax()), int(regions[k].argmax())
            if a != b and background not in (a, b):
                odds = np.outer(origins[i], origins[k])
                odds = np.triu(odds + odds.T)[:-1, :-1] / (odds[a, b] + odds[b, a])
                odds[min(a, b), max(a, b)] = 0
                delay = link.delay(data.spectra.bin_freqs)
                edges.append(
                    RegionModel.Edge(a, b, float(p_values[i, k]), delay, odds * (odds >= RIVAL_SHARE))
                )
        return edges


def _unit_trace(covariances: Tensor) -> Tensor:
    return covariances / torch.einsum("jii->j", covariances)[:, None, None]
