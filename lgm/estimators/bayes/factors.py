"""The Whittle likelihood of K, with the hidden factors integrated out and their number summed over.

Σ = (K + C)⁻¹ + AAᴴ. With K + C = RRᴴ, a factor is a spike in the whitened matrix RᴴSR = V diag(d) Vᴴ, and
its direction there is uniform a priori. The integral then depends on the eigenvalues d alone, so the
rotation freedom of A never reaches the inference, and K is as uncertain as not knowing A makes it.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from lgm.estimators.bayes.batch import Batch


@dataclass(frozen=True, eq=False)
class Factors:
    """What the data say about the factors, given K. The reference is not among them.

    Attributes:
        log_likelihood: (...,) of K.
        count_probability: (..., n + 1) of 0 to n factors.
        strengths: (..., F, n) d, largest first.
        directions: (..., F, p, n) V.
        root: (..., F, p, p) R.
    """

    log_likelihood: Tensor
    count_probability: Tensor
    strengths: Tensor
    directions: Tensor
    root: Tensor

    def patterns(self) -> Tensor:
        """(..., F, p, n) R⁻ᴴV: the directions at the channels."""
        return torch.linalg.solve_triangular(self.root.mH, self.directions, upper=True)

    def residual_covariance(self) -> Tensor:
        """(..., F, p, p) the part of (K + C)⁻¹ that no factor covers. Only this part informs on K."""
        return self._uncovered(torch.ones_like(self.strengths))

    def slope(self) -> Tensor:
        """(..., F, p, p) of one sample's log-likelihood in K: that part, less the data's."""
        return self._uncovered(1 - self.strengths)

    def _uncovered(self, sizes: Tensor) -> Tensor:
        chances, patterns = self.count_probability.cumsum(-1)[..., None, :-1], self.patterns()
        return (patterns * (chances * sizes)[..., None, :]) @ patterns.mH


def integrate_factors(problem: Batch, sparse: Tensor) -> Factors:
    """For K (..., B, F, p, p). Every count up to the cap is equally likely a priori."""
    root = torch.linalg.cholesky(sparse + problem.offset)
    values, vectors = torch.linalg.eigh(root.mH @ problem.matrices @ root)
    n = values.shape[-1] - problem.n_references
    strengths, reference = values[..., :n].flip(-1), values[..., n:]

    log_det = 2 * root.diagonal(dim1=-2, dim2=-1).real.log().sum(-1)
    no_factors = (problem.weights * (log_det - strengths.sum(-1) - reference.log().sum(-1))).sum(-1)

    counts = torch.arange(n + 1, device=values.device)
    others = (problem.n_dimensions[:, None, None] - counts[1:]).clamp(min=1).double()
    evidence = spike_evidence(strengths, problem.weights[..., None], others * problem.parts / 2).sum(-2)
    by_count = torch.nn.functional.pad(evidence.cumsum(-1), (1, 0))
    by_count = by_count.masked_fill(counts > problem.max_hidden[:, None], -torch.inf)
    directions = vectors.detach()[..., :n].flip(-1)
    return Factors(no_factors + by_count.logsumexp(-1), by_count.softmax(-1), strengths, directions, root)


def spike_evidence(strength: Tensor, weight: Tensor, freedom: Tensor) -> Tensor:
    """The log Bayes factor for a spike where the eigenvalue is `strength`, by Laplace's method.

    It is the gain in fit, less what the data pin down: a direction with 2 × `freedom` real coordinates,
    and a size whose logarithm has a flat prior about √(2π) wide.
    """
    d = strength.clamp(min=1)
    sharpness = weight * (d - 1) ** 2 / (d * freedom)
    # Inside the noise there is no peak to expand about. The cost levels off, so evidence still rises with d.
    direction = freedom * (1 + (sharpness**2 + 4).log() / 2)
    return weight * (d - 1 - d.log()) - direction - weight.log1p() / 2
