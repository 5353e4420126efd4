"""The record of what ran between the clean signals and their scores."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Preparation:
    """Attributes:
    order: "first" if the copula ran before the filter and the reference, "last" if after them, and
        "linear" if the channels were only standardised.
    highpass, lowpass: the filter's edges in Hz; None where it had none.
    notch: the frequencies that it notched.
    lines: the steady lines that were found and removed, in Hz.
    reference: "average" or "recorded".
    without_evoked: whether each kind of event's mean response was subtracted from its epochs.
    still_skewed: whether the scores are skewed beside their strongest shared signal.
    n_added_sources: how many sources were set aside while the ranks were taken.
    """

    order: str
    highpass: float | None
    lowpass: float | None
    notch: tuple[float, ...]
    lines: tuple[float, ...]
    reference: str
    without_evoked: bool
    still_skewed: bool
    n_added_sources: int = 0


def as_diagnostics(preparation: Preparation | None) -> dict[str, Any]:
    """Its entry in `Network.diagnostics`, in the types that a saved network reads back."""
    if preparation is None:
        return {}
    lists = {"notch": list(preparation.notch), "lines": list(preparation.lines)}
    return {"preparation": asdict(preparation) | lists}
