"""Which figures a study gets."""

from matplotlib.figure import Figure

from lgm.drawing.network import plot_bands, plot_hidden, plot_marginal_and_conditional
from lgm.drawing.style import png
from lgm.report.figures import groups as group_figures
from lgm.report.figures.classification import plot_classifiers
from lgm.report.figures.geometry import plot_dipole_null
from lgm.report.figures.regions import plot_regions
from lgm.report.study_report import StudyReport


def study_figures(report: StudyReport) -> dict[str, bytes]:
    """PNG by name."""
    drawn = (
        _region_figures(report) | _group_figures(report) | _network_figures(report) | _example_figures(report)
    )
    for number, null in enumerate(report.nulls.values(), start=1):
        drawn[f"null_{number}"] = plot_dipole_null(null, report.study.channels, report.study.positions)
    return {name: png(figure) for name, figure in drawn.items()}


def _region_figures(report: StudyReport) -> dict[str, Figure]:
    if not (regions := report.study.regions):
        return {}
    groups = {group: [regions[report.band][row] for row in own] for group, own in report.rows.items()}
    family = report.evaluation and report.evaluation.regions
    figures = {"regions": plot_regions(groups, report.band, family.edges if family else None)}
    if len(report.study.recordings) == 1 and len(regions) > 1:
        figures["regions_by_band"] = plot_bands({band: net for band, (net,) in regions.items()})
    return figures


def _group_figures(report: StudyReport) -> dict[str, Figure]:
    evaluation, study = report.evaluation, report.study
    if evaluation is None:
        return {}
    figures = {"measures": group_figures.plot_measures(evaluation)}
    if evaluation.edges["significant"].any():
        figures["differing_edges"] = group_figures.plot_differing_edges(
            evaluation, study.channels, study.positions
        )
    if evaluation.classifiers:
        figures["classification"] = plot_classifiers(evaluation.classifiers)
    return figures


def _network_figures(report: StudyReport) -> dict[str, Figure]:
    rows, figures = report.rows, {}
    bands = {
        band: {group: [networks[row] for row in own] for group, own in rows.items()}
        for band, networks in report.study.networks.items()
    }
    if len(report.study.recordings) > 1:
        figures["networks"] = group_figures.plot_common_edges(bands[report.band])
        if others := {band: groups for band, groups in bands.items() if band != report.band}:
            figures["networks_by_band"] = group_figures.plot_common_edges_by_band(others)
    if report.study.networks[report.band][0].has_edges:
        figures["precision"] = group_figures.plot_precision(bands[report.band])
    if any(net.n_hidden for networks in report.study.networks.values() for net in networks):
        figures["hidden_by_frequency"] = group_figures.plot_hidden_by_frequency(bands)
    return figures


def _example_figures(report: StudyReport) -> dict[str, Figure]:
    figures = {}
    for number, row in enumerate(report.examples, start=1):
        networks = {band: networks[row] for band, networks in report.study.networks.items()}
        if report.evaluation is None:
            figures[f"recording_{number}"] = plot_bands(networks)
        figures[f"marginal_{number}"] = plot_marginal_and_conditional(networks[report.band])
        if networks[report.band].n_hidden:
            figures[f"hidden_{number}"] = plot_hidden(networks[report.band])
    return figures
