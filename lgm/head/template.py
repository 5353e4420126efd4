"""The template head: fsaverage's cortex, at any electrodes. scripts/make_template.py computed it."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from mne.transforms import apply_trans
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from lgm.head.lead_field import LeadField
from lgm.recordings.electrodes import outward, standard_positions

# The centres of the eyeballs, in metres in fsaverage's frame.
EYES = np.array([[-0.033, 0.058, -0.036], [0.033, 0.058, -0.036]])
# An electrode this far from the place of its name is not that electrode, as BioSemi's C3 is not.
MISNAMED = 0.04
# In radians. The template says nothing of the face and the neck, this far from its own electrodes.
UNCOVERED = 0.3


@cache
def stored() -> dict[str, np.ndarray]:
    with files("lgm.head").joinpath("template.npz").open("rb") as file:
        return dict(np.load(file))


def cortex_places() -> np.ndarray:
    """(n, 3) the template's sources, in MNE's head frame."""
    return apply_trans(stored()["mri_to_head"], stored()["places"].astype(float))


def template(channels: Sequence[str], positions: np.ndarray) -> LeadField:
    """The lead field at these electrodes, less any that lie off the scalp.

    One with a standard name takes that name's place. Any other goes where its direction from the centre of
    the head meets the template's scalp.
    """
    head, standard = stored(), standard_positions()
    places = head["electrode_places"].astype(float)
    in_head = apply_trans(head["mri_to_head"], places)
    known, wanted = outward(in_head), outward(positions)
    rows = {name: row for row, name in enumerate(head["electrodes"])}
    named = {
        i: rows[name]
        for i, name in enumerate(channels)
        if name in rows and np.linalg.norm(positions[i] - standard[name]) < MISNAMED
    }
    if 2 * len(named) > len(channels):
        wanted[list(named)] = known[list(named.values())]
    covered = cdist(wanted, known).min(axis=1) < UNCOVERED

    by_electrode = np.hstack([head["patterns"], _eye_patterns(places)])
    values = RBFInterpolator(known, by_electrode, smoothing=1e-6)(wanted[covered])
    patterns, eyes = np.split(values, [head["patterns"].shape[1]], axis=1)
    gain = (patterns @ head["loadings"].astype(float)).reshape(len(patterns), -1, 3)
    kept = np.compress(covered, channels).tolist()
    return LeadField(gain, kept, head["labels"].tolist(), cortex_places(), eyes=eyes)


def _eye_patterns(places: np.ndarray) -> np.ndarray:
    """(p, 3) the potential of both eyes turning together. No skull dims it: it is a bare dipole's."""
    offsets = places[:, None] - EYES
    return np.sum(offsets / np.linalg.norm(offsets, axis=2, keepdims=True) ** 3, axis=1)
