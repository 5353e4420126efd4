"""What a reader must be told beside the results."""

from math import factorial, prod

import numpy as np

from lgm.evaluation.checks.balance import covariate_balance, describe, measure_balance
from lgm.evaluation.decoding.classification import MIN_PER_GROUP
from lgm.evaluation.people import OTHER_COLUMN, People
from lgm.evaluation.results import Evaluation
from lgm.study import Study


def warnings(evaluation: Evaluation, study: Study, people: People) -> list[str]:
    """Whatever could make a result mislead."""
    design, differ = evaluation.design, f"The {evaluation.by}s differ in"
    said = [
        f"{differ} {describe(b)}. Equipment or cleaning can look like a finding."
        for b in evaluation.quality
        if b.differs
    ]
    named = {name.casefold() for name in (*design.covariates, *design.scores)}
    said += [
        f"{differ} {describe(b)}. If it could be a cause, adjust for it with design.covariates."
        for b in evaluation.covariates
        if b.differs and b.name.casefold() not in named
    ]
    mix = measure_balance(
        {"recordings per person": evaluation.people["n_recordings"].to_numpy(float)}, people, design.level
    )
    other = OTHER_COLUMN[evaluation.by]
    if other in study.recordings:
        mix += covariate_balance(study.recordings, [other], people, design.level)
    said += [
        f"{differ} {describe(b)}. Compare like with like, with design.{other}." for b in mix if b.differs
    ]
    if _smallest_p(people) * (len(evaluation.tests) + len(evaluation.bands)) > design.level:
        said.append("With so few people no test can be significant after correction. Go by the intervals.")
    rows = np.concatenate(people.rows)
    if unfinished := sum(not networks[row].converged for networks in study.networks.values() for row in rows):
        said.append(f"{unfinished} of the networks compared did not converge.")
    return said


def notes(evaluation: Evaluation) -> list[str]:
    """What was asked for and could not be done."""
    design, said = evaluation.design, []
    if not any(finding.primary for finding in evaluation.findings):
        said.append(f"There is no primary test: this model gives no {design.primary_measure}.")
    if min(evaluation.groups.values()) < MIN_PER_GROUP:
        said.append(f"No classifier was run: that needs {MIN_PER_GROUP} people in each {evaluation.by}.")
    elif not evaluation.sparsity_classifiers:
        said.append("The sparsity classifiers were not run: this model has no edges.")
    correlated = {correlation.score for correlation in evaluation.correlations}
    said += [
        f"{name} was not correlated: too few values, or they do not vary."
        for name in design.scores
        if name not in correlated
    ]
    if design.covariates and evaluation.classifiers:
        said.append("The group tests are adjusted for the covariates. The classifiers are not.")
    if evaluation.paired and design.covariates:
        said.append("Pairing already removes any covariate that is constant within a person.")
    return said


def _smallest_p(people: People) -> float:
    """The exact p-value of the cleanest possible result."""
    k = len(people.groups)
    if people.paired:
        return factorial(k) / factorial(k) ** int(people.sizes[0])
    return factorial(k) * prod(map(factorial, people.sizes.tolist())) / factorial(len(people))
