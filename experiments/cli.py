"""The `lgm` command."""

import os
import signal
import sys
import warnings

import hydra
from hydra.core.utils import env_override

from .job import run_job
from .mistakes import Stop, explain
from .sweep import SweepSummary
from .typed import as_typed


class Terminated(KeyboardInterrupt):
    """SIGTERM, which a scheduler sends, ends a job as Ctrl-C does."""


def main() -> None:
    """Run the command line. A user's mistake ends in one line and status 2."""
    wants_traceback = os.environ.get("HYDRA_FULL_ERROR") == "1"
    sys.argv[1:] = map(as_typed, sys.argv[1:])
    signal.signal(signal.SIGTERM, _interrupt)
    warnings.formatwarning = lambda message, *_, **__: f"lgm: warning: {message}\n"
    command = hydra.main(config_path="pkg://lgm.conf", config_name="config", version_base="1.3")(run_job)
    try:
        # With this set, Hydra raises an error instead of printing it.
        with env_override({"HYDRA_FULL_ERROR": "1"}):
            try:
                command()
            finally:
                # A job that failed must not cost the others their leaderboard.
                if (ranking := SweepSummary.finish_pending()) and not isinstance(
                    sys.exception(), KeyboardInterrupt
                ):
                    sys.argv[1:] = ranking
                    command()
    except KeyboardInterrupt as interrupt:
        print("lgm: interrupted. Finished fits are cached: the same command resumes.", file=sys.stderr)
        sys.exit(128 + (signal.SIGTERM if isinstance(interrupt, Terminated) else signal.SIGINT))
    except (Exception, Stop) as error:
        line = explain(error)
        if line is None or wants_traceback:
            raise
        print(f"lgm: {line}", file=sys.stderr)
        sys.exit(2)


def _interrupt(*_: object) -> None:
    raise Terminated


if __name__ == "__main__":
    main()
