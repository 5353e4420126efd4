"""What makes two estimators the same: their settings and their code.

joblib.hash sees a class by its name alone, and so would serve the old fits of an edited plug-in.
"""

import ast
import hashlib
import importlib.util
import inspect
import pickle
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

_LGM = Path(__file__).parents[1]
_THE_COMMAND = ("experiments", "conf")
# These come before the spectra, which are hashed by content, or after the networks.
_NO_PART_OF_A_FIT = {
    "recordings",
    "simulate",
    "study",
    "evaluation",
    "report",
    "drawing",
    *_THE_COMMAND,
}
_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def estimator_digest(estimator: object) -> str | None:
    """A hash of the settings (but `device`) and the source. None if they cannot all be found."""
    owners: list[Any] = []
    try:
        digest = hashlib.sha256(repr(_describe(estimator, owners)).encode())
        for path in sorted(_source_files(type(estimator), owners)):
            digest.update(path.read_bytes())
    except (OSError, TypeError, AttributeError, RecursionError, SyntaxError, pickle.PicklingError):
        return None
    return digest.hexdigest()


@cache
def package_digest() -> str:
    """A hash of the library's source, by which two machines can tell that they run the same."""
    paths = (
        path for path in sorted(_LGM.rglob("*.py")) if path.relative_to(_LGM).parts[0] not in _THE_COMMAND
    )
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()


def _describe(value: Any, owners: list[Any]) -> Any:
    """Plain nested values that stand for a setting. The classes and functions met are added to `owners`."""
    describe = partial(_describe, owners=owners)
    if value is None or isinstance(value, str | bytes | int | float | complex | Path):
        return value
    if isinstance(value, Mapping):
        return sorted((repr(key), describe(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(describe(item)) for item in value)
    if hasattr(value, "tolist") and not isinstance(value, type):  # arrays and tensors
        return value.tolist()
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, describe(value.co_consts)
    if isinstance(value, FunctionType):
        owners.append(value)
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return describe([value.__qualname__, value.__code__, value.__defaults__, enclosed])
    if isinstance(value, type):
        owners.extend(value.__mro__)
        # The code in memory counts too: the file may have been edited since it was imported.
        methods = [item.__code__ for item in vars(value).values() if isinstance(item, FunctionType)]
        return value.__module__, value.__qualname__, describe(methods)
    if is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in fields(value)} | getattr(
            value, "__dict__", {}
        )
    elif hasattr(value, "__dict__") and not inspect.isroutine(value):
        state = vars(value)
    else:
        return pickle.dumps(value)
    return describe([type(value), {name: item for name, item in state.items() if name != "device"}])


def _source_files(estimator_class: type, owners: list[Any]) -> set[Path]:
    """lgm's fitting code, the estimator's own package, and the user's modules that these import."""
    files = {path for path in _LGM.rglob("*.py") if path.relative_to(_LGM).parts[0] not in _NO_PART_OF_A_FIT}
    files.add(_LGM / "head" / "template.npz")
    modules = {sys.modules.get(owner.__module__) for owner in owners}
    paths = [Path(path) for module in modules if (path := getattr(module, "__file__", None))]
    pending = [path for path in paths if not _is_library(path)]
    pending.append(Path(inspect.getfile(estimator_class)))  # a class typed into a notebook has no file
    while pending:
        path = pending.pop()
        if path not in files and not path.is_relative_to(_LGM):
            files.add(path)
            pending += [*_package_files(path), *_imported_files(path)]
    return files


def _is_library(path: Path) -> bool:
    return "site-packages" in path.parts or any(path.is_relative_to(folder) for folder in _LIBRARIES)


def _package_files(path: Path) -> list[Path]:
    """Every module of the package that this file is in, if it is in one."""
    root = path
    while (root.parent / "__init__.py").exists():
        root = root.parent
    return list(root.rglob("*.py")) if root != path else []


def _imported_files(path: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            yield from (found for found in _module_files(name) if not _is_library(found))


def _module_files(name: str) -> list[Path]:
    """Where a module's source is, found without importing it."""
    top, *rest = name.split(".")
    spec = None if top == "__main__" else importlib.util.find_spec(top)
    if spec is None:
        return []
    inner = [Path(folder, *rest) for folder in spec.submodule_search_locations or ()]
    candidates = [
        Path(spec.origin or ""),
        *(p.with_suffix(".py") for p in inner),
        *(p / "__init__.py" for p in inner),
    ]
    return [path for path in candidates if path.suffix == ".py" and path.is_file()]
