"""From a study and a design to everything that the report says about the groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.evaluation import cautions
from lgm.evaluation.checks.balance import covariate_balance, measure_balance
from lgm.evaluation.checks.claims import Claim
from lgm.evaluation.checks.findings import make_finding, quality_measures, run_checks
from lgm.evaluation.checks.null import primary_null
from lgm.evaluation.checks.tested_values import tested_values
from lgm.evaluation.counts import testable, values_table
from lgm.evaluation.decoding.classification import (
    MIN_PER_GROUP,
    classify_blocks,
    classify_value,
    gain,
    validation_name,
)
from lgm.evaluation.decoding.features import feature_blocks, observations
from lgm.evaluation.design import Design
from lgm.evaluation.metrics import flat_metrics
from lgm.evaluation.people import People, select_people
from lgm.evaluation.results import Classification, Evaluation, Family, Finding
from lgm.evaluation.statistics.correlation import correlate
from lgm.evaluation.statistics.covariates import covariate_matrix, score_values
from lgm.evaluation.statistics.edges import compare_edges, edge_tests
from lgm.evaluation.statistics.group_tests import compare_groups
from lgm.evaluation.statistics.ranks import holm
from lgm.network import Network
from lgm.study import Study
from lgm.study.plan import commonest_reasons


def evaluate(study: Study, design: Design | None = None) -> Evaluation:
    """Compare the study's groups, classify its people, and ask of each finding whether it holds.

    It reads no recording and fits no network: the checks use the study's control fits.
    """
    design = design or Design()
    bands, level = tuple(study.bands), design.level
    primary = design.primary(bands), design.primary_measure
    people = _people_left(study, design)
    covariates = covariate_matrix(study.recordings, people, design.covariates)
    scores = {name: score_values(study.recordings, people, name) for name in design.scores}
    quality = measure_balance(quality_measures(study, people), people, level)
    scalp = _compare(study.networks, people, covariates, scores, design)
    regions = _compare(study.regions, people, covariates, scores, design) if study.regions else None
    by_band, by_features = _classify(study, scalp.values, people, design)

    def judged(family: Family, networks: Mapping[str, Sequence[Network]]) -> tuple[Family, list[Finding]]:
        """With a verdict on each pair; and the findings: the primary test, the counts, then the pairs."""
        differing = edge_tests(family.edges, networks, people, covariates, design)
        reported = [
            test
            for test in sorted(family.tests, key=lambda t: ((t.band, t.measure) != primary, t.p_value))
            if test.significant or (test.band, test.measure) == primary
        ]
        claims = [
            Claim(test, people.mean(tested_values(test, networks[test.band])), people, covariates, level)
            for test in (*reported, *differing.values())
        ]
        checks = (
            run_checks(study, claims, quality, by_features.get("quality")) if design.checks else repeat({})
        )
        found = [
            make_finding(claim.test, (claim.test.band, claim.test.measure) == primary, own, level, people.by)
            for claim, own in zip(claims, checks, strict=False)
        ]
        verdicts = {row: one.verdict for row, one in zip(differing, found[len(reported) :], strict=True)}
        edges = family.edges.assign(
            verdict=[verdicts.get(row, "no difference found") for row in family.edges.index]
        )
        return replace(family, edges=edges), found

    scalp, findings = judged(scalp, study.networks)
    if regions:
        regions, more = judged(regions, study.regions)
        findings += more
    first_recordings = np.array([rows[0] for rows in people.rows])
    null, null_notes = primary_null(study, design, first_recordings)

    names = np.array(people.groups)[people.labels]
    compared = "network" in by_features and "band_power" in by_features
    evaluation = Evaluation(
        design=design,
        by=people.by,
        groups=dict(zip(people.groups, people.sizes.tolist(), strict=True)),
        paired=people.paired,
        bands=bands,
        primary_band=primary[0],
        people=pd.DataFrame(
            {"subject": people.subjects, "group": names, "n_recordings": [len(r) for r in people.rows]}
        ),
        rows={
            group: np.concatenate([people.rows[unit] for unit in np.flatnonzero(names == group)])
            for group in people.groups
        },
        values=scalp.values,
        tests=scalp.tests,
        findings=findings,
        edges=scalp.edges,
        correlations=scalp.correlations,
        regions=regions,
        quality=quality,
        covariates=covariate_balance(study.recordings, list(study.covariates), people, level),
        sparsity_classifiers=by_band,
        classifiers=by_features,
        network_gain=gain(by_features["network"], by_features["band_power"], people, design)
        if compared
        else None,
        validation=validation_name(people),
        null=null,
        warnings=[],
        notes=[],
    )
    return replace(
        evaluation,
        warnings=cautions.warnings(evaluation, study, people),
        notes=[*people.notes, *cautions.notes(evaluation), *null_notes],
        flat=flat_metrics(evaluation),
    )


def _compare(
    networks: Mapping[str, Sequence[Network]],
    people: People,
    covariates: np.ndarray,
    scores: Mapping[str, np.ndarray],
    design: Design,
) -> Family:
    values, n_bands = values_table(networks, people), len(networks)
    counts = testable(values)
    # The edge test counts as one more measure in each band, so that the family has one error rate.
    tests = compare_groups(counts, people, covariates, design.level, reserved=n_bands)
    edges = compare_edges(networks, people, covariates, design, n_bands / (n_bands + len(tests)))
    return Family(values, tests, edges, correlate(counts, scores, people, covariates, design.level))


def _people_left(study: Study, design: Design) -> People:
    try:
        return select_people(study.recordings, design)
    except InputError as error:
        if study.excluded.empty:
            raise
        left_out = f"The study left out {len(study.excluded)} recording(s), which may be the cause."
        raise InputError(f"{left_out} {commonest_reasons(study.excluded)} {error}") from None


def _classify(
    study: Study, values: pd.DataFrame, people: People, design: Design
) -> tuple[dict[str, Classification], dict[str, Classification]]:
    """The paper's classifier by band, and the others by feature set, corrected as one family."""
    if people.sizes.min() < MIN_PER_GROUP:
        return {}, {}
    sparsity = testable(values, ["sparsity"])
    by_band = {band: classify_value(column, people, design) for (band, _), column in sparsity.items()}
    recordings, by_features = observations(study), {}
    for name in dict.fromkeys([*design.features, *["quality"] * design.checks]):
        if {"sparsity": sparsity, "regions": study.regions}.get(name, True):
            blocks = {key: people.mean(block) for key, block in feature_blocks(name, recordings).items()}
            by_features[name] = classify_blocks(blocks, people, design)

    corrected = iter(holm([c.p_value for c in (*by_band.values(), *by_features.values())]).tolist())

    def correct(family: Mapping[str, Classification]) -> dict[str, Classification]:
        return {name: replace(result, p_corrected=next(corrected)) for name, result in family.items()}

    return correct(by_band), correct(by_features)
