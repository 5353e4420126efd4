"""Spans: (k, 2) sample ranges [start, stop) of continuous data, disjoint and in time order."""

import numpy as np


def runs(mask: np.ndarray) -> np.ndarray:
    """The spans in which a one-dimensional mask is true."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def covered(ranges: np.ndarray, n_samples: int) -> np.ndarray:
    """The mask of the samples that lie in any of the ranges."""
    mask = np.zeros(n_samples, bool)
    for start, stop in np.clip(ranges, 0, n_samples):
        mask[start:stop] = True
    return mask


def split(spans: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """The same samples, with a new span starting at each break."""
    if not len(spans):
        return spans
    breaks = np.unique(breaks).astype(int)
    holder = spans[np.maximum(np.searchsorted(spans[:, 0], breaks, side="right") - 1, 0)]
    inside = breaks[(holder[:, 0] < breaks) & (breaks < holder[:, 1])]
    return np.sort(np.concatenate([spans.ravel(), inside, inside])).reshape(-1, 2)


def cut(spans: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """The spans less the samples of a mask. Spans that touch stay apart."""
    return split(runs(covered(spans, len(unwanted)) & ~unwanted), spans[:, 0])


def at_least(spans: np.ndarray, length: int) -> np.ndarray:
    """The spans of that many samples or more."""
    return spans[spans[:, 1] - spans[:, 0] >= length]


def windows(spans: np.ndarray, length: int, at_most: int) -> np.ndarray:
    """(k, length) sample indices of disjoint windows, spread evenly over the spans."""
    starts = np.array([at for start, stop in spans for at in range(start, stop - length + 1, length)], int)
    if len(starts) > at_most:
        starts = starts[np.linspace(0, len(starts) - 1, at_most).astype(int)]
    return starts[:, None] + np.arange(length)


def samples(spans: np.ndarray) -> np.ndarray:
    """The indices of the samples in the spans, laid end to end."""
    return np.concatenate([np.arange(start, stop) for start, stop in spans])


def batches(spans: np.ndarray, size: int) -> list[np.ndarray]:
    """The same samples in equal groups of spans, each with at most `size` samples."""
    used = samples(spans)
    breaks = [part[0] for part in np.array_split(used, -(-len(used) // size))[1:]]
    pieces = split(spans, np.array(breaks, int))
    return np.split(pieces, np.searchsorted(pieces[:, 0], breaks))
