"""The checks that the Bayesian estimators' settings share."""

from numbers import Integral
from typing import Any

from lgm.errors import InputError

LEAST = {"draws": 10, "warmup": 0, "chains": 1, "seed": 0}


def check_settings(estimator: Any, **least: int) -> None:
    """`least` names its own whole-number settings, with their lowest values."""
    if estimator.inference not in ("svi", "nuts"):
        raise InputError(f"inference must be svi or nuts, not {estimator.inference!r}.")
    for name, lowest in (LEAST | least | ({} if estimator.max_hidden is None else {"max_hidden": 0})).items():
        if not isinstance(value := getattr(estimator, name), Integral) or int(value) < lowest:
            raise InputError(f"{name} must be a whole number of at least {lowest}, not {value!r}.")
