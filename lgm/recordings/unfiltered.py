"""The clean signals as they were recorded, kept beside the filtered ones."""

import zlib
from dataclasses import dataclass

import numpy as np

from lgm.recordings.signals import Signals


@dataclass(frozen=True, eq=False)
class Unfiltered:
    """Attributes:
    signals: with their drift, lines and evoked response, under the recorded reference.
    keep_lines: whether lines in the pass band are to stay.
    made: the checksum of the filtered signals that were made from these.
    """

    signals: Signals
    keep_lines: bool
    made: int

    def belongs_to(self, filtered: np.ndarray) -> bool:
        return checksum(filtered) == self.made


def checksum(data: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(data).data)
