"""Where tests decide: the models that could pass for the tested one, and which of them wins.

Edges and hidden variables can stand in for each other, so a single search keeps whichever it met first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from lgm.arrays import on_host
from lgm.estimators.convex.exchange import MOST_CHANNELS
from lgm.estimators.convex.refit import STRONG_PAIR, Refit
from lgm.estimators.convex.search import Search, pairs_above
from lgm.estimators.convex.task import Task


@dataclass(frozen=True)
class Contest:
    """Attributes:
    begin: screens a task.
    web: the edge share at which the contest ends, since fewer hidden variables only add to a web.
    margin: how many edges more than the best a model may cost and still count as its equal.
    """

    begin: Callable[[Task], Search]
    web: float
    margin: float

    def winner(self, search: Search) -> Refit:
        best = search.noted("tested", self._first(search))
        for rival in (self._without_edges, self._with_weak_direction, self._without_copies):
            best = min(best, rival(search, best) or best, key=search.cost)
        ladder = [self._exchanged(search, best)]
        while fewer := self._with_fewer(search, ladder[-1]):
            ladder.append(fewer)
        best = ladder[-1]
        if best.edge_share >= self.web:
            return best
        if len(ladder) > 1:  # the edges that entered on the way down may have a hidden variable among them
            more = search.with_ranks_held(best.graph, best.ranks.plus(1))
            ladder.append(search.noted("one hidden variable more", search.exchanged(more)))
        return self.sparsest(search, ladder)

    def sparsest(self, search: Search, models: Sequence[Refit]) -> Refit:
        """Among the best and its equals. A false edge is worse than a missed one."""
        return min(self.equals(search, models), key=lambda fit: (fit.n_edges, search.cost(fit)))

    def equals(self, search: Search, models: Sequence[Refit]) -> list[Refit]:
        """The best of `models`, and those within the margin."""
        best = min(models, key=search.cost)
        limit = search.cost(best) + self.margin * search.edge_prices(max(best.n_edges, 1))[-1]
        return [model for model in models if search.cost(model) <= limit]

    def _exchanged(self, search: Search, fit: Refit) -> Refit:
        better = search.exchanged(fit) if fit.edge_share < self.web else fit
        return fit if better is fit else search.noted("edges exchanged", better)

    def _first(self, search: Search) -> Refit:
        ranks = search.settle(search.first, search.most, extend=False).ranks
        start = search.first if ranks == search.first.ranks else search.afresh(search.screened, ranks)
        return search.settle(start, search.most, web=self.web)

    def _without_edges(self, search: Search, best: Refit) -> Refit | None:
        bare = search.settle(search.afresh(np.zeros_like(best.graph), best.ranks), search.most, extend=False)
        is_ahead = search.cost(search.noted("no edges", bare)) < search.cost(best)
        return search.settle(bare, search.most) if is_ahead else None

    def _with_weak_direction(self, search: Search, best: Refit) -> Refit | None:
        """The edges that entered have learnt to imitate that direction, so it starts without them."""
        most = search.most._replace(weak=best.ranks.weak + 1)
        last, first = (search.standing_out(fit.d, most) for fit in (best, search.first))
        if max(last.weak, first.weak) < most.weak:
            return None
        rival = search.settle(search.afresh(search.screened, last._replace(weak=most.weak)), most)
        return search.noted("one more weak direction", rival)

    def _without_copies(self, search: Search, best: Refit) -> Refit | None:
        """A strong pair hides its channels' other edges from the screen. Search with one channel of each."""
        # In K − L a pair shows even if a hidden variable has taken its place.
        strong_only = best.state._replace(absorbed=best.state.absorbed & (best.state.d > 1))
        pairs = pairs_above(on_host(strong_only.precision) - search.blocks.offset, STRONG_PAIR)
        kept = np.unique(connected_components(pairs)[1], return_index=True)[1]
        if not (pairs.any() and 3 < len(kept) <= MOST_CHANNELS) or best.edge_share >= self.web:
            return None
        fit, graph = self.winner(self.begin(search.task.on_channels(kept))), pairs.copy()
        graph[np.ix_(kept, kept)] |= fit.graph
        ranks = fit.ranks._replace(weak=min(fit.ranks.weak, best.ranks.weak))
        return search.noted("strong pairs merged", search.settle(search.afresh(graph, ranks), ranks))

    def _with_fewer(self, search: Search, best: Refit) -> Refit | None:
        """If it is better. A hub, a strong pair or several missed edges look like one hidden variable."""
        if best.ranks.strong <= search.blocks.n_references or best.edge_share >= self.web:
            return None
        start = search.afresh(best.graph | search.screened, best.ranks.plus(-1))
        rival = search.noted(
            "one hidden variable fewer", search.settle(start, start.ranks, search.cost(best), web=self.web)
        )
        if len(self.equals(search, [best, rival])) > 1 or search.cost(rival) < search.cost(best):
            rival = self._exchanged(search, rival)
        return rival if search.cost(rival) < search.cost(best) else None
