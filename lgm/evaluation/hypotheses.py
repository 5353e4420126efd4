"""Every test of a study, under one error rate, and the findings among them.

Half of the level goes to the measures, by Holm's rule over all terms, bands and kinds of network. The other
half goes to the pairs, in equal parts for each term on the scalp and between regions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from lgm.evaluation import sentences
from lgm.evaluation.checks.findings import Checker, make_finding
from lgm.evaluation.design import Design
from lgm.evaluation.measures import Measured, Networks, values_table
from lgm.evaluation.people import Term
from lgm.evaluation.results import Check, Correlation, Family, Finding, GroupTest
from lgm.evaluation.statistics.covariates import score_values
from lgm.evaluation.statistics.edges import all_pairs, compare_pairs, pair_tests
from lgm.evaluation.statistics.group_tests import compare_values, corrected_together
from lgm.evaluation.terms import Layout
from lgm.network.measures import Measure
from lgm.study import Study

MEASURES_SHARE = 1 / 2


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Attributes:
    kinds: for the scalp, and then the regions: their networks, and what was measured of them.
    checkers: by the name of the term.
    """

    study: Study
    design: Design
    layout: Layout
    kinds: Sequence[tuple[Networks, Measured]]
    measures: Mapping[str, Measure]
    checkers: Mapping[str, Checker]

    def test(self) -> tuple[list[Family], list[Finding], pd.DataFrame]:
        """Each kind's tests, the findings in the order of `Evaluation.findings`, and the table of tests."""
        tests = [test for _, measured in self.kinds for test in self._of_measures(measured)]
        tests = corrected_together(tests, self.design.level, MEASURES_SHARE)
        families, of_measures, of_pairs = [], [], []
        for networks, measured in self.kinds:
            own = [test for test in tests if (test.band, test.measure) in measured]
            of_measures += [self._finding(t, networks) for t in own if t.significant or self._is_primary(t)]
            edges, found = self._of_pairs(networks)
            of_pairs += found
            families.append(
                Family(
                    values_table(measured, self.layout.cells, self.layout.labels),
                    [test for test in own if not self._term(test).is_score],
                    edges,
                    [self._correlation(test, measured) for test in own if self._term(test).is_score],
                )
            )
        of_measures.sort(key=lambda finding: (not finding.primary, finding.test.p_value))
        return families, of_measures + of_pairs, self._table(tests, of_measures)

    def _of_measures(self, measured: Measured) -> list[GroupTest]:
        """A measure that somebody lacks is not tested, and one that does not vary is not correlated."""
        tests = []
        for term in self.layout.terms:
            for (band, name), by_recording in measured.items():
                values, measure = term.people.mean(by_recording), self.measures[name]
                if not (
                    measure.stands_for or np.isnan(values).any() or (term.is_score and not np.ptp(values))
                ):
                    tests.append(
                        compare_values(band, name, values, term, self.design.level, measure.is_count)
                    )
        return tests

    def _of_pairs(self, networks: Networks) -> tuple[pd.DataFrame, list[Finding]]:
        share = (1 - MEASURES_SHARE) / len(self.kinds) / len(self.layout.terms)
        (pairs, strengths), tables, findings = all_pairs(networks), [], []
        for term in self.layout.terms:
            tables.append(compare_pairs(pairs, strengths, term, self.layout.cells, self.design, share))
            for test, rows in pair_tests(tables[-1], strengths, term, self.design):
                findings.append(self._finding(test, networks))
                tables[-1].loc[rows, ["verdict", "doubt"]] = findings[-1].verdict, findings[-1].doubt
                if len(rows) > 1 and self.design.checks:
                    _mark_leaks(tables[-1], rows, self.checkers[term.name].leaks(test))
        return pd.concat(tables, ignore_index=True), findings

    def _finding(self, test: GroupTest, networks: Networks) -> Finding:
        people = self._term(test).people
        sentence = (
            sentences.of_pairs(test, people)
            if test.pairs
            else sentences.of_measure(test, people, self.measures[test.measure], self.design.level)
        )
        checks = self.checkers[test.term].run(test, networks[test.band]) if self.design.checks else {}
        if len(test.pairs) > 1 and checks and checks["specificity"].outcome == "passed":
            sentence += f" {checks['specificity'].sentence}"
        return make_finding(test, sentence, self._is_primary(test), checks)

    def _term(self, test: GroupTest) -> Term:
        return self.checkers[test.term].term

    def _is_primary(self, test: GroupTest) -> bool:
        primary = self.layout.terms[0].name, self.design.primary(list(self.study.bands))
        return not test.pairs and (test.term, test.band, test.measure) == (
            *primary,
            self.design.primary_measure,
        )

    def _correlation(self, test: GroupTest, measured: Measured) -> Correlation:
        cells = self.layout.cells
        points = {
            "value": cells.mean(measured[test.band, test.measure]),
            "score": score_values(self.study.recordings, cells, test.term),
        }
        pooled = stats.spearmanr(pd.DataFrame(points).groupby(cells.subjects).mean().dropna()).statistic
        n, outcome = len(self._term(test).people), (test.p_value, test.p_corrected, test.significant)
        return Correlation(test.band, test.measure, test.term, n, test.effect, float(pooled), *outcome)

    def _table(self, tests: Sequence[GroupTest], findings: Sequence[Finding]) -> pd.DataFrame:
        verdicts = {id(finding.test): finding.verdict for finding in findings}
        rows = [
            (
                *(test.band, test.measure, test.term, *test.difference),
                *(test.p_value, test.p_corrected, test.significant),
                verdicts.get(id(test), "no difference found"),
                sentences.estimate_name(self._term(test).people, test.pair),
                *(*test.effect, test.test, len(set(self._term(test).people.subjects))),
            )
            for test in tests
        ]
        columns = [
            *("band", "measure", "term", "estimate", "low", "high", "p_value", "p_corrected", "significant"),
            *("verdict", "estimate_is", "effect", "effect_low", "effect_high", "test", "n_people"),
        ]
        return pd.DataFrame(rows, columns=columns)


def _mark_leaks(table: pd.DataFrame, rows: pd.Index, checks: Sequence[Check]) -> None:
    """A component can hold while some of its pairs are only leakage."""
    for row, check in zip(rows, checks, strict=False):
        if check.outcome != "passed":
            verdict = "does not hold" if table.at[row, "verdict"] == "does not hold" else "cannot tell"
            table.loc[row, ["verdict", "doubt"]] = verdict, check.sentence
