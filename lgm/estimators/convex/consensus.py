"""Where hidden variables crowd the channels, other graphs fit as well. Report only what they share."""

from typing import NamedTuple

import numpy as np

from lgm.estimators.convex.refit import Refit
from lgm.estimators.convex.rivals import Contest
from lgm.estimators.convex.search import Search
from lgm.network.limits import ENOUGH_REDUNDANCY, redundancy

# With more, rivals seldom mend a known graph, and on real EEG they never agree.
MOST_CHANNELS = 15


class Range(NamedTuple):
    """Three fits, from the fewest edges to the most. The middle one is the result.

    Attributes:
        n_rivals: how many other graphs had a say in it.
        is_checked: whether the channels were enough to tell a wrong graph from the right one.
    """

    low: Refit
    middle: Refit
    high: Refit
    n_rivals: int = 0
    is_checked: bool = True

    @property
    def fits(self) -> tuple[Refit, Refit, Refit]:
        return self.low, self.middle, self.high


def consensus(search: Search, contest: Contest, min_redundancy: float) -> Range:
    """The winner of the `contest`; or, if the channels are crowded, the edges that all its equals have.

    The range runs from the edges of all models that were tried to those of the best.
    """
    fit = contest.winner(search)
    if not fit.n_edges or _redundancy(search, fit) >= min_redundancy:
        return Range(fit, fit, fit)
    is_few = _distinct_channels(search, fit) <= MOST_CHANNELS
    models = [fit, *_second_opinions(search, fit)] if is_few else [fit]
    best = contest.sparsest(search, models)
    # So few channels could not show one more hidden variable, so the tests cannot exclude it.
    is_full = _redundancy(search, best, n_more=1) < ENOUGH_REDUNDANCY
    if is_few and is_full and best.edge_share < contest.web:  # a web is the screen's to decide
        best = _pruned(search, best)
    agreed = best.graph & np.all([model.graph for model in contest.equals(search, models)], axis=0)
    lasting = best.graph & np.all([model.graph for model in models], axis=0)
    is_checked = not is_few or _can_fail(search, best)
    if not is_checked:
        agreed = lasting = lasting & best.strong_pairs
    if is_full:
        low = search.with_ranks_held(lasting, best.ranks.plus(1))
    else:
        low = search.refitter.fit(lasting, models[-1].ranks, best.K)
    return Range(low, search.refitter.fit(agreed, best.ranks, best.K), best, len(models) - 1, is_checked)


def checked_web(search: Search, web: Range) -> Range:
    """The screen's fits; or their strong pairs alone, where the channels are too few for any usual graph.

    A usual graph has an edge for each channel, beside two hidden variables. That takes ten dimensions.
    """
    fit, q = web.middle, search.blocks.n_dimensions
    if redundancy(q, 2, q) >= ENOUGH_REDUNDANCY or _can_fail(search, fit):
        return web
    strong = search.refitter.fit(web.low.graph & fit.strong_pairs, fit.ranks, fit.K)
    return Range(strong, strong, web.high, is_checked=False)


def _can_fail(search: Search, fit: Refit) -> bool:
    """Whether a test is left that a wrong graph could fail."""
    return not fit.ranks.strong or _redundancy(search, fit) >= ENOUGH_REDUNDANCY


def _second_opinions(search: Search, fit: Refit) -> list[Refit]:
    """The models that grow from the strong pairs alone, with the hidden variables of `fit` and one more."""
    starts = (search.refitter.fit(fit.strong_pairs, fit.ranks.plus(more), fit.K) for more in (0, 1))
    return [search.noted("grown anew", search.exchanged(search.settle(one, one.ranks))) for one in starts]


def _pruned(search: Search, fit: Refit) -> Refit:
    """Less each edge that does not pay its price. Where the data say little, a Wald test hears the prior."""
    for pair in np.argwhere(np.triu(fit.graph)):
        graph = fit.graph.copy()
        graph[pair, pair[::-1]] = False
        fit = min(fit, search.refitter.fit(graph, fit.ranks, fit.K), key=search.cost)
    return fit


def _distinct_channels(search: Search, fit: Refit) -> int:
    """A near copy of a channel says little more about the hidden variables, so a strong pair counts once."""
    return len(fit.graph) - int(fit.strong_pairs.sum()) // 2


def _redundancy(search: Search, fit: Refit, n_more: int = 0) -> float:
    blocks, n_pairs = search.blocks, int(fit.strong_pairs.sum()) // 2
    n_hidden = fit.ranks.strong + n_more - blocks.n_references
    return redundancy(max(blocks.n_dimensions - n_pairs, 1), n_hidden, fit.n_edges - n_pairs)
