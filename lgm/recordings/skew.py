"""When the band-pass would do more harm than good.

The copula undoes any rising function of a signal, but not once a filter has mixed its samples. After a
strongly one-sided one, such as exp, what is left shows as false edges.
"""

import numpy as np

from lgm.recordings.filters import BandPass

# How much longer one tail is than the other: 3 for exp(z / 2), 10 for exp(z).
LOPSIDED = 4.5
SHARE_OF_CHANNELS = 1 / 3
SAMPLES_JUDGED = 2**15


def is_better_unfiltered(data: np.ndarray, spans: np.ndarray, band_pass: BandPass) -> bool:
    """Whether many channels of `data` (p, n) are strongly skewed, and none is mostly drift or mains."""
    start, stop = spans[np.diff(spans).argmax()]
    sample = data[:, start : min(stop, start + SAMPLES_JUDGED)]
    low, middle, high = np.quantile(sample, [0.01, 0.5, 0.99], axis=1)
    tails = np.sort([middle - low, high - middle], axis=0)
    if np.mean(tails[1] > LOPSIDED * tails[0]) < SHARE_OF_CHANNELS:
        return False
    spans = spans[np.diff(spans).ravel() > 1]
    kept = sum(np.sum(band_pass(data[:, a:b]) ** 2, axis=1) for a, b in spans)
    whole = np.hstack([data[:, a:b] for a, b in spans])
    return bool(np.all(kept > 0.4 * whole.shape[1] * whole.var(axis=1)))
