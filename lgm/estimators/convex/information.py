"""Fisher information about the entries of K on a graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from lgm.arrays import diagonals
from lgm.estimators.convex.likelihood import step_type

# A Cholesky pivot that keeps less than this share of its diagonal entry needs double precision.
SMALLEST_PIVOT = 1e-3
_BY_BLOCK = ("rows", "columns", "places", "mirrors", "used")


@dataclass(frozen=True, eq=False)
class Entries:
    """The n free real numbers of F Hermitian blocks: diagonal, edges' real parts, their imaginary parts.

    Each block has its own graph. Those with fewer than E edges are filled up with numbers that stay zero.

    Attributes:
        rows, columns: (F, p + E) the diagonal first, then the edges above it, then p for the fillers.
        places, mirrors: (F, n) where each number, and its mirror image, lies among a matrix's real numbers.
        used: (F, n) false for the fillers.
        signs: (n,) of the mirror images.
        parts: 2 for complex matrices, else 1.
    """

    p: int
    parts: int
    rows: Tensor
    columns: Tensor
    places: Tensor
    mirrors: Tensor
    used: Tensor
    signs: Tensor

    @classmethod
    def of(
        cls,
        graphs: Sequence[np.ndarray],
        counts: Sequence[int],
        n_edges: int,
        parts: int,
        device: torch.device,
    ) -> "Entries":
        """Each of the `graphs` (p, p) holds for so many blocks."""
        p = len(graphs[0])
        pairs = np.full((2, len(graphs), p + n_edges), p)
        for index, graph in enumerate(graphs):
            own = np.hstack([np.diag_indices(p), np.nonzero(np.triu(graph, 1))])
            pairs[:, index, : own.shape[1]] = own
        i, j = pairs = pairs.repeat(counts, axis=1)
        ends, used = parts * np.array([i * p + j, j * p + i]), i < p
        if parts == 2:
            ends, used = np.dstack([ends, ends[..., p:] + 1]), np.hstack([used, used[:, p:]])
        signs = np.where(np.arange(used.shape[1]) < p + n_edges, 1, -1).astype(np.float32)
        return cls(
            p, parts, *(torch.as_tensor(x, device=device) for x in (*pairs, *(ends * used), used, signs))
        )

    def take(self, which: Tensor | slice) -> "Entries":
        return replace(self, **{name: getattr(self, name)[which] for name in _BY_BLOCK})

    @property
    def size(self) -> int:
        return len(self.signs)

    def pack(self, X: Tensor) -> Tensor:
        """(F, n) from (F, p, p)."""
        return (torch.view_as_real(X) if self.parts == 2 else X).flatten(1).gather(1, self.places) * self.used

    def expand(self, x: Tensor) -> Tensor:
        """Z + Zᴴ (F, p, p), where Z holds x (F, n). It is the adjoint of `pack`, times two."""
        numbers = x.new_zeros(len(x), self.p**2 * self.parts).scatter_add_(1, self.places, x)
        X = numbers.scatter_add_(1, self.mirrors, x * self.signs).view(len(x), self.p, self.p, self.parts)
        return torch.view_as_complex(X) if self.parts == 2 else X[..., 0]

    def information(self, *covariances: Tensor) -> Tensor:
        """(F, n, n): the map x ↦ pack(Σ G expand(x) G), for the `covariances` G, each (F, p, p).

        A filler has the information 1, and shares none.
        """
        p, (n_blocks, m) = self.p, self.rows.shape
        starts = (p + 1) * torch.arange(n_blocks, device=self.rows.device)[:, None]
        i, j = (self.rows + starts).flatten(), (self.columns + starts).flatten()
        direct, crossed = covariances[0].new_zeros(2, n_blocks * m, m)
        for G in covariances:
            # Columns are picked while the matrix is small, since whole rows are quicker to copy.
            G = torch.nn.functional.pad(G, (0, 1, 0, 1))
            by_i, by_j = (
                G.gather(2, ends[:, None].expand(-1, p + 1, -1)).flatten(0, 1)
                for ends in (self.rows, self.columns)
            )
            direct.addcmul_(by_i.index_select(0, i), by_j.conj_physical().index_select(0, j))
            crossed.addcmul_(by_j.index_select(0, i), by_i.conj_physical().index_select(0, j))
        direct, crossed = direct.view(n_blocks, m, m), crossed.view(n_blocks, m, m)
        information = plus = direct + crossed
        if self.parts == 2:
            information = plus.real.new_empty(n_blocks, self.size, self.size)
            information[:, :m, :m], information[:, m:, :m] = plus.real, plus.imag[:, p:]
            information[:, :m, m:] = plus.imag[:, p:].mT
            information[:, m:, m:] = direct.real[:, p:, p:] - crossed.real[:, p:, p:]
        information.diagonal(dim1=1, dim2=2).add_(~self.used)
        return information

    def information_root(self, *covariances: Tensor) -> Tensor:
        """(F, n, n) its Cholesky factors, in `step_type`."""
        information = self.information(*(G.to(step_type(G)) for G in covariances))
        roots, failed = torch.linalg.cholesky_ex(information)
        hard = (failed > 0) | ~((diagonals(roots).square() / diagonals(information)).amin(1) > SMALLEST_PIVOT)
        if roots.dtype == torch.float32 and hard.any():
            information = self.take(hard).information(*(G[hard] for G in covariances))
            roots[hard] = torch.linalg.cholesky_ex(information).L.float()
        return roots
