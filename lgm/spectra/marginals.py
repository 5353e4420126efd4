"""What a rank transform does to signals (p, n): how much it helps, and whether it harms."""

import numpy as np
from scipy.special import ndtr

SAMPLES_JUDGED = 4096
# Samples are paired at about this rate, so that a higher sampling rate changes no verdict.
PAIRING_HZ = 128
# Directions with less than this share of the median one's variance were removed, and are not judged.
REMOVED = 0.05
_KNOT_SCORES = np.linspace(-3, 3, 25)


class Ranking:
    """Signals y beside their scores z, as pairs of successive samples (2, p, m), scaled so that z ≈ y."""

    def __init__(self, signals: np.ndarray, scores: np.ndarray, sfreq: float) -> None:
        n = signals.shape[1]
        lag = min(max(1, round(sfreq / PAIRING_HZ)), n // 2)
        now = np.linspace(lag, n - 1, min(SAMPLES_JUDGED, n - lag)).astype(int)
        varies = np.ptp(signals[:, now], axis=1) > 0
        y, z = (
            np.stack([np.take(x, at, axis=1)[varies] for at in (now - lag, now)]) for x in (signals, scores)
        )
        for x in (y, z):
            x -= x[1].mean(axis=1, keepdims=True)
        self.signals = y / y[1].std(axis=1, keepdims=True)
        self.scores = z / np.mean(self.signals[1] * z[1], axis=1, keepdims=True)

    def gain(self) -> float:
        """The log-likelihood, in nats a value, of a Gaussian VAR(1) model of z over one of y.

        It is mean log z′(y) − ½ mean log of the ratio of their innovation variances. A linear step changes
        both models alike, so the gains of copulas before and after such a step can be compared.
        """
        m = self.signals.shape[-1]
        knots = np.unique(np.concatenate([[0, m - 1], (ndtr(_KNOT_SCORES) * m).astype(int)]))
        rises, runs = (np.diff(np.sort(x[1])[:, knots]) + 1e-9 for x in (self.scores, self.signals))
        log_slope = np.mean(np.log(rises / runs) @ np.diff(knots)) / (m - 1)
        whitener = _whitener(self.signals[1])
        before, after = (_log_innovation(x, whitener) for x in (self.signals, self.scores))
        return float(log_slope + before - after)

    def distortion(self) -> float:
        """The power of z − y over that of y, both whitened as y is in time and space.

        Whitening matters: ranks bend a channel in proportion to its whole size, but the network lies in
        the small part that the channels do not share.
        """
        steps, bent = (x[1] - x[0] for x in (self.signals, self.scores - self.signals))
        return float(np.mean((_whitener(steps) @ bent) ** 2))

    def dominance(self) -> float:
        """The power of a shared source over that of all weaker directions together, at its highest.

        Each channel is measured against its unshared part, so its gain does not matter.
        """
        correlation = self.signals[1] @ self.signals[1].T / self.signals.shape[-1]
        precision = np.linalg.pinv(correlation, 1e-6, hermitian=True)
        scales = np.sqrt(np.diag(precision))
        powers = np.linalg.eigvalsh(correlation * np.outer(scales, scales))[::-1]
        sources = np.arange(len(powers) // 4)
        weaker = np.maximum(powers.sum() - powers.cumsum(), 1e-12 * powers[0])
        return float(np.max(powers[sources] / weaker[sources], initial=0))


def skew_beside_source(scores: np.ndarray) -> float:
    """A typical channel's absolute skewness once the strongest shared signal is taken from `scores` (p, n).

    Ranks make each channel Gaussian, but cannot reach a skew that a loud source was added to.
    """
    z = scores[:, :: max(1, scores.shape[1] // SAMPLES_JUDGED)]
    z = z - z.mean(axis=1, keepdims=True)
    strongest = np.linalg.eigh(z @ z.T)[1][:, -1:]
    rest = z - strongest @ (strongest.T @ z)
    return float(np.median(np.abs(np.mean(rest**2 * rest, axis=1)) / (rest.var(axis=1) + 1e-12) ** 1.5))


def _whitener(data: np.ndarray) -> np.ndarray:
    """(q, p): from `data` (p, m) to unit variance in the q directions that were not removed."""
    variances, directions = np.linalg.eigh(data @ data.T / data.shape[1])
    kept = variances > REMOVED * np.median(variances[variances > 1e-10 * variances[-1]])
    return (directions[:, kept] / np.sqrt(variances[kept])).T


def _log_innovation(pairs: np.ndarray, whitener: np.ndarray) -> float:
    """The mean log standard deviation of the second of the whitened `pairs` (2, p, m), given the first."""
    stacked, both = pairs.reshape(-1, pairs.shape[-1]), np.kron(np.eye(2), whitener)
    covariance = both @ (stacked @ stacked.T / stacked.shape[1]) @ both.T + 1e-9 * np.eye(len(both))
    return float(np.log(np.diag(np.linalg.cholesky(covariance))[len(whitener) :]).mean())
