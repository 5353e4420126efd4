"""What the measuring scripts share: running cases on every core, and printing the manual's tables."""

import argparse
import contextlib
import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

BROAD = {"broad": (4.0, 30.0)}
COHORT = "ds004504/sub-*/eeg/*.edf"
REAL = (COHORT, "eegmmidb/*.edf", "eegmat/*.edf", "eyes/*.edf")
Row = tuple[str, ...]
Part = Callable[..., Iterator[Row]]


def each(work: Callable[..., Any], cases: Iterable[Any]) -> list[Any]:
    return Parallel(n_jobs=-1)(delayed(_quietly)(work, case) for case in cases)


def _quietly(work: Callable[..., Any], case: Any) -> Any:
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
        mne.use_log_level("error"),
    ):
        return work(case)


def head_like(n_channels: int, seconds: float, seed: int) -> mne.io.RawArray:
    from lgm.simulate import from_dipoles

    places = mne.channels.make_standard_montage(f"biosemi{n_channels}").get_positions()["ch_pos"]
    positions = np.array(list(places.values()))
    return from_dipoles(positions, seconds=seconds, seed=seed, n_background=1000, sensor_noise=0.3).to_raw()


def parser_of(description: str | None, parts: Sequence[Part]) -> argparse.ArgumentParser:
    """For `script DATA [part ...]`."""
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder that holds ds004504, eegmat, eegmmidb and eyes")
    parser.add_argument("parts", nargs="*", default=names, help=", ".join(names))
    return parser


def run_parts(parts: Sequence[Part], arguments: argparse.Namespace, *more: Any) -> None:
    """Print the rows of the parts that were asked for. Each is called with the data's folder and `more`."""
    by_name = {part.__name__: part for part in parts}
    for name in arguments.parts:
        for row in by_name[name](arguments.data, *more):
            _print_row(row)


def show(table: pd.DataFrame, decimals: int = 3) -> None:
    cells = table.round(decimals).reset_index().astype(object).where(lambda x: x.notna(), "")
    for row in (cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()):
        _print_row(row)
    print()


def _print_row(cells: Iterable[Any]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
