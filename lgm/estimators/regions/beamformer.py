"""The usual method, as a peer: an LCMV beamformer, and the multivariate interaction measure.

It is the pipeline that Pellegrini et al. recommend (NeuroImage 277:120218, 2023).
"""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import torch
from torch import Tensor

from lgm.estimators.regions.links import Link
from lgm.estimators.regions.sources import crosstalk
from lgm.estimators.regions.strength import energies, familywise_p
from lgm.estimators.regions.subspace import lagged_subspace
from lgm.estimators.regions.through_head import Anatomy, Fitted, ThroughHead
from lgm.estimators.regions.whitened import Whitened
from lgm.head.parcels import shared_gain
from lgm.network.models import RegionModel


@dataclass(frozen=True)
class Beamformer(ThroughHead):
    """A pair's strength is the root of its interaction measure, and any significant pair is an edge.

    Nothing explains leakage away, so a coupled pair also shows at its neighbours.

        net = lgm.fit(raw, estimator=lgm.Beamformer(atlas="lobes"))

    Van Veen et al., IEEE Trans Biomed Eng 44:867, 1997; Ewald et al., NeuroImage 60:476, 2012.

    Attributes:
        regularization: added to the covariance's diagonal, as a share of its mean.
        n_components: the principal components that stand for a region.

    The other settings are those of `RegionGraph`.
    """

    _: KW_ONLY
    regularization: float = 0.05
    n_components: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_range("regularization", 0, 10)
        self._check_range("n_components", 1, self.max_dimensions)

    def _fitted(self, data: Whitened, anatomy: Anatomy) -> Fitted:
        gain = data.whitener.new_tensor(shared_gain(anatomy.head, data.spectra.channels)[1])
        # The rows of the whitener are orthogonal, and their lengths undo the sensors' amplitudes.
        amplitudes = data.filters.norm(dim=1).reciprocal()
        weights = lcmv(
            amplitudes.square().diag(),
            torch.tensordot(amplitudes[:, None] * data.filters, gain, 1),
            self.regularization,
        )
        members = anatomy.atlas.members(anatomy.head.labels)[:, :-1].T > 0
        rows = [(weights[own] * amplitudes).flatten(0, 1) for own in members]
        filters = torch.stack(
            [torch.linalg.eigh(own.T @ own).eigenvectors.T[-int(self.n_components) :] for own in rows]
        )
        gains = filters.mT @ filters

        p_values = familywise_p(energies(gains, data.lagged), energies(gains, data.noise))
        # The test of any lag at all is exact, which those of the pairs are not.
        any_lag = len(lagged_subspace(data, self.trust.error_rate)[1]) > 0
        edges = []
        for a, b in np.argwhere(np.triu(p_values <= self.trust.error_rate, 1) & any_lag).tolist():
            delay = Link.between((a, b), filters[[a, b]], data).delay(data.spectra.bin_freqs)
            edges.append(RegionModel.Edge(a, b, float(p_values[a, b]), delay, np.zeros_like(p_values)))
        patterns = [torch.tensordot(data.filters, gain[:, own], 1).flatten(1) for own in members]
        return Fitted(gains, crosstalk(gains, torch.stack([own @ own.T for own in patterns])), edges, {})


def lcmv(covariance: Tensor, gain: Tensor, regularization: float) -> Tensor:
    """Unit-gain filters (n, k, p) for `gain` (p, n, k): (Gᵀ C⁻¹ G)⁻¹ Gᵀ C⁻¹."""
    loaded = covariance + regularization * covariance.diagonal().mean() * torch.eye(len(covariance)).to(gain)
    passed = gain.permute(1, 2, 0) @ torch.linalg.inv(loaded)
    return torch.linalg.pinv(passed @ gain.movedim(1, 0), hermitian=True) @ passed
