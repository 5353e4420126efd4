"""Each channel's own rate and low-pass in an EDF or BDF file.

MNE's `info` holds one of each for the whole file, so a breathing belt's filter would pass for the EEG's.
The values for each channel are only in its private copy of the header; without it, `info` is used.
"""

from typing import Any

import numpy as np
import pandas as pd


def stored_rates(source: Any) -> np.ndarray | None:
    """The rate at which each channel was stored, before MNE brought all up to the highest."""
    header, rows = _header(source)
    return (header["n_samps"] / header["record_length"][0])[rows] if header else None


def lowpass_of(source: Any, channels: list[int]) -> float | None:
    """The highest frequency that all these channels hold; None for the Nyquist frequency."""
    nyquist = source.info["sfreq"] / 2
    limits = [source.info["lowpass"]]
    header, rows = _header(source)
    if header and len(header["lowpass"]) == len(header["n_samps"]):
        stated = pd.to_numeric(header["lowpass"], errors="coerce")
        if limits[0] in stated:  # and so does not come from a later filter
            limits = list(stated[rows[channels]])
    if (rates := stored_rates(source)) is not None:
        limits.append(rates[channels].min() / 2)
    return min((float(limit) for limit in limits if 0 < limit < nyquist), default=None)


def _header(source: Any) -> tuple[dict, np.ndarray]:
    """The header, or an empty one, and the place in it of each channel that the source still has."""
    header = getattr(source, "_raw_extras", [None])[0]
    if isinstance(header, dict) and {"n_samps", "record_length", "sel", "lowpass"} <= header.keys():
        picks = source._read_picks[0]
        if len(picks) == len(source.ch_names) and picks.max() < len(header["sel"]):  # none was added
            return header, header["sel"][picks]
    return {}, np.empty(0, int)
