"""The scale on which penalties act, and what is set aside so that it cannot pass for edges."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lgm.arrays import Array, diagonals, identity_like, library_of, on_device, on_host
from lgm.spectra.loudness import cap_directions, outer, quiet_scales
from lgm.spectra.whittle import REFERENCE_VARIANCE, Blocks, count_filled, hermitian

# With a unit diagonal, the precision of a pair, a hub or any tree has no eigenvalue above this.
STRONGEST_GRAPH = 2.0


class ConvexInput(NamedTuple):
    """The blocks that the convex problem sees, and how many weak directions their offset has taken up."""

    blocks: Blocks
    n_weak: int


def on_quiet_scale(blocks: Blocks, loudest: float, device: str) -> Blocks:
    """`blocks` with each channel divided by its amplitude beside the loud sources.

    At a unit diagonal, one loud source would shrink all else below the penalty.
    """
    n_filled = count_filled(blocks.n_dimensions + blocks.n_references, blocks.n_samples)
    scales = quiet_scales(on_device(blocks.matrices, device), n_filled, loudest)
    return replace(
        blocks,
        matrices=blocks.matrices / outer(scales),
        offset=blocks.offset * outer(scales),
        scales=blocks.scales * scales,
        reference=blocks.reference / scales[:, :, None],
    )


def convex_input(blocks: Blocks, device: str) -> ConvexInput:
    """`blocks` with the precision of weak directions as a known offset.

    Cleaning leaves such directions: a new reference after ICA turns a removed one into a merely weak one.
    Its precision is a positive term of rank one over many channels, which L cannot hold and which K would
    show as many false edges. It is told from a graph by an eigenvalue that no tree could have.
    """
    matrices = on_device(blocks.matrices, device)
    variances, directions = library_of(matrices).linalg.eigh(matrices)
    # The answer hardly depends on how loud a very loud source is, but the solver's conditioning does.
    variances = variances.clip(max=REFERENCE_VARIANCE)[:, None]
    blocks = replace(blocks, matrices=hermitian(on_host((directions * variances) @ directions.conj().mT)))
    spread = np.sqrt(blocks.matrices.shape[-1] / blocks.n_samples)[:, None]
    if spread.max() >= 1 or variances.min() <= 0:
        return ConvexInput(blocks, 0)  # too few samples to invert
    # Sampling stretches the largest eigenvalue of a partial coherency matrix by (1 + √γ) / (1 − √γ).
    cap = STRONGEST_GRAPH * (1 + spread) / (1 - spread)
    precision = _beside_removed((directions / variances) @ directions.conj().mT, blocks.offset)
    capped = cap_directions(precision, lambda _: cap)
    excess = outer(capped.scales) * capped.with_values(np.maximum(capped.values - cap, 0))
    n_weak = int(np.sum(np.mean(capped.values - cap, axis=0) > 0))
    return ConvexInput(replace(blocks, offset=blocks.offset + hermitian(excess)), n_weak)


def _beside_removed(precision: Array, offset: np.ndarray) -> Array:
    """`precision` (F, p, p) with an ordinary value along the directions that `offset` already holds."""
    if not offset.any():
        return precision
    C = on_device(offset, precision.device)
    removed = C @ library_of(C).linalg.pinv(C, rtol=1e-8, hermitian=True)
    others = identity_like(C) - removed
    precision = others @ precision @ others
    ordinary = np.median(on_host(diagonals(precision)), axis=1)
    return precision + removed * on_device(ordinary, C.device)[:, None, None]
