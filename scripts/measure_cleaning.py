"""The figures of docs/recordings.md: what cleaning costs, and what it protects."""

import argparse
from collections.abc import Callable
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from harness import REAL
from scipy import stats

import lgm
from lgm.recordings import Preprocess
from lgm.recordings.cleaning.steps import clean
from lgm.recordings.formats.reading import read_signals
from lgm.simulate import from_spectrum

MARGINALS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Gaussian": lambda z: z,
    "exp(z)": np.exp,
    "z³": lambda z: z**3,
    "Student t, 3 d.f.": lambda z: stats.t.ppf(stats.norm.cdf(z), 3),
}


def simulated(seed: int) -> np.ndarray:
    """19 channels of unit variance, 60 s at 128 Hz."""
    data = from_spectrum(seed=seed).data
    return data / data.std(axis=1, keepdims=True)


def clean_data_cut(n_seeds: int) -> pd.Series:
    lost = [
        {name: 1 - lgm.load_recording(warp(z), sfreq=128).seconds / 60 for name, warp in MARGINALS.items()}
        for z in map(simulated, range(n_seeds))
    ]
    return 100 * pd.DataFrame(lost).mean()


def nuisances(shape: tuple[int, ...], rng: np.random.Generator) -> dict[str, np.ndarray]:
    time, phases = np.arange(shape[1]) / 128, rng.uniform(0, 2 * np.pi, (shape[0], 1))
    waves = {
        f"{hz} Hz": 10 * np.sqrt(2) * np.sin(2 * np.pi * hz * time + phases) for hz in (0.1, 0.3, 50, 60)
    }
    spikes = np.zeros(shape)
    spikes[:, rng.choice(shape[1], 3)] = 1e3 * rng.standard_normal((shape[0], 3))
    return {**waves, "3 spikes": spikes}


def networks_kept(n_seeds: int) -> pd.DataFrame:
    rows = []
    for seed in range(n_seeds):
        data = simulated(seed)
        before = lgm.fit(data, sfreq=128)
        for name, nuisance in nuisances(data.shape, np.random.default_rng(seed)).items():
            after = lgm.fit(data + nuisance, sfreq=128)
            changed = np.sum(before.adjacency != after.adjacency) // 2
            same = changed == 0 and before.n_hidden == after.n_hidden
            rows.append({"nuisance": name, "same graph and count": same, "edges changed": changed})
    return pd.DataFrame(rows).groupby("nuisance", sort=False).sum()


def real_data_cut(files: list[Path]) -> pd.DataFrame:
    rows = []
    for file in files:
        signals = read_signals(file, None, Preprocess())
        cleaned = clean(signals, Preprocess())
        name = file.parts[-4] if file.name.startswith("sub-") else file.parent.name
        cut = 100 * cleaned.cuts.get("of artefacts", 0) / signals.seconds
        rows.append({"data": name, "% cut as artefacts": cut, "channels dropped": cleaned.n_faulty})
    return pd.DataFrame(rows).groupby("data").agg(["mean", "max"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds ds004504, eegmat and eegmmidb")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    mne.set_log_level("error")
    files = [sorted(options.data.glob(pattern)) for pattern in REAL[:3]]
    print("% of clean simulated data cut", clean_data_cut(options.seeds).round(2), sep="\n")
    print(f"Of {options.seeds} networks", networks_kept(options.seeds), sep="\n")
    print(real_data_cut([file for group in files for file in group]).round(2))


if __name__ == "__main__":
    main()
