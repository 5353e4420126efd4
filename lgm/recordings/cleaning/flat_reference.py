"""Telling the reference electrode, which is flat by definition, from a dead one.

The signals alone cannot: a dead electrode near the reference looks just like it. So the source must say so.
"""

import re

import numpy as np

from lgm.recordings.electrodes import derivation
from lgm.recordings.signals import Signals

# As EGI and others label the reference's own channel.
_NAMED_REFERENCE = re.compile(r"v?ref|vertex reference", re.IGNORECASE)


def reference_electrode(signals: Signals, sample: np.ndarray, flat: list[str], live: list[str]) -> str | None:
    """The flat channel that is the recording's reference, if the source tells of one.

    Args:
        sample: (p, m) band-passed samples of all the channels, under the recorded reference.
    """
    words = re.findall(r"\w+", signals.stated_reference or "")
    stated = {
        pair[0] if (pair := derivation(word)) else word for word in words if derivation(word) or word in flat
    }
    stated = stated or set(filter(_NAMED_REFERENCE.fullmatch, flat))
    if len(stated) == 1 and stated <= set(flat):
        return stated.pop()
    # MNE records that it re-referenced, and a channel that was dead before that is flat no longer.
    if signals.rereferenced and len(flat) == 1 and len(live) > 2:
        data = sample[[signals.channels.index(name) for name in live]]
        return flat[0] if _is_common(data @ data.T) else None
    return None


def _is_common(covariance: np.ndarray) -> bool:
    """Whether the channels share a signal, as they do against one electrode: that electrode's own."""
    return bool(covariance.mean() > np.quantile(np.diag(covariance), 0.25) / 5)
