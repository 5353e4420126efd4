"""What lgm raises and warns about."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that lgm cannot use. The message names the cause and, where there is one, the remedy.

        raise lgm.InputError("It needs phases.")

    In an estimator, that declines the recording.
    """


class InvalidFitError(InputError):
    """What an estimator returned is no model. The fault is the estimator's, and not the recording's."""


class FitError(RuntimeError):
    """A step of a study broke on a recording. The real error is its cause."""


class ConvergenceWarning(UserWarning):
    """A fit stopped before it met its tolerance.

        warnings.simplefilter("error", lgm.ConvergenceWarning)

    Otherwise the result is returned, with `converged` false.
    """


def listed(names: Iterable[str], limit: int = 10) -> str:
    """Names for a message, which a long list must not drown."""
    names = list(names)
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
