"""A job's folder, which never holds the results of two runs side by side."""

import json
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from lgm.files import atomic_path, safe_name, write_csv, write_text

from .context import Results
from .sweep import EARLIER, RECORD, TRACEBACK

# A finished run's record lists its tables. Any other may have written these.
TABLES = (
    "subjects",
    "edges",
    "quality",
    "excluded",
    "null_edges",
    "people",
    "tests",
    "nodes",
    "edge_tests",
    "comparison",
    "scores",
    "leaderboard",
    "region_edges",
    "region_tests",
    "region_recovery",
)
OUTPUTS = (
    RECORD,
    TRACEBACK,
    "metrics.json",
    "report.html",
    "figures",
    "networks",
    "regions",
    "study.zip",
    "recovery.csv",
)


def set_aside_earlier_run(folder: Path) -> None:
    """Move what an earlier run wrote to earlier-1, earlier-2 and so on. Other files stay."""
    if not (folder / RECORD).is_file():
        return
    tables = json.loads((folder / RECORD).read_text("utf-8")).get("tables", TABLES)
    aside = next(path for n in count(1) if not (path := folder / f"{EARLIER}{n}").exists())
    aside.mkdir()
    # The record goes last, so that an interrupted move is taken up again.
    for name in (*(f"{table}.csv" for table in tables), *OUTPUTS[::-1]):
        if (folder / name).exists():
            (folder / name).rename(aside / name)


def write_results(results: Results, metrics: Mapping[str, Any], folder: Path) -> dict[str, Path]:
    """Returns the paths of the figures."""
    for name, table in results.tables.items():
        write_csv(folder / f"{name}.csv", table)
    if study := results.study:
        study.save(folder)
        for kind in ("networks", "regions"):
            for band, networks in getattr(study, kind).items():
                for recording, network in zip(study.recordings["recording"], networks, strict=True):
                    network.save(folder / kind / f"{safe_name(recording)}.{safe_name(band)}.npz")
    write_json(folder / "metrics.json", metrics)
    if results.page:
        write_text(folder / "report.html", results.page)
    for name, picture in results.figures.items():
        for suffix, content in (("png", picture.png), ("pdf", picture.pdf)):
            with atomic_path(folder / "figures" / f"{name}.{suffix}") as temporary:
                temporary.write_bytes(content)
    return {name: folder / "figures" / f"{name}.png" for name in results.figures}


def write_json(path: Path, values: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(values, indent=1, allow_nan=False) + "\n")
