"""Whether sources were added after the channels were bent, and how they return to the scores."""

import numpy as np

from lgm.recordings.nuisance.added_sources import ROUNDS, Patterns, SourceChain
from lgm.recordings.nuisance.copula_likelihood import derivatives
from lgm.spectra.copula import GaussianCopula
from lgm.spectra.marginals import PAIRING_HZ, SAMPLES_JUDGED, Ranking
from lgm.spectra.subspace import channel_scales

# Each source needs this many channels beside it, or the fit explains channels and not sources.
CHANNELS_A_SOURCE = 5


def gain_beside_loudest(data: np.ndarray, sfreq: float, n_sources: int) -> float:
    """The gain of the ranks of `data` (p, n) less its loudest directions: a quick and low estimate."""
    sample, rate = _sample(data, sfreq)
    patterns = _loudest(sample, min(n_sources, len(sample) // CHANNELS_A_SOURCE))
    return _gain(sample - patterns @ np.linalg.lstsq(patterns, sample)[0], rate)


def find_sources(
    data: np.ndarray, sfreq: float, is_averaged: bool, copula: GaussianCopula
) -> Patterns | None:
    """The sources, if any, beside which the ranks of `data` (p, n) gain clearly more.

    `is_averaged` says that the channels sum to zero, so that the reference is known to be one.
    """
    sample, rate = _sample(data, sfreq)
    varies = np.ptp(sample, axis=1) > 0
    sample = sample[varies]
    most = min(copula.max_sources, len(sample) // CHANNELS_A_SOURCE)
    best, to_beat = None, -np.inf if is_averaged else _gain(sample, rate) + copula.clear_gain
    for k in range(1 - is_averaged, most + 1 - is_averaged):
        chain = SourceChain(sample, Patterns(_loudest(sample, k), is_averaged))
        rest = sample - chain.added
        for _ in range(ROUNDS):
            rest = chain.advance(rest, derivatives(rest))
        if (gain := _gain(rest, rate)) > to_beat:
            sources = np.zeros((len(data), k))
            sources[varies] = chain.columns[:, :k]
            best, to_beat = Patterns(sources, is_averaged), gain + copula.clear_gain
    return best


def in_scores(patterns: Patterns | None, rest: np.ndarray, average: bool) -> np.ndarray:
    """(p, k) how the sources return to the scores of `rest` (p, n), as hidden variables like any other.

    An error in a course moves each score by its mean slope, so that is the direction that they must cover.
    """
    if not patterns:
        return np.zeros((len(rest), 0))
    varies = np.ptp(rest, axis=1) > 0
    slopes = np.zeros((len(rest), 1))
    slopes[varies, 0] = derivatives(rest[varies]).slopes.mean(axis=1)
    columns = patterns.columns - average * patterns.columns.mean(axis=0)
    # They stay about as loud against the channels as they were.
    return columns * slopes / np.median(slopes[varies, 0] * rest[varies].std(axis=1))


def _sample(data: np.ndarray, sfreq: float) -> tuple[np.ndarray, float]:
    step = max(1, round(sfreq / PAIRING_HZ))
    sample = data[:, ::step][:, :SAMPLES_JUDGED]
    return sample - sample.mean(axis=1, keepdims=True), sfreq / step


def _loudest(sample: np.ndarray, k: int) -> np.ndarray:
    """(p, k) the patterns of the loudest directions, whatever the channels' gains and order."""
    covariance = np.cov(sample) + np.diag(np.ptp(sample, axis=1) == 0)
    scales = channel_scales(covariance)
    directions = np.linalg.eigh(covariance / np.outer(scales, scales))[1][:, ::-1][:, :k]
    return scales[:, None] * directions * np.sign(np.sum(directions**3, axis=0) + 1e-12)


def _gain(signals: np.ndarray, sfreq: float) -> float:
    return Ranking(signals, GaussianCopula().scores(signals), sfreq).gain()
