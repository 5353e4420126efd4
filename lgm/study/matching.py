"""A simulated head with one recording's sensor noise, reference and removed directions.

Only the recording's covariance is used: no label, and no network. The head smooths all sources, so their
eigenvalues fall steeply, while sensor noise is alike in every direction and levels the small ones off.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from lgm.errors import InputError

NOISE_SHARES = (1e-5, 0.99)  # the range that is searched
COMPARED_SHARE = 2 / 3  # of the eigenvalues. The strongest follow a few loud sources, such as the eyes
_ROUNDING = 1e-6  # of a variance, against the channels' mean: what a file's precision leaves


@dataclass(frozen=True, eq=False)
class Match:
    """Attributes:
    noise_share: the sensor noise's share of the head's power in the band, before any reference.
    common_gain: what the reference does to the channels' mean: 0 for an average, 1 for one at infinity.
    n_removed: directions that cleaning took out.
    mixing: (p, p) applies that reference and those removals.
    misfit: how far the compared eigenvalues still are from the recording's, as a root mean square in dB.
    """

    noise_share: float
    common_gain: float
    n_removed: int
    mixing: np.ndarray
    misfit: float


def match_head(covariance: np.ndarray, n_filled: int, n_samples: float, heads: np.ndarray) -> Match:
    """Match a recording's `covariance` (p, p), of which the data fill `n_filled` directions.

    `heads` (h, p, p) are the covariances of noiseless heads in the same band.
    """
    p = len(covariance)
    covariance, heads = covariance / _power(covariance), heads / _power(heads.mean(axis=0))
    contrasts, mean = linalg.null_space(np.ones((1, p))), np.full((p, p), 1 / p)
    averaged = _common_ratio(covariance) < _ROUNDING
    n_removed = max(0, p - n_filled - averaged)
    lost = np.linalg.eigh(covariance).eigenvectors[:, : n_removed + averaged]
    # A new reference after cleaning leaves one contrast nearly empty, so the weakest is not compared.
    # Nor are those that are small for lack of samples.
    rank = min(p - 2 - n_removed, int(n_samples / 2))
    compared = round(COMPARED_SHARE * rank)
    if compared < 2:
        raise InputError("Too few independent channels are left to tell sensor noise from sources.")

    def shape(matrices: np.ndarray) -> np.ndarray:
        variances = np.linalg.eigvalsh(contrasts.T @ matrices @ contrasts)[..., -rank:][..., :compared]
        levels = 10 * np.log10(np.maximum(variances, np.finfo(float).eps))
        return levels - levels.mean(axis=-1, keepdims=True)

    def attempt(log_share: float, is_final: bool = False) -> Match:
        share = float(np.exp(log_share))
        share = min(_rounded(share), NOISE_SHARES[1]) if is_final else share
        noisy = (1 - share) * heads + share * np.eye(p)
        usual = noisy.mean(axis=0)
        gain = 0.0 if averaged else float(np.sqrt(_common_ratio(covariance) / _common_ratio(usual)))
        gain = gain and _rounded(gain**2) ** 0.5 if is_final else gain
        reference = np.eye(p) + (gain - 1) * mean
        mixing = _removal(reference @ usual @ reference, lost) @ reference
        error = shape(mixing @ noisy @ mixing.T).mean(axis=0) - observed
        return Match(share, gain, n_removed, mixing, float(np.sqrt(np.mean(error**2))))

    observed = shape(covariance)
    best = optimize.minimize_scalar(
        lambda log_share: attempt(log_share).misfit, bounds=np.log(NOISE_SHARES), options={"xatol": 0.02}
    )
    return attempt(best.x, is_final=True)


def _rounded(power: float) -> float:
    """To whole decibels, which is finer than the match, so that like recordings share a null and its fits."""
    return float(10 ** (round(10 * np.log10(power)) / 10))


def _removal(covariance: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """(p, p): empties the directions `lost` (p, k). As in ICA, what goes is uncorrelated with the rest."""
    patterns = covariance @ lost @ linalg.pinv(lost.T @ covariance @ lost, atol=1e-12)
    return np.eye(len(covariance)) - patterns @ lost.T


def _common_ratio(covariance: np.ndarray) -> float:
    """The power of the channels' mean against that of the rest."""
    return float(covariance.mean() / (_power(covariance) - covariance.mean()))


def _power(covariance: np.ndarray) -> float:
    return float(covariance.diagonal().mean())
