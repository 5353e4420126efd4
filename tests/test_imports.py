"""Imports point one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import lgm

ROOT = Path(lgm.__file__).parent


def imported(node):
    """The modules of lgm that running this code imports, inside functions too."""
    if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("lgm."):
        yield node.module.removeprefix("lgm.")
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): set(imported(ast.parse(path.read_bytes())))
    for path in ROOT.rglob("*.py")
}


def rooms():
    used = {}
    for module, others in MODULES.items():
        room = module.split(".")[0]
        used.setdefault(room, set()).update({other.split(".")[0] for other in others} - {room})
    return used


def test_no_module_and_no_room_is_part_of_a_cycle():
    TopologicalSorter(MODULES).prepare()
    order = list(TopologicalSorter(rooms()).static_order())
    road = ["recordings", "spectra", "network", "estimators", "study", "evaluation", "report"]
    assert sorted(road, key=order.index) == road


def test_the_solver_knows_no_eeg():
    assert rooms()["solver"] <= {"errors", "devices"}
