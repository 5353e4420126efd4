"""Several analyses of the same people, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from lgm.errors import InputError
from lgm.evaluation.design import FEATURE_SETS
from lgm.network.measures import MEASURES, tested_measures

BOUNDS = ("", "_low", "_high")
_TEST = (*(f"difference{bound}" for bound in BOUNDS), "p_corrected", "significant", "verdict")


@dataclass(frozen=True, eq=False)
class Variant:
    """What one finished job wrote.

    Attributes:
        subjects, edges: subjects.csv and edges.csv.
        people: people.csv, the values that were tested; None for recordings without groups.
        data: equal for variants that read the same recordings.
        spectra: equal for variants that were fitted to the same spectra.
        groups: those compared; a difference is the first minus the second.
    """

    name: str
    metrics: Mapping[str, Any]
    subjects: pd.DataFrame
    edges: pd.DataFrame
    people: pd.DataFrame | None
    data: str
    spectra: str
    groups: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Comparison:
    """Attributes:
    n_tried: the variants that the sweep planned, finished or not. The correction is for this number.
    table: a row per variant, for `band`.
    findings: a row per count or family of single edges, of any band, that its own variant found significant.
    agreement: (variants, variants) the mean Dice overlap of one recording's edges under two variants.
    """

    variants: Sequence[Variant]
    band: str
    n_tried: int
    level: float
    table: pd.DataFrame
    findings: pd.DataFrame
    agreement: np.ndarray

    def metrics(self) -> dict[str, int]:
        return {
            "compare/n_tried": self.n_tried,
            "compare/n_missing": self.n_tried - len(self.variants),
            "compare/n_findings": len(self.findings),
            "compare/n_findings_after_correction": int(self.findings["significant"].sum()),
        }


def compare_variants(variants: Sequence[Variant], band: str, n_tried: int, level: float = 0.05) -> Comparison:
    """Compare in `band`, and correct every p-value for the `n_tried` variants by Bonferroni's rule.

    Each variant has already corrected for its own bands and measures, so the sweep has one error rate.
    """
    if not any((variant.subjects["band"] == band).any() for variant in variants):
        known = dict.fromkeys(name for variant in variants for name in variant.subjects["band"])
        raise InputError(f"No job has a band called {band!r}. Found: {', '.join(known)}.")
    table = pd.DataFrame([_row(variant, band, n_tried) for variant in variants])
    table = table.join(rank_likelihoods(variants, band, level))
    agreement = np.full((len(variants),) * 2, np.nan)
    for (i, first), (j, second) in combinations(enumerate(variants), 2):
        agreement[i, j] = agreement[j, i] = edge_agreement(first, second, band)
    return Comparison(variants, band, n_tried, level, table, _findings(variants, n_tried, level), agreement)


def rank_likelihoods(variants: Sequence[Variant], band: str, level: float) -> pd.DataFrame:
    """Each variant's held-out likelihood against the best of those with the same spectra.

    Likelihoods of different spectra, as under another copula, are of different data and cannot be ranked.
    The interval is Student's, over people, of the difference on the same recordings.
    """
    columns = ["spectra", "held_out_rank", *(f"held_out_gap{bound}" for bound in BOUNDS)]
    ranking = pd.DataFrame(np.nan, index=range(len(variants)), columns=columns)
    for number, digest in enumerate(dict.fromkeys(variant.spectra for variant in variants), start=1):
        same = {
            i: _held_out(variant, band) for i, variant in enumerate(variants) if variant.spectra == digest
        }
        ranking.loc[list(same), "spectra"] = number
        scored = {i: scores for i, scores in same.items() if len(scores)}
        if len(scored) < 2:
            continue
        people = pd.DataFrame(scored).dropna().groupby(level="subject").mean()
        if people.empty:
            continue
        gaps = people.sub(people[people.mean().idxmax()], axis=0)
        margin = stats.t.isf(level / 2, len(gaps) - 1) * gaps.sem()
        ranks = people.mean().rank(ascending=False, method="min")
        values = [ranks, gaps.mean(), gaps.mean() - margin, gaps.mean() + margin]
        ranking.loc[list(scored), columns[1:]] = np.column_stack(values)
    return ranking


def edge_agreement(first: Variant, second: Variant, band: str) -> float:
    """The mean Dice overlap over shared recordings. Two empty graphs count neither for nor against."""
    if first.data != second.data:
        return np.nan
    one, other = _graphs(first, band), _graphs(second, band)
    pairs = [(one[name], other[name]) for name in one if name in other]
    dice = [2 * len(a & b) / (len(a) + len(b)) for a, b in pairs if a or b]
    return float(np.mean(dice)) if dice else np.nan


def _row(variant: Variant, band: str, n_tried: int) -> dict[str, Any]:
    keys = {measure: f"{band}/{measure}/mean" for measure in MEASURES}
    for bound in BOUNDS:
        keys |= {f"{m}_difference{bound}": f"{band}/{m}/difference{bound}" for m in tested_measures()}
        keys[f"paper_accuracy{bound}"] = f"{band}/sparsity/accuracy{bound}"
        keys |= {
            f"{name}_balanced_accuracy{bound}": f"classification/{name}/balanced_accuracy{bound}"
            for name in FEATURE_SETS
        }
    keys |= {f"{measure}_p_value": f"{band}/{measure}/p_value" for measure in tested_measures()}
    keys |= {"chance": "classification/network/chance", "held_out": f"{band}/held_out_log_likelihood"}
    keys |= {name: f"study/{name}" for name in ("n_recordings", "n_unconverged")}
    keys |= {"fit_seconds": "run/fit_seconds", "run_seconds": "run/seconds"}
    numbers = {column: _number(variant.metrics.get(key)) for column, key in keys.items()}
    tests = {measure: f"{band}/{measure}" for measure in tested_measures()}
    tests |= {f"{name}_balanced_accuracy": f"classification/{name}" for name in FEATURE_SETS}
    for column, key in tests.items():
        numbers[f"{column}_p_over_variants"] = _over_variants(
            variant.metrics.get(f"{key}/p_corrected"), n_tried
        )
    return {"variant": variant.name, **dict(sorted(numbers.items()))}


def _findings(variants: Sequence[Variant], n_tried: int, level: float) -> pd.DataFrame:
    rows = []
    for variant in variants:
        for band in variant.subjects["band"].unique():
            for measure in (*tested_measures(), "edges"):  # of single edges, the clearest
                test = {name: variant.metrics.get(f"{band}/{measure}/{name}") for name in _TEST}
                if test["significant"]:
                    p = _over_variants(test["p_corrected"], n_tried)
                    test |= {"p_over_variants": p, "significant": p <= level}
                    rows.append({"variant": variant.name, "band": band, "measure": measure, **test})
    return pd.DataFrame(rows, columns=["variant", "band", "measure", *_TEST, "p_over_variants"])


def _over_variants(p: float | None, n_tried: int) -> float:
    return float(np.minimum(1, n_tried * _number(p)))


def _number(value: float | None) -> float:
    return np.nan if value is None else float(value)


def _held_out(variant: Variant, band: str) -> pd.Series:
    rows = variant.subjects[variant.subjects["band"] == band].set_index(["subject", "recording"])
    return rows.get("held_out_log_likelihood", pd.Series()).dropna()


def _graphs(variant: Variant, band: str) -> dict[str, set[frozenset[str]]]:
    """Each recording's edges. A model without edges has no graphs, which is not the same as empty ones."""
    fitted = variant.subjects[(variant.subjects["band"] == band) & variant.subjects["n_edges"].notna()]
    graphs: dict[str, set[frozenset[str]]] = {name: set() for name in fitted["recording"]}
    edges = variant.edges[(variant.edges["band"] == band) & (variant.edges["strength"] > 0)]
    for name, a, b in zip(edges["recording"], edges["channel_a"], edges["channel_b"], strict=True):
        if name in graphs:
            graphs[name].add(frozenset((a, b)))
    return graphs
