"""What lgm raises and warns about."""


class InputError(ValueError):
    """Input that lgm cannot use. The message names the cause and, where there is one, the remedy."""


class ConvergenceWarning(UserWarning):
    """A fit stopped before it met its tolerance."""
