"""The configuration that comes with lgm, as against what a user adds or changes."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

FOLDER = Path(str(files("lgm.conf")))


@cache
def _read(name: str) -> dict[str, Any]:
    content: Any = OmegaConf.to_container(OmegaConf.load(FOLDER / f"{name}.yaml"))
    return content


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (FOLDER / group).glob("*.yaml"))


def names(group: str | None = None) -> set[str]:
    """The settings that any option of a group has; without a group, the top-level settings and the groups."""
    if group is None:
        return _read("config").keys() - {"defaults"} | default_choices().keys()
    return {name for option in options(group) for name in _read(f"{group}/{option}")} - {"defaults"}


def default_choices(preset: str | None = None) -> dict[str, str | None]:
    """The option of each group that a user gets without asking, under a shipped preset if one is named."""
    entries = _read("config")["defaults"] + _preset(preset).get("defaults", [])
    return {
        group.removeprefix("override /"): option
        for entry in entries
        if isinstance(entry, dict)
        for group, option in entry.items()
        if "hydra/" not in group
    }


def settings(choices: Mapping[str, str | None]) -> dict[str, Any]:
    """The values of these choices, by dotted key. A user's own option is set against the default one."""
    config = dict(_read("config"))
    for group, default in default_choices().items():
        if default is not None:
            option = choices.get(group) if choices.get(group) in options(group) else default
            own = _read(f"{group}/{option}")
            bases = [_read(f"{group}/{base}") for base in own.get("defaults", []) if base != "_self_"]
            config[group] = {key: value for part in (*bases, own) for key, value in part.items()}
    return dict(leaves(config)) | dict(leaves(_preset(choices.get("preset"))))


def leaves(config: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is not a mapping of further ones, under its dotted key."""
    for name, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _preset(name: str | None) -> dict[str, Any]:
    return _read(f"preset/{name}") if name in options("preset") else {}
