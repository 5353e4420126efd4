"""Fisher information about the entries of K on a graph."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Entries:
    """The free real numbers of one Hermitian block: diagonal, edges' real parts, their imaginary parts.

    Attributes:
        rows, columns: (p + E,) the diagonal first, then the edges above it.
        places, mirrors: (n,) where each number, and its mirror image, lies among a matrix's real numbers.
        signs: (n,) of the mirror images.
    """

    rows: Tensor
    columns: Tensor
    p: int
    parts: int
    places: Tensor
    mirrors: Tensor
    signs: Tensor

    @classmethod
    def of(cls, graph: np.ndarray, parts: int, device: torch.device) -> "Entries":
        """`parts` is 2 for complex matrices, else 1."""
        p = len(graph)
        i, j = np.hstack([np.diag_indices(p), np.nonzero(np.triu(graph, 1))])
        ends = parts * np.array([i * p + j, j * p + i])
        ends = np.hstack([ends, ends[:, p:] + 1]) if parts == 2 else ends
        signs = np.where(np.arange(ends.shape[1]) < len(i), 1, -1).astype(np.float32)
        rows, columns, *layout = (torch.as_tensor(x, device=device) for x in (i, j, *ends, signs))
        return cls(rows, columns, p, parts, *layout)

    @property
    def size(self) -> int:
        return len(self.places)

    def pack(self, X: Tensor) -> Tensor:
        """(F, n) from (F, p, p)."""
        numbers = (torch.view_as_real(X) if self.parts == 2 else X).flatten(1)
        return numbers.gather(1, self.places.expand(len(X), -1))

    def expand(self, x: Tensor) -> Tensor:
        """Z + Zᴴ (F, p, p), where Z holds x (F, n). It is the adjoint of `pack`, times two."""
        numbers = x.new_zeros(len(x), self.p**2 * self.parts).scatter_(1, self.places.expand_as(x), x)
        numbers.scatter_add_(1, self.mirrors.expand_as(x), x * self.signs)
        X = numbers.view(len(x), self.p, self.p, self.parts)
        return torch.view_as_complex(X) if self.parts == 2 else X[..., 0]

    def information(self, *covariances: Tensor) -> Tensor:
        """(F, n, n): the map x ↦ pack(Σ G expand(x) G), for the `covariances` G, each (F, p, p)."""
        i, j, p, m = self.rows, self.columns, self.p, len(self.rows)
        direct, crossed = covariances[0].new_zeros(2, len(covariances[0]), m, m)
        for G in covariances:
            # Columns are picked while the matrix is small, since whole rows are quicker to copy.
            by_i, by_j = G[:, :, i], G[:, :, j]
            direct.addcmul_(by_i.index_select(1, i), by_j.conj_physical().index_select(1, j))
            crossed.addcmul_(by_j.index_select(1, i), by_i.conj_physical().index_select(1, j))
        plus = direct + crossed
        if self.parts == 1:
            return plus
        information = plus.real.new_empty(len(plus), self.size, self.size)
        information[:, :m, :m], information[:, m:, :m] = plus.real, plus.imag[:, p:]
        information[:, :m, m:] = information[:, m:, :m].mT
        information[:, m:, m:] = direct.real[:, p:, p:] - crossed.real[:, p:, p:]
        return information
