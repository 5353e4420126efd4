"""The statistics of a Methods paragraph."""

from lgm.evaluation.people import Term
from lgm.evaluation.results import Evaluation
from lgm.evaluation.selection import OTHER_COLUMN
from lgm.evaluation.sentences import from_to
from lgm.evaluation.statistics.multiplicity import CORRECTIONS
from lgm.evaluation.statistics.permutation import MOST_SHUFFLES
from lgm.wording import count, listing

STRENGTHS = {
    "edge": "its de-sparsified partial coherence",
    "lagged": "its imaginary partial coherency",
    "marginal": "its shrunk partial coherence with any hidden variables left in",
    "region": "its strength between regions",
}


def test_sentences(evaluation: Evaluation, has_own_strength: bool) -> list[str]:
    design, table = evaluation.design, evaluation.table
    measures = [evaluation.measures[name] for name in table["measure"].unique()]
    sentences = [f"The measures were {listing(measure.noun for measure in measures)}."]
    if any(measure.is_shape for measure in measures):
        sentences.append(
            "Efficiency, clustering and modularity were means over the graphs of the strongest "
            f"{listing(f'{share:.0%}' for share in design.densities)} of pairs."
        )
    sentences += [
        f"We {_question(term)} ({listing(table.loc[table['term'] == term.name, 'test'].unique())})."
        for term in evaluation.terms
    ]
    sentences += [f"All tests were made adjusting for {listing(design.covariates)}."] * bool(
        design.covariates
    )
    kinds = [kind for family in evaluation.families for kind in family.edges["kind"].unique()]
    names = STRENGTHS | {"edge": "its strength"} if has_own_strength else STRENGTHS
    threshold = f" (extent, at p < {design.nbs_threshold:g})" * (design.correction == "nbs")
    sentences += [
        f"P-values allowed for ties: they were exact, or from up to {MOST_SHUFFLES:,} permutations.",
        "Effect sizes were the difference of means and Cliff's delta, or Spearman's ρ.",
        f"Every pair was tested in {listing(names[kind] for kind in kinds)}.",
        f"Half of a level of {design.level:g} went to Holm's correction over {count(len(table), 'test')} of "
        f"measures, and half to permutation tests of the pairs with "
        f"{CORRECTIONS[design.correction]}{threshold}, in equal parts for each term"
        f"{' on the scalp and between regions' * bool(evaluation.regions)}.",
    ]
    sentences += [
        f"Only the {name} {value} was used."
        for name, value in (("condition", design.condition), ("group", design.group))
        if value is not None
    ]
    if (evaluation.people["n_recordings"] > 1).any():
        over = f", over all their {OTHER_COLUMN[evaluation.by]}s" * design.average
        sentences.append(f"A person's recordings in one {evaluation.by} were averaged{over}.")
    if any(finding.primary for finding in evaluation.findings):
        noun = evaluation.measures[design.primary_measure].noun
        sentences.append(f"The primary test was of {noun} in the {evaluation.primary_band} band.")
    return sentences + _checks(evaluation)


def _question(term: Term) -> str:
    people = term.people
    groups = listing(f"{name} (n = {n})" for name, n in zip(people.groups, people.sizes, strict=True))
    if term.is_score:
        return f"correlated them with {term.name} within {groups}"
    what = f"their change {from_to(people)}" if people.change else "them"
    return f"compared {what} between {groups}{', within people' * people.paired}"


def _checks(evaluation: Evaluation) -> list[str]:
    sentences = []
    ran = {
        name
        for f in evaluation.findings
        for name, check in f.checks.items()
        if check.outcome not in ("not checked", "not applicable")
    }
    checks = {
        "reference": "under the other reference",
        "quality": "given recording quality",
        "power": "given relative power in the band and in the usual bands that overlap it",
        "quality_classifier": "against a classifier that saw only the recording set-up",
        "tradeoff": "across the trade-off between edges and hidden variables",
        "specificity": "for leakage from larger differences or, of a graph's shape, given the mean strength",
    }
    if ran:
        sentences.append(
            f"Findings were checked {listing(text for name, text in checks.items() if name in ran)}."
        )
    return sentences
