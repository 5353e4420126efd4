"""A study in words: its page, and its summary for the terminal."""

from lgm.drawing.style import Picture
from lgm.evaluation.statistics.multiplicity import CORRECTIONS
from lgm.report.pages.findings_text import pair_findings, summary_of_tests
from lgm.report.pages.methods import methods_paragraph
from lgm.report.pages.page import render
from lgm.report.study_report import StudyReport
from lgm.wording import brief, count, listing, ranged

MOST_EXCLUSIONS_SHOWN = 10


def study_page(report: StudyReport, figures: dict[str, Picture]) -> str:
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
        has_precision=networks[0].has_precision,
        fits_hidden=networks[0].fits_hidden,
        has_tradeoff=networks[0].lasting is not None,
        edge_findings=pair_findings(evaluation) if evaluation else [],
        correction=evaluation and CORRECTIONS[evaluation.design.correction],
        coverage=f"{100 * (1 - evaluation.design.level):g}%" if evaluation else None,
        examples=[{"name": names[row], "network": networks[row]} for row in report.examples],
        first_recordings=[list(names[rows[:3]]) for rows in report.rows.values()],
        methods=methods_paragraph(study, report.simulated, evaluation, report.nulls),
    )


def study_summary(report: StudyReport) -> list[str]:
    """A few lines for the terminal."""
    lines = [f"{_title(report)}: {', '.join(_facts(report))}."]
    lines += summary_of_tests(report.evaluation) if report.evaluation else _fits(report)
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
        _, *others = terms = report.evaluation.terms
        if terms[0].is_score:
            title += f", against {listing(term.name for term in terms)}"
        elif others and not others[0].is_score:
            title += f", by {others[0].name} ({listing(others[0].people.groups)})"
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
        missed = f": a partial coherence below {weakest} could be missed" * bool(empty[0].detectable > 0)
        alerts.append(
            f"Half or more of the graphs are empty in {listing(b.name for b in empty)}. That is not "
            f"evidence of no connections{missed}."
        )
    return alerts


def _fits(report: StudyReport) -> list[str]:
    if len(report.study.recordings) == 1:
        both = (*report.study.networks.items(), *report.study.regions.items())
        return [f"  {band}: {net.summary()}" for band, (net,) in both]
    return [
        f"  {b.name}, medians: {ranged(brief(b.n_edges), b.edge_range)} edges, {brief(b.n_lagged)} lagged, "
        f"{ranged(brief(b.n_hidden), b.hidden_range)} hidden."
        for b in report.bands
    ]
