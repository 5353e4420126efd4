"""From a head's labels to the nodes of a network."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lgm.errors import InputError, listed
from lgm.head.lead_field import BACKGROUND
from lgm.head.parcels import Parcels

ATLASES = ("auto", "lobes", "desikan", "labels")
# The regions of Desikan et al., NeuroImage 31:968, 2006.
LOBES = {
    "frontal": (
        *("superiorfrontal", "rostralmiddlefrontal", "caudalmiddlefrontal", "frontalpole"),
        *("parsopercularis", "parsorbitalis", "parstriangularis"),
        *(
            "lateralorbitofrontal",
            "medialorbitofrontal",
            "rostralanteriorcingulate",
            "caudalanteriorcingulate",
        ),
    ),
    "central": ("precentral", "postcentral", "paracentral", "posteriorcingulate"),
    "temporal": (
        *("superiortemporal", "middletemporal", "inferiortemporal", "transversetemporal", "bankssts"),
        *("fusiform", "entorhinal", "parahippocampal", "temporalpole", "insula"),
    ),
    "parietal": ("superiorparietal", "inferiorparietal", "supramarginal", "precuneus", "isthmuscingulate"),
    "occipital": ("lateraloccipital", "cuneus", "lingual", "pericalcarine"),
}
LOBE_OF = {
    f"{region}-{side}": f"{lobe}-{side}"
    for side in ("lh", "rh")
    for lobe, regions in LOBES.items()
    for region in regions
}
# The sensor noise, as a share of the cortex's power, at which a montage's resolution is judged.
USUAL_NOISE = 0.01


@dataclass(frozen=True)
class Atlas:
    """`regions` lists the head's labels in each of the R `nodes`."""

    nodes: tuple[str, ...]
    regions: tuple[tuple[str, ...], ...] = field(repr=False)

    @classmethod
    def of(cls, name: str, parcels: Parcels, most_overlap: float) -> "Atlas":
        labels = set(parcels.labels.tolist()) - {BACKGROUND}
        if not (unknown := sorted(labels - LOBE_OF.keys())):
            order = [label for label in LOBE_OF if label in labels]
        elif name in ("lobes", "desikan"):
            raise InputError(f"atlas={name} needs Desikan and Killiany's labels, not {listed(unknown, 3)}.")
        else:
            order = [label for label in dict.fromkeys(parcels.labels.tolist()) if label in labels]
        groups = [[label] for label in order]
        if name == "lobes":
            lobes = dict.fromkeys(LOBE_OF[label] for label in order)
            groups = [[label for label in order if LOBE_OF[label] == lobe] for lobe in lobes]
        elif name == "auto":
            groups = _resolved(order, parcels, most_overlap)
        return cls(tuple(_name(group, order) for group in groups), tuple(map(tuple, groups)))

    def members(self, labels: Sequence[str] | np.ndarray) -> np.ndarray:
        """(n, R + 1) which node each label lies in. The last column is the background."""
        inside = np.column_stack([np.isin(labels, regions) for regions in self.regions])
        return np.column_stack([inside, ~inside.any(axis=1)]).astype(float)

    def positions(self, parcels: Parcels) -> np.ndarray | None:
        """(R, 3) the centre of each node."""
        weights = self.members(parcels.labels)[:, :-1].T * parcels.weights
        places = np.array([np.average(parcels.places[own > 0], 0, own[own > 0]) for own in weights])
        return places if np.isfinite(places).all() else None


def _resolved(labels: list[str], parcels: Parcels, most_overlap: float) -> list[list[str]]:
    """Merge the two regions whose patterns overlap most, until none do by over `most_overlap`.

    The overlap is the cosine between their covariances, once the cortex's own is whitened. Merging stays
    within a lobe, so that every montage has at least the lobes. It sees no data, so a study's nodes agree.
    """
    p = parcels.patterns.shape[1]
    variances, axes = np.linalg.eigh(parcels.background() + USUAL_NOISE * np.eye(p) / p)
    patterns = (axes / np.sqrt(variances)).T @ parcels.patterns
    patterns *= np.sqrt(parcels.power * parcels.weights)[:, None, None]
    own = [patterns[parcels.labels == label] for label in labels]
    flat = np.array([np.tensordot(one, one, ((0, 2), (0, 2))).ravel() for one in own])
    products, members = flat @ flat.T, np.eye(len(labels))
    rooms = np.array([LOBE_OF.get(label) or _side(label) for label in labels])
    while len(members) > 2:
        merged, room = members @ products @ members.T, rooms[members.argmax(axis=1)]
        overlap = np.triu(merged / np.sqrt(np.outer(*2 * [np.diag(merged)])) * (room == room[:, None]), 1)
        if overlap.max() <= most_overlap:
            break
        first, second = np.unravel_index(overlap.argmax(), overlap.shape)
        members[first] += members[second]
        members = np.delete(members, second, axis=0)
    return [np.array(labels)[row > 0].tolist() for row in members]


def _side(label: str) -> str:
    return found[0] if (found := re.search(r"-[lr]h$", label)) else ""


def _name(group: list[str], labels: list[str]) -> str:
    """A whole lobe has its own name, and any other group those of its regions."""
    lobe = LOBE_OF.get(group[0])
    if lobe and len(group) > 1 and group == [label for label in labels if LOBE_OF.get(label) == lobe]:
        return lobe
    side = _side(group[0])
    return "+".join(label.removesuffix(side) for label in group) + side
