"""Signals from MNE's Raw and Epochs."""

import mne
import numpy as np
from mne.io.constants import FIFF

from lgm.errors import InputError
from lgm.recordings.formats.annotations import annotated_spans, annotated_timeline
from lgm.recordings.formats.channels import Choice, choose_channels
from lgm.recordings.formats.edf_header import lowpass_of, stored_rates
from lgm.recordings.formats.edf_time import lost_records
from lgm.recordings.formats.epochs import epochs_end_to_end, stored_epochs
from lgm.recordings.formats.pauses import with_pauses
from lgm.recordings.preprocess import Preprocess, as_list
from lgm.recordings.signals import Signals, Trials, check_enough_channels, check_size

_BRAIN_TYPES = ("eeg", "csd", "mag", "grad", "ecog", "seeg", "dbs")
# Beside MEG sensors, fewer EEG inputs than this are spare ones, and no cap.
SMALLEST_CAP = 17


def signals_from_mne(
    source: mne.io.BaseRaw | mne.BaseEpochs,
    preprocess: Preprocess,
    stated_reference: str | None = None,
    with_triggers: bool = False,
) -> Signals:
    """Copy the brain channels out of an MNE object, which is left as it was."""
    source = _projected(source, preprocess)
    info, types = source.info, source.get_channel_types()
    places = {row: ch["loc"][:3] for row, ch in enumerate(info["chs"]) if _is_position(ch["loc"][:3])}
    choice = _choose(source, preprocess, places)
    rows = list(choice.rows.values())
    check_enough_channels(len(rows), choice.dropped)

    trials: Trials | None
    notes = []
    if isinstance(source, mne.BaseEpochs):
        data, spans, trials, timeline = epochs_end_to_end(source, rows, preprocess)
    else:
        check_size(len(rows), source.n_times, info["sfreq"])
        annotations = with_pauses(source)
        spans, trials = annotated_spans(source, annotations, rows, preprocess), stored_epochs(source)
        timeline = annotated_timeline(source, annotations, with_triggers)
        notes = lost_records(source)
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
        derived=choice.bipolar or any(types[row] == "csd" for row in rows),
        stated_reference=stated_reference,
        rereferenced=bool(info["custom_ref_applied"]),
        lowpass=lowpass_of(source, rows),
        dropped=choice.dropped,
        n_faulty=choice.n_faulty,
        trials=None if preprocess.keep_evoked else trials,
        notes=tuple(notes),
        timeline=timeline,
    )
    return signals.within(spans, "marked bad or not selected")


def _projected(
    source: mne.io.BaseRaw | mne.BaseEpochs, preprocess: Preprocess
) -> mne.io.BaseRaw | mne.BaseEpochs:
    """With its projectors applied, as MNE's Epochs have them by default and its Raw does not."""
    waiting = [projector["kind"] for projector in source.info["projs"] if not projector["active"]]
    # lgm takes the average itself, once it has found the faulty channels that an average would hide.
    only_average = set(waiting) == {FIFF.FIFFV_PROJ_ITEM_EEG_AVREF} and preprocess.reference != "recorded"
    if not waiting or only_average:
        return source
    with mne.use_log_level("error"):
        return source.copy().apply_proj()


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
            untyped="eeg" in wanted,
        )

    choice = choose()
    if (rates := stored_rates(source)) is not None and choice.rows:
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
    n_eeg, n_meg = types.count("eeg"), types.count("mag") + types.count("grad")
    if 0 < n_eeg < min(SMALLEST_CAP, n_meg / 2) and preprocess.channels is None:
        return brain & {"mag", "grad"}
    if "eeg" in brain:
        return {"eeg"}
    if len(brain) == 1 or brain == {"mag", "grad"} or preprocess.channels is not None:
        return brain
    raise InputError(f"There is no EEG; choose one of the types {sorted(present)} with preprocess.picks.")
