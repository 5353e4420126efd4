"""What a reader must be told beside the results."""

from collections.abc import Mapping
from dataclasses import replace
from math import factorial, prod

import numpy as np

from lgm.evaluation.checks.balance import covariate_balance, describe, measure_balance
from lgm.evaluation.checks.findings import Checker
from lgm.evaluation.decoding.classification import MIN_PER_GROUP
from lgm.evaluation.design import own_name
from lgm.evaluation.hypotheses import MEASURES_SHARE
from lgm.evaluation.people import People
from lgm.evaluation.results import Evaluation
from lgm.evaluation.selection import OTHER_COLUMN
from lgm.study import Study
from lgm.wording import listing


def warnings(evaluation: Evaluation, study: Study, checkers: Mapping[str, Checker]) -> list[str]:
    """Whatever could make a result mislead."""
    design, people = evaluation.design, replace(evaluation.terms[0].people, weights=None)
    said = [
        f"{_differ(term.people)} {describe(b)}. Equipment or cleaning can look like a finding."
        for term in evaluation.terms
        for b in checkers[term.name].quality[1]
        if b.differs and not term.people.change
    ]
    named = {name.casefold() for name in (*design.covariates, *design.scores)}
    said += [
        f"{_differ(people)} {describe(b)}. If it could be a cause, adjust for it with design.covariates."
        for b in evaluation.covariates
        if b.differs and b.name.casefold() not in named
    ]
    sizes = {"recordings per person": np.array([len(rows) for rows in people.rows], dtype=float)}
    mix, other = measure_balance(sizes, people, design.level), OTHER_COLUMN[evaluation.by]
    if other in study.recordings and other not in checkers:
        mix += covariate_balance(study.recordings, [other], people, design.level)
    said += [
        f"{_differ(people)} {describe(b)}. Compare like with like, with design.{other}."
        for b in mix
        if b.differs
    ]
    limit = MEASURES_SHARE * design.level / max(len(evaluation.table), 1)
    if hopeless := [term.name for term in evaluation.terms if _smallest_p(term.people) > limit]:
        which = f" of {listing(hopeless)}" * (len(hopeless) < len(evaluation.terms))
        said.append(
            f"With so few people no test{which} can be significant after correction. Go by the intervals."
        )
    rows = np.concatenate(people.rows)
    if unfinished := sum(not networks[row].converged for networks in study.networks.values() for row in rows):
        said.append(f"{unfinished} of the networks compared did not converge.")
    fits = (networks[row] for networks in study.networks.values() for row in rows)
    if withheld := sum(bool(net.diagnostics.get("too_few_channels")) for net in fits):
        said.append(
            f"In {withheld} of {len(rows) * len(study.networks)} networks the channels are too few to check "
            "a graph, and only strong pairs count as edges. Go by the strengths, not by the number of edges."
        )
    return said


def notes(evaluation: Evaluation) -> list[str]:
    """What was asked for and could not be done."""
    design, said = evaluation.design, []
    if not any(finding.primary for finding in evaluation.findings):
        said.append(f"There is no primary test: this model gives no {design.primary_measure}.")
    if evaluation.terms[0].is_score:
        said.append("No classifier was run: there is one group.")
    elif min(evaluation.groups.values()) < MIN_PER_GROUP:
        said.append(f"No classifier was run: that needs {MIN_PER_GROUP} people in each {evaluation.by}.")
    elif not evaluation.sparsity_classifiers:
        said.append("The sparsity classifiers were not run: this model has no edges.")
    correlated = {correlation.score for correlation in evaluation.all_correlations}
    said += [
        f"{name} was not correlated: too few values, or they do not vary."
        for name in design.scores
        if name not in correlated
    ]
    tested = set(zip(evaluation.table["band"], evaluation.table["measure"], strict=True))
    said += [
        f"In the {band} band, {evaluation.measures[name].noun} was not tested: some networks lack it."
        for (band, name), values in evaluation.measured.items()
        if (band, name) not in tested and np.isnan(values).any() and not np.isnan(values).all()
    ]
    said += [
        f"{name} was not measured: that needs a network between regions."
        for name in (own_name(own) for own in design.measures if callable(own))
        if name not in evaluation.measures
    ]
    if design.covariates and evaluation.classifiers:
        said.append("The group tests are adjusted for the covariates. The classifiers are not.")
    if any(term.people.paired for term in evaluation.terms) and design.covariates:
        said.append("Pairing already removes any covariate that is constant within a person.")
    return said


def _differ(people: People) -> str:
    return f"The {people.by}s differ in" if people.score is None else f"{people.by} goes with"


def _smallest_p(people: People) -> float:
    """The exact p-value of the cleanest possible result."""
    k = len(people.groups)
    if people.score is not None:
        return 2 / prod(map(factorial, people.sizes.tolist()))
    if people.paired:
        return factorial(k) / factorial(k) ** int(people.sizes[0])
    return factorial(k) * prod(map(factorial, people.sizes.tolist())) / factorial(len(people))
