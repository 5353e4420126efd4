"""Which errors are the user's to mend, and how to say so in one line."""

import difflib
import re

from hydra.errors import HydraException, InstantiationException, MissingConfigException
from hydra.errors import OverrideParseException as ParseError
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from lgm.errors import InputError

from . import shipped


class Stop(BaseException):
    """Carries a mistake, as its cause, past Hydra, which would print a line of its own for an Exception."""


def explain(error: BaseException) -> str | None:
    """One line that names a user's mistake, or None for a fault that deserves its traceback."""
    if isinstance(error, InstantiationException | Stop) and error.__cause__ is not None:
        return explain(error.__cause__) or _flatten(str(error))
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} is needed: add {error.full_key}=... to the command."
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        return f"there is no {group}={choice}. Choose from: {', '.join(error.options)}."
    if isinstance(error, ParseError):
        return (
            f"cannot read the override {error.override!r}. Write key=value, and quote a value that holds "
            "brackets, commas or other signs twice: \"design.covariates=['Größe']\"."
        )
    if isinstance(error, HydraException):
        return _explain_override(str(error))
    if isinstance(error, InputError | OmegaConfBaseException | YAMLError | OSError):
        return _flatten(str(error))
    return None


def check_switch(key: str, value: object) -> None:
    """Any other word, even "no", would count as true."""
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {value!r}.")


def _explain_override(message: str) -> str:
    if unknown := re.match(r"Could not override '(.+?)'\.\s+To append to your config", message):
        key = unknown[1]
        return f"there is no setting {key}.{suggest(key)} --help lists the settings; +{key}=... adds one."
    if several := re.match(r"Ambiguous value for argument '(.+)'", message):
        return (
            f"{several[1]} gives several values. Add -m to sweep over them, or write a list as key=[a,b]. "
            "Quote a comma in a name twice: \"key='Smith, J'\"."
        )
    return _flatten(message.split("Config search path:")[0])


def suggest(key: str) -> str:
    """The built-in setting that the user may have meant, with the choice that has it."""
    settings: dict[str, str] = {}
    for path in sorted(shipped.FOLDER.glob("*/*.yaml")):
        group = path.parent.name
        needs = "" if path.stem == "default" else f" (with {group}={path.stem})"
        for name in map(str, OmegaConf.load(path)):
            settings.setdefault(f"{group}.{name}", needs)
        settings[group] = ""
    settings |= dict.fromkeys(shipped.names(), "")
    settings |= {name: "" for name in shipped.settings({}) if name.startswith("trust.")}
    same_name = [known for known in settings if known.split(".")[-1] == key.split(".")[-1]]
    close = difflib.get_close_matches(key, same_name or settings, n=1, cutoff=0 if same_name else 0.8)
    return f" Did you mean {close[0]}{settings[close[0]]}?" if close else ""


def _flatten(message: str) -> str:
    return " ".join(re.sub(r"\n\s*(object_type|reference_type)=.*", "", message).split())
