"""From the energies between parts of the brain to the links that no other link explains."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from lgm.estimators.regions.whitened import Whitened
from lgm.network.lagged import GHOST_MARGIN, best_lag

# A link is indirect if less than this share of its amplitude is left once a third signal is given.
DIRECT_SHARE = 2 / 3


@dataclass(frozen=True, eq=False)
class Link:
    """Attributes:
    ends: the two parts.
    signals: (2, segments, tapers, B) the two of their signals that are coupled most.
    """

    ends: tuple[int, int]
    signals: Tensor

    @classmethod
    def between(cls, ends: tuple[int, int], filters: Tensor, data: Whitened) -> "Link":
        """`filters` (2, r, q) give each end's signals."""
        first, second = filters
        coupling = first @ data.lagged @ second.T
        main = torch.linalg.svd(coupling.flatten(1), full_matrices=False).Vh[0].reshape(coupling.shape[1:])
        left, _, right = torch.linalg.svd(main)
        chosen = torch.stack([left[:, 0] @ first, right[0] @ second])
        return cls(ends, (data.signals @ chosen.T.to(data.signals.dtype)).movedim(-1, 0))

    def delay(self, freqs: np.ndarray) -> float:
        """In seconds; positive if the first end leads."""
        first, second = self.signals
        power = self.signals.abs().square().sum((1, 2))
        return best_lag(((first * second.conj()).sum((0, 1)) / power.prod(0).sqrt()).cpu().numpy(), freqs)

    def share_given(self, third: Tensor, bounds: np.ndarray) -> float:
        """How much of its imaginary cross-spectrum is left, in amplitude, given the signal `third`."""
        signals = torch.cat([self.signals, third[None]])
        blocks = (signals[..., start:stop].flatten(1) for start, stop in pairwise(bounds.tolist()))
        S = torch.stack([block @ block.mH for block in blocks])
        partial = S[:, 0, 1] - S[:, 0, 2] * S[:, 2, 1] / S[:, 2, 2]
        return float(partial.imag.norm() / S[:, 0, 1].imag.norm())


def without_ghosts(energy: np.ndarray, passing: np.ndarray, crosstalk: np.ndarray) -> list[tuple[int, int]]:
    """The `passing` pairs (n, n), strongest first, that exceed what stronger ones leak into them.

    A lag within one part, on the diagonal, leaks too.
    """
    ghosts, waiting, kept = np.zeros_like(energy), np.triu(passing), []
    while (waiting := waiting & (energy > GHOST_MARGIN**2 * ghosts)).any():
        i, k = map(int, np.unravel_index(np.argmax(energy * waiting), energy.shape))
        ghosts += (energy - ghosts)[i, k] * leak_from(i, k, crosstalk)
        waiting[i, k] = False
        kept.append((i, k))
    return kept


def leak_from(i: int, k: int, crosstalk: np.ndarray) -> np.ndarray:
    """(n, n) the energy that a coupling of parts i and k gives each pair, against their own."""
    leak = np.outer(crosstalk[:, i], crosstalk[:, k])
    return (leak + leak.T) / (leak[i, k] + leak[k, i])


def direct(links: list[Link], bounds: np.ndarray) -> list[Link]:
    """`links` less those that a path through a third part explains, the best explained first."""
    while True:
        pairs = {frozenset(link.ends) for link in links}
        shares: dict[Link, float] = {}
        for link in links:
            i, k = link.ends
            for step in links:
                if i in step.ends and frozenset({k, third := sum(step.ends) - i}) in pairs:
                    share = link.share_given(step.signals[step.ends.index(third)], bounds)
                    shares[link] = min(share, shares.get(link, share))
        if min(shares.values(), default=1) >= DIRECT_SHARE:
            return links
        indirect = min(shares, key=shares.__getitem__)
        links = [link for link in links if link is not indirect]
