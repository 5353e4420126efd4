"""Networks on disk: one versioned .npz of plain arrays, with the other fields as JSON."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lgm.errors import InputError
from lgm.files import atomic_path

FORMAT_VERSION = 2


def write_fields(path: Path, fields: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    rest = {name: value for name, value in fields.items() if name not in arrays}
    metadata = json.dumps(rest, default=lambda value: value.tolist())
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, format_version=FORMAT_VERSION, metadata=metadata, **arrays)


def read_fields(path: Path) -> dict[str, Any]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            fields = dict(stored)
        version, metadata = int(fields.pop("format_version")), json.loads(str(fields.pop("metadata")))
    except FileNotFoundError:
        raise InputError(f"There is no network at {path}.") from None
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a network saved by lgm, or it is damaged.") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}; this lgm reads up to {FORMAT_VERSION}. Upgrade lgm."
        )
    return fields | metadata
