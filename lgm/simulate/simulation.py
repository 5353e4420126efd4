"""Signals together with the truth behind them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import mne
import numpy as np

from lgm.errors import InputError

TEN_TWENTY = (
    *("Fp1", "Fp2", "F7", "F3", "Fz", "F4", "F8", "T7", "C3", "Cz"),
    *("C4", "T8", "P7", "P3", "Pz", "P4", "P8", "O1", "O2"),
)
VOLTS = 2e-5

_DISTORTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "gaussian": lambda z: z,
    "skewed": lambda z: np.exp(z / 2),
    "heavy": np.sinh,
    "lognormal": np.exp,
    "cubed": lambda z: z**3,
}


@dataclass(frozen=True, eq=False)
class Simulation:
    """Signals with their true network.

        net = lgm.fit(from_spectrum().to_raw())

    Attributes:
        data: (p, n).
        adjacency: (p, p) bool, the true graph.
        positions: (p, 3) in metres in MNE's head frame, where the signals come from a head.
        sfreq, channels: the rate, and p names.
        n_hidden: the true number of hidden variables.
    """

    data: np.ndarray
    sfreq: float
    channels: tuple[str, ...]
    adjacency: np.ndarray
    n_hidden: int
    positions: np.ndarray | None = None

    def with_marginals(self, kind: str) -> "Simulation":
        """Pass each channel through a rising function, which keeps the copula and so the true network.

        `kind` is gaussian, skewed, heavy, lognormal, cubed, or mixed: skewed and heavy channels in turn.
        """
        if kind != "mixed" and kind not in _DISTORTIONS:
            raise InputError(f"Unknown marginals {kind!r}. Choose from {', '.join(_DISTORTIONS)} or mixed.")
        kinds = ("skewed", "heavy") if kind == "mixed" else (kind,)
        channels = [_DISTORTIONS[kinds[i % len(kinds)]](x / x.std()) for i, x in enumerate(self.data)]
        return replace(self, data=np.array(channels))

    def to_raw(self) -> mne.io.RawArray:
        """The signals as EEG of a usual size."""
        info = mne.create_info(list(self.channels), self.sfreq, "eeg")
        raw = mne.io.RawArray(self.data * (VOLTS / self.data.std()), info, verbose="error")
        if self.positions is not None:
            places = dict(zip(self.channels, self.positions, strict=True))
            raw.set_montage(mne.channels.make_dig_montage(places, coord_frame="head"), verbose="error")
        return raw


def channel_names(n_channels: int) -> tuple[str, ...]:
    """The 10-20 electrodes if there are 19 channels, else plain numbered names."""
    return TEN_TWENTY if n_channels == len(TEN_TWENTY) else tuple(f"S{i + 1}" for i in range(n_channels))


def adjacency_of(pairs: np.ndarray, n_channels: int) -> np.ndarray:
    """(p, p) bool from index pairs (E, 2)."""
    adjacency = np.zeros((n_channels, n_channels), bool)
    adjacency[pairs[:, 0], pairs[:, 1]] = True
    return adjacency | adjacency.T


def white_spectrum(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Independent complex Gaussians of unit variance."""
    return rng.standard_normal((*shape, 2)).view(complex)[..., 0] / np.sqrt(2)


def eeg_colour(
    rng: np.random.Generator, n_signals: int, freqs: np.ndarray, alpha_power: float = 1.0
) -> np.ndarray:
    """(n_signals, B) amplitudes: power falls as 1/f^χ, with an alpha peak. Both differ between signals."""
    exponents = rng.uniform(0.6, 1.4, (n_signals, 1))
    peaks = alpha_power * rng.uniform(0.5, 3, (n_signals, 1)) * np.exp(-(((freqs - 10) / 1.5) ** 2) / 2)
    return np.sqrt((np.maximum(freqs, 1) / 10) ** -exponents * (1 + peaks))


def following(leader: np.ndarray, own: np.ndarray, coherence: float, cycles: np.ndarray) -> np.ndarray:
    """The spectrum of a source that has this `coherence` with `leader`, so many `cycles` later."""
    return coherence * np.exp(-2j * np.pi * cycles) * leader + np.sqrt(1 - coherence**2) * own
