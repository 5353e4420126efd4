"""A study in words: its page, and its summary for the terminal."""

import pandas as pd

from lgm.evaluation.design import EDGE_NOUNS
from lgm.evaluation.results import Evaluation, Finding
from lgm.report.labels import label
from lgm.report.pages.methods import methods_paragraph
from lgm.report.pages.page import render
from lgm.report.study_report import StudyReport
from lgm.wording import brief, count, interval, listing, p_equals, pair_name, ranged

MOST_EXCLUSIONS_SHOWN = 10
MOST_EDGES_NAMED = 6


def study_page(report: StudyReport, figures: dict[str, bytes]) -> str:
    study, evaluation = report.study, report.evaluation
    names, networks = study.recordings["recording"].to_numpy(), study.networks[report.band]
    left_out = f"Left out: {count(len(study.excluded), 'recording')}. See Recordings, below, for why."
    return render(
        "study.html",
        study=study,
        evaluation=evaluation,
        figures=figures,
        nulls=report.nulls,
        band=report.band,
        bands=report.bands,
        title=_title(report),
        facts=_facts(report),
        alerts=_alerts(report) + [left_out] * bool(len(study.excluded)),
        has_edges=networks[0].has_edges,
        fits_hidden=networks[0].fits_hidden,
        has_tradeoff=networks[0].lasting is not None,
        edge_findings=_edge_findings(evaluation) if evaluation else [],
        coverage=f"{100 * (1 - evaluation.design.level):g}%" if evaluation else None,
        examples=[{"name": names[row], "network": networks[row]} for row in report.examples],
        first_recordings=[list(names[rows[:3]]) for rows in report.rows.values()],
        methods=methods_paragraph(study, report.simulated, evaluation, report.nulls),
    )


def study_summary(report: StudyReport) -> list[str]:
    """A few lines for the terminal."""
    lines = [f"{_title(report)}: {', '.join(_facts(report))}."]
    lines += _findings(report, report.evaluation) if report.evaluation else _fits(report)
    lines += [f"  Note: {sentence}" for sentence in (*_alerts(report), *report.study.notes)]
    excluded = report.study.excluded
    if len(excluded):
        lines.append(f"  Left out {count(len(excluded), 'recording')} (see excluded.csv):")
        lines += [f"    {r.recording}: {r.reason}" for r in excluded.head(MOST_EXCLUSIONS_SHOWN).itertuples()]
    return lines


def _title(report: StudyReport) -> str:
    if report.evaluation is None:
        title = f"Networks of {count(len(report.study.recordings), 'recording')}"
    else:
        groups = report.evaluation.groups
        kind = f"{report.evaluation.by.capitalize()} " if max(map(len, groups)) <= 2 else ""
        sizes = [f"{kind}{group} ({n})" for group, n in groups.items()]
        title = " against ".join(sizes) if len(sizes) == 2 else listing(sizes)
        title += ", paired" * report.evaluation.paired
    return f"Simulated data: {title}" if report.simulated else title


def _facts(report: StudyReport) -> list[str]:
    study = report.study
    return [
        count(len(study.channels), "channel"),
        f"{study.seconds:g} s from each recording",
        f"{study.reference} reference",
        study.steps["estimator"].name,
    ]


def _alerts(report: StudyReport) -> list[str]:
    """What a reader must know before the results."""
    bands, alerts = report.bands, []
    if report.evaluation:
        alerts += report.evaluation.warnings  # these count the fits that did not converge
    elif unconverged := sum(len(band.unconverged) for band in bands):
        alerts.append(f"{count(unconverged, 'fit')} did not converge, and should not be relied on.")
    if empty := [b for b in bands if b.n_empty >= len(report.study.recordings) / 2]:
        weakest = listing(f"{b.detectable:.2f} ({b.name})" for b in empty)
        alerts.append(
            f"Half or more of the graphs are empty in {listing(b.name for b in empty)}. That is not "
            f"evidence of no connections: a partial coherence below {weakest} could be missed."
        )
    return alerts


def _findings(report: StudyReport, evaluation: Evaluation) -> list[str]:
    lines = []
    for finding in evaluation.findings:
        if finding.test.channels:
            continue
        lines.append(f"  [{finding.verdict}] {finding.sentence}")
        lines += [f"    {doubt}" for doubt in _doubts(finding)]
    lines += [f"  [{verdict}] {sentence}" for verdict, sentence in _edge_findings(evaluation)]
    lines += [
        f"  {c.score} goes with {label(c.measure)} in the {c.band} band: rho is {interval(c.rho)}, "
        f"{p_equals(c.p_corrected, 'corrected p')}."
        for c in evaluation.all_correlations
        if c.significant
    ]
    scores = [
        f"{label(name)} {result.balanced_accuracy.value:.2f}"
        for name, result in evaluation.classifiers.items()
    ]
    for test in evaluation.tests:
        if (test.band, test.measure) == (report.band, "n_hidden") and not test.significant:
            numbers = f"{interval(test.difference, 1)}, {p_equals(test.p_corrected, 'corrected p')}"
            lines.append(
                f"  Hidden variables in the {test.band} band, {' minus '.join(test.pair)}: {numbers}."
            )
    return lines + [f"  Balanced accuracy: {', '.join(scores)}."] * bool(scores)


def _doubts(finding: Finding) -> list[str]:
    return [c.sentence for c in finding.checks.values() if c.outcome not in ("passed", "not applicable")]


def _edge_findings(evaluation: Evaluation) -> list[tuple[str, str]]:
    """The verdict and a sentence for each set of differing edges that share their band, kind and group."""
    tables = [family.edges for family in (evaluation, evaluation.regions) if family]
    found = pd.concat(
        edges[edges["significant"]].sort_values("p_corrected", kind="stable") for edges in tables
    )
    said = []
    for (verdict, band, kind, higher), own in found.groupby(
        ["verdict", "band", "kind", "higher"], sort=False
    ):
        names = list(map(pair_name, own["channel_a"], own["channel_b"]))
        more = [f"{len(names) - MOST_EDGES_NAMED} more"] * (len(names) > MOST_EDGES_NAMED)
        edges = f"{count(len(own), EDGE_NOUNS[kind])} {'is' if len(own) == 1 else 'are'}"
        group = f"{evaluation.by} {higher}" if higher.isdigit() else higher
        where = f"{'strongest' if len(evaluation.groups) > 2 else 'stronger'} in {group} in the {band} band"
        leak = " One difference can leak into neighbouring pairs." * (kind == "region" and len(own) > 1)
        said.append((verdict, f"{edges} {where}: {listing(names[:MOST_EDGES_NAMED] + more)}.{leak}"))
    return said


def _fits(report: StudyReport) -> list[str]:
    if len(report.study.recordings) == 1:
        both = (*report.study.networks.items(), *report.study.regions.items())
        return [f"  {band}: {net.summary()}" for band, (net,) in both]
    return [
        f"  {b.name}, medians: {ranged(brief(b.n_edges), b.edge_range)} edges, {brief(b.n_lagged)} lagged, "
        f"{ranged(brief(b.n_hidden), b.hidden_range)} hidden."
        for b in report.bands
    ]
