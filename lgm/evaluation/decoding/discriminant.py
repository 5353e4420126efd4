"""Linear discriminants with equal priors, fitted to many labellings at once.

Everything that is costly depends on the features alone, so a thousand permutations of the labels share it.
Labellings are indicators of shape (n, B, k): units, labellings, groups.
"""

from collections.abc import Sequence

import numpy as np

# Ridge penalties, as multiples of the features' total variance: from nearly plain LDA to nearly class means.
PENALTIES = (0.03, 0.3, 3.0)


def nearest_mean_scores(train: np.ndarray, test: np.ndarray, members: np.ndarray) -> np.ndarray:
    """(t, B, k) log posterior odds of one-dimensional LDA, for features `train` (n,) and `test` (t,)."""
    if not np.ptp(train):
        return np.zeros((len(test), *members.shape[1:]))
    sizes = np.maximum(members.sum(axis=0), 1)
    centred = train - train.mean()
    means = np.tensordot(centred, members, 1) / sizes
    within = centred @ centred - (sizes * means**2).sum(axis=1, keepdims=True)
    variance = np.maximum(within, 1e-12 * centred @ centred) / max(len(train) - members.shape[2], 1)
    scores = -((test[:, None, None] - train.mean() - means) ** 2) / (2 * variance)
    return scores - scores.mean(axis=2, keepdims=True)


def ridge_scores(
    kernels: Sequence[np.ndarray],
    members: np.ndarray,
    per_person: int,
    penalties: Sequence[float] = PENALTIES,
) -> np.ndarray:
    """(t, B, k) scores of shrinkage LDA, averaged over kernels and penalties. The largest names the group.

    Each kernel is (n + t, n): training rows and then test rows, against the training rows, from features
    centred on the training mean. Each person has `per_person` consecutive training rows.

    Ridge regression on a group's indicator points along the shrinkage discriminant. An inner
    leave-one-person-out pass gives each candidate its weight (the likelihood of its errors) and its
    threshold (midway between the group and the rest, so that a small group is not outvoted).
    """
    n, n_labellings, k = members.shape
    inside = members[:, :, : 1 if k == 2 else k].reshape(n, -1)  # the second of two groups mirrors the first
    size = inside.sum(axis=0)
    targets = inside - size / n
    midway = (inside / np.maximum(size, 1) + (1 - inside) / np.maximum(n - size, 1)) / 2
    # Leaving a person out moves the intercept away from that person's label; scores do without it.
    intercepts = -np.repeat(targets.reshape(-1, per_person, len(size)).sum(axis=1), per_person, axis=0)
    intercepts /= n - per_person
    intercept_shift = np.einsum("nb,nb->b", midway, targets - intercepts)

    scores, errors = [], []
    for kernel in kernels:
        variances, axes = np.linalg.eigh(kernel[:n])
        total = variances.sum() / n
        for penalty in penalties if total > 0 else ():
            inverse = (axes / (variances + penalty * total)) @ axes.T
            left_out = left_out_errors(penalty * total * inverse - 1 / n, per_person) @ targets
            threshold = intercept_shift - np.einsum("nb,nb->b", midway, left_out)
            scores.append(kernel[n:] @ inverse @ targets - threshold)
            errors.append(np.einsum("nb,nb->b", left_out, left_out))
    if not scores:
        return np.zeros((len(kernels[0]) - n, n_labellings, k))

    error = np.maximum(errors, 1e-12)
    weights = (error.min(axis=0) / error) ** (n / per_person / 2)
    score = np.einsum("cb,ctb->tb", weights / weights.sum(axis=0), scores).reshape(
        len(scores[0]), n_labellings, -1
    )
    return np.concatenate([score, -score], axis=2) if k == 2 else score


def left_out_errors(residual_maker: np.ndarray, per_person: int) -> np.ndarray:
    """From I − H of a linear smoother, the (n, n) map from targets to leave-one-person-out errors."""
    n = len(residual_maker)
    people = np.arange(n // per_person)
    own = residual_maker.reshape(len(people), per_person, len(people), per_person)[people, :, people]
    return (np.linalg.inv(own) @ residual_maker.reshape(len(people), per_person, n)).reshape(n, n)
