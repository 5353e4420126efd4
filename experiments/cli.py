"""The `lgm` command."""

import os
import sys
import warnings

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.utils import env_override
from hydra.errors import HydraException

from .job import run_job
from .mistakes import Stop, explain
from .sweep import SweepSummary

PATHS = {
    "data.path",
    "data.root",
    "data.pattern",
    "experiment.sweep",
    "cache_dir",
    "hydra.run.dir",
    "hydra.sweep.dir",
}


def main() -> None:
    """Run the command line. A user's mistake ends in one line and status 2."""
    wants_traceback = os.environ.get("HYDRA_FULL_ERROR") == "1"
    sys.argv[1:] = map(quote_path, sys.argv[1:])
    warnings.formatwarning = lambda message, *_, **__: f"lgm: warning: {message}\n"
    command = hydra.main(config_path="pkg://lgm.conf", config_name="config", version_base="1.3")(run_job)
    try:
        # With this set, Hydra raises an error instead of printing it.
        with env_override({"HYDRA_FULL_ERROR": "1"}):
            try:
                command()
            finally:
                SweepSummary.print_pending()
    except KeyboardInterrupt:
        print("lgm: interrupted. Finished fits are cached: the same command resumes.", file=sys.stderr)
        sys.exit(130)
    except (Exception, Stop) as error:
        line = explain(error)
        if line is None or wants_traceback:
            raise
        print(f"lgm: {line}", file=sys.stderr)
        sys.exit(2)


def quote_path(argument: str) -> str:
    """Quote a path that Hydra's grammar refuses, such as `rest (1).edf` or `Müller.edf`."""
    key, _, value = argument.partition("=")
    if key not in PATHS:
        return argument
    try:
        OverridesParser.create().parse_overrides([argument])
    except HydraException:
        return f"{key}={QuotedString(value, Quote.single).with_quotes()}"
    return argument


if __name__ == "__main__":
    main()
