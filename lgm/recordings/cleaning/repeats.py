"""Stretches that occur twice in one recording. Counted as new data, they turn chance into edges."""

import numpy as np
import pandas as pd

from lgm.recordings import spans as sp
from lgm.recordings.cleaning.artefacts import window_length
from lgm.recordings.signals import Signals

HARMLESS_SHARE = 0.05  # this raises the variance of a spectrum by a tenth
_COMPARED = 32  # steps between samples; a power of two


def cut_repeats(signals: Signals) -> Signals:
    """Cut what repeats an earlier stretch in all channels, up to a baseline, unless little does."""
    used = sp.covered(signals.spans, signals.data.shape[1])
    places = np.flatnonzero(used)
    starts = np.flatnonzero(pd.Series(_keys(signals.data, used)).duplicated())
    if len(starts) <= HARMLESS_SHARE * len(places):
        return signals
    ranges = sp.runs(np.bincount(starts) > 0) + np.array([0, _COMPARED])
    shortest = window_length(signals.sfreq)
    unwanted = np.zeros(len(used), bool)
    unwanted[places[sp.covered(sp.at_least(ranges, shortest), len(places))]] = True
    return signals.within(sp.at_least(sp.cut(signals.spans, unwanted), shortest), "repeated")


def _keys(data: np.ndarray, used: np.ndarray) -> np.ndarray:
    """A number for each run of steps through the used samples, which only an equal run shares."""
    rng = np.random.default_rng(0)
    mixture = np.zeros(used.sum())
    for row in data:
        mixture += rng.uniform(1, 2) * row[used]
    # Single precision forgives the rounding of a subtracted baseline, and the mantissa fits it in any unit.
    keys = np.frexp(np.diff(mixture))[0].astype(np.float32).astype(float)
    for shift in 2 ** np.arange(_COMPARED.bit_length() - 1):
        keys = keys[:-shift] + rng.uniform(1, 2) * keys[shift:]
    return keys
