"""A study on disk: one versioned zip file. It holds no pickle, so opening one runs no code.

study.json is the study's fields as a tree. Arrays and networks are members of their own, and the networks
have the format of `Network.save`.
"""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.files import atomic_path
from lgm.network import Network, storage
from lgm.spectra import BandSummary
from lgm.study.shelf import Shelf, as_sequence

FORMAT_VERSION = 1
FILE = "study.zip"
_TREE = "study.json"


def write(folder: Path, study: Any) -> None:
    with atomic_path(folder / FILE) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        tree = {"format_version": FORMAT_VERSION, "study": _encode(study, archive)}
        archive.writestr(_TREE, json.dumps(tree), zipfile.ZIP_DEFLATED)


def read(path: Path, kinds: Mapping[str, type]) -> Any:
    """`path` is the file or its folder, and `kinds` are the dataclasses that it may hold, by name."""
    path = path / FILE if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"There is no saved study at {path}. Give the folder of a finished run.")
    try:
        with zipfile.ZipFile(path) as archive:
            tree = json.loads(archive.read(_TREE))
            if (version := tree["format_version"]) <= FORMAT_VERSION:
                return _decode(tree["study"], archive, kinds, Shelf())
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a study saved by lgm, or it is damaged.") from error
    raise InputError(
        f"{path} has format version {version}; this lgm reads up to {FORMAT_VERSION}. Upgrade lgm."
    )


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    """What JSON lacks becomes {kind: content}."""
    if isinstance(value, Network | np.ndarray):
        content, number = io.BytesIO(), len(archive.filelist)
        if isinstance(value, Network):
            kind, name = "network", f"networks/{number}.npz"
            storage.write(content, value)
        else:
            kind, name = "array", f"arrays/{number}.npy"
            np.save(content, value, allow_pickle=False)
        archive.writestr(name, content.getvalue())
        return {kind: name}
    if isinstance(value, pd.DataFrame):
        cells = value.astype(object).where(value.notna(), None)
        columns = [[name, str(value[name].dtype), list(cells[name])] for name in value]
        return {"table": _encode(columns, archive)}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        items = [_encode(item, archive) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if is_dataclass(value):
        kept = (field.name for field in fields(value) if field.metadata.get("saved", True))
        return {type(value).__name__: {name: _encode(getattr(value, name), archive) for name in kept}}
    if isinstance(value, dict):
        return {"dict": {name: _encode(item, archive) for name, item in value.items()}}
    value = value.item() if isinstance(value, np.generic) else value
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _decode(value: Any, archive: zipfile.ZipFile, kinds: Mapping[str, type], shelf: Shelf) -> Any:
    if isinstance(value, list):
        items = (_decode(item, archive, kinds, shelf) for item in value)
        return as_sequence(shelf.put(one) if isinstance(one, Network | BandSummary) else one for one in items)
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind == "network":
        return Network(**storage.read(io.BytesIO(archive.read(content))))
    if kind == "array":
        return np.load(io.BytesIO(archive.read(content)), allow_pickle=False)
    if kind == "table":
        return pd.DataFrame({name: pd.Series(cells, dtype=dtype) for name, dtype, cells in content})
    if kind == "tuple":
        return tuple(_decode(content, archive, kinds, shelf))
    named = {name: _decode(item, archive, kinds, shelf) for name, item in content.items()}
    return named if kind == "dict" else kinds[kind](**named)
