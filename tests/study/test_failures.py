"""A bug stops a study with its real error. It never becomes an exclusion."""

import traceback

import numpy as np
import pytest

from lgm.errors import FitError, InputError
from lgm.evaluation import evaluate
from lgm.network import Network
from lgm.recordings import load_recording
from lgm.spectra import compute_spectra
from lgm.study import workers


def mistyped_key(spectra):
    return {}["alhpa"]


def missing_weights(spectra):
    raise FileNotFoundError("weights.pt")


def indefinite(spectra):
    return Network.from_fit(spectra, np.zeros_like(spectra.matrices) - np.eye(6))


class BreaksOn:
    def __init__(self, inner, digest, bug):
        self.inner, self.digest, self.bug = inner, digest, bug

    def fit(self, spectra):
        return [self.bug(one) if one.digest() == self.digest else self.inner.fit([one])[0] for one in spectra]


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    ("bug", "says"),
    [
        (mistyped_key, "KeyError: 'alhpa'"),
        (missing_weights, "FileNotFoundError: weights.pt"),
        (indefinite, "not positive definite"),
    ],
)
def test_a_bug_on_one_recording_is_shown_with_its_traceback(raw, study_of, first_pair, bug, says, n_jobs):
    if n_jobs > 1 and not workers.can_fork():
        pytest.skip("workers are not forked here")
    digest = compute_spectra(load_recording(raw(2, 10)), {"broad": (4, 30)})["broad"].digest()
    sources = [raw(seed, 10) for seed in range(4)]
    with pytest.raises(FitError, match=f"Fitting s2 with BreaksOn failed.*{says}") as caught:
        study_of(sources, estimator=BreaksOn(first_pair(), digest, bug), n_jobs=n_jobs)
    assert f"in {bug.__name__}" in "".join(traceback.format_exception(caught.value))


def test_an_estimator_that_returns_something_else_stops_the_study(raw, study_of):
    class ReturnsMatrices:
        def fit(self, spectra):
            return [one.matrices for one in spectra]

    with pytest.raises(FitError, match="one Network for each"):
        study_of([raw(0), raw(1)], estimator=ReturnsMatrices())


def test_a_bug_in_a_copula_stops_the_study(raw, study_of):
    class Unfinished:
        def scores(self, *_, **__):
            raise NotImplementedError("to do")

    with pytest.raises(FitError, match=r"spectra of s0 failed\. NotImplementedError: to do"):
        study_of([raw(0), raw(1)], copula=Unfinished())


def test_a_bug_that_only_a_batch_shows_is_told(raw, study_of, first_pair):
    class OnlyOne:
        def fit(self, spectra):
            (one,) = spectra
            return first_pair().fit([one])

    with pytest.warns(UserWarning, match="too many values to unpack"):
        assert study_of([raw(0), raw(1)], estimator=OnlyOne()).excluded.empty


def test_the_exclusions_are_told_before_a_study_fails(raw, study_of):
    told = []
    with pytest.raises(InputError, match="None of the 2"):
        study_of([raw(0), raw(1)], seconds=60, on_excluded=told.append)
    assert list(told[-1]["subject"]) == ["s0", "s1"]


def test_a_group_that_exclusions_emptied_is_explained_by_them(raw, study_of):
    study = study_of([raw(0), raw(1), raw(2), "gone.edf"], {"group": list("AABB")})
    with pytest.raises(InputError, match=r"^The study left out 1 .* s3: There is no file"):
        evaluate(study)
