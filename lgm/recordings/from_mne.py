"""Signals from MNE's Raw and Epochs."""

import re

import mne
import numpy as np

from lgm.errors import InputError
from lgm.recordings import spans as sp
from lgm.recordings.channels import Choice, choose_channels
from lgm.recordings.preprocess import Preprocess, as_list
from lgm.recordings.signals import Signals, check_enough_channels, check_size

_BRAIN_TYPES = ("eeg", "csd", "mag", "grad", "ecog", "seeg", "dbs")
# The marks of EEGLAB, MNE, BrainVision and Nihon Kohden for a place where the recording was joined.
_BREAK = re.compile(r"boundary$|edge\b|new segment|segment: rec start", re.IGNORECASE)


def signals_from_mne(
    source: mne.io.BaseRaw | mne.BaseEpochs, preprocess: Preprocess, stated_reference: str | None = None
) -> Signals:
    """Copy the brain channels out of an MNE object, which is left as it was."""
    info, types = source.info, source.get_channel_types()
    places = {row: ch["loc"][:3] for row, ch in enumerate(info["chs"]) if _is_position(ch["loc"][:3])}
    choice = _choose(source, preprocess, places)
    rows = list(choice.rows.values())
    check_enough_channels(len(rows), choice.dropped)

    if isinstance(source, mne.BaseEpochs):
        data, spans = _epochs_end_to_end(source, rows, preprocess)
    else:
        check_size(len(rows), source.n_times, info["sfreq"])
        spans = _annotated_spans(source, rows, preprocess)
        data = source.get_data(rows, verbose="error")
    if np.iscomplexobj(data):
        raise InputError("The signals are complex; lgm needs real time series.")

    eeg = all(types[row] in ("eeg", "csd") for row in rows)
    positions = choice.positions
    if eeg and all(row in places for row in rows) and len(positions) < len(rows):
        positions = {name: places[row] for name, row in choice.rows.items()}
    signals = Signals(
        np.asarray(data, float),
        float(info["sfreq"]),
        tuple(choice.rows),
        np.array([[0, data.shape[1]]]),
        n_signals=len(types),
        positions=positions,
        scalp=all(types[row] == "eeg" for row in rows) and not choice.bipolar,
        stated_reference=stated_reference,
        rereferenced=bool(info["custom_ref_applied"]),
        lowpass=_lowpass(source, rows),
        dropped=choice.dropped,
        n_faulty=choice.n_faulty,
    )
    return signals.within(spans, "marked bad or not selected")


def _is_position(place: np.ndarray) -> bool:
    """Whether it lies on a head, in metres. EEGLAB files also hold unit spheres and millimetres."""
    return bool(0.03 < np.linalg.norm(place) < 0.25)


def _choose(source: mne.io.BaseRaw | mne.BaseEpochs, preprocess: Preprocess, located: dict) -> Choice:
    types = source.get_channel_types()
    wanted = _wanted_types(types, preprocess)
    unusable = {source.ch_names.index(name): "marked bad" for name in source.info["bads"]}

    def choose() -> Choice:
        return choose_channels(
            source.ch_names,
            preprocess,
            other_type=[row for row, kind in enumerate(types) if kind not in wanted],
            unusable=unusable,
            located=located,
            may_be_scalp=bool(wanted & {"eeg", "csd"}),
        )

    choice = choose()
    if (rates := _edf_header(source, "rate")) is not None and choice.rows:
        usual = np.median(rates[list(choice.rows.values())])
        unusable |= {row: f"stored at only {rate:g} Hz" for row, rate in enumerate(rates) if rate < usual}
        choice = choose()
    return choice


def _wanted_types(types: list[str], preprocess: Preprocess) -> set[str]:
    present = set(types)
    if preprocess.picks is not None:
        picks = as_list(preprocess.picks)
        wanted = {kind for pick in picks for kind in (("mag", "grad") if pick == "meg" else (pick,))}
        if not wanted & present:
            raise InputError(f"No channel has the type {preprocess.picks}; there are {sorted(present)}.")
        return wanted
    brain = present.intersection(_BRAIN_TYPES) or present & {"misc"}
    if "eeg" in brain:
        return {"eeg"}
    if len(brain) == 1 or brain == {"mag", "grad"} or preprocess.channels is not None:
        return brain
    raise InputError(f"There is no EEG; choose one of the types {sorted(present)} with preprocess.picks.")


def _edf_header(source: mne.io.BaseRaw | mne.BaseEpochs, field: str) -> np.ndarray | None:
    """Each channel's own "rate" or "lowpass" in an EDF or BDF file, which MNE's `info` merges into one."""
    header = getattr(source, "_raw_extras", [None])[0]
    if not isinstance(header, dict) or not {"n_samps", "sel", "lowpass"} <= header.keys():
        return None
    rows = source._read_picks[0]
    if rows.max() >= len(header["sel"]):  # channels were added after reading
        return None
    if field == "rate":
        return (header["n_samps"] / header["record_length"][0])[header["sel"]][rows]
    return None


def _lowpass(source: mne.io.BaseRaw | mne.BaseEpochs, rows: list[int]) -> float | None:
    lowpass = source.info["lowpass"]
    if (rates := _edf_header(source, "rate")) is not None:
        lowpass = min(lowpass, rates[rows].min() / 2)
    return float(lowpass) if 0 < lowpass < source.info["sfreq"] / 2 else None


def _annotated_spans(raw: mne.io.BaseRaw, rows: list[int], preprocess: Preprocess) -> np.ndarray:
    notes = raw.annotations
    times = np.column_stack([notes.onset, notes.onset + np.nan_to_num(notes.duration)]) - raw.first_time
    ranges = (times * raw.info["sfreq"]).round().astype(int)
    labels = {raw.ch_names[row] for row in rows}
    applies = np.array([not names or not labels.isdisjoint(names) for names in notes.ch_names], bool)
    bad = np.array([text.lower().startswith("bad") for text in notes.description], bool) & applies
    # The duration of EEGLAB's boundary is that of the data already removed, so only its onset counts.
    joins = np.array([bool(_BREAK.match(text.strip())) for text in notes.description], bool)

    keep, breaks = ~sp.covered(ranges[bad], raw.n_times), ranges[bad | joins, 0]
    if preprocess.annotation is not None:
        keep &= _selected(notes.description[~bad & ~joins], ranges[~bad & ~joins], raw.n_times, preprocess)
    return sp.split(sp.runs(keep), breaks)


def _selected(descriptions: np.ndarray, ranges: np.ndarray, n: int, preprocess: Preprocess) -> np.ndarray:
    """The samples under the wanted annotations. One without a duration lasts until the next annotation."""
    chosen = ranges[np.isin(descriptions, _matching(set(descriptions), preprocess))]
    onsets = np.append(np.sort(ranges[:, 0]), n)
    following = onsets[np.minimum(np.searchsorted(onsets, chosen[:, 0], side="right"), len(onsets) - 1)]
    chosen[:, 1] = np.where(chosen[:, 1] - chosen[:, 0] > 1, chosen[:, 1], following)
    return sp.covered(chosen, n)


def _matching(descriptions: set[str], preprocess: Preprocess) -> list[str]:
    wanted = {str(text).strip().lower() for text in as_list(preprocess.annotation)}
    found = [text for text in descriptions if wanted & {text.strip().lower(), *text.lower().split("/")}]
    if not found:
        there = ", ".join(sorted(descriptions)[:20]) or "none"
        raise InputError(f"No annotation or event is named {preprocess.annotation}; there are: {there}.")
    return found


def _epochs_end_to_end(
    epochs: mne.BaseEpochs, rows: list[int], preprocess: Preprocess
) -> tuple[np.ndarray, np.ndarray]:
    """(p, n) data with a span for each epoch. Samples that two epochs share are used once."""
    length = len(epochs.times)
    check_size(len(rows), len(epochs.events) * length, epochs.info["sfreq"])
    if not epochs.preload:
        epochs = epochs.copy()  # loading drops bad epochs in place
    data = epochs.get_data(rows, verbose="error")
    events = epochs.events
    if preprocess.annotation is not None:
        codes = [epochs.event_id[name] for name in _matching(set(epochs.event_id), preprocess)]
        data, events = data[np.isin(events[:, 2], codes)], events[np.isin(events[:, 2], codes)]
    if not len(data):
        raise InputError("Too little data: no epoch is left.")

    starts = np.arange(len(data)) * length
    spans = np.column_stack([starts, starts + length])
    # Event samples count at the rate before any decimation.
    shifts = (np.diff(events[:, 0]) * epochs.info["sfreq"] / epochs._raw_sfreq).round().astype(int)
    for k in np.flatnonzero((shifts > 0) & (shifts < length - 2)):
        # Events are often made up, so the data must bear the overlap out, up to a baseline.
        tail, head = data[k, :, shifts[k] :], data[k + 1, :, : length - shifts[k]]
        if np.median((tail - head).std(axis=1) - 0.1 * head.std(axis=1)) < 0:
            spans[k + 1, 0] += length - shifts[k]
    return np.hstack(list(data)), spans
