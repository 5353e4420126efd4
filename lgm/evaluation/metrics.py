"""An evaluation as flat metrics, for metrics.json and W&B.

No key or value holds the name of a subject, a group, a covariate, a set or a user's measure.
"""

import math
from typing import Any

from lgm.evaluation.design import FEATURE_SETS
from lgm.evaluation.results import CHECKS, Estimate, Evaluation, Family, Finding
from lgm.network.measures import ALL_MEASURES, MEASURES, tested_measures
from lgm.study.null import MATCHED

Metrics = dict[str, Any]

_TEST = ("difference", "effect"), ("p_value", "p_without_covariates", "p_corrected", "significant")
_CORRELATION = ("rho",), ("p_value", "p_corrected")
_CLASSIFIER = (
    ("accuracy", "balanced_accuracy", "auc", "sensitivity", "specificity"),
    ("chance", "chance_accuracy", "p_value", "p_corrected"),
)


def flat_metrics(evaluation: Evaluation) -> Metrics:
    """Every metric, with None where it does not apply."""
    findings = evaluation.findings
    primary = next((finding for finding in findings if finding.primary), None)
    metrics = {
        "design/n_people": evaluation.people["subject"].nunique(),
        "design/n_groups": len(evaluation.groups),
        "design/paired": evaluation.paired,
        "findings/n_significant": sum(finding.test.significant for finding in findings),
        "findings/n_holding": sum(finding.verdict == "holds" for finding in findings),
        "quality/n_differing": sum(balance.differs for balance in evaluation.quality),
        **_fields("primary", primary and primary.test, *_TEST),
        **_finding("primary", primary),
        **_interval("classification/network/gain_over_band_power", evaluation.network_gain),
    }
    measures = {**ALL_MEASURES, **evaluation.measures}
    for band in evaluation.bands:
        metrics |= _band(evaluation, band) | _null(evaluation, band)
        for name in tested_measures(measures):
            metrics |= _measure(evaluation, f"{band}/{measures[name].public_name or name}", band, name)
        for suffix, term in _suffixes(evaluation).items():
            metrics |= _pairs(f"{band}/edges{suffix}", evaluation, band, term)
            metrics |= _pairs(f"{band}/regions{suffix}", evaluation.regions, band, term)
    for name in FEATURE_SETS:
        metrics |= _fields(f"classification/{name}", evaluation.classifiers.get(name), *_CLASSIFIER)
    return {key: _plain(value) for key, value in metrics.items()}


def _band(evaluation: Evaluation, band: str) -> Metrics:
    values = evaluation.values[evaluation.values["band"] == band]
    return {
        **{f"{band}/{measure}/mean": values[measure].mean() for measure in MEASURES},
        **_fields(f"{band}/sparsity", evaluation.sparsity_classifiers.get(band), *_CLASSIFIER),
    }


def _suffixes(evaluation: Evaluation) -> dict[str, str]:
    """Each term's name, by what its keys add. Those of the first comparison add nothing."""
    names = [term.name for term in evaluation.terms if not term.is_score] or ["group"]
    # Only the interactions of three or more conditions have longer names, which hold the user's.
    public = [name if name.isalpha() else f"interaction_{k}" for k, name in enumerate(names[1:])]
    scores = {f"/score_{number}": name for number, name in enumerate(evaluation.design.scores, start=1)}
    return dict(zip(["", *(f"/{name}" for name in public)], names, strict=True)) | scores


def _pairs(prefix: str, family: Evaluation | Family | None, band: str, term: str) -> Metrics:
    edges = (
        None
        if family is None
        else family.edges[(family.edges["band"] == band) & (family.edges["term"] == term)]
    )
    clearest = edges.loc[edges["p_corrected"].idxmin()] if edges is not None and len(edges) else {}
    return {
        f"{prefix}/n_differing": None if edges is None else edges["significant"].sum(),
        f"{prefix}/n_holding": None if edges is None else (edges["verdict"] == "holds").sum(),
        **{f"{prefix}/{name}": clearest.get(name) for name in ("p_corrected", "significant", "verdict")},
    }


def _measure(evaluation: Evaluation, prefix: str, band: str, measure: str) -> Metrics:
    key, metrics = (band, measure), Metrics()
    tests = {t.term: t for family in evaluation.families for t in family.tests if (t.band, t.measure) == key}
    correlations = {c.score: c for c in evaluation.all_correlations if (c.band, c.measure) == key}
    findings = {
        f.test.term: f
        for f in evaluation.findings
        if (f.test.band, f.test.measure) == key and not f.test.pairs
    }
    for suffix, term in _suffixes(evaluation).items():
        metrics |= _finding(prefix + suffix, findings.get(term))
        if term in evaluation.design.scores:
            metrics |= _fields(prefix + suffix, correlations.get(term), *_CORRELATION)
            continue
        metrics |= _fields(prefix + suffix, test := tests.get(term), *_TEST)
        for place, group in zip(("first", "second"), (0, 1), strict=True):
            metrics[f"{prefix}{suffix}/median_{place}"] = test and test.medians.get(test.pair[group])
    return metrics


def _finding(prefix: str, finding: Finding | None) -> Metrics:
    metrics: Metrics = {
        f"{prefix}/verdict": finding and finding.verdict,
        f"{prefix}/holds": finding and finding.verdict == "holds",
    }
    for name in CHECKS:
        check = finding.checks.get(name) if finding else None
        metrics |= _fields(f"{prefix}/checks/{name}", check, (), ("outcome", "effect", "p_value"))
    return metrics


def _null(evaluation: Evaluation, band: str) -> Metrics:
    null = evaluation.null.get(band)
    metrics: Metrics = {
        f"{band}/null/{measure}": null and null.counts.loc[null.counts["source"] == "null", measure].mean()
        for measure in tested_measures()
    }
    metrics[f"{band}/null/n_excess_edges"] = null.edges["excess"].sum() if null and len(null.edges) else None
    for name in MATCHED:
        metrics[f"{band}/null/{name}"] = null.matched[name].median() if null and len(null.matched) else None
    return metrics


def _fields(prefix: str, result: object, estimates: tuple[str, ...], scalars: tuple[str, ...]) -> Metrics:
    metrics = {f"{prefix}/{name}": getattr(result, name, None) for name in scalars}
    for name in estimates:
        metrics |= _interval(f"{prefix}/{name}", getattr(result, name, None))
    return metrics


def _interval(key: str, estimate: Estimate | None) -> Metrics:
    return dict(zip((key, f"{key}_low", f"{key}_high"), estimate or (None,) * 3, strict=True))


def _plain(value: Any) -> Any:
    """A value that strict JSON can hold."""
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
