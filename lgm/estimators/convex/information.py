"""Fisher information about the entries of K on a graph."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Entries:
    """The free real numbers of one Hermitian block: diagonal, edges' real parts, their imaginary parts.

    Attributes:
        rows, columns: (p + E,) the diagonal first, then the edges above it.
    """

    rows: np.ndarray
    columns: np.ndarray
    p: int
    is_complex: bool

    @classmethod
    def of(cls, graph: np.ndarray, is_complex: bool) -> "Entries":
        nodes = np.arange(len(graph))
        rows, columns = np.nonzero(np.triu(graph, 1))
        return cls(np.concatenate([nodes, rows]), np.concatenate([nodes, columns]), len(graph), is_complex)

    @property
    def size(self) -> int:
        return 2 * len(self.rows) - self.p if self.is_complex else len(self.rows)

    def pack(self, X: np.ndarray) -> np.ndarray:
        """(..., n) from (..., p, p)."""
        values = X[..., self.rows, self.columns]
        return (
            np.concatenate([values.real, values.imag[..., self.p :]], axis=-1) if self.is_complex else values
        )

    def expand(self, x: np.ndarray) -> np.ndarray:
        """Z + Zᴴ (..., p, p), where Z holds x (..., n). It is the adjoint of `pack`, times two."""
        m = len(self.rows)
        Z = np.zeros((*x.shape[:-1], self.p, self.p), complex if self.is_complex else float)
        Z[..., self.rows, self.columns] = x[..., :m]
        if self.is_complex:
            Z[..., self.rows[self.p :], self.columns[self.p :]] += 1j * x[..., m:]
        return Z + Z.conj().mT

    def information(self, covariances: np.ndarray) -> np.ndarray:
        """(n, n): the map x ↦ pack(Σ_k G_k expand(x) G_k), for the `covariances` G (k, p, p)."""
        i, j, p = self.rows, self.columns, self.p
        first, second = covariances[:, i], covariances[:, j].conj()
        direct = (first.take(i, axis=2) * second.take(j, axis=2)).sum(axis=0)
        crossed = (first.take(j, axis=2) * second.take(i, axis=2)).sum(axis=0)
        plus, minus = direct + crossed, direct - crossed
        if not self.is_complex:
            return plus
        mixed = plus.imag[p:]
        return np.vstack([np.hstack([plus.real, mixed.T]), np.hstack([mixed, minus.real[p:, p:]])])
