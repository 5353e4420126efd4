"""What the algorithms ask of a data fit f and a penalty g, to minimise f(K) + g(K).

Both are named tuples of tensors whose first axis is the batch, so that `take` can drop solved problems.
K is (B, F, p, p) and Hermitian, and sums keep the shape (B, 1, 1, 1).
"""

from collections.abc import Callable
from typing import Any, Protocol

from torch import Tensor


class Penalty(Protocol):
    """A norm."""

    def value(self, K: Tensor) -> Tensor: ...

    def project(self, X: Tensor, size: Tensor | float = 1.0) -> Tensor:
        """Onto the ball of the dual norm, scaled by `size`. X less this is the proximal map of size × g."""
        ...


class DataFit(Protocol):
    """Smooth and convex. Its points are named tuples of tensors, with `K`, `loss` and `gradient`."""

    def evaluate(self, K: Tensor) -> Any:
        """The point at K, with an infinite loss outside the domain."""
        ...

    def hessian(self, point: Any, damping: Tensor) -> tuple[Callable[[Tensor], Tensor], Tensor]:
        """The damped Hessian as a map, and its diagonal (B, 1, p, p) as a mean over blocks."""
        ...

    def dual(self, U: Tensor) -> Tensor:
        """A lower bound on the optimum from a U in the penalty's dual ball; −∞ if U gives none."""
        ...


def duality_gap(fit: DataFit, penalty: Penalty, objective: Tensor, U: Tensor) -> Tensor:
    """(B,) how far `objective` can be above the optimum, per block and row. Any candidate U gives a bound."""
    gap = (objective - fit.dual(penalty.project(U))).flatten() / (U.shape[1] * U.shape[2])
    return gap.clamp(min=0).masked_fill(gap.isnan(), float("inf"))
