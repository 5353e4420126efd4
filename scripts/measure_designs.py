"""Measure each design's false findings, and the pairs' power. Prints the rows of docs/statistics.md.

python scripts/measure_designs.py DATA [designs power trials] [--studies 200]

Many studies are drawn from one pool of fits. They share people, which makes a rate less sure.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
from harness import BROAD, Row, each, parser_of, run_parts
from mne_connectivity import spectral_connectivity_epochs
from scipy import stats

import lgm
from lgm.evaluation import Design, evaluate
from lgm.evaluation.statistics.edges import compare_pairs
from lgm.recordings import Cohort, table_cohort
from lgm.simulate import from_dipoles, from_spectrum
from lgm.study import Controls, Study, run_study

FIRST_SEED = 340_000
PAIRS = ((3, 14), (5, 12), (8, 18))
CROSSED = ["group", "condition"]
QUICK: dict[str, Any] = {"features": (), "checks": False, "null_recordings": 0, "n_permutations": 199}
# How the labels are drawn, and the design. A `cause` of each person truly changes their networks, and so does
# the condition, where it is kept.
DESIGNS: dict[str, tuple[set[str], dict[str, Any]]] = {
    "Two groups": (set(), {"condition": "a"}),
    "The same, `correction=fdr`": (set(), {"condition": "a", "correction": "fdr"}),
    "The same, `correction=nbs`": (set(), {"condition": "a", "correction": "nbs"}),
    "The same, with graph measures and a contrast": (
        set(),
        {"condition": "a", "measures": "graph", "contrasts": ["frontal", "parietal"]},
    ),
    "Two groups, with a confound as covariate": ({"confounded"}, {"condition": "a", "covariates": "cause"}),
    "Three groups": ({"three"}, {"condition": "a"}),
    "Two conditions, paired": ({"swapped"}, {"by": "condition"}),
    "Group × condition": ({"swapped"}, {"by": CROSSED}),
    "The same beside a true condition effect, with that covariate": (
        {"confounded"},
        {"by": CROSSED, "covariates": "cause"},
    ),
    "The same with one condition a person, and no covariate": ({"between"}, {"by": CROSSED}),
    "One group with a score, and that covariate": (
        {"confounded", "one"},
        {"condition": "a", "scores": "score", "covariates": "cause"},
    ),
}
CHANGES = {
    "edges": "Three edges lose a quarter",
    "bare": "The same without hidden variables",
    "gone": "Three edges vanish",
    "faint": "Three pairs too weak to be edges, at 0.08, vanish",
    "louder": "Three edges lose a quarter, and the hidden variables double their power",
    "head": "Three lagged pairs of dipoles fall from a coherence of 0.7 to 0.5",
    "head, gone": "The same fall to 0",
}
fitted = partial(run_study, estimator=lgm.LatentGraphicalLasso(), controls=Controls.none(), progress=False)


def on_head(seed: int, coherence: float, noise: float = 0.1, seconds: float = 60) -> mne.io.RawArray:
    own = np.random.default_rng([seed, 1]).normal(size=2)
    coherence, noise = float(np.clip(coherence + 0.07 * own[0], 0, 0.95)), noise * np.exp(0.2 * own[1])
    return from_dipoles(
        seconds=seconds, seed=seed, pairs=PAIRS, coherence=coherence, sensor_noise=noise
    ).to_raw()


def relabelled(pool: Study, how: set[str], seed: int) -> Study:
    rng, table = np.random.default_rng(seed), pool.recordings
    cause = table.groupby("subject")["cause"].first()
    score = pd.Series(rng.normal(size=len(cause)), cause.index) + 0.7 * ("confounded" in how) * stats.zscore(
        cause.rank()
    )
    group = pd.qcut(score, 1 if "one" in how else 2 + ("three" in how), labels=False)
    turn = (
        score.rank().sub(1).mod(2)
        if "between" in how
        else pd.Series(rng.integers(2, size=len(cause)), cause.index)
    )
    is_turned = (table["condition"] == "a") ^ table["subject"].map(turn).astype(bool)
    table = table.assign(
        group="g" + table["subject"].map(group).astype(str), score=table["subject"].map(score)
    )
    if "swapped" in how:
        table["condition"] = np.where(is_turned, "a", "b")
    study = replace(pool, recordings=table)
    return study.take(table.index[is_turned]) if "between" in how else study


def designs(data: Path, n_studies: int) -> Iterator[Row]:
    people = [
        (f"s{k:02d}", condition, 0.05 * np.exp(stats.norm.ppf((k + 0.5) / 32)))
        for k in range(32)
        for condition in "ab"
    ]
    sources = [
        partial(on_head, FIRST_SEED + k, 0.7 if c == "a" else 0.3, cause)
        for k, (_, c, cause) in enumerate(people)
    ]
    eyes = table_cohort(data / "eyes" / "cohort.csv")
    table = eyes.table.assign(
        cause=1.0 * (eyes.table["group"] == "control"),
        condition=np.where(eyes.table["condition"] == "open", "b", "a"),
    )
    pools = [
        fitted(Cohort(pd.DataFrame(people, columns=["subject", "condition", "cause"]), sources), bands=BROAD),
        fitted(replace(eyes, table=table), bands={"alpha": (8, 13)}),
    ]

    def rate(case: tuple[Study, set[str], dict[str, Any]]) -> str:
        pool, how, settings = case
        found = []
        for seed in range(n_studies):
            findings = evaluate(relabelled(pool, how, seed), Design(**QUICK, **settings, seed=seed)).findings
            is_null = "swapped" in how
            found.append(
                any(f.test.significant and (is_null or f.test.term != "condition") for f in findings)
            )
        return f"{np.mean(found):.1%}"

    pools = [pool.take(pool.recordings.index) for pool in pools]
    for name, case in DESIGNS.items():
        yield name, *each(rate, [(pool, *case) for pool in pools])


def planted(change: str) -> np.ndarray:
    """(3, 2) the pairs that change."""
    graph = from_spectrum(19, 4, graph_seed=FIRST_SEED, coherence=(0.2, 0.3)).adjacency
    return np.array(PAIRS) if "head" in change else np.argwhere(np.triu(graph))[2::7]


def person(change: str, is_patient: bool, number: int) -> mne.io.RawArray:
    """All have one graph, whose edges vary by 12% between people, and their own hidden variables."""
    seed = FIRST_SEED + 1000 * (1 + is_patient) + number
    if "head" in change:
        return on_head(seed, 0.5 * (change == "head") if is_patient else 0.7)
    gains = np.triu(np.random.default_rng([seed, 1]).lognormal(0, 0.12, (19, 19)))
    gains[*planted(change).T] *= {"faint": (1 / 3, 0), "gone": (1, 0)}.get(change, (1, 0.75))[is_patient]
    power = 0.8 if is_patient and change == "louder" else 0.4
    shared: dict[str, Any] = {"graph_seed": FIRST_SEED, "coherence": (0.2, 0.3)}
    return from_spectrum(
        19,
        60,
        (1 + number % 3) * (change != "bare"),
        seed=seed,
        edge_gains=gains + gains.T,
        hidden_power=power,
        **shared,
    ).to_raw()


def by_peers(make: Any) -> np.ndarray:
    """(2, pairs) coherence and wPLI."""
    epochs = mne.make_fixed_length_epochs(make().set_eeg_reference(), 2.0, preload=True)
    found = spectral_connectivity_epochs(epochs, method=["coh", "wpli"], fmin=4, fmax=30, faverage=True)
    return np.array([one.get_data("dense")[..., 0].T[np.triu_indices(19, 1)] for one in found])


def power(data: Path, n_studies: int, pool_size: int = 24, per_group: int = 15) -> Iterator[Row]:
    cases = list(product((False, True), range(pool_size)))
    table = pd.DataFrame(
        {"subject": range(len(cases)), "group": ["patient" if ill else "control" for ill, _ in cases]}
    )
    for change, name in CHANGES.items():
        sources = [partial(person, change, *case) for case in cases]
        pool, peers = (
            fitted(Cohort(table, sources), bands=BROAD, regions=None),
            np.array(each(by_peers, sources)),
        )
        truth = {(pool.channels[a], pool.channels[b]) for a, b in planted(change)}
        scores = []
        for seed in range(n_studies // 4):
            rng, design = np.random.default_rng(seed), replace(Design(**QUICK), checks=True, seed=seed)
            rows = [
                start + row
                for start in (0, pool_size)
                for row in rng.choice(pool_size, per_group, replace=False)
            ]
            result = evaluate(pool.take(rows), design)
            ours = result.edges
            pairs = ours.loc[ours["kind"] == "edge", ["band", "kind", "channel_a", "channel_b"]]
            own = [
                f.test.pairs[0]
                for f in result.findings
                if f.test.pairs and f.checks["specificity"].outcome != "cannot tell"
            ]
            tables = [ours]
            tables += [
                compare_pairs(pairs, peers[rows, k], result.terms[0], result.cells, design, 0.5)
                for k in range(2)
            ]
            found = [
                set(map(tuple, one.loc[one["significant"], ["channel_a", "channel_b"]].to_numpy()))
                for one in tables
            ]
            found.insert(1, set(own))
            scores.append([(len(one & truth) / len(truth), len(one - truth)) for one in found])
        yield name, *(f"{share:.0%}; {false:.2f}" for share, false in np.mean(scores, axis=0))


def trials(data: Path, n_studies: int) -> Iterator[Row]:
    def simulated(seed: int) -> mne.Epochs:
        return mne.make_fixed_length_epochs(on_head(FIRST_SEED + seed, 0.7, seconds=60), preload=True)

    def real(seed: int) -> mne.Epochs:
        path = sorted(data.glob("eyes/*.edf"))[seed % 52]
        return mne.make_fixed_length_epochs(mne.io.read_raw(path), preload=True)

    def differs(seed: int, make: Any) -> bool:
        """Every other split is one against nine, and every third is between regions."""
        epochs = make(seed)
        is_first = np.random.default_rng(seed).permutation(len(epochs)) < len(epochs) // (2, 10)[seed % 2]
        estimator = None if seed % 3 else lgm.RegionGraph()
        result = lgm.contrast(
            epochs[is_first], epochs[~is_first], estimator=estimator, n_permutations=399, seed=seed
        )
        return bool(result.table["significant"].any())

    rates = (np.mean(each(partial(differs, make=make), range(n_studies // 2))) for make in (simulated, real))
    yield (
        f"`lgm.contrast` of one person's trials ({n_studies // 2} splits)",
        *(f"{rate:.1%}" for rate in rates),
    )


if __name__ == "__main__":
    parser = parser_of(__doc__, parts := (designs, power, trials))
    parser.add_argument("--studies", type=int, default=200)
    arguments = parser.parse_args()
    run_parts(parts, arguments, arguments.studies)
