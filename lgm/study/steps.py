"""The steps of a study as plain data, so that a saved study needs none of the classes that made it."""

import dataclasses
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any


@dataclass(frozen=True)
class Step:
    """An object's class, and its settings where it is a dataclass."""

    module: str
    name: str
    settings: dict[str, Any]

    @classmethod
    def of(cls, step: object) -> "Step":
        fields = dataclasses.fields(step) if dataclasses.is_dataclass(step) else ()
        settings = {field.name: _plain(getattr(step, field.name)) for field in fields if field.repr}
        return cls(type(step).__module__, type(step).__name__, settings)

    @property
    def builtin(self) -> str | None:
        """The name, if the class is lgm's own. Nothing is known of a user's, whatever it is called."""
        return self.name if self.module.startswith("lgm.") else None

    def __getitem__(self, setting: str) -> Any:
        return self.settings[setting]

    def __str__(self) -> str:
        given = [f"{name} = {value}" for name, value in self.settings.items() if value is not None]
        return self.name + (f" ({', '.join(given)})" if given else "")


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return Step.of(value)
    if isinstance(value, partial):
        return f"{_plain(value.func)} {value.keywords or ''}".strip()
    if isinstance(value, type | FunctionType):  # whose own text holds an address in memory
        return value.__name__
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return value if value is None or isinstance(value, str | int | float) else str(value)
