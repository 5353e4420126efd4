"""Set lgm's detectors of faulty electrodes beside MNE's and pyprep's.

python scripts/measure_detectors.py DATA [--every 1]

Each recording is judged as it is, and with one fault planted at a random electrode.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
from harness import REAL, each
from pyprep import NoisyChannels
from scipy.spatial.distance import cdist

import lgm
from lgm.recordings.formats.reading import read_signals
from lgm.simulate import from_spectrum

FAULTS = ("none", "flat", "loose", "bridged", "dead, then average", "dead, then an electrode")
AMPLIFIER_NOISE = 0.5e-6
FIRST_SEED = 160_000


def by_lgm(raw: mne.io.BaseRaw) -> set[str]:
    dropped = lgm.load_recording(raw).dropped
    return set(dropped) | {why.split()[-1] for why in dropped.values() if why.startswith("bridged")}


def by_mne_bridges(raw: mne.io.BaseRaw) -> set[str]:
    return {raw.ch_names[i] for pair in mne.preprocessing.compute_bridged_electrodes(raw)[0] for i in pair}


def by_mne_outliers(raw: mne.io.BaseRaw) -> set[str]:
    return set(mne.preprocessing.find_bad_channels_lof(raw.copy().filter(1, 40), len(raw.ch_names) // 3))


def by_pyprep(raw: mne.io.BaseRaw) -> set[str]:
    """PREP judges under an average reference. RANSAC needs more channels than a 10-20 cap has."""
    found = NoisyChannels(raw.copy(), random_state=0)
    flat = found.bad_by_flat
    raw = raw.copy().drop_channels(flat).set_eeg_reference("average")
    found = NoisyChannels(raw, random_state=0, ransac=len(raw.ch_names) >= 32)
    found.find_all_bads()
    return {*flat, *found.get_bads()}


DETECTORS: dict[str, Callable[[mne.io.BaseRaw], set[str]]] = {
    "lgm": by_lgm,
    "MNE's bridges": by_mne_bridges,
    "MNE's outlier factor": by_mne_outliers,
    "pyprep": by_pyprep,
}


def first_minute(source: Path | mne.io.BaseRaw) -> mne.io.BaseRaw:
    """Only the scalp electrodes, with the names and positions that all three detectors can use."""
    signals = read_signals(source, None, lgm.Preprocess(), None)
    info = mne.create_info(list(signals.channels), signals.sfreq, "eeg")
    raw = mne.io.RawArray(signals.data[:, : round(58 * signals.sfreq)], info)
    return raw.set_montage(mne.channels.make_dig_montage(dict(signals.positions), coord_frame="head"))


def plant(raw: mne.io.BaseRaw, fault: str, rng: np.random.Generator) -> tuple[mne.io.BaseRaw, set[str]]:
    """The faulty recording, and the channels that a detector may name: any, if there is no fault."""
    data, names, (at, other) = raw.get_data(), raw.ch_names, rng.choice(len(raw.ch_names), 2, replace=False)
    noise, faulty = AMPLIFIER_NOISE * rng.standard_normal((2, raw.n_times)), [at]
    if fault == "none":
        return raw, set(names)
    if fault == "bridged":
        places = np.array([channel["loc"][:3] for channel in raw.info["chs"]])
        faulty.append(cdist(places, places)[at].argsort()[1])
        data[faulty] = data[faulty].mean(axis=0) + noise
    else:
        data[at] = {"flat": 0, "loose": 4000 * noise[0]}.get(fault, noise[0])
    raw = mne.io.RawArray(data, raw.info)
    if fault == "dead, then average":
        raw.set_eeg_reference("average")
    elif fault == "dead, then an electrode":
        raw.set_eeg_reference([names[other]]).drop_channels(names[other])
    return raw, {names[i] for i in faulty}


def judge(case: tuple[int, Path | None]) -> list[dict[str, Any]]:
    seed, path = case
    clean = first_minute(path or from_spectrum(seed=FIRST_SEED + seed).to_raw())
    rows = []
    for number, fault in enumerate(FAULTS):
        raw, faulty = plant(clean, fault, np.random.default_rng([FIRST_SEED, seed, number]))
        named = {name: bool(detect(raw) & faulty) for name, detect in DETECTORS.items()}
        rows.append({"data": "real" if path else "simulated", "fault": fault, **named})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one in so many real recordings")
    arguments = parser.parse_args()
    paths = [path for pattern in REAL for path in sorted(arguments.data.glob(pattern))][:: arguments.every]
    judged = each(judge, list(enumerate([*paths, *20 * [None]])))
    counts = pd.DataFrame([row for rows in judged for row in rows]).groupby(["data", "fault"], sort=False)
    print(f"Of {len(paths)} real and 20 simulated recordings", counts.sum().to_string(), sep="\n")


if __name__ == "__main__":
    main()
