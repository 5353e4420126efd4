import lgm
from lgm.report.pages.methods_model import model_sentences
from lgm.simulate import from_dipoles, from_spectrum
from lgm.study.steps import Step


def described(estimator, *truths):
    return " ".join(
        model_sentences(Step.of(estimator), [lgm.fit(one.to_raw(), estimator=estimator) for one in truths])
    )


def test_the_default_rule_says_what_decided_each_fit():
    text = described(lgm.LatentGraphicalLasso(), from_spectrum(), from_dipoles(), from_dipoles(seed=1))
    assert "In 1 fit, edges outside the screen" in text
    assert "In 2 fits the edges were too strong" in text and "repeated at 0.6 and 1." in text


def test_fixed_penalties_claim_no_tests_and_no_refit():
    text = described(lgm.LatentGraphicalLasso(alpha=0.2, beta=0.35), from_spectrum())
    assert "maximised a convex" in text and "Wald" not in text and "refitted" not in text


def test_nothing_is_claimed_of_a_users_estimator():
    class Mine(lgm.LatentGraphicalLasso):
        pass

    assert described(Mine(), from_spectrum()) == ""
