"""Coupling with a phase that neither instantaneous mixing nor the amplifier can produce.

Real mixing of independent sources has a real spectral matrix, and so have any real filters of it. So the test
asks which pairs of filtered channels have an imaginary part. It uses no estimator.
"""

import math
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy import special, stats

from lgm.arrays import diagonals, on_host
from lgm.network.delays import Aligned
from lgm.network.lag_evidence import Evidence
from lgm.spectra import Spectra

SPARE_SAMPLES = 10
# A ghost's size is predicted from estimated patterns, so allow for twice the prediction.
GHOST_MARGIN = 2.0
LAGS = np.linspace(-0.05, 0.05, 100)
# The scalp network and the regions of a study ask the same spectra.
_OUTCOMES: WeakKeyDictionary[Spectra, dict] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class LaggedEdges:
    """Attributes, each (p, p):
    lagged: the lagged pairs.
    lagged_strength: the root mean square over blocks of imaginary partial coherency, less what noise gives.
    leads: whether channel i leads channel j, for the lagged pairs.
    """

    lagged: np.ndarray
    lagged_strength: np.ndarray
    leads: np.ndarray
    lags_tested: bool = True

    @classmethod
    def untested(cls, p: int) -> "LaggedEdges":
        return cls(np.zeros((p, p), bool), np.zeros((p, p)), np.zeros((p, p), bool), lags_tested=False)


@dataclass(frozen=True, eq=False)
class LagTest:
    """The test, not yet run."""

    spectra: Spectra
    error_rate: float
    device: str = "cpu"

    def __call__(self) -> LaggedEdges:
        return find_lagged_edges(self.spectra, self.error_rate, self.device)


def can_test_lags(spectra: Spectra) -> bool:
    """Lags need phases, and enough samples to invert each block."""
    q = spectra.subspace.basis.shape[1]
    return bool(not spectra.is_real and q > 1 and spectra.n_samples.min() >= q + SPARE_SAMPLES)


def find_lagged_edges(spectra: Spectra, error_rate: float, device: str = "cpu") -> LaggedEdges:
    """The lagged pairs. Where there is none, the chance of marking any is about `error_rate`."""
    return _outcome(spectra, error_rate, device)[0]


def amplifier_delays(spectra: Spectra, error_rate: float) -> np.ndarray | None:
    """(p,) in seconds, if the channels were plainly sampled in turn."""
    return _outcome(spectra, error_rate, "cpu")[1]


def _outcome(spectra: Spectra, error_rate: float, device: str) -> tuple[LaggedEdges, np.ndarray | None]:
    p, known = len(spectra.channels), _OUTCOMES.setdefault(spectra, {})
    if error_rate in known:
        return known[error_rate]
    if not can_test_lags(spectra):
        return LaggedEdges.untested(p), None
    evidence, marked, delays = _tested(spectra, error_rate, device)
    coherency = _partial_coherency(evidence.aligned)
    noise = (1 - coherency.real**2) / (2 * spectra.n_samples[:, None, None] - 1)
    strength = np.sqrt(np.maximum(np.mean(coherency.imag**2 - noise, axis=0), 0)) * ~np.eye(p, dtype=bool)
    leads = np.zeros((p, p), bool)
    for i, j in np.argwhere(np.triu(marked)):
        leads[(i, j) if best_lag(coherency[:, i, j], spectra.freqs) > 0 else (j, i)] = True
    known[error_rate] = LaggedEdges(marked, (strength + strength.T) / 2, leads), delays
    return known[error_rate]


def _tested(
    spectra: Spectra, error_rate: float, device: str
) -> tuple[Evidence, np.ndarray, np.ndarray | None]:
    """The evidence, the marks and the amplifier's delays, which are undone if it plainly has some.

    Undoing them would otherwise take away true lags. Then they only unmark the pairs that they explain.
    """
    evidence = Evidence.of(aligned := Aligned.as_recorded(spectra, device))
    bounds = _bounds(_partial_coherency(aligned).real, spectra.freqs, error_rate)
    marked = _strongest_first(evidence, bounds)
    least_gain = special.chdtri(len(marked) - 1, error_rate)
    if spectra.wide is not None and can_test_lags(spectra.wide):
        # Delays turn the phase in proportion to frequency. Within a narrow band, so does any lag.
        delays = _outcome(spectra.wide, error_rate, device)[1]
    else:
        delays = _plain_delays(evidence, marked, bounds, least_gain, error_rate)
    if delays is not None and (mixed := aligned.referenced_afterwards()):
        evidence = Evidence.of(replace(mixed, delays=delays).fitted().beside_leakage())
        return evidence, _strongest_first(evidence, bounds), delays
    if marked.any():
        chi_square = Evidence.of(aligned.fitted(least_gain)).chi_square
        unexplained = chi_square > special.chdtri(len(spectra.freqs), error_rate)
        marked = _strongest_first(evidence, np.where(unexplained, bounds, np.inf))
    return evidence, marked, None


def _partial_coherency(aligned: Aligned) -> np.ndarray:
    """(F, p, p): each pair's coherency, given what the other channels explain at zero lag."""
    precision = aligned.precision
    scales = diagonals(precision).clip(1e-12)[:, :, None] ** 0.5
    return on_host((1j * (precision @ aligned.matrices.imag @ precision) - precision) / scales / scales.mT)


def _bounds(real: np.ndarray, freqs: np.ndarray, error_rate: float) -> np.ndarray:
    """(p, p): the chi-square that each pair i < j must pass, by a weighted Bonferroni correction.

    A lag also makes the `real` partial coherency (F, p, p) swing as cos 2πντ. Without a lag that part is
    independent of the imaginary one, so it may say where to look: half the error rate is shared evenly, and
    half by the inverse rank of the swing.
    """
    pairs = np.triu_indices(real.shape[1], 1)
    swings = np.cos(2 * np.pi * np.outer(LAGS[LAGS > 0], freqs))
    swings -= swings.mean(axis=1, keepdims=True)
    swings /= np.maximum(np.linalg.norm(swings, axis=1, keepdims=True), 1e-12)
    fisher = np.arctanh(np.clip(real[:, *pairs], -0.9999, 0.9999))
    favour = 1 / stats.rankdata(-np.abs(swings @ fisher).max(axis=0))
    bounds = np.full(real.shape[1:], np.inf)
    bounds[pairs] = special.chdtri(len(freqs), error_rate * (1 / len(favour) + favour / favour.sum()) / 2)
    return bounds


def _plain_delays(
    evidence: Evidence, marked: np.ndarray, bounds: np.ndarray, least_gain: float, error_rate: float
) -> np.ndarray | None:
    """(p,) the delays, if they explain far more than their number would by chance."""
    n_blocks, p = evidence.imaginary.shape[:2]
    chance = special.chdtri((n_blocks + 1) * (p - 1), error_rate)
    # Delays with a reference after them can mimic any one lagged pair, so it takes several to show them.
    if marked.sum() // 2 <= 1 or _misfit(evidence, bounds) <= chance:
        return None
    if not (mixed := evidence.aligned.fitted(least_gain).referenced_afterwards()):
        return None
    mixed = mixed.approached(least_gain)
    # Delays near zero lose the same directions, so the gain is that of the delays alone. An F test sets
    # it against what their free numbers and the reference's would gain from the misfit that is left.
    before = _misfit(Evidence.of(replace(mixed, delays=mixed.delays / 100)), bounds)
    after = _misfit(Evidence.of(mixed), bounds)
    scatter = 1 + after / (n_blocks * math.comb(p, 2))
    return mixed.fitted().delays if before - after > chance * scatter else None


def _misfit(evidence: Evidence, bounds: np.ndarray) -> float:
    """The pairs' chi-squares beyond noise. None counts past its bound: an amplifier's delays show in many."""
    excess = np.minimum(evidence.chi_square, bounds) - len(evidence.imaginary)
    return max(float(excess[np.isfinite(bounds)].sum()), 0)


def _strongest_first(evidence: Evidence, bounds: np.ndarray) -> np.ndarray:
    """(p, p) bool: the pairs whose chi-square passes its bound, after allowing for ghosts of stronger ones.

    A source at electrode i passes the filters with a pattern u_i. So a lagged pair (i, j) has a ghost at
    (k, l) in proportion to u_ik u_jl − u_jk u_il.
    """
    marked = np.zeros(bounds.shape, bool)
    first, second = np.nonzero(evidence.chi_square > bounds)
    if not len(first):
        return marked
    channels, places = np.unique([first, second], return_inverse=True)
    variance = evidence.variance[:, first, second] * evidence.overdispersion(channels)[*places]
    patterns = evidence.filters.mean(axis=0).T
    unexplained, bounds = np.abs(evidence.imaginary[:, first, second]), bounds[first, second]
    while True:
        statistics = np.sum(np.maximum(unexplained, 0) ** 2 / variance, axis=0)
        if not np.any(passing := statistics > bounds):
            return marked
        strongest = np.argmax(statistics * passing)
        i, j = first[strongest], second[strongest]
        marked[i, j] = marked[j, i] = True
        ghost = patterns[i, first] * patterns[j, second] - patterns[j, first] * patterns[i, second]
        unexplained -= GHOST_MARGIN * np.abs(np.outer(evidence.imaginary[:, i, j], ghost / ghost[strongest]))


def best_lag(coherency: np.ndarray, freqs: np.ndarray) -> float:
    """The τ, positive if the first channel leads, for which r + a·exp(2πiντ) best fits `coherency` (F,).

    The coupling a can have either sign, so the imaginary part alone cannot tell who leads. The instantaneous
    part r is held weakly to zero, and of lags that fit alike the shortest wins.
    """
    waves = np.exp(2j * np.pi * LAGS[:, None] * freqs)
    held = len(freqs) + 0.5
    overlap, total = waves.real.sum(axis=1), coherency.real.sum()
    explained = ((waves.conj() @ coherency).real - overlap * total / held) ** 2 / (
        len(freqs) - overlap**2 / held
    )
    return float(LAGS[np.argmax(explained * (1 - 4 * np.abs(LAGS)))])
