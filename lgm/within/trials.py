"""Two sets of one person's epochs, compared by permuting the trials."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from lgm.api import one_band
from lgm.errors import InputError, listed
from lgm.estimators.protocol import Estimator
from lgm.evaluation.checks.leakage import CARRIED, LEAKED, Leakage
from lgm.evaluation.design import EDGE_NOUNS, Design
from lgm.evaluation.people import People, Term
from lgm.evaluation.sentences import named_pairs
from lgm.evaluation.statistics.edges import PAIR, permuted
from lgm.evaluation.statistics.intervals import mean_differences
from lgm.evaluation.statistics.multiplicity import (
    CORRECTIONS,
    NBS_THRESHOLD,
    in_chunks,
)
from lgm.network import Network
from lgm.network.strength import as_strength
from lgm.pipeline import Pipeline
from lgm.progress import progress_line
from lgm.recordings.events import Joined
from lgm.spectra.record import Record
from lgm.threads import single_threaded
from lgm.within.subsets import Subsets, subsets_of
from lgm.wording import count, listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Two sets of three can be dealt in only 20 ways.
FEWEST_TRIALS = 4
# With fewer in a set, the jackknife's intervals are too narrow. The permutations need no such limit.
FEWEST_FOR_INTERVALS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Contrast:
    """The first set of epochs against the second.

        print(lgm.contrast(left, right).summary())

    Attributes:
        names, n_trials: of the two sets. Trials that cleaning cut do not count.
        table: a row for each band, kind and pair, with the columns of edge_tests.csv. `doubt` says where a
            significant difference may not be the pair's own.
        networks: by band and kind, the network of both sets together.
        notes: sentences on what was left out.
        design: the settings of the test.
    """

    names: tuple[str, str]
    n_trials: tuple[int, int]
    table: pd.DataFrame
    networks: dict[tuple[str, str], Network]
    design: Design
    notes: list[str]

    @property
    def nodes(self) -> tuple[str, ...]:
        return next(iter(self.networks.values())).nodes

    @property
    def difference(self) -> np.ndarray:
        """(n, n) in `strength`, the first set minus the second. Of several bands, in the first."""
        return self._matrix("estimate", 0.0)

    @property
    def p_corrected(self) -> np.ndarray:
        return self._matrix("p_corrected", 1.0)

    @property
    def significant(self) -> np.ndarray:
        return self._matrix("significant", False)

    def findings(self) -> list[str]:
        found = self.table[self.table["significant"]].sort_values("p_corrected", kind="stable")
        said = []
        for (doubt, band, kind, higher), own in found.groupby(["doubt", "band", "kind", "higher"]):
            pairs = named_pairs(list(zip(own["channel_a"], own["channel_b"], strict=True)))
            sentence = f"Stronger in {higher}, {band}: {count(len(own), EDGE_NOUNS[kind])} ({pairs})."
            said.append(f"{sentence} {doubt}".strip())
        return said or [f"None of the {len(self.table)} pairs differs after correction."]

    def headline(self) -> str:
        return " against ".join(
            f"{name} ({n} trials)" for name, n in zip(self.names, self.n_trials, strict=True)
        )

    def summary(self) -> str:
        start = f"{self.headline()}, with {CORRECTIONS[self.design.correction]}."
        return " ".join([start, *self.findings(), *self.notes])

    def __repr__(self) -> str:
        found = self.table["significant"]
        return f"<Contrast | {self.headline()}: {found.sum()} of {len(found)} pairs differ>"

    def plot(self, band: str | None = None, regions: bool | None = None) -> "Figure":
        """Maps and matrices of the differences. By default those of the first band and kind of network."""
        from lgm.drawing.differences import plot_differences

        (first_band, first_kind), *_ = self.networks
        band, regions = band or first_band, first_kind == "region" if regions is None else regions
        pairs = self.table[(self.table["band"] == band) & ((self.table["kind"] == "region") == regions)]
        if pairs.empty:
            raise InputError(f"There is no such network in the band {band!r}.")
        network = self.networks[band, pairs["kind"].iloc[0]]
        return plot_differences(pairs, network, band, " minus ".join(self.names), self.names)

    def _matrix(self, column: str, diagonal: Any) -> np.ndarray:
        a, b = np.triu_indices(len(self.nodes), 1)
        matrix = np.full((len(self.nodes),) * 2, diagonal)
        matrix[a, b] = matrix[b, a] = self.table[column].iloc[: len(a)]
        return matrix


class _Trials(NamedTuple):
    """Attributes:
    of_segment: (segments,) the trial that each lies in.
    is_first: (trials,) whether that is of the first set.
    inflation: of the variance of a difference. Each evoked response costs its set one trial's worth of
        data, which a shuffled set does not lose.
    """

    of_segment: np.ndarray
    is_first: np.ndarray
    inflation: float


def contrast(
    first: Any,
    second: Any,
    *,
    fmin: float = 4.0,
    fmax: float = 30.0,
    names: Sequence[str] = ("first", "second"),
    correction: str = "fwer",
    nbs_threshold: float = NBS_THRESHOLD,
    n_permutations: int = 999,
    level: float = 0.05,
    seed: int = 0,
    **settings: Any,
) -> Contrast:
    """Which pairs differ between two sets of one person's epochs.

        result = lgm.contrast(epochs["left"], epochs["right"], fmin=8, fmax=13)

    Args:
        first, second: MNE Epochs, files of epochs, or `lgm.Around`. They have one length and one rate.
        names: of the two, for the table and the figure.
        correction, nbs_threshold, n_permutations, level, seed: as in a study's `Design`.
        settings: `estimator`, `reference`, `preprocess`, `copula`, `spectrum` and `trust`, as in `lgm.fit`.
    """
    design = Design(
        correction=correction,
        nbs_threshold=nbs_threshold,
        n_permutations=n_permutations,
        level=level,
        seed=seed,
    )
    pipeline = replace(one_band(fmin, fmax, **settings), bands={f"{fmin:g}-{fmax:g} Hz": (fmin, fmax)})
    return compare_trials(Joined(first, second), names, pipeline, design)


@single_threaded()
@progress_line()
def compare_trials(
    source: Joined, names: Sequence[str], pipeline: Pipeline, design: Design, regions: Estimator | None = None
) -> Contrast:
    """In each of the pipeline's bands, and between `regions` if the recording allows, under one level."""
    if isinstance(names, str) or len(set(names := tuple(map(str, names)))) != 2:
        raise InputError(f"A contrast needs two different names, not {names!r}.")
    recording = pipeline.recording(pipeline.signals(source))
    spectra = pipeline.spectra(recording)
    record = next(iter(spectra.values())).record
    assert record is not None
    trials, notes = _trials(recording.timeline.texts, record, names)

    def fitted(pipeline: Pipeline) -> dict[tuple[str, str], Subsets]:
        networks = pipeline.fits(list(spectra.values()))
        return {
            (band, own.kind): own
            for (band, one), network in zip(spectra.items(), networks, strict=True)
            for own in subsets_of(pipeline.completed(network, one), one, pipeline.estimator)
        }

    families = [fitted(pipeline)]
    try:
        families += [fitted(replace(pipeline, estimator=regions, trust=None))] if regions else []
    except InputError as error:
        notes.append(f"No network between regions was fitted. {error}")
    tables = [_tested(family, trials, names, design, 1 / len(families)) for family in families]
    networks = {key: own.network for family in families for key, own in family.items()}
    notes += [
        f"Lags were not compared in {band}: they could not be tested, or the amplifier has delays."
        for band in spectra
        if (band, "edge") in networks and (band, "lagged") not in networks
    ]
    dropped = listed(f"{name} ({why})" for name, why in record.dropped.items())
    notes += [*record.notes, *[f"Left out: {dropped}."] * bool(dropped)]
    sizes = int(trials.is_first.sum()), int((~trials.is_first).sum())
    return Contrast(
        (names[0], names[1]), sizes, pd.concat(tables, ignore_index=True), networks, design, notes
    )


def _trials(offered: Sequence[str], record: Record, names: Sequence[str]) -> tuple[_Trials, list[str]]:
    """Of those `offered`, the trials that cleaning left, and notes on the others."""
    texts, of_segment = np.unique(record.segment_events, return_inverse=True)
    sides, _, kinds = np.array([text.split() for text in texts], int).T
    causes = listing(f"{seconds:.3g} s {why}" for why, seconds in record.cuts.items())
    notes, sizes, spare = [], [], []
    for side, name in enumerate(names):
        n, before = int(np.sum(sides == side)), sum(text.startswith(f"{side} ") for text in offered)
        left = f"{name} has {n} clean trials of {before}." + f" Cut in all: {causes}." * bool(causes)
        # Trials that overlap the other set's are cut as repeats, and those that remain are no fair sample.
        if n < max(FEWEST_TRIALS, before / 4):
            raise InputError(f"{left} A contrast needs {FEWEST_TRIALS}, and a quarter of those given.")
        counts = np.unique(kinds[sides == side], return_counts=True)[1]
        n_responses = np.sum(counts > 1) + (np.sum(counts == 1) > 1)
        notes += [left] * (n < before)
        sizes.append(n)
        spare.append(n - n_responses * record.without_evoked)
    inflation = np.sum(1 / np.array(spare)) / np.sum(1 / np.array(sizes))
    return _Trials(of_segment, sides == 0, float(inflation)), notes


def _tested(
    family: dict[tuple[str, str], Subsets],
    trials: _Trials,
    names: Sequence[str],
    design: Design,
    share: float,
) -> pd.DataFrame:
    trial_of, is_first, inflation = trials

    def upper(matrices: Iterable[np.ndarray]) -> np.ndarray:
        return np.hstack([one[:, *np.triu_indices(one.shape[-1], 1)] for one in matrices])

    # The jackknife: what each trial adds to each squared strength. Its mean in a set is linear in the trials,
    # so no permutation needs a new estimate.
    n, size = len(is_first), max(own.spectra.matrices.size for own in family.values())
    all_but_one = np.arange(n)[:, None] != trial_of
    without = in_chunks(
        lambda masks: upper(own.energies(masks) for own in family.values()), all_but_one, size
    )
    added = np.vstack(list(without))
    added = (n - 1) * (added.mean(axis=0) - added)
    units = People("set", tuple(names), np.arange(n), (~is_first).astype(int), (), paired=False)

    pairs = pd.DataFrame(
        [
            (*key, own.network.nodes[a], own.network.nodes[b])
            for key, own in family.items()
            for a, b in np.transpose(np.triu_indices(len(own.network.nodes), 1))
        ],
        columns=PAIR,
    )
    judged = permuted(pairs, added, Term("set", units, np.empty((n, 0))), design, share, inflation)
    both = np.array([is_first, ~is_first])[:, trial_of]
    means = upper(as_strength(own.energies(both), own.spectra) for own in family.values())
    # The interval is that of a² − b², which is (a − b)(a + b).
    middle, _, high = mean_differences(added[is_first], added[~is_first], False, design.level, is_count=False)
    estimate, margin = means[0] - means[1], np.sqrt(inflation) * (high - middle) / means.sum(axis=0)
    if min(is_first.sum(), (~is_first).sum()) < FEWEST_FOR_INTERVALS:
        margin = np.full_like(margin, np.nan)
    table = pairs.assign(
        higher=np.where(estimate > 0, *names),
        **{f"mean_{name}": own for name, own in zip(names, means, strict=True)},
        estimate=estimate,
        low=estimate - margin,
        high=estimate + margin,
        **judged,
        significant=judged["p_corrected"] <= design.level,
        doubt="",
    )
    for key, own in table[table["significant"]].groupby(["band", "kind"]):
        table.loc[own.index, "doubt"] = _doubts(family[key], is_first[trial_of], own)
    return table


def _doubts(subsets: Subsets, is_first: np.ndarray, pairs: pd.DataFrame) -> list[str]:
    if subsets.crosstalk is None:
        return [CARRIED] * len(pairs)
    first, second = subsets.energies(np.array([is_first, ~is_first]))
    leakage = Leakage(subsets.network.nodes, first - second, subsets.crosstalk)
    checks = [
        leakage.check((row.channel_a, row.channel_b), np.sign(row.estimate)) for row in pairs.itertuples()
    ]
    return [LEAKED * (check.outcome != "passed") for check in checks]
