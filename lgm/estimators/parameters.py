"""What scikit-learn asks of an estimator's settings."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, Self, cast


class Parameters:
    """For a frozen dataclass: `get_params` and `sklearn.base.clone`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name. `deep` adds those within them, such as `trust__error_rate`."""
        return _settings(self, deep)

    def __sklearn_clone__(self) -> Self:
        return replace(cast(Any, self))


def _settings(owner: Any, deep: bool) -> dict[str, Any]:
    own = {field.name: getattr(owner, field.name) for field in fields(owner) if field.init}
    nested = [name for name, value in own.items() if deep and is_dataclass(value)]
    return own | {
        f"{name}__{key}": item for name in nested for key, item in _settings(own[name], deep).items()
    }
