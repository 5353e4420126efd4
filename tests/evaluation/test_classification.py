import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, balanced_accuracy_score, recall_score, roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict

from lgm.evaluation import Design
from lgm.evaluation.decoding.classification import _kernels, classify_blocks, classify_value, gain
from lgm.evaluation.decoding.discriminant import nearest_mean_scores, ridge_scores

QUICK = Design(n_permutations=99)


@pytest.mark.parametrize("sizes", [(20, 9), (8, 9, 10)])
def test_the_papers_classifier_is_leave_one_out_lda(make_people, rng, sizes):
    people, k = make_people(*sizes), len(sizes)
    x, y = rng.normal(size=len(people)) + people.labels, people.labels
    lda = LinearDiscriminantAnalysis(priors=np.full(k, 1 / k))
    predicted = cross_val_predict(lda, x[:, None], y, cv=LeaveOneOut())
    result = classify_value(x, people, QUICK)
    assert result.accuracy.value == pytest.approx(accuracy_score(y, predicted))
    assert result.balanced_accuracy.value == pytest.approx(balanced_accuracy_score(y, predicted))
    assert (result.chance, result.chance_accuracy) == (1 / k, max(sizes) / len(y))
    if k == 2:
        scores = cross_val_predict(lda, x[:, None], y, cv=LeaveOneOut(), method="decision_function")
        assert result.auc.value == pytest.approx(roc_auc_score(y, scores), abs=0.01)
        recalls = result.sensitivity.value, result.specificity.value
        assert recalls == pytest.approx(recall_score(y, predicted, average=None))


@pytest.mark.parametrize("per_person", [1, 2])
def test_ridge_scores_equal_refitting_with_scikit_learn(rng, per_person):
    x, y, person = rng.normal(size=(23, 30)), (rng.uniform(size=20) < 0.4) * 1.0, np.arange(20) // per_person
    x -= x[:20].mean(axis=0)
    ridge = Ridge(alpha=0.3 * x[:20].var(axis=0).sum())
    inner = np.empty(20)
    for train, test in LeaveOneGroupOut().split(y, groups=person):
        inner[test] = ridge.fit(x[train], y[train]).predict(x[test]) - y[train].mean()
    expected = (
        ridge.fit(x[:20], y).predict(x[20:]) - y.mean() - (inner[y == 1].mean() + inner[y == 0].mean()) / 2
    )
    scores = ridge_scores([x @ x[:20].T], np.stack([y, 1 - y], axis=1)[:, None], per_person, penalties=[0.3])
    assert scores[:, 0, 0] == pytest.approx(expected)


def test_labellings_do_not_affect_each_other(rng):
    x, members = rng.normal(size=(13, 5)), np.eye(3)[rng.integers(3, size=(12, 4))]
    x -= x[:12].mean(axis=0)
    for score in (
        lambda y: ridge_scores([x @ x[:12].T], y, 1),
        lambda y: nearest_mean_scores(x[:12, 0], x[12:, 0], y),
    ):
        assert score(members)[:, 2] == pytest.approx(score(members[:, 2:3])[:, 0])


def test_nothing_is_learnt_from_the_person_left_out(rng):
    x = rng.normal(size=(12, 4, 9))
    blocks = {("edges", "a"): x[:, 0], ("counts", "a"): x[:, 1], ("covariance", "b"): x @ x.mT}
    before = _kernels(blocks, np.arange(11), np.array([11]))
    for block in blocks.values():
        block[11] *= 100
    for old, new in zip(before, _kernels(blocks, np.arange(11), np.array([11])), strict=True):
        assert new[:11] == pytest.approx(old[:11])
        assert new[11] != pytest.approx(old[11])


@pytest.mark.parametrize(("sizes", "paired"), [((10, 10), False), ((24, 6), False), ((10, 10), True)])
def test_meaningless_labels_give_chance(make_people, rng, sizes, paired):
    people, results = make_people(*sizes, paired=paired), []
    for _ in range(60):
        x = rng.normal(size=(len(people), 40)) + 2 * rng.normal(size=(len(people), 40))[people.person]
        results.append(classify_blocks({("edges", "a"): x}, people, QUICK))
    assert np.mean([r.balanced_accuracy.value for r in results]) == pytest.approx(0.5, abs=0.05)
    assert np.mean([r.auc.value for r in results]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([r.p_value <= 0.05 for r in results]) <= 0.12
    for intervals in ([r.balanced_accuracy for r in results], [r.auc for r in results]):
        assert np.mean([low <= 0.5 <= high for _, low, high in intervals]) >= 0.85


@pytest.mark.parametrize("sizes", [(76, 12), (12, 12, 12), (70, 50)])
def test_a_difference_in_one_block_is_found_in_every_group(make_people, rng, sizes):
    people = make_people(*sizes)
    blocks = {("edges", band): rng.normal(size=(len(people), 30)) for band in "abc"}
    blocks["edges", "b"] += 0.7 * rng.normal(size=(len(sizes), 30))[people.labels]
    result = classify_blocks(blocks, people, QUICK)
    assert min(hits.mean() for hits in people.split(result.correct)) > 0.8
    assert result.p_value == pytest.approx(0.01)
    blind = classify_blocks({("edges", "a"): blocks["edges", "a"]}, people, QUICK)
    assert gain(result, blind, people, QUICK).low > 0


def test_constant_features_give_exactly_chance(make_people):
    people = make_people(6, 9)
    for result in (
        classify_value(np.full(15, 0.1), people, QUICK),
        classify_blocks({("rate", ""): np.full((15, 2), 0.1)}, people, QUICK),
    ):
        assert (result.balanced_accuracy.value, result.auc.value, result.p_value) == (0.5, 0.5, 1)
