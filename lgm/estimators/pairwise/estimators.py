"""Coherence and its kin on the shared spectra. Each pair has a strength, and is an edge if a test says so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import squareform

from lgm.errors import InputError
from lgm.estimators.pairwise.flips import familywise_p, segment_products
from lgm.estimators.parameters import Parameters
from lgm.network import Network
from lgm.network.lagged import SPARE_SAMPLES, LagTest
from lgm.network.models import PairModel
from lgm.network.strength import marginal_energies
from lgm.spectra import Spectra
from lgm.spectra.loudness import outer
from lgm.threads import single_threaded
from lgm.trust import Trust


@dataclass(frozen=True, kw_only=True)
class _Pairwise(Parameters):
    trust: Trust = field(default_factory=Trust)
    needs_phases: ClassVar[bool] = False

    @single_threaded()
    def fit(self, spectra: Sequence[Spectra]) -> list[Network]:
        """One network for each of `spectra`, with no K and no hidden variables."""
        return [self._network(one) for one in spectra]

    def _network(self, spectra: Spectra) -> Network:
        if self.needs_phases and spectra.is_real:
            raise InputError(f"{type(self).__name__} needs phases, which the time domain does not keep.")
        strength, (p_values, is_large) = (
            squareform(self._strength(spectra), checks=False),
            self._test(spectra),
        )
        weights = squareform(strength * (is_large & (p_values <= self.trust.error_rate)))
        ends = np.array(spectra.channels)[np.array(np.triu_indices(len(weights), 1))].tolist()
        return Network(
            nodes=spectra.channels,
            positions=spectra.positions,
            band=spectra.band,
            seconds=spectra.seconds,
            model=PairModel(weights, strengths=squareform(strength), basis=spectra.subspace.basis),
            lag_test=LagTest(spectra, self.trust.error_rate),
            record=spectra.record,
            trust=self.trust,
            diagnostics={
                "evidence": {"node_a": ends[0], "node_b": ends[1], "p_corrected": p_values.tolist()}
            },
        )

    def _strength(self, spectra: Spectra) -> np.ndarray:
        """(p, p)."""
        raise NotImplementedError

    def _test(self, spectra: Spectra) -> tuple[np.ndarray, np.ndarray | bool]:
        """For the pairs i < j: p-values, and which are large enough. By default, of having a lag."""
        return familywise_p(segment_products(spectra).imag, self.trust.error_rate), True

    def _passes_floor(self, matrices: np.ndarray, n_samples: np.ndarray) -> np.ndarray:
        """(E,) whether the coherence in `matrices` (F, p, p), less what noise adds, is above the floor."""
        squares = np.abs(_coherency(matrices)) ** 2 - 1 / n_samples[:, None, None]
        return squareform(squares.mean(axis=0), checks=False) > self.trust.min_coherence**2


class Coherence(_Pairwise):
    """|S_ij| / √(S_ii S_jj), as a mean over the band's frequencies. It sees whatever two channels share.

        net = lgm.fit(raw, fmin=8, fmax=13, estimator=lgm.Coherence())

    Nunez et al., Electroencephalogr Clin Neurophysiol 103:499, 1997.

    Attributes:
        trust: an edge is significant at its `error_rate` over all pairs, and above its `min_coherence`.
    """

    def _strength(self, spectra: Spectra) -> np.ndarray:
        if spectra.is_real:  # one covariance stands for all frequencies
            return np.abs(_coherency(spectra.matrices[0]))
        parts = (np.abs(_coherency(cross.sum(axis=0))) for cross in _by_bin(spectra))
        return np.asarray(sum(parts)) / len(spectra.bin_freqs)

    def _test(self, spectra: Spectra) -> tuple[np.ndarray, np.ndarray]:
        p_values = familywise_p(segment_products(spectra), self.trust.error_rate)
        return p_values, self._passes_floor(spectra.matrices, spectra.n_samples)


class ImaginaryCoherence(_Pairwise):
    """|Im S_ij| / √(S_ii S_jj), as a mean over the band's frequencies. Zero-lag mixing alone gives none.

        net = lgm.fit(raw, fmin=8, fmax=13, estimator=lgm.ImaginaryCoherence())

    Nolte et al., Clin Neurophysiol 115:2292, 2004.

    Attributes:
        trust: an edge has a lag, at its `error_rate` over all pairs.
    """

    needs_phases = True

    def _strength(self, spectra: Spectra) -> np.ndarray:
        parts = (np.abs(_coherency(cross.sum(axis=0)).imag) for cross in _by_bin(spectra))
        return np.asarray(sum(parts)) / len(spectra.bin_freqs)


class WPLI(_Pairwise):
    """The weighted phase lag index |Σ Im S_ij| / Σ |Im S_ij| over segments, as a mean over frequencies.

        net = lgm.fit(raw, fmin=8, fmax=13, estimator=lgm.WPLI())

    Vinck et al., NeuroImage 55:1548, 2011.

    Attributes:
        trust: an edge has a lag, at its `error_rate` over all pairs. So its edges are `ImaginaryCoherence`'s.
    """

    needs_phases = True

    def _strength(self, spectra: Spectra) -> np.ndarray:
        lags, tiny = (cross.imag for cross in _by_bin(spectra)), np.finfo(float).tiny
        parts = (np.abs(lag.sum(axis=0)) / np.maximum(np.abs(lag).sum(axis=0), tiny) for lag in lags)
        return np.asarray(sum(parts)) / len(spectra.bin_freqs)


class PartialCoherence(_Pairwise):
    """Each pair's coherence given all other channels, from a shrunk spectral matrix.

        net = lgm.fit(raw, fmin=8, fmax=13, estimator=lgm.PartialCoherence())

    Fiecas and Ombao, Ann Appl Stat 5:1102, 2011.

    Attributes:
        trust: its `shrinkage` acts on the strengths. The test is of the unshrunk value, as for `Coherence`.
    """

    def _strength(self, spectra: Spectra) -> np.ndarray:
        basis = spectra.subspace.basis
        return np.sqrt(marginal_energies(basis.T @ spectra.matrices @ basis, basis, self.trust.shrinkage))

    def _test(self, spectra: Spectra) -> tuple[np.ndarray, np.ndarray]:
        basis = spectra.subspace.basis
        left = spectra.n_samples - basis.shape[1] + 2  # each other channel uses up a sample
        if left.min() < SPARE_SAMPLES:
            raise InputError(
                "Partial coherence needs more samples than channels. Give more data or a wider band."
            )
        # Row i of the precision leaves what the others do not predict of channel i.
        precision = basis @ np.linalg.inv(basis.T @ spectra.matrices @ basis) @ basis.T
        products = segment_products(spectra, precision)
        p_values = familywise_p(products, self.trust.error_rate, left / spectra.n_samples)
        return p_values, self._passes_floor(precision, left)


def _by_bin(spectra: Spectra) -> Iterator[np.ndarray]:
    """Each frequency's cross-spectra (segments, p, p), unweighted as in other tools."""
    for coefficients in np.moveaxis(spectra.coefficients, 2, 0):
        yield coefficients.mT @ coefficients.conj()


def _coherency(matrices: np.ndarray) -> np.ndarray:
    return matrices / outer(np.sqrt(np.einsum("...ii->...i", matrices).real.clip(np.finfo(float).tiny)))
