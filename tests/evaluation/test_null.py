"""The dipole null on simulated heads whose noise, reference and cleaning are known."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from lgm.estimators.convex import FixedPenalties, GraphicalLasso
from lgm.recordings import Cohort, Preprocess
from lgm.simulate import from_dipoles
from lgm.study import Controls, Study, run_study


def record(seed, noise, removed=0, reference=None, sfreq=128, blinks=0):
    simulation = from_dipoles(seconds=30, sfreq=sfreq, seed=seed, sensor_noise=noise)
    data = simulation.data
    data[:2] += blinks * np.random.default_rng([seed, 1]).standard_normal(data.shape[1])
    # Like ICA's components, these are uncorrelated with what remains.
    rotation = np.linalg.qr(np.random.default_rng(seed).standard_normal((19, 19))).Q
    components = rotation[:removed] @ np.linalg.svd(data, full_matrices=False).Vh
    data = data - data @ components.T @ components
    return replace(simulation, data=data - (reference(data) if reference else 0)).to_raw()


def matched(preprocess=None, **head):
    """For a cohort of three such heads: its study, what was matched, and the null's networks."""
    cohort = Cohort(pd.DataFrame({"subject": list("abc")}), [partial(record, s, **head) for s in range(3)])
    study = run_study(
        cohort,
        bands={"broad": (4, 30)},
        estimator=GraphicalLasso(selection=FixedPenalties(0.3)),
        preprocess=preprocess,
        controls=Controls(other_reference=False, null_recordings=3),
        n_jobs=1,
        progress=False,
    )
    return study, study.nulls["broad"].matched, study.nulls["broad"].networks


@pytest.mark.parametrize(
    ("noise", "removed", "sfreq"), [(0.25, 0, 128), (0.5, 0, 128), (0.5, 0, 256), (0.3, 2, 128)]
)
def test_the_null_recovers_the_noise_and_the_cleaning(noise, removed, sfreq):
    study, found, null = matched(noise=noise, removed=removed, sfreq=sfreq)
    assert found["sensor_noise"].median() == pytest.approx(noise, abs=0.05)
    filled = [np.median([net.basis.shape[1] for net in own]) for own in (study.networks["broad"], null)]
    assert filled[0] == filled[1]
    assert removed - 1 <= found["directions_removed"].median() <= removed  # an average can refill one


def test_a_quiet_cohort_gets_a_quiet_null_and_a_loud_source_hides_no_noise():
    assert matched(noise=0.02)[1]["sensor_noise"].median() < 0.15
    assert matched(noise=0.5, blinks=2)[1]["sensor_noise"].median() == pytest.approx(0.5, abs=0.1)


def common_share(study):
    return np.median([s.covariance.mean() / s.covariance.diagonal().mean() for s in study.summaries["broad"]])


def noisy_reference(data):
    return 2 * from_dipoles(seconds=30, seed=int(abs(data[0, 0]) * 1e6)).data[0]


@pytest.mark.parametrize("reference", [None, partial(np.mean, axis=0), noisy_reference])
def test_under_the_recorded_reference_the_null_has_the_cohorts_common_signal(monkeypatch, reference):
    nulls, fit_like = [], Study.fit_like
    monkeypatch.setattr(Study, "fit_like", lambda *given: nulls.append(fit_like(*given)) or nulls[-1])
    study, found, _ = matched(Preprocess(reference="recorded"), noise=0.3, reference=reference)
    assert common_share(nulls[0]) == pytest.approx(common_share(study), abs=0.08)
    assert found["sensor_noise"].median() == pytest.approx(0.3, abs=0.05)
