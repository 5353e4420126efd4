"""The patterns of the coupled sources span the rows of Y. Finding that subspace needs no head."""

import math

import torch
from torch import Tensor

from lgm.estimators.regions.whitened import Whitened


def lagged_subspace(data: Whitened, error_rate: float) -> tuple[Tensor, Tensor]:
    """The directions (q, d) that carry more of Y than reversed segments give, and their energies (d,).

    The test of the first is exact, so without lags there is any with a chance of `error_rate`.
    """
    H = data.levellers()
    energies, axes = torch.linalg.eigh(_row_products(H @ data.lagged @ H))
    energies, axes = energies.flip(0), axes.flip(1)
    chance = _row_products((axes.T @ H).float() @ data.flipped @ H.float())
    rank, d, bound = int(error_rate * (len(chance) + 1)), 0, math.inf
    while rank and d < len(axes) - 2:
        if energies[d] <= bound:  # it only falls as directions leave, so an earlier bound may do
            largest = torch.linalg.eigvalsh(chance[:, d:, d:])[:, -1]
            bound = (1 + 1e-4) * float(largest.sort().values[-rank])  # one flip may give Y itself
        if energies[d] <= bound:
            break
        d += 1
    d += d == 1  # a lag takes two sources
    return _refined(axes[:, :d], data.lagged, H @ H) if d else axes[:, :0], energies[:d]


def _row_products(Y: Tensor) -> Tensor:
    """(..., q, q) Σ_f Y_f Y_fᵀ."""
    rows = Y.movedim(-3, -2).flatten(-2)
    return rows @ rows.mT


def _refined(U: Tensor, Y: Tensor, precision: Tensor) -> Tensor:
    """One step of generalised least squares on Y_f = U C_f Uᵀ, which undoes how levelling bent U (q, d)."""
    filters = precision @ U
    M = torch.linalg.inv(U.T @ filters)
    Z = Y @ filters  # ≈ U B, with noise whose rows have the `precision` and whose columns have M
    B = M @ filters.mT @ Z
    normal = torch.einsum("fij,fab->iajb", precision, B @ M @ B.mT).reshape(U.numel(), -1)
    target = (precision @ Z @ M @ B.mT).sum(0)
    ridge = 1e-6 * normal.diagonal().mean()  # one block cannot fix an odd number of directions
    solution = torch.linalg.solve(normal + ridge * torch.eye(U.numel()).to(U), (target + ridge * U).ravel())
    return torch.linalg.qr(solution.reshape(U.shape)).Q
