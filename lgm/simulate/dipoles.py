"""Scalp EEG from dipoles: every source reaches every electrode at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lgm.simulate.head import POOL_SIZE, DipolePools, electrode_positions, lead_fields, montage_of
from lgm.simulate.simulation import (
    TEN_TWENTY,
    Simulation,
    adjacency_of,
    eeg_colour,
    following,
    white_spectrum,
)
from lgm.simulate.spectrum import from_spectrum

N_BACKGROUND = 200


def from_dipoles(
    positions: np.ndarray | None = None,
    channels: Sequence[str] | None = None,
    seconds: float = 60.0,
    sfreq: float = 128.0,
    seed: int = 0,
    *,
    n_background: int = N_BACKGROUND,
    pairs: Sequence[Sequence[int]] = (),
    coherence: float = 0.7,
    lag: float = 0.016,
    amplitude: float = 0.5,
    sensor_noise: float = 0.1,
    alpha_power: float = 1.0,
) -> Simulation:
    """Independent background dipoles, sensor noise, and lagged `pairs` of sources under electrodes.

    In a pair (i, j), the source under i leads the one under j by `lag` seconds. `amplitude` is such a
    source's size at its electrode and `sensor_noise` that of the white noise, both against the background's
    root mean square. The reference is at infinity. The default montage is the 10-20 system.

        truth = from_dipoles(pairs=[(0, 9)], seed=1)

    Args:
        positions, channels: (p, 3) in metres in MNE's head frame, and p names. Standard names need none.
        n_background: the number of independent dipoles.
        coherence: of each pair's sources.
        alpha_power: scales the background's alpha peak.
    """
    if channels is None:
        channels = TEN_TWENTY if positions is None else [f"S{i + 1}" for i in range(len(positions))]
    positions = electrode_positions(tuple(channels)) if positions is None else positions
    fields, rng = lead_fields(positions), np.random.default_rng(seed)
    n_times = round(seconds * sfreq)
    freqs = np.fft.rfftfreq(n_times, 1 / sfreq)

    coefficients = np.zeros((len(positions), len(freqs)), complex)
    for group in np.array_split(rng.choice(POOL_SIZE, n_background, replace=False), 10):
        sources = white_spectrum(rng, len(group), len(freqs)) * eeg_colour(
            rng, len(group), freqs, alpha_power
        )
        coefficients += fields.cortical[:, group] @ sources
    data = np.fft.irfft(coefficients, n_times)
    data /= data.std()

    for pair in pairs:
        leader, own = white_spectrum(rng, 2, len(freqs)) * eeg_colour(rng, 1, freqs, alpha_power)
        follower = following(leader, own, coherence, lag * freqs)
        for electrode, source in zip(pair, np.fft.irfft([leader, follower], n_times), strict=True):
            pattern = fields.shallow[:, electrode] / fields.shallow[electrode, electrode]
            data += amplitude * np.outer(pattern, source / source.std())
    data += sensor_noise * rng.standard_normal(data.shape)
    adjacency = adjacency_of(np.array(pairs, dtype=int).reshape(-1, 2), len(positions))
    return Simulation(data, sfreq, tuple(channels), adjacency, 0, positions)


def background_covariances(
    positions: np.ndarray,
    band: tuple[float, float],
    sfreq: float,
    n_heads: int,
    n_background: int = N_BACKGROUND,
) -> np.ndarray:
    """(n_heads, p, p): what endless recordings `from_dipoles` would hold in `band`, without sensor noise."""
    fields, rng = lead_fields(positions), np.random.default_rng(0)
    freqs = np.linspace(0, sfreq / 2, 2000)
    inside = np.clip(np.minimum(freqs - band[0], band[1] - freqs) / freqs[1] + 0.5, 0, 1)  # of each step
    heads = []
    for _ in range(n_heads):
        patterns = fields.cortical[:, rng.choice(POOL_SIZE, n_background, replace=False)]
        power = eeg_colour(rng, n_background, freqs) ** 2
        heads.append((patterns * (power @ inside)) @ patterns.T / np.mean(patterns**2 @ power.sum(axis=1)))
    return np.array(heads)


def from_head(
    n_channels: int = 19,
    seconds: float = 60.0,
    n_hidden: int = 2,
    *,
    hidden_power: float = 0.4,
    sensor_noise: float = 0.1,
    marginals: str = "gaussian",
    head: Callable[[np.ndarray], DipolePools] = lead_fields,
    seed: int = 0,
    **network: Any,
) -> Simulation:
    """A shallow dipole under each electrode, coupled as in `from_spectrum`, and `n_hidden` deep ones.

    The truth is that of the sources, so a score against it includes what volume conduction costs.
    `head` gives the dipoles' patterns at the electrodes: those of a sphere, or `template_fields`.

        truth = from_head(n_channels=19, seconds=60, n_hidden=2, seed=1)

    Args:
        sensor_noise: the amplitude of white noise, against the signals'.
        hidden_power, marginals, network: as for `from_spectrum`.
    """
    channels, positions = montage_of(n_channels)
    fields, rng = head(positions), np.random.default_rng([seed, 1])

    shallow = from_spectrum(n_channels, seconds, 0, seed=seed, **network)
    data = fields.shallow @ shallow.data
    data /= data.std()
    freqs = np.fft.rfftfreq(data.shape[1], 1 / shallow.sfreq)
    for pattern in fields.deep.T[rng.choice(POOL_SIZE, n_hidden, replace=False)]:
        source = np.fft.irfft(white_spectrum(rng, len(freqs)) * eeg_colour(rng, 1, freqs)[0], data.shape[1])
        scalp = np.outer(pattern, source)
        data += np.sqrt(hidden_power) * scalp / scalp.std()
    data += sensor_noise * rng.standard_normal(data.shape)
    simulation = replace(shallow, data=data, channels=channels, n_hidden=n_hidden, positions=positions)
    return simulation.with_marginals(marginals)
