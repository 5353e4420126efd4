"""Scalp EEG from patches of cortex, of which a few in different lobes are coupled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from mne.transforms import apply_trans
from scipy.spatial.distance import cdist

from lgm.errors import InputError
from lgm.head.atlas import LOBE_OF
from lgm.head.template import cortex_places, stored
from lgm.recordings.electrodes import sphere_centre
from lgm.simulate.head import CORTEX, montage_of, sphere_gain
from lgm.simulate.simulation import Simulation, eeg_colour, following, white_spectrum

N_BACKGROUND, N_ALPHA = 500, 20
DELAYS = (0.008, 0.025)
MARGIN = 0.015  # in metres: how far a coupled patch lies from any other lobe


@dataclass(frozen=True, eq=False)
class Patches:
    """A head to simulate from.

    Attributes:
        patterns: (p, n) at the `channels`, whose `positions` (p, 3) are None for standard ones.
        lobes: (n,) each patch's.
        inner: (n,) those that the electrodes see well, and that lie well inside their lobe.
    """

    patterns: np.ndarray
    channels: tuple[str, ...]
    lobes: np.ndarray
    inner: np.ndarray
    positions: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class CortexSimulation:
    """`links` are the truth: the lobe that leads, the lobe that follows, and the delay in seconds."""

    signals: Simulation
    links: list[tuple[str, str, float]]


@cache
def sphere_patches(n_channels: int = 19) -> Patches:
    """The template's cortex, pressed into MNE's spherical head. The fit does not know that conductor."""
    channels, positions = montage_of(n_channels)
    scalp = apply_trans(stored()["mri_to_head"], stored()["electrode_places"].astype(float))
    centre, places = sphere_centre(scalp), cortex_places()
    above = scalp[cdist(places - centre, scalp - centre, "cosine").argmin(axis=1)]
    inside = (places - centre) / np.linalg.norm(above - centre, axis=1, keepdims=True)
    inside /= np.maximum(np.linalg.norm(inside, axis=1, keepdims=True) / CORTEX[1], 1)
    angles = np.random.default_rng(0).standard_normal(places.shape)
    patterns = sphere_gain(positions, inside, angles / np.linalg.norm(angles, axis=1, keepdims=True))
    patterns -= patterns.mean(axis=0)
    lobes, sizes = (
        np.array([LOBE_OF[label] for label in stored()["labels"]]),
        np.linalg.norm(patterns, axis=0),
    )
    border = np.where(lobes[:, None] == lobes, np.inf, cdist(places, places)).min(axis=1)
    return Patches(patterns, channels, lobes, (border > MARGIN) & (sizes > np.median(sizes)), positions)


def from_cortex(
    head: Patches | None = None,
    seconds: float = 180.0,
    n_pairs: int = 1,
    *,
    chain: bool = False,
    coherence: float = 0.7,
    pair_power: float = 0.1,
    alpha_power: float = 0.5,
    sensor_noise: float = 0.1,
    sfreq: float = 128.0,
    seed: int = 0,
) -> CortexSimulation:
    """Independent patches, waxing posterior alpha, and `n_pairs` couplings with a delay of 8 to 25 ms.

    Each coupled patch lies in a lobe of its own. With `chain`, each pair's follower leads the next pair.
    `alpha_power` is against the independent patches' power. `pair_power`, which each coupled patch has, and
    the amplitude `sensor_noise` are against the two together.

        raw = from_cortex(n_pairs=2, seed=1).signals.to_raw()

    Args:
        head: the patches and their patterns. By default the template's cortex in a sphere.
        coherence: of each pair's patches.
    """
    head, rng = head or sphere_patches(), np.random.default_rng(seed)
    n_times = round(seconds * sfreq)
    freqs = np.fft.rfftfreq(n_times, 1 / sfreq)

    def scalp(patterns: np.ndarray, spectra: np.ndarray, envelope: np.ndarray | float = 1) -> np.ndarray:
        signals = np.fft.irfft(patterns @ spectra, n_times) * envelope
        return signals / signals.std()

    # Many patches of one colour are the same to the electrodes as one source for each electrode.
    patches = head.patterns[:, rng.choice(len(head.lobes), N_BACKGROUND, replace=False)]
    colour = eeg_colour(rng, 1, freqs, alpha_power=0)
    data = scalp(np.linalg.qr(patches.T).R.T, white_spectrum(rng, len(patches), len(freqs)) * colour)
    posterior = np.flatnonzero([lobe.startswith(("occipital", "parietal")) for lobe in head.lobes])
    rhythms = white_spectrum(rng, N_ALPHA, len(freqs)) * np.exp(-((freqs - 10) ** 2) / 2)
    envelope = np.exp(0.7 * scalp(np.ones(1), white_spectrum(rng, 1, len(freqs)) * (freqs < 0.3)))
    data += np.sqrt(alpha_power) * scalp(head.patterns[:, rng.choice(posterior, N_ALPHA)], rhythms, envelope)
    data /= data.std()

    pairs = [(i, i + 1) if chain else (2 * i, 2 * i + 1) for i in range(n_pairs)]
    ends = _in_different_lobes(head, pairs[-1][1] + 1 if pairs else 0, rng)
    sources, links = white_spectrum(rng, len(ends), len(freqs)) * colour, []
    for leader, follower in pairs:
        delay = rng.uniform(*DELAYS)
        sources[follower] = following(sources[leader], sources[follower], coherence, delay * freqs)
        links.append((str(head.lobes[ends[leader]]), str(head.lobes[ends[follower]]), delay))
    for end, source in zip(ends, sources, strict=True):
        data += np.sqrt(pair_power) * scalp(head.patterns[:, [end]], source[None])
    data += sensor_noise * rng.standard_normal(data.shape)
    no_edges = np.zeros((len(data),) * 2, bool)
    return CortexSimulation(Simulation(data, sfreq, head.channels, no_edges, 0, head.positions), links)


def _in_different_lobes(head: Patches, count: int, rng: np.random.Generator) -> Sequence[int]:
    shuffled = rng.permutation(np.flatnonzero(head.inner))
    firsts = np.sort(np.unique(head.lobes[shuffled], return_index=True)[1])
    if count > len(firsts):
        raise InputError(f"{count} coupled patches need as many lobes, and this head has {len(firsts)}.")
    return rng.permutation(shuffled[firsts[:count]]).tolist()
