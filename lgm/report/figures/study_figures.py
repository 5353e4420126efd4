"""Which figures a study gets."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

from matplotlib.figure import Figure

from lgm.drawing.differences import plot_differences
from lgm.drawing.network import plot_bands, plot_hidden, plot_marginal_and_conditional
from lgm.drawing.style import Picture, band_name, picture
from lgm.evaluation.results import Evaluation
from lgm.evaluation.sentences import estimate_name
from lgm.report.figures import groups as group_figures
from lgm.report.figures.classification import plot_classifiers
from lgm.report.figures.geometry import plot_dipole_null
from lgm.report.figures.measures import plot_against_score, plot_measures
from lgm.report.figures.regions import plot_regions
from lgm.report.study_report import StudyReport
from lgm.study import Study
from lgm.study.shelf import pick
from lgm.study.workers import run_forked

MOST_MEASURES = 4  # in one figure, so that it fits a page
Drawings = Iterator[tuple[str, Callable[[], Figure]]]


def study_figures(report: StudyReport, n_jobs: int | None = 1) -> dict[str, Picture]:
    """By name. No name holds the user's text."""
    drawings = dict(study_drawings(report))
    tasks = [partial(_drawn, draw) for draw in drawings.values()]
    return dict(zip(drawings, run_forked(tasks, n_jobs), strict=True))


def private_figures(report: StudyReport, names: Iterable[str]) -> set[str]:
    """Those that show people's scores, or the name of a score, a set or a user's measure."""
    if not (evaluation := report.evaluation):
        return set()
    patterns = ["score_.*"]
    patterns += [
        f"differences_{k}(_.*)?" for k, term in enumerate(evaluation.terms, start=1) if term.is_score
    ]
    patterns += ["measures.*"] * any(measure.public_name for measure in evaluation.measures.values())
    return {name for name in names if re.fullmatch(f"(region_)?({'|'.join(patterns)})", name)}


def study_drawings(report: StudyReport) -> Drawings:
    study = report.study
    yield from _region_figures(report)
    if evaluation := report.evaluation:
        yield from _measure_figures(evaluation, study)
        yield from _difference_figures(evaluation, study)
        if evaluation.classifiers:
            bands = [band_name(*band) for band in study.bands.items()]
            yield "classification", partial(plot_classifiers, evaluation.classifiers, bands)
    yield from _network_figures(report)
    yield from _example_figures(report)
    for number, (band, null) in enumerate(report.nulls.items(), start=1):
        name = band_name(band, study.bands[band])
        yield f"null_{number}", partial(plot_dipole_null, null, study.channels, study.positions, name)


def _drawn(draw: Callable[[], Figure]) -> Picture:
    return picture(draw())


def _region_figures(report: StudyReport) -> Drawings:
    if not (regions := report.study.regions):
        return
    groups = {group: pick(regions[report.band], own) for group, own in report.rows.items()}
    yield "regions", partial(plot_regions, groups, report.band)
    if len(report.study.recordings) == 1 and len(regions) > 1:
        yield "regions_by_band", partial(plot_bands, {band: net for band, (net,) in regions.items()})


def _measure_figures(evaluation: Evaluation, study: Study) -> Drawings:
    tested = list(evaluation.table["measure"].unique())
    for kind, family in zip(("", "region_"), evaluation.families, strict=False):
        names = [name for name in family.values if name in tested]
        for page, start in enumerate(range(0, len(names), MOST_MEASURES), start=1):
            own, suffix = names[start : start + MOST_MEASURES], f"_{page}" * (page > 1)
            if not evaluation.terms[0].is_score:
                yield f"{kind}measures{suffix}", partial(plot_measures, evaluation, study, own)
            for term in evaluation.terms:
                if term.is_score:
                    name = f"score_{evaluation.design.scores.index(term.name) + 1}_{kind}measures{suffix}"
                    yield name, partial(plot_against_score, evaluation, study, term, own)


def _difference_figures(evaluation: Evaluation, study: Study) -> Drawings:
    """For each term: of the primary band, and of any other in which a pair is significant."""
    kinds = zip(("", "region_"), (study.networks, study.regions), evaluation.families, strict=False)
    for (prefix, networks, family), (number, term) in product(kinds, enumerate(evaluation.terms, start=1)):
        for place, band in enumerate(study.bands, start=1):
            pairs = family.edges[(family.edges["term"] == term.name) & (family.edges["band"] == band)]
            if pairs["significant"].any() or (band == evaluation.primary_band and len(pairs)):
                name = f"{prefix}differences_{number}" + f"_band_{place}" * (band != evaluation.primary_band)
                yield (
                    name,
                    partial(
                        plot_differences,
                        pairs,
                        networks[band][0],
                        band,
                        estimate_name(term.people),
                        term.people.sides,
                    ),
                )


def _network_figures(report: StudyReport) -> Drawings:
    bands = {
        band: {group: pick(networks, own) for group, own in report.rows.items()}
        for band, networks in report.study.networks.items()
    }
    if len(report.study.recordings) > 1:
        yield "networks", partial(group_figures.plot_common_edges, bands[report.band], report.band)
        if others := {band: groups for band, groups in bands.items() if band != report.band}:
            yield "networks_by_band", partial(group_figures.plot_common_edges_by_band, others)
    if (first := report.study.networks[report.band][0]).has_edges and first.has_precision:
        yield "precision", partial(group_figures.plot_precision, bands[report.band], report.band)
    if any(net.n_hidden for networks in report.study.networks.values() for net in networks):
        yield "hidden_by_frequency", partial(group_figures.plot_hidden_by_frequency, bands)


def _example_figures(report: StudyReport) -> Drawings:
    for number, row in enumerate(report.examples, start=1):
        networks = {band: networks[row] for band, networks in report.study.networks.items()}
        if report.evaluation is None or not networks[report.band].has_precision:
            yield f"recording_{number}", partial(plot_bands, networks)
        if networks[report.band].has_precision:
            yield f"marginal_{number}", partial(plot_marginal_and_conditional, networks[report.band])
        if networks[report.band].n_hidden:
            yield f"hidden_{number}", partial(plot_hidden, networks[report.band])
