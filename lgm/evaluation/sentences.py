"""A test in one sentence."""

from lgm.evaluation.design import EDGE_NOUNS
from lgm.evaluation.people import People
from lgm.evaluation.results import GroupTest
from lgm.network.measures import Measure
from lgm.wording import count, listing, pair_name

MOST_NAMED = 6


def of_measure(test: GroupTest, people: People, measure: Measure, level: float) -> str:
    (value, low, high), where = test.difference, f"in the {test.band} band"
    form = ".2f" if people.score is not None else ".1f" if measure.is_count else ".2g"
    interval = f"uncorrected {1 - level:.0%} interval {low:{form}} to {high:{form}}"
    estimate = f"{estimate_name(people, test.pair)} is {value:{form}}"
    numbers = f"{estimate} ({interval}; corrected p = {test.p_corrected:.2g})"
    first, second = (side_name(name, people) for name in test.pair)
    more = "more" if test.effect.value > 0 else "fewer" if measure.is_count else "less"
    if people.score is not None:
        said = f"A higher {people.by} goes with {more} {measure.noun}"
        nothing = f"No correlation of {people.by} with {measure.noun} was found"
    elif people.change:
        said = f"The change in {measure.noun} differs between {first} and {second}"
        nothing = f"No interaction was found in {measure.noun}"
    else:
        said = f"{first} has {more} {measure.noun} than {second}"
        nothing = f"No difference in {measure.noun} was found"
    return f"{said if test.significant else nothing} {where}: {numbers}."


def of_pairs(test: GroupTest, people: People) -> str:
    noun, (first, second) = EDGE_NOUNS[test.measure], (side_name(name, people) for name in test.pair)
    names = named_pairs(list(test.pairs))
    what = (
        f"The {noun} {names}" if test.channels else f"A component of {count(len(test.pairs), noun)} ({names})"
    )
    direction = "stronger" if test.effect.value > 0 else "weaker"
    if people.score is not None:
        said = f"is {direction} with a higher {people.by}"
    elif people.change:
        higher, lower = (first, second) if test.effect.value > 0 else (second, first)
        said = f"gains more {from_to(people)} in {higher} than in {lower}"
    else:
        said = f"is {direction} in {first} than in {second}"
    effect = "Cliff's delta" if people.score is None else "ρ"
    numbers = f"{effect} {test.effect.value:+.2f}, corrected p = {test.p_corrected:.2g}"
    return f"{what} {said} in the {test.band} band: {numbers}."


def estimate_name(people: People, pair: tuple[str, ...] | None = None) -> str:
    """Of a `pair` of sides, or else of the first against the rest."""
    if people.score is not None:
        return f"ρ with {people.by}"
    first, *rest = (side_name(name, people) for name in pair or people.sides)
    name = f"{first} minus {rest[0] if len(rest) == 1 else 'the rest'}"
    return f"{name}, in {people.change.first} minus {people.change.second}" if people.change else name


def from_to(people: People) -> str:
    assert people.change
    return f"from {people.change.second} to {people.change.first}"


def side_name(name: str, people: People) -> str:
    return f"{people.by} {name}" if name.isdigit() else name


def named_pairs(pairs: list[tuple[str, str]]) -> str:
    more = [f"{len(pairs) - MOST_NAMED} more"] * (len(pairs) > MOST_NAMED)
    return listing([*(pair_name(*pair) for pair in pairs[:MOST_NAMED]), *more])
