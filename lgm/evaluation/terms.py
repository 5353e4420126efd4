"""From a design to its terms: the main effects, their interaction, and the scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from lgm.errors import InputError
from lgm.evaluation import selection
from lgm.evaluation.design import FACTORS, Design
from lgm.evaluation.people import Change, People, Term
from lgm.evaluation.statistics.covariates import check_adjustable, covariate_matrix, score_values
from lgm.evaluation.statistics.regression import can_adjust

CELL = ["subject", *FACTORS]


class Layout(NamedTuple):
    """Attributes:
    cells: a unit for each person in each of the compared groups, conditions, or both.
    labels: a row for each of those: subject, group and, where both are compared, condition.
    compared: the values of each column that is compared.
    """

    cells: People
    labels: pd.DataFrame
    compared: dict[str, tuple[str, ...]]
    terms: list[Term]


def check_design(recordings: pd.DataFrame, design: Design, bands: Sequence[str] = ()) -> None:
    """Raise InputError if the cohort's table cannot answer `design`. Call it before fitting anything.

        check_design(cohort.table, Design(), bands=["alpha"])

    Args:
        recordings: a cohort's `table`.
        bands: the names of those that will be fitted.
    """
    if bands:
        design.primary(list(bands))
    lay_out(recordings, design)


def lay_out(recordings: pd.DataFrame, design: Design) -> Layout:
    """A score that too few people have, or that does not vary, gets no term."""
    layout = (_crossed if isinstance(design.by, tuple) else _one_way)(recordings, design)
    layout = layout._replace(terms=list(map(_without_constants, layout.terms)))
    for term in layout.terms:
        check_adjustable(term, design.covariates)
    scores = [one for name in design.scores if (one := _score(recordings, layout, name, design))]
    if not layout.terms and not scores:
        raise InputError(
            f"There is nothing to test: one group, and too few people whose {' or '.join(design.scores)} "
            f"varies{' beside the covariates' * bool(design.covariates)}."
        )
    return layout._replace(terms=layout.terms + scores)


def _without_constants(term: Term) -> Term:
    """Pairing removes a covariate that is constant within people, and then allows an exact test."""
    if not term.people.paired:
        return term
    by_person = term.covariates.reshape(
        term.people.sizes[0], len(term.people.groups), term.covariates.shape[1]
    )
    return replace(term, covariates=term.covariates[:, np.ptp(by_person, axis=1).any(axis=0)])


def _one_way(recordings: pd.DataFrame, design: Design) -> Layout:
    people = selection.select_people(recordings, design)
    labels = pd.DataFrame({"subject": people.subjects, "group": np.array(people.groups)[people.labels]})
    term = Term(people.by, people, covariate_matrix(recordings, people, design.covariates))
    return Layout(people, labels, {people.by: people.groups}, [term] * (len(people.groups) > 1))


def _crossed(recordings: pd.DataFrame, design: Design) -> Layout:
    table, notes = selection.chosen_rows(recordings, design), list[str]()
    compared = _crossed_levels(table, design)
    table, within = selection.complete_rows(table, compared, design, notes), {}
    for by, groups in compared.items():
        table, within[by] = selection.one_layout(table, by, groups, notes)
    table = table.assign(cell=table["group"] + ", " + table["condition"])
    names = [", ".join(cell) for cell in product(*(compared[by] for by in FACTORS))]
    if all(within.values()):
        n_cells = table.groupby("subject")["cell"].transform("nunique")
        table = selection.leave_out(table, n_cells < len(names), "not recorded in every combination", notes)
    selection.require_people(table.assign(combination=table["cell"]), "combination", names)
    if table.duplicated(CELL).any():
        notes.append(
            "Several recordings of a person in one group and condition are averaged, and count as one."
        )

    terms = []
    for by, groups in compared.items():
        other = selection.OTHER_COLUMN[by]
        people = selection.as_people(table, by, groups, within[by], _cell_means(table, ["subject", by]))
        covariates = covariate_matrix(recordings, people, design.covariates)
        if not within[other]:
            beside = pd.get_dummies(table[other]).reindex(range(len(recordings)), fill_value=False)
            covariates = np.hstack([covariates, replace(people, weights=None).mean(beside)])
        terms.append(Term(by, people, covariates))
    terms += _interactions(recordings, table, compared, within, design)
    cells = replace(selection.as_people(table, "cell", names, False), notes=tuple(notes))
    labels = table.loc[[rows[0] for rows in cells.rows], CELL].reset_index(drop=True)
    return Layout(cells, labels, compared, terms)


def _crossed_levels(table: pd.DataFrame, design: Design) -> dict[str, tuple[str, ...]]:
    """`design.groups` may choose among the values of either column, or of both."""
    known = {by: selection.levels(table, by) for by in design.by or ()}
    named = [
        selection.find(name, dict.fromkeys(chain(*known.values())), "group or condition")
        for name in design.groups or ()
    ]
    return {
        by: selection.compared_levels(table, by, [name for name in named if name in own])
        for by, own in known.items()
    }


def _interactions(
    recordings: pd.DataFrame,
    table: pd.DataFrame,
    compared: Mapping[str, Sequence[str]],
    within: Mapping[str, bool],
    design: Design,
) -> Iterator[Term]:
    """The groups' changes between two conditions: of more, between each and the last."""
    across, over = FACTORS[::-1] if within["group"] and not within["condition"] else FACTORS
    *firsts, last = compared[over]
    for first in firsts:
        own = table[table[over].isin([first, last])]
        weights = _cell_means(own, CELL) * np.where(own[over] == first, 1, -1) * (1 if within[over] else 2)
        people = selection.as_people(own, across, compared[across], within[across], weights)
        people = replace(people, change=Change(first, last, within[over]))
        covariates = covariate_matrix(recordings, people, design.covariates)
        if not within[over]:  # the group's main effect and the covariates take the sign too
            signs = people.mean(np.ones(len(recordings)))[:, None]
            covariates = signs * np.hstack([covariates, np.eye(len(people.groups))[people.labels]])
        name = "interaction" if len(firsts) == 1 else f"interaction: {first} minus {last}"
        yield Term(name, people, covariates)


def _score(recordings: pd.DataFrame, layout: Layout, name: str, design: Design) -> Term | None:
    """One unit a person, within the groups and compared conditions that people have only one of."""
    table = selection.chosen_rows(recordings, design).loc[np.concatenate(layout.cells.rows)]
    columns = dict.fromkeys(["group", *layout.compared])
    between = [by for by in columns if table.groupby("subject")[by].nunique().max() == 1]
    strata = [", ".join(filter(None, row)) or selection.EVERYBODY for row in table[between].to_numpy()]

    def as_people(rows: pd.DataFrame) -> People:
        groups = selection.levels(rows, "stratum")
        people = selection.as_people(rows, "stratum", groups, False, _cell_means(rows, ["subject"]))
        return replace(people, by=name, score=score_values(recordings, people, name))

    table = table.assign(stratum=strata)
    everybody = as_people(table)
    points = table["subject"].map(pd.Series(everybody.score, everybody.subjects))
    notes: list[str] = []
    table = selection.leave_out(table, points.isna(), f"no {name}, and so only for that score", notes)
    # Controls who all have the top score say nothing about the score, and would only dilute it.
    is_constant = points[table.index].groupby(table["stratum"]).transform("nunique") == 1
    if is_constant.all():
        return None
    notes += [
        f"{name} is constant in {group}, which it leaves out." for group in set(table["stratum"][is_constant])
    ]
    people = replace(as_people(table[~is_constant]), notes=tuple(sorted(notes)))
    others = [other for other in design.covariates if other.casefold() != name.casefold()]
    term = Term(name, people, covariate_matrix(recordings, people, others))
    return term if can_adjust(people, term.beside_ranks) else None


def _cell_means(table: pd.DataFrame, unit: Sequence[str]) -> pd.Series:
    """Weights that sum to 1 in each `unit`, and count its cells alike however often they were recorded."""
    shares = 1 / table.groupby(CELL)["subject"].transform("size")
    return shares / shares.groupby([table[column] for column in unit]).transform("sum")
