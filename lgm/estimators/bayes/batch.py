"""A batch of recordings as tensors: everything that the model treats as known."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor

from lgm.estimators.bayes.near_copies import split_near_copies
from lgm.spectra.whittle import Blocks
from lgm.trust import Trust


@dataclass(frozen=True, eq=False)
class Batch:
    """B recordings with the same number of blocks F and channels p.

    Attributes:
        matrices, offset: (B, F, p, p) S and C of `lgm.spectra.whittle`.
        near_copies, left_of_copies: (B, F, p, p) the known precision of such pairs, which `offset` includes,
            and what it leaves of the sample's.
        weights: (B, F) each block's weight in the log-likelihood, after the cap on trust.
        n_dimensions, max_hidden: (B,)
        n_references: 0 or 1, the same for all.
        pairs: (2, E) the channel pairs that may be edges: all of them, or none.
    """

    matrices: Tensor
    offset: Tensor
    near_copies: Tensor
    left_of_copies: Tensor
    weights: Tensor
    n_dimensions: Tensor
    max_hidden: Tensor
    n_references: int
    pairs: Tensor

    @classmethod
    def stack(
        cls,
        blocks: Sequence[Blocks],
        *,
        has_edges: bool,
        max_hidden: int | None,
        trust: Trust,
        device: str,
    ) -> "Batch":
        def tensor(values: list) -> Tensor:
            return torch.as_tensor(np.array(values), device=device)

        p = blocks[0].matrices.shape[-1]
        matrices = tensor([b.matrices for b in blocks])
        caps = [min(max(b.n_dimensions - 1, 0), p if max_hidden is None else max_hidden) for b in blocks]
        copies = left = torch.zeros_like(matrices)
        if has_edges:
            copies, left = tensor([split_near_copies(b) for b in blocks]).unbind(1)
        return cls(
            matrices=matrices,
            offset=tensor([b.offset for b in blocks]).to(matrices.dtype) + copies,
            near_copies=copies,
            left_of_copies=left,
            weights=tensor([trust.capped(b.n_samples) * b.parts / 2 for b in blocks]),
            n_dimensions=tensor([b.n_dimensions for b in blocks]),
            max_hidden=tensor(caps),
            n_references=blocks[0].n_references,
            pairs=torch.triu_indices(p, p, 1 if has_edges else p, device=device),
        )

    @property
    def parts(self) -> int:
        """The real numbers in an entry."""
        return 2 if self.matrices.is_complex() else 1

    @property
    def has_edges(self) -> bool:
        return self.pairs.numel() > 0

    def start_from(self, sparse: np.ndarray) -> Tensor:
        """A first guess (B, F, p, p) of the whole K, as one of the part that is inferred."""
        return self.left_of_copies.where(self.left_of_copies != 0, torch.as_tensor(sparse).to(self.matrices))

    def take(self, rows: Tensor | list[int]) -> "Batch":
        shared = ("n_references", "pairs")
        return replace(
            self, **{f.name: getattr(self, f.name)[rows] for f in fields(self) if f.name not in shared}
        )
