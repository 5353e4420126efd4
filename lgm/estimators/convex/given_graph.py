"""A whole Network for someone who has only a graph."""

from dataclasses import replace
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from lgm.errors import InvalidFitError
from lgm.estimators.convex.likelihood import Ranks
from lgm.estimators.convex.refit import Refitter
from lgm.estimators.convex.task import Task
from lgm.network import Network
from lgm.network.models import PrecisionModel
from lgm.spectra import Spectra
from lgm.threads import single_threaded
from lgm.trust import Trust

# Against a unit diagonal. It keeps the first guess finite where the spectra are singular.
START_RIDGE = 0.1


@single_threaded()
def network_from_graph(
    spectra: Spectra,
    graph: ArrayLike,
    *,
    n_hidden: int | None = None,
    strengths: ArrayLike | None = None,
    trust: Trust | None = None,
) -> Network:
    """The likeliest network with exactly these edges, so that it has a K and a held-out likelihood.

        net = lgm.network_from_graph(spectra, scores > 0.3, strengths=scores)

    This is covariance selection (Dempster, Biometrics 28:157, 1972), by the default rule's refit.

    Args:
        graph: (p, p) symmetric, true or not zero at the edges. Its diagonal is ignored. If it holds other
            numbers than 0 and 1, their sizes are also the `strengths`.
        n_hidden: how many hidden variables to fit beside it. None for a model without any.
        strengths: (p, p) of every pair, for the group tests. By default they come from the fit.
        trust: for the lagged test.
    """
    p = len(spectra.channels)
    given = _pair_matrix(graph, "graph", p)
    if strengths is None and not np.isin(given, (0, 1)).all():
        strengths = given
    most = spectra.subspace.basis.shape[1] - 1
    if n_hidden is not None and not (isinstance(n_hidden, Integral) and 0 <= n_hidden <= most):
        raise InvalidFitError(f"n_hidden must be None or a whole number from 0 to {most}, not {n_hidden!r}.")
    task = Task(spectra, n_hidden is not None, trust or Trust(), tol=0, device="cpu")
    blocks, identity = task.blocks, np.eye(p)
    start = np.linalg.inv(blocks.matrices + START_RIDGE * identity) * identity
    fit = Refitter(blocks, start).fit(given != 0, Ranks((n_hidden or 0) + blocks.n_references), start)
    network = task.from_refit(
        fit, True, {"penalty_limit": None, "given_strengths": strengths is not None}, count_all=True
    )
    if strengths is None:
        return network
    assert isinstance(network.model, PrecisionModel)
    return replace(network, model=replace(network.model, strengths=_pair_matrix(strengths, "strengths", p)))


def _pair_matrix(values: ArrayLike, name: str, p: int) -> np.ndarray:
    """The sizes of `values` off the diagonal."""
    if np.shape(values) != (p, p):
        raise InvalidFitError(f"The {name} must be ({p}, {p}) like the channels, not {np.shape(values)}.")
    sizes = np.where(np.eye(p, dtype=bool), 0.0, np.abs(values))
    if not (np.isfinite(sizes).all() and np.allclose(sizes, sizes.T, rtol=1e-5, atol=0)):
        raise InvalidFitError(f"The {name} must be finite and symmetric. Add its transpose to a triangle.")
    return (sizes + sizes.T) / 2
