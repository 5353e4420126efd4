"""Penalties on K."""

from typing import NamedTuple

from torch import Tensor

from lgm.solver.batches import group_norms, total


class GroupLasso(NamedTuple):
    """Σ_ij α_ij √(Σ_f |K_f[i,j]|²), which makes an entry zero in all blocks at once.

    Attributes:
        alpha: (B, 1, p, p), zero where K is not penalised.
    """

    alpha: Tensor

    def value(self, K: Tensor) -> Tensor:
        return total(self.alpha * group_norms(K))

    def project(self, X: Tensor, size: Tensor | float = 1.0) -> Tensor:
        radius = size * self.alpha
        if X.shape[1] == 1 and not X.is_complex():
            return X.clamp(-radius, radius)
        return X * (radius / group_norms(X)).nan_to_num_(1.0).clamp_(max=1)
