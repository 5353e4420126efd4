"""Named sets of channels or regions, such as `frontal`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from lgm.head.atlas import LOBE_OF
from lgm.recordings.electrodes import electrode_names

# The rows of the 10-05 system, by the letters before an electrode's number.
ROWS = {
    "frontal": ("Fp", "AFp", "AF", "AFF", "F"),
    "central": ("FFC", "FC", "FCC", "C", "CCP", "CP"),
    "temporal": ("FFT", "FT", "FTT", "T", "TTP", "TP", "TPP"),
    "parietal": ("CPP", "P", "PPO"),
    "occipital": ("PO", "POO", "O", "OI", "I"),
}
BUILT_IN = (*ROWS, "left", "right", "all")


def members(name: str, nodes: Sequence[str], own_sets: Mapping[str, Sequence[str]]) -> np.ndarray:
    """(n,) bool: the nodes in one of `own_sets`, in a built-in set, or of that very name."""
    listed = own_sets.get(name, [name])
    wanted = {text.casefold() for one in listed for text in (one, *electrode_names([one])) if text}
    return np.array([not wanted.isdisjoint(_names_of(node)) for node in nodes])


def _names_of(node: str) -> set[str]:
    names = {"all", node.casefold()}
    if side := re.search("-([lr])h$", node):
        lobe = LOBE_OF.get(re.sub(r"\+.*(?=-[lr]h$)", "", node), node)  # merged regions share their lobe
        names |= {lobe, lobe[:-3], {"l": "left", "r": "right"}[side[1]]}
    elif electrode := re.fullmatch(r"([A-Za-z]+?)(z|\d+)h?", electrode_names([node])[0] or ""):
        row, number = electrode.groups()
        names |= {lobe for lobe, rows in ROWS.items() if row in rows}
        names |= set() if number == "z" else {"left" if int(number) % 2 else "right"}
    return names
