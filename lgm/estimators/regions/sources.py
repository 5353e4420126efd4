"""Two accounts of where the lagged part Y comes from: a few focal sources, or the whole cortex.

Both give `Sources`, so that strengths and edges are found alike from either.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

SWEEPS = 5
# A wrong head errs alike at many sensors, so its likelihood counts for this much of its face value.
TEMPERING = 1 / 3


@dataclass(frozen=True, eq=False)
class Sources:
    """n parts of the brain whose signals can be told apart, among R regions and the background.

    Attributes:
        gains: (n, q, q) symmetric. Part i takes the share aᵀ G_i a of a whitened unit pattern a.
        crosstalk: (n, n) the power that part i takes from a source in part k, against what k takes.
        regions: (n, R + 1) the probability that part i lies in each region.
        origins: (n, R + 1) how well a source in each region would explain what part i takes.
    """

    gains: Tensor
    crosstalk: Tensor
    regions: Tensor
    origins: Tensor


def spread_sources(covariances: Tensor, members: Tensor) -> Sources:
    """Each region's minimum-norm estimate, scaled so that their gains sum to the identity.

    `covariances` (J, q, q) are the parcels', and `members` (J, R + 1) their prior weights in each region.
    """
    regions = torch.tensordot(members.T, covariances, 1)
    filters = torch.linalg.solve(regions.sum(0), regions).mT
    gains = filters.mT @ filters
    total, axes = torch.linalg.eigh(gains.sum(0))
    root = (axes / total.sqrt()) @ axes.T
    gains = root @ gains @ root
    leaks = crosstalk(gains, regions)
    return Sources(gains, leaks, torch.eye(len(gains)).to(gains), leaks)


def crosstalk(gains: Tensor, covariances: Tensor) -> Tensor:
    """(n, n) that of `Sources`, where the patterns of each part have these `covariances` (n, q, q)."""
    taken = torch.einsum("aij,cij->ac", gains, covariances)
    return taken / taken.diagonal()


def focal_sources(subspace: Tensor, covariances: Tensor, members: Tensor) -> tuple[Sources, float]:
    """One source for each of the d directions of `subspace` (q, d), and the evidence that they are focal.

    A pattern from parcel j is N(0, C_j). Given that it lies in the subspace U, its coordinates are N(0, V_j),
    with V_j = (Uᵀ C_j⁻¹ U)⁻¹. If n is the direction that the other sources leave to this one, then

        P(j) ∝ prior_j √(|V_j| / |C_j|) (nᵀ V_j n)^((q − d) / 2),

    and its pattern is V_j n. The sources take turns. The evidence is the mean log Bayes factor of a source,
    against a pattern from the whole cortex at once.
    """
    (q, d), prior = subspace.shape, members.sum(1) / members.sum()
    factors = torch.linalg.cholesky(torch.cat([covariances, torch.tensordot(prior, covariances, 1)[None]]))
    seen = torch.linalg.solve_triangular(factors, subspace.expand(len(factors), q, d), upper=False)
    V = torch.linalg.inv(seen.mT @ seen)
    inside = torch.logdet(V) / 2 - factors.diagonal(dim1=1, dim2=2).log().sum(1)

    def log_likelihood(spread: Tensor) -> Tensor:
        return inside + (q - d) / 2 * spread.log()

    patterns, identity = subspace.new_zeros((d, 0)), torch.eye(d).to(subspace)
    for i in range(d):
        free = torch.linalg.qr(patterns, mode="complete").Q[:, i:] if i else identity
        spread, directions = torch.linalg.eigh(free.T @ V @ free)
        j = log_likelihood(spread[:, -1])[:-1].argmax()
        pattern = V[j] @ free @ directions[j, :, -1]
        patterns = torch.column_stack([patterns, pattern / pattern.norm()])

    posterior, evidence = subspace.new_zeros((d, len(prior))), subspace.new_zeros(d)
    for i in list(range(d)) * SWEEPS:
        n = torch.linalg.inv(patterns)[i]
        candidates = V @ n
        likelihood = log_likelihood(spread := candidates @ n)
        posterior[i] = torch.softmax(TEMPERING * likelihood[:-1] + prior.log(), 0)
        evidence[i] = torch.logsumexp(likelihood[:-1] + prior.log(), 0) - likelihood[-1]
        pattern = posterior[i] @ (candidates / spread[:, None])[:-1]
        patterns[:, i] = pattern / pattern.norm()

    duals = torch.linalg.inv(patterns)
    duals = duals / duals.norm(dim=1, keepdim=True)
    # What filter i takes from source k in parcel j: by its likeliest pattern there, and the doubt about it.
    seen = duals @ V[:-1] @ duals.T
    own = seen.diagonal(dim1=1, dim2=2)
    likeliest = seen.square() / own[:, None]
    taken = likeliest + (own[:, :, None] - likeliest) / (q - d + 1)
    taken = torch.einsum("jik,kj->ik", taken / taken.sum(1, keepdim=True), posterior)
    filters, regions = duals @ subspace.T, posterior @ (members / members.sum(1, keepdim=True))
    gains = filters[:, :, None] * filters[:, None]
    return Sources(gains, taken / taken.diagonal(), regions, regions), float(evidence.mean())
