"""Overrides that mean what was typed, where Hydra's grammar would refuse them or read something else."""

import re
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

PATHS = {
    "data.path",
    "data.root",
    "experiment.sweep",
    "experiment.study",
    "cache_dir",
    "hydra.run.dir",
    "hydra.sweep.dir",
}
# Names that may look like numbers: to Hydra, 2024_01 is 202401 and 1.10 is 1.1.
NAMES = {"data.pattern", "data.group", "data.derivatives", "data.proc", "data.desc", "preprocess.annotation"}
NAMES |= {"data.task", "data.session", "data.subjects", "design.group", "design.condition", "design.by"}
NAMES |= {"logger.name", "logger.group", "logger.project"}
_OVERRIDE = re.compile(r"(\+{0,2}([\w.]+))=(.+)", re.DOTALL)


def as_typed(argument: str) -> str:
    """`argument`, with its value quoted where it is text. Lists, mappings and sweeps stay what they are."""
    if not (match := _OVERRIDE.fullmatch(argument)):
        return argument
    start, key, value = match.groups()
    if key in PATHS and "," in value and Path(value).expanduser().exists():
        return f"{start}={_quoted(value)}"
    if value.startswith(("'", '"')) or (value.startswith(("[", "{")) and key not in {*PATHS, "data.pattern"}):
        return argument
    if value.startswith("[") and _read(value) is not _REFUSED:
        return argument
    is_sweep = "," in value and not re.search(r"[(\[{]", value)
    parts = value.split(",") if is_sweep else [value]
    return f"{start}={','.join(_as_text(part, key in PATHS | NAMES) for part in parts)}"


_REFUSED = object()


def _as_text(value: str, is_name: bool) -> str:
    read = _read(value)
    is_misread = is_name and type(read) in (int, float, dict)
    return _quoted(value.strip()) if read is _REFUSED or is_misread else value


def _read(value: str) -> object:
    try:
        return OverridesParser.create().parse_override(f"key={value}").value()
    except HydraException:
        return _REFUSED


def _quoted(value: str) -> str:
    return QuotedString(value, Quote.single).with_quotes()
