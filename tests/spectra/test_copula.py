import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from lgm import GaussianCopula, NoCopula

DATA = np.random.default_rng(0).standard_normal((3, 500))


def test_scores_are_normal_quantiles_of_mean_ranks():
    tied = DATA.round(1)
    assert_allclose(
        GaussianCopula().scores(tied), stats.norm.ppf(stats.rankdata(tied, axis=1) / 501), atol=1e-12
    )


def test_any_rising_function_gives_the_same_scores():
    assert_allclose(GaussianCopula().scores(np.exp(DATA)), GaussianCopula().scores(DATA**3))


def test_unseen_values_follow_the_training_marginal_and_stay_finite():
    scores = GaussianCopula().scores(np.tile([-1e9, 0.0, 1.0, 1e9], (3, 1)), training=DATA)
    assert_allclose(scores[:, [0, 3]], np.tile(stats.norm.ppf([1 / 501, 500 / 501]), (3, 1)))
    assert_allclose(scores[:, 1:3], np.tile([0, 1], (3, 1)), atol=0.2)


def test_without_a_copula_the_marginals_keep_their_shape():
    assert_allclose(NoCopula().scores(5 + 1e-6 * np.exp(DATA)), stats.zscore(np.exp(DATA), axis=1), atol=1e-7)
