"""Networks on disk: one versioned .npz of plain arrays under their own names, with the rest as JSON."""

import json
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from lgm.errors import InputError
from lgm.network.lagged import LaggedEdges
from lgm.network.models import PairModel, PrecisionModel, RegionModel
from lgm.network.uncertainty import Uncertainty
from lgm.spectra.record import Record
from lgm.trust import Trust

if TYPE_CHECKING:
    from lgm.network import Network

FORMAT_VERSION = 2
_PLAIN = ("positions", "seconds", "converged", "diagnostics")


def write(file: BinaryIO, network: "Network") -> None:
    values = {name: getattr(network, name) for name in ("channels", "band", *_PLAIN)}
    for part in (network.model, network.lags, network.uncertainty):
        values |= {entry.name: getattr(part, entry.name) for entry in fields(part)}
    values |= {"trust": vars(network.trust), "record": network.record and vars(network.record)}
    arrays: dict[str, Any] = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    rest = {name: value for name, value in values.items() if name not in arrays}
    metadata = json.dumps(rest, default=lambda value: value.tolist())
    np.savez(file, format_version=FORMAT_VERSION, metadata=metadata, **arrays)


def read(path: Path | BinaryIO) -> dict[str, Any]:
    """The arguments of `Network`."""
    values = _stored(path)

    def part(kind: Any) -> Any:
        return kind(**{entry.name: values[entry.name] for entry in fields(kind) if entry.name in values})

    record: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in (values.get("record") or {}).items()
    }
    return {name: values[name] for name in _PLAIN} | {
        "nodes": tuple(values["channels"]),
        "band": tuple(values["band"]),
        "model": part(
            PrecisionModel if "sparse" in values else RegionModel if "delays" in values else PairModel
        ),
        "lag_test": part(LaggedEdges),
        "uncertainty": part(Uncertainty),
        "record": Record(**record) if record else None,
        "trust": Trust(**values["trust"]),
    }


def _stored(path: Path | BinaryIO) -> dict[str, Any]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        version, metadata = int(arrays.pop("format_version")), json.loads(str(arrays.pop("metadata")))
    except FileNotFoundError:
        raise InputError(f"There is no network at {path}.") from None
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a network saved by lgm, or it is damaged.") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}; this lgm reads up to {FORMAT_VERSION}. Upgrade lgm."
        )
    return _with_model_facts(arrays | metadata)


def _with_model_facts(values: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept two facts of the model in `diagnostics`."""
    said = values["diagnostics"]
    facts = {name: said[name] for name in ("fits_hidden", "penalty_limit") if name in said}
    return facts | values
