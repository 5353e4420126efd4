"""From a study and a design to everything that the report says about the groups."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from lgm.errors import InputError
from lgm.evaluation import cautions
from lgm.evaluation.checks.balance import covariate_balance
from lgm.evaluation.checks.findings import Checker
from lgm.evaluation.checks.null import primary_null
from lgm.evaluation.decoding.classification import (
    MIN_PER_GROUP,
    classify_blocks,
    classify_value,
    gain,
    validation_name,
)
from lgm.evaluation.decoding.features import feature_blocks, observations
from lgm.evaluation.design import Design
from lgm.evaluation.hypotheses import Hypotheses
from lgm.evaluation.measures import Measured, chosen_measures, measure_all
from lgm.evaluation.metrics import flat_metrics
from lgm.evaluation.people import People
from lgm.evaluation.results import Classification, Evaluation
from lgm.evaluation.statistics.ranks import holm
from lgm.evaluation.terms import Layout, lay_out
from lgm.study import Study
from lgm.study.plan import commonest_reasons
from lgm.study.workers import run_forked


def evaluate(study: Study, design: Design | None = None, *, n_jobs: int | None = 1) -> Evaluation:
    """Compare the study's groups, classify its people, and ask of each finding whether it holds.

    It reads no recording and fits no network: the checks use the study's control fits.

        result = evaluate(study, Design(covariates=["age"]))

    Args:
        design: what to compare, and how. By default `Design()`.
        n_jobs: the most processes for the classifiers, on Linux; None for every core.
    """
    design = design or Design()
    study, bands = replace(study, recordings=design.relabelled(study.recordings)), tuple(study.bands)
    band, layout = design.primary(bands), _layout_of_those_left(study, design)
    cells, first = layout.cells, layout.terms[0]
    networks = [study.networks, study.regions] if study.regions else [study.networks]
    chosen = chosen_measures(design, [own[band][0] for own in networks])
    kinds = [(own, measure_all(own, measures)) for own, measures in zip(networks, chosen, strict=True)]
    measures = {name: measure for own in chosen for name, measure in own.items()}

    by_band, by_features = _classify(study, kinds[0][1], first.people, design, n_jobs)
    # An interaction answers for the set-up of the groups that it compares.
    mains = {term.name: term.people for term in layout.terms}

    @cache
    def of_set_up(by: str) -> Classification | None:
        return (
            by_features.get("quality")
            if by == first.name
            else _classified(study, "quality", mains[by], design)
        )

    checkers = {
        term.name: Checker(study, term, measures, design.level, partial(of_set_up, term.people.by))
        for term in layout.terms
    }
    (scalp, *regions), findings, table = Hypotheses(study, design, layout, kinds, measures, checkers).test()
    null, null_notes = primary_null(study, design, np.array([rows[0] for rows in cells.rows]))

    main = cells if first.is_score else first.people
    compared = "network" in by_features and "band_power" in by_features
    evaluation = Evaluation(
        design=design,
        by=main.by,
        groups=dict(zip(main.groups, main.sizes.tolist(), strict=True)),
        paired=main.paired,
        bands=bands,
        primary_band=band,
        people=layout.labels.assign(n_recordings=[len(rows) for rows in cells.rows]),
        rows={
            name: np.concatenate(cells.take(cells.labels == k).rows) for k, name in enumerate(cells.groups)
        },
        **vars(scalp),
        findings=findings,
        regions=regions[0] if regions else None,
        table=table,
        cells=cells,
        terms=layout.terms,
        measures=measures,
        measured={key: values for _, measured in kinds for key, values in measured.items()},
        quality=checkers[first.name].quality[1],
        covariates=covariate_balance(study.recordings, list(study.covariates), first.people, design.level),
        sparsity_classifiers=by_band,
        classifiers=by_features,
        network_gain=gain(by_features["network"], by_features["band_power"], main, design)
        if compared
        else None,
        validation=validation_name(main),
        null=null,
        warnings=[],
        notes=[],
    )
    return replace(
        evaluation,
        warnings=cautions.warnings(evaluation, study, checkers),
        notes=[
            *cells.notes,
            *(note for term in layout.terms if term.is_score for note in term.people.notes),
            *cautions.notes(evaluation),
            *null_notes,
        ],
        flat=flat_metrics(evaluation),
    )


def _layout_of_those_left(study: Study, design: Design) -> Layout:
    try:
        return lay_out(study.recordings, design)
    except InputError as error:
        if study.excluded.empty:
            raise
        left_out = f"The study left out {len(study.excluded)} recording(s), which may be the cause."
        raise InputError(f"{left_out} {commonest_reasons(study.excluded)} {error}") from None


def _classify(
    study: Study, measured: Measured, people: People, design: Design, n_jobs: int | None
) -> tuple[dict[str, Classification], dict[str, Classification]]:
    """The paper's classifier by band, and the others by feature set, corrected as one family."""
    if not _can_classify(people):
        return {}, {}
    sparsity = {band: people.mean(measured[band, "sparsity"]) for band in study.bands}
    by_band = {
        band: classify_value(own, people, design) for band, own in sparsity.items() if np.isfinite(own).all()
    }
    tasks = {
        name: partial(_classified, study, name, people, design)
        for name in [*design.features, *["quality"] * design.checks]
        if {"sparsity": by_band, "regions": study.regions}.get(name, True)
    }
    results = run_forked(list(tasks.values()), n_jobs)
    by_features = {name: result for name, result in zip(tasks, results, strict=True) if result}
    corrected = iter(holm([c.p_value for c in (*by_band.values(), *by_features.values())]).tolist())

    def correct(family: Mapping[str, Classification]) -> dict[str, Classification]:
        return {name: replace(result, p_corrected=next(corrected)) for name, result in family.items()}

    return correct(by_band), correct(by_features)


def _classified(study: Study, features: str, people: People, design: Design) -> Classification | None:
    if not _can_classify(people):
        return None
    blocks = feature_blocks(features, observations(study))
    return classify_blocks({key: people.mean(block) for key, block in blocks.items()}, people, design)


def _can_classify(people: People) -> bool:
    return people.score is None and people.sizes.min() >= MIN_PER_GROUP
