"""BrainVision and EEGLAB recordings whose data file is shorter than their header says."""

import re
from pathlib import Path

import mne

from lgm.errors import InputError

_VALUE_BYTES = {"short": 2, "int": 4, "single": 4}


def as_far_as_it_goes(source: mne.io.BaseRaw | mne.BaseEpochs, header: Path) -> list[str]:
    """Crop `source`, just opened from `header`, to the samples that are there, and say what was lost."""
    if not isinstance(source, mne.io.BaseRaw) or (data := source.filenames[0]) is None:
        return []
    if data.suffix.lower() == ".fdt":
        stated, (held, partial) = source.n_times, divmod(data.stat().st_size, 4 * source.info["nchan"])
    elif header.suffix.lower() == ".vhdr":
        fields = dict(re.findall(r"^(\w+)\s*=\s*(\w+)", header.read_text("latin-1").upper(), re.MULTILINE))
        if fields.get("DATAFORMAT") != "BINARY":
            return []
        held, partial = divmod(data.stat().st_size, _VALUE_BYTES[source.orig_format] * source.info["nchan"])
        stated = int(fields.get("DATAPOINTS", held))
        if fields.get("DATAORIENTATION") == "VECTORIZED" and (partial or held < stated):
            raise InputError(f"{data.name} is cut short. It stores channel after channel, so some are lost.")
    else:
        return []
    if held > stated or (held == stated and not partial):
        return []
    rate = source.info["sfreq"]
    if not held:
        raise InputError(f"{data.name} holds no samples.")
    source.crop(tmax=(min(held, stated) - 1) / rate)
    of_whole = f" of {stated / rate:g} s" if held < stated else ""
    return [f"The file is cut short: it holds {held / rate:g} s{of_whole}."]
