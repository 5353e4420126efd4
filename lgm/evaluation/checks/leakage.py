"""A coupling of sources also shows in the pairs beside it. Is a pair's difference its own?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lgm.estimators.regions.links import leak_from, without_ghosts
from lgm.evaluation.people import Term
from lgm.evaluation.results import Check
from lgm.evaluation.statistics.edges import strength_of
from lgm.evaluation.statistics.regression import slopes
from lgm.network.models import RegionModel
from lgm.study import Study
from lgm.wording import pair_name

# Against the largest variance: below this, a direction is the reference's, or was removed in everybody.
EMPTY = 1e-6
CARRIED = "Hidden sources may carry the change, with no connection changing."
LEAKED = "That may be leakage from a larger difference."


@dataclass(frozen=True, eq=False)
class Leakage:
    """Attributes, each (n, n):
    differences: in the squared strength of each pair, and on the diagonal within each node.
    crosstalk: the power that node i takes from a source at node k, against what k takes.
    """

    nodes: Sequence[str]
    differences: np.ndarray
    crosstalk: np.ndarray

    @classmethod
    def of(cls, study: Study, band: str, kind: str, term: Term, sides: Sequence[str]) -> "Leakage":
        """Between two `sides` of a term, for pairs of the `kind` "region", "edge" or "lagged"."""
        networks = (study.regions if kind == "region" else study.networks)[band]
        if models := [net.model for net in networks if isinstance(net.model, RegionModel)]:
            strengths = np.array([model.strength + np.diag(model.within) for model in models])
            crosstalk = np.mean([model.crosstalk for model in models], axis=0)
        else:
            strengths = np.array([strength_of(net, kind) for net in networks])
            covariances = [one.covariance / np.trace(one.covariance) for one in study.summaries[band]]
            crosstalk = channel_crosstalk(np.mean(covariances, axis=0))
        two, keep = term.people.pair(sides)
        differences = slopes(
            two.mean(strengths.reshape(len(networks), -1) ** 2), two, term.covariates[keep], 0.5
        )
        return cls(networks[0].nodes, differences[0].reshape(crosstalk.shape), crosstalk)

    def check(self, pair: Sequence[str], sign: float) -> Check:
        """Whether the difference, of this `sign`, exceeds what the larger ones leak into it."""
        a, b = sorted(map(self.nodes.index, pair))
        sizes = np.maximum(sign * self.differences, 0)
        kept = without_ghosts(sizes, sizes >= sizes[a, b], self.crosstalk)
        if (a, b) in kept or not kept:
            return Check("passed", "No larger difference could leak into it so strongly.")
        i, k = max(kept, key=lambda ends: sizes[ends] * leak_from(ends[0], ends[1], self.crosstalk)[a, b])
        source = f"within {self.nodes[i]}" if i == k else f"in {pair_name(self.nodes[i], self.nodes[k])}"
        return Check("cannot tell", f"It may be leakage from the larger difference {source}.")


def channel_crosstalk(covariance: np.ndarray) -> np.ndarray:
    """(p, p) on the scalp, where strengths filter the channels by their precision matrix."""
    precision = np.linalg.pinv(covariance, rtol=EMPTY, hermitian=True)
    return np.asarray(precision**2 / np.outer(precision.diagonal(), precision.diagonal()))
