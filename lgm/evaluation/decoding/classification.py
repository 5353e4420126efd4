"""Cross-validation by person, repeated in full for every permutation of the labels."""

from collections.abc import Callable

import numpy as np
from scipy import stats
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut

from lgm.evaluation.decoding.discriminant import nearest_mean_scores, ridge_scores
from lgm.evaluation.decoding.features import FeatureTables
from lgm.evaluation.decoding.transformer import Scaling
from lgm.evaluation.design import Design
from lgm.evaluation.people import People
from lgm.evaluation.results import Classification, Estimate
from lgm.evaluation.statistics.intervals import area_under_curve, mean_of, widened, wilson
from lgm.evaluation.statistics.permutation import share_at_least

MIN_PER_GROUP = 3  # one to test on, one for the inner validation, one to learn from
MAX_LEAVE_ONE_OUT = 100
N_FOLDS = 10

# From a fold's training and test units, and the training labellings (n, B, k), to scores (t, B, k).
Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def validation_name(people: People) -> str:
    return "leave-one-subject-out" if len(people) <= MAX_LEAVE_ONE_OUT else f"{N_FOLDS}-fold by subject"


def classify_value(values: np.ndarray, people: People, design: Design) -> Classification:
    """The paper's classifier: linear discriminant analysis of one number (n,) for each unit."""
    return _validate(
        lambda train, test, y: nearest_mean_scores(values[train], values[test], y), people, design
    )


def classify_blocks(blocks: FeatureTables, people: People, design: Design) -> Classification:
    """Shrinkage LDA of blocks (n, ...) of features, with every fitted step inside the fold."""
    per_person = len(people.groups) if people.paired else 1
    return _validate(
        lambda train, test, y: ridge_scores(_kernels(blocks, train, test), y, per_person), people, design
    )


def gain(first: Classification, second: Classification, people: People, design: Design) -> Estimate:
    """The first's balanced accuracy minus the second's, with a bootstrap interval over people."""
    change = first.correct.astype(float) - second.correct
    strata = [change.reshape(-1, len(people.groups)).mean(axis=1)] if people.paired else people.split(change)
    # Few people are classified differently, and a plain bootstrap of few is too sure: 4 of 30 would be a win.
    # So, as in Bonett and Price's interval for paired shares, one more counts for each side.
    strata = [np.append(stratum, (-1, 1)) for stratum in strata]
    rng = np.random.default_rng(design.seed)
    draws = np.mean([rng.choice(stratum, (4000, len(stratum))).mean(axis=1) for stratum in strata], axis=0)
    level = widened(design.level, max(first.variance_inflation, second.variance_inflation))
    low, high = np.quantile(draws, [level / 2, 1 - level / 2]).tolist()
    value = first.balanced_accuracy.value - second.balanced_accuracy.value
    return Estimate(value, min(low, value), max(high, value))


def _kernels(blocks: FeatureTables, train: np.ndarray, test: np.ndarray) -> list[np.ndarray]:
    """The candidates: all blocks together, each kind of feature alone, and each band alone."""
    kernels = {}
    for key, block in blocks.items():
        scaling, known = Scaling.fit(key[0], block[train])
        kernels[key] = np.vstack([known, scaling.apply(block[test])]) @ known.T
    subsets = [tuple(kernels)]
    subsets += [tuple(key for key in kernels if key[axis] == own[axis]) for axis in (0, 1) for own in kernels]
    return [np.sum([kernels[key] for key in subset], axis=0) for subset in dict.fromkeys(subsets)]


def _validate(scorer: Scorer, people: People, design: Design) -> Classification:
    labellings = people.labels[people.shuffles(design.n_permutations, design.seed)].T  # (n, B)
    members = np.eye(len(people.groups))[labellings]
    # The folds must not depend on the labels, or the permutations would not be a fair comparison.
    few = len(people) <= MAX_LEAVE_ONE_OUT
    folds = LeaveOneGroupOut() if few else GroupKFold(N_FOLDS, shuffle=True, random_state=design.seed)
    scores = np.empty_like(members)
    for train, test in folds.split(people.labels, groups=people.person):
        scores[test] = scorer(train, test, members[train])
    return _summarise(scores.round(9), labellings, people, design.level)


def _summarise(scores: np.ndarray, labellings: np.ndarray, people: People, level: float) -> Classification:
    """From the scores (n, B, k) of `labellings` (n, B), of which the first is the true one."""
    k, n_people = len(people.groups), people.person[-1] + 1
    correct = scores.argmax(axis=2) == labellings
    balanced = (correct / people.sizes[labellings]).sum(axis=0) / k
    p_value = float(share_at_least(balanced[0], balanced))
    # Folds share their training data, so their errors go together. The permutations show how much.
    independent = (k - 1) / k**4 * np.sum(1 / people.sizes)
    inflation = max(1.0, float(np.mean((balanced[1:] - 1 / k) ** 2) / independent))
    wide = widened(level, inflation)
    recalls = [wilson(hits.mean(), len(hits), wide) for hits in people.split(correct[:, 0])]
    accuracy = wilson(correct[:, 0].mean(), n_people, wide)
    areas = [_area(scores[:, :, group], labellings == group, level) for group in range(k)]
    return Classification(
        accuracy=accuracy,
        balanced_accuracy=accuracy if people.paired else mean_of(recalls),
        auc=Estimate(*np.mean(areas, axis=0).tolist()),
        sensitivity=recalls[0] if k == 2 else None,
        specificity=recalls[1] if k == 2 else None,
        chance=1 / k,
        chance_accuracy=float(people.sizes.max() / len(people)),
        p_value=p_value,
        p_corrected=p_value,
        correct=correct[:, 0],
        variance_inflation=inflation,
    )


def _area(scores: np.ndarray, inside: np.ndarray, level: float) -> Estimate:
    """The AUC of one group against the rest, from scores and memberships (n, B), widened in the same way."""
    n, m = len(inside), inside[:, 0].sum()
    beyond_half = ((stats.rankdata(scores, axis=0) - (n + 1) / 2) * inside).sum(axis=0) / (m * (n - m))
    inflation = max(1.0, np.mean(beyond_half[1:] ** 2) * 12 * m * (n - m) / (n + 1))
    return area_under_curve(scores[inside[:, 0], 0], scores[~inside[:, 0], 0], widened(level, inflation))
