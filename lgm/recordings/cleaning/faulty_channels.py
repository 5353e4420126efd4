"""Channels that are a copy of another, or far too quiet or loud."""

import numpy as np

from lgm.recordings import spans as sp
from lgm.recordings.cleaning.artefacts import judging_filter
from lgm.recordings.signals import Signals

COPY_TOLERANCE = 1e-6  # in 1 − |correlation|; 16-bit rounding stays below it
OUTLYING = 20  # times louder, or quieter, than the median electrode
LOUD_SOURCE = 4  # in amplitude, over all weaker directions together
_SAMPLE_SECONDS = 40


def quiet_sample(signals: Signals, average: bool) -> np.ndarray:
    """(p, m) band-passed samples from all over the recording, without the loudest windows."""
    length = min(max(round(signals.sfreq), 32), int(np.diff(signals.spans).max()))
    windows = signals.data[:, sp.windows(signals.spans, length, _SAMPLE_SECONDS)]
    windows = judging_filter(signals.sfreq)(windows.reshape(-1, length)).reshape(windows.shape)
    power = ((windows - windows.mean(axis=0) if average else windows) ** 2).mean(axis=2)
    typical = np.median(power, axis=1, keepdims=True)
    loudness = np.divide(power, typical, out=np.zeros_like(power), where=typical > 0).max(axis=0)
    return windows[:, loudness <= np.quantile(loudness, 0.7)].reshape(len(windows), -1)


def without_loud_sources(sample: np.ndarray) -> np.ndarray:
    """`sample` (p, m) less the few sources that dwarf the rest, if there are any.

    Beside such a source a channel that it misses looks silent, and two that it fills look alike.
    """
    centred = sample - sample.mean(axis=0)
    powers, patterns = np.linalg.eigh(centred @ centred.T)
    is_loud = powers > LOUD_SOURCE**2 * (powers.cumsum() - powers)
    is_loud[: len(powers) - len(powers) // 4] = False
    if not is_loud.any():
        return sample
    loud = slice(is_loud.argmax(), None)
    courses = (patterns[:, loud] / np.sqrt(powers[loud])).T @ centred
    return sample - sample @ courses.T @ courses


def copies(channels: tuple[str, ...], sample: np.ndarray, average: bool) -> dict[str, str]:
    """The channels that repeat an earlier one, at any gain and offset."""
    products = sample @ sample.T
    norms = np.sqrt(np.diag(products))
    alike = np.abs(products) > (1 - COPY_TOLERANCE) * np.outer(norms, norms)
    if average:
        # Two electrodes whose mean is the reference mirror each other, and the average reference parts them.
        alike &= ~((products < 0) & np.isclose(norms[:, None], norms, rtol=1e-3, atol=0))
    later, earlier = np.nonzero(np.tril(alike, -1))
    return {channels[i]: f"a copy of {channels[j]}" for i, j in zip(later[::-1], earlier[::-1], strict=True)}


def silent_channels(channels: tuple[str, ...], sample: np.ndarray, flat: list[str]) -> list[str]:
    """The electrodes that are flat but for noise. The average reference would fill them with the others."""
    amplitude = {name: row.std() for name, row in zip(channels, sample, strict=True) if name not in flat}
    limit = np.median(list(amplitude.values())) / OUTLYING
    return [name for name, value in amplitude.items() if value < limit]


def loud_channels(channels: list[str], sample: np.ndarray) -> dict[str, str]:
    """The electrodes so loud that their share of the average reference would drown the others."""
    squares = np.einsum("it,it->i", sample, sample)
    differences = np.maximum(squares[:, None] + squares - 2 * sample @ sample.T, 0)  # free of the reference
    amplitude = np.sqrt(np.median(differences, axis=1))
    typical = np.median(amplitude)
    signals = sample - sample[amplitude.argmin()]

    def is_its_own(i: int) -> bool:
        """A loose electrode's noise is in no other. A source that several loud ones share is modelled."""
        others = signals[(amplitude > LOUD_SOURCE * typical) & (np.arange(len(signals)) != i)].T
        rest = signals[i] - others @ np.linalg.lstsq(others, signals[i])[0]
        return bool(rest @ rest > signals[i] @ signals[i] / 2)

    return {
        name: f"{amplitude[i] / typical:.0f} times as loud as the other electrodes"
        for i, name in enumerate(channels)
        if amplitude[i] > max(OUTLYING, len(channels)) * typical > 0 and is_its_own(i)
    }
