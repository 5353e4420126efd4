"""When a recording's samples were taken, and what was going on."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Timeline:
    """Attributes:
    starts, onsets: (k,) the samples at which the clock is set, and its time there in seconds.
    ranges: (e, 2) the samples [start, stop) that each event covers.
    texts: (e,) what each event is called.
    marks: the sample and the name of each event itself, which an epoch need not start with.
    """

    starts: np.ndarray = field(default_factory=lambda: np.zeros(1, int))
    onsets: np.ndarray = field(default_factory=lambda: np.zeros(1))
    ranges: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), int))
    texts: tuple[str, ...] = ()
    marks: tuple[tuple[int, str], ...] = ()

    @property
    def is_of_epochs(self) -> bool:
        return len(self.starts) > 1

    def times(self, samples: np.ndarray, sfreq: float) -> np.ndarray:
        piece = np.searchsorted(self.starts, samples, side="right") - 1
        return self.onsets[piece] + (samples - self.starts[piece]) / sfreq

    def events(self, samples: np.ndarray) -> list[str]:
        """What covers each of the rising `samples`, joined by "/"."""
        covering: list[dict[str, None]] = [{} for _ in samples]
        for (first, last), text in zip(np.searchsorted(samples, self.ranges), self.texts, strict=True):
            for texts in covering[first:last]:
                texts[text] = None
        return ["/".join(texts) for texts in covering]

    def resampled(self, spans: np.ndarray, new_spans: np.ndarray, sfreq: float) -> "Timeline":
        """Once the `spans` (k, 2), taken at `sfreq`, have become the `new_spans`."""
        ranges = np.interp(self.ranges, spans.ravel(), new_spans.ravel()).round().astype(int)
        return Timeline(new_spans[:, 0], self.times(spans[:, 0], sfreq), ranges, self.texts)
