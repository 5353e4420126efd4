"""The algorithm, with a data fit and a penalty that it has never met."""

from typing import NamedTuple

import torch

from lgm.solver.batches import inner, total
from lgm.solver.proximal import proximal_gradient


class Point(NamedTuple):
    K: torch.Tensor
    loss: torch.Tensor
    gradient: torch.Tensor


class Distance(NamedTuple):
    target: torch.Tensor

    def evaluate(self, K):
        return Point(K, inner(K - self.target, K - self.target) / 2, K - self.target)

    def hessian(self, point, damping):
        return (lambda X: (1 + damping) * X), 1 + damping

    def dual(self, U):
        return inner(U, self.target) - inner(U, U) / 2


class Lasso(NamedTuple):
    alpha: torch.Tensor

    def value(self, K):
        return total(self.alpha * K.abs())

    def project(self, X, size=1.0):
        return X.clamp(-size * self.alpha, size * self.alpha)


def test_a_lasso_on_a_distance_is_soft_thresholding():
    halves = torch.randn((3, 2, 5, 5), generator=torch.Generator().manual_seed(0)).double()
    target, alpha = halves + halves.mT, torch.tensor([0.1, 1, 2.0]).double().view(3, 1, 1, 1)
    point, gap, _ = proximal_gradient(Distance(target), Lasso(alpha), torch.zeros_like(target), 1e-12, 50)
    torch.testing.assert_close(
        point.K, target.sign() * (target.abs() - alpha).clamp(min=0), rtol=0, atol=1e-5
    )
    assert (gap <= 1e-12).all()
