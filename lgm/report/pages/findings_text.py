"""An evaluation's findings and tests, in lines."""

from collections import defaultdict

import pandas as pd

from lgm.evaluation.checks.leakage import CARRIED, LEAKED
from lgm.evaluation.design import EDGE_NOUNS
from lgm.evaluation.results import Evaluation, Finding
from lgm.evaluation.sentences import estimate_name, from_to, named_pairs, side_name
from lgm.report.labels import label
from lgm.wording import brief, count, p_value

ORDER = ("holds", "not fully checked", "cannot tell", "does not hold")


def summary_of_tests(evaluation: Evaluation) -> list[str]:
    """For the terminal: the findings, then every test of a measure, then the classifiers."""
    lines = []
    for finding in evaluation.findings:
        if not finding.test.channels:
            lines.append(f"  [{finding.verdict}] {finding.sentence}")
            lines += [f"    {doubt}" for doubt in _doubts(finding)]
    lines += [f"  [{verdict}] {sentence}" for verdict, sentence in pair_findings(evaluation)]
    pairs = pd.concat(family.edges for family in evaluation.families)
    for term in evaluation.terms:
        own = pairs[pairs["term"] == term.name].groupby(["kind", "band"], sort=False)["significant"]
        rows: dict[str, dict[str, str]] = defaultdict(dict)
        for test in evaluation.table[evaluation.table["term"] == term.name].itertuples():
            estimate = f"{brief(float(f'{test.estimate:.2g}'))} ({p_value(test.p_corrected)})"
            rows[evaluation.measures[test.measure].noun][test.band] = estimate + "*" * test.significant
        for (kind, band), found in own:
            rows[f"significant {EDGE_NOUNS[kind]}s, of {len(found)}"][band] = str(found.sum())
        what = estimate_name(term.people) if term.people.n_comparisons == 1 else "the two furthest apart"
        lines.append(f"  {term.name}, in {len(set(term.people.subjects))} people: {what} (corrected p)")
        table = pd.DataFrame.from_dict(rows, "index", columns=list(evaluation.bands))
        lines += [f"    {line}" for line in table.to_string(na_rep="n/a").splitlines()]
    scores = [
        f"{label(name)} {one.balanced_accuracy.value:.2f}" for name, one in evaluation.classifiers.items()
    ]
    lines += [f"  Balanced accuracy: {', '.join(scores)}."] * bool(scores)
    people = [evaluation.cells, *(term.people for term in evaluation.terms if term.is_score)]
    return lines + [f"  Note: {note}" for own in people for note in own.notes]


def pair_findings(evaluation: Evaluation) -> list[tuple[str, str]]:
    """The verdict and a sentence for each set of single pairs that share their term, band, kind and side."""
    terms, alike = {term.name: term.people for term in evaluation.terms}, defaultdict(list)
    of_pairs = [finding for finding in evaluation.findings if finding.test.channels]
    for finding in sorted(of_pairs, key=lambda finding: ORDER.index(finding.verdict)):
        test, is_leak = finding.test, bool(finding.doubt)
        higher = test.pair[test.effect.value < 0]
        alike[finding.verdict, test.term, test.band, test.measure, higher, is_leak].append(finding)
    said: list[tuple[str, str]] = []
    for (verdict, term, band, kind, higher, is_leak), own in alike.items():
        people, is_one = terms[term], len(own) == 1
        if people.score is not None:
            how = f"{'is' if is_one else 'are'} stronger with a {higher}"
        elif people.change:
            how = f"gain{'s' * is_one} more {from_to(people)} in {side_name(higher, people)}"
        else:
            degree = "strongest" if len(people.groups) > 2 else "stronger"
            how = f"{'is' if is_one else 'are'} {degree} in {side_name(higher, people)}"
        names = named_pairs([finding.test.pairs[0] for finding in own])
        leak = f" {CARRIED if kind == 'marginal' else LEAKED}" * is_leak
        said.append(
            (verdict, f"{count(len(own), EDGE_NOUNS[kind])} {how} in the {band} band: {names}.{leak}")
        )
    return said


def _doubts(finding: Finding) -> list[str]:
    return [c.sentence for c in finding.checks.values() if c.outcome not in ("passed", "not applicable")]
