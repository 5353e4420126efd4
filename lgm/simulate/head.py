"""How dipoles in MNE's spherical head show at the electrodes."""

from dataclasses import dataclass
from functools import lru_cache

import mne
import numpy as np

from lgm.errors import InputError
from lgm.head.template import template
from lgm.recordings.electrodes import outward
from lgm.simulate.simulation import TEN_TWENTY

POOL_SIZE = 2000
RADIUS = 0.09
# Distances from the centre, as shares of the scalp's radius. The brain ends at 0.9.
CORTEX, SHALLOW, DEEP = (0.5, 0.85), 0.82, (0.1, 0.4)
MONTAGES = {19: "colin27_1020", 16: "biosemi16", 32: "biosemi32", 64: "biosemi64", 128: "biosemi128"}


@dataclass(frozen=True, eq=False)
class DipolePools:
    """Scalp patterns (p, dipoles) of dipoles of unit moment.

    Attributes:
        cortical: a pool at random places and angles in the upper part of the brain.
        deep: a pool near the centre.
        shallow: one radial dipole under each electrode.
    """

    cortical: np.ndarray
    deep: np.ndarray
    shallow: np.ndarray


def electrode_positions(channels: tuple[str, ...], montage: str = "colin27_1005") -> np.ndarray:
    """(p, 3) in MNE's head frame."""
    info = mne.create_info(list(channels), 100.0, "eeg")
    try:
        info.set_montage(montage, match_case=False, verbose="error")
    except ValueError as error:
        raise InputError(
            f"Give positions: not all of {', '.join(channels)} are standard electrodes."
        ) from error
    return np.array([channel["loc"][:3] for channel in info["chs"]])


def lead_fields(positions: np.ndarray) -> DipolePools:
    return _lead_fields(tuple(positions.ravel()))


@lru_cache(maxsize=4)
def _lead_fields(coordinates: tuple[float, ...]) -> DipolePools:
    positions = np.reshape(coordinates, (-1, 3))
    radial = outward(positions)

    rng = np.random.default_rng(0)
    places, angles = rng.standard_normal((2, 2 * POOL_SIZE, 3))
    places /= np.linalg.norm(places, axis=1, keepdims=True)
    angles /= np.linalg.norm(angles, axis=1, keepdims=True)
    places[:, 2] *= np.where(places[:, 2] < -0.3, -1, 1)
    depths = np.concatenate([rng.uniform(*CORTEX, POOL_SIZE), rng.uniform(*DEEP, POOL_SIZE)])
    places = np.vstack([depths[:, None] * places, SHALLOW * radial])
    gain = sphere_gain(positions, places, np.vstack([angles, radial]))
    return DipolePools(*np.split(gain, [POOL_SIZE, 2 * POOL_SIZE], axis=1))


def sphere_gain(positions: np.ndarray, places: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """(p, n) of dipoles at `places` (n, 3) in the unit sphere, pointing along `angles` (n, 3)."""
    names = [str(i) for i in range(len(positions))]
    info = mne.create_info(names, 100.0, "eeg")
    with mne.use_log_level("error"):
        on_scalp = dict(zip(names, RADIUS * outward(positions), strict=True))
        info.set_montage(mne.channels.make_dig_montage(on_scalp, coord_frame="head"))
        sphere = mne.make_sphere_model((0, 0, 0), RADIUS)
        sources = mne.setup_volume_source_space(pos={"rr": RADIUS * places, "nn": angles})
        forward = mne.make_forward_solution(info, None, sources, sphere, meg=False)
    return np.einsum("pdk,dk->pd", forward["sol"]["data"].reshape(len(names), -1, 3), angles)


def montage_of(n_channels: int) -> tuple[tuple[str, ...], np.ndarray]:
    """The names and positions of a usual cap of this size."""
    if n_channels not in MONTAGES:
        raise InputError(f"The head has montages of {', '.join(map(str, sorted(MONTAGES)))} channels only.")
    montage = MONTAGES[n_channels]
    channels = TEN_TWENTY if n_channels == 19 else tuple(mne.channels.make_standard_montage(montage).ch_names)
    return channels, electrode_positions(channels, montage)


def template_fields(positions: np.ndarray) -> DipolePools:
    """The same pools in the template's cortex. An electrode's own dipole is the one that it sees best."""
    head = template([str(row) for row in range(len(positions))], positions)
    gain, electrodes = head.gain - head.gain.mean(axis=0), np.arange(len(positions))
    sizes, rng = np.linalg.norm(gain, axis=2), np.random.default_rng(0)
    own = gain[:, sizes.argmax(axis=1)]
    angles = own[electrodes, electrodes]
    shallow = np.einsum("pdk,dk->pd", own, angles / np.sum(angles**2, axis=1, keepdims=True))
    faintest_first = np.argsort(sizes.max(axis=0))
    cortical, deep = (
        np.einsum("pdk,dk->pd", gain[:, rng.choice(places, POOL_SIZE)], rng.standard_normal((POOL_SIZE, 3)))
        for places in (faintest_first, faintest_first[: len(faintest_first) // 4])
    )
    return DipolePools(cortical, deep, shallow)
