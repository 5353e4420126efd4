"""The strengths of any subset of a recording's segments, from one fit of them all.

That fit never sees which trial is in which set, so it need not be repeated when the trials are permuted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from lgm.errors import InputError
from lgm.estimators.protocol import Estimator
from lgm.estimators.regions.through_head import ThroughHead
from lgm.evaluation.checks.leakage import channel_crosstalk
from lgm.network import Network
from lgm.network.lagged import amplifier_delays
from lgm.network.models import PrecisionModel, RegionModel
from lgm.network.strength import OneStep, marginal_energies
from lgm.spectra import Spectra


@dataclass(frozen=True, eq=False)
class Subsets:
    """One kind of pair: "edge", "lagged", "marginal" or "region".

    Attributes:
        energies: from masks (B, segments) to squared strengths (B, n, n), as `Network` has them.
        crosstalk: that of `Leakage`, for all but the marginal kind.
    """

    kind: str
    network: Network
    spectra: Spectra
    energies: Callable[[np.ndarray], np.ndarray]
    crosstalk: np.ndarray | None = None


def subsets_of(network: Network, spectra: Spectra, estimator: Estimator) -> Iterator[Subsets]:
    model = network.model
    if isinstance(model, RegionModel) and isinstance(estimator, ThroughHead):
        yield Subsets("region", network, spectra, estimator.subset_energies(spectra), model.crosstalk)
        return
    if not isinstance(model, PrecisionModel):
        raise InputError("A contrast needs an estimator whose networks have a K, or are between regions.")
    step, basis, real = OneStep.of(model), spectra.subspace.basis, spectra.matrices.real
    crosstalk = channel_crosstalk(basis @ basis.T @ real.mean(axis=0) @ basis @ basis.T)
    yield Subsets("edge", network, spectra, _of_filtered(spectra, step.filters, step.energies), crosstalk)
    # An amplifier's delays would turn any change at zero lag into a lagged one.
    if network.lags_tested and amplifier_delays(spectra, network.trust.error_rate) is None:
        filters = basis @ np.linalg.solve(basis.T @ real @ basis, basis.T)
        yield Subsets("lagged", network, spectra, _of_filtered(spectra, filters, _lagged), crosstalk)

    def marginal(matrices: np.ndarray, n_samples: np.ndarray) -> np.ndarray:
        return marginal_energies(matrices, model.basis, network.trust.shrinkage)

    contrasts = np.broadcast_to(model.basis.T, (len(step.filters), *model.basis.T.shape))
    yield Subsets("marginal", network, spectra, _of_filtered(spectra, contrasts, marginal))


def _of_filtered(
    spectra: Spectra, filters: np.ndarray, energies: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Callable[[np.ndarray], np.ndarray]:
    """`energies` takes the filtered signals' spectral matrices (B, F, p, p) and their samples (B, F)."""
    blocks = zip(spectra.blocks(), filters, strict=True)
    signals = [(block @ own.T).reshape(len(block), -1, len(own)) for block, own in blocks]
    parts = np.stack([x.mT @ x.conj() for x in signals], axis=1)
    flat = parts.reshape(len(parts), -1).view(float)  # real weights need no complex product

    def of_subsets(masks: np.ndarray) -> np.ndarray:
        sizes = masks.sum(axis=1, keepdims=True)
        matrices = (masks / sizes @ flat).view(parts.dtype).reshape(-1, *parts.shape[1:])
        return energies(matrices, sizes * spectra.samples_per_segment)

    return of_subsets


def _lagged(matrices: np.ndarray, n_samples: np.ndarray) -> np.ndarray:
    """The squared imaginary coherency, less its variance, as in `lagged_strength`."""
    power = np.einsum("...ii->...i", matrices).real
    products = power[..., None] * power[..., None, :]
    noise = (products - matrices.real**2) / (2 * n_samples[..., None, None] - 1)
    return np.mean((matrices.imag**2 - noise) / products, axis=-3)
