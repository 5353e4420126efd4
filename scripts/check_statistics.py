"""Measure how often studies report a difference, and how often they show it as holding.

Fitting is what costs, so one pool of recordings is fitted for each condition, under both references, and
many studies are drawn from the pools. Studies therefore share recordings, and the rates are less certain
than their number suggests. Everything after the fits is `evaluate` as users run it.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
from harness import BROAD, each, show

from lgm.estimators.convex import LatentGraphicalLasso
from lgm.evaluation import FEATURE_SETS, Design, Evaluation, dipole_null, evaluate
from lgm.recordings import Cohort, bids_cohort
from lgm.simulate import from_dipoles
from lgm.study import Controls, Study, run_study

BANDS = {"broad": (4, 30), "delta": (1, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30)}
PAIRS = ((3, 14), (5, 12), (8, 18))
SENSOR_NOISE = 0.1
NULL_HEADS = ((0.1, 0), (0.3, 0), (0.3, 2), (0.5, 0))  # sensor noise, components removed
# Everybody has three lagged pairs, so that noise, power and cleaning have something to hide.
CONDITIONS: dict[str, dict[str, Any]] = {
    "baseline": {},
    "sensor noise x1.5": {"noise": 1.5},
    "sensor noise x3": {"noise": 3.0},
    "alpha power x4": {"alpha": 4.0},
    "2 components removed": {"removed": 2},
    "no lagged coupling": {"coherence": 0.0},
}
fitted = partial(run_study, estimator=LatentGraphicalLasso())


def record(
    seed: int,
    spread: float,
    noise: float = 1.0,
    alpha: float = 1.0,
    removed: int = 0,
    coherence: float = 0.7,
    pairs: Sequence[Sequence[int]] = PAIRS,
) -> mne.io.RawArray:
    """One person, whose own noise and alpha power vary by a log-normal factor of this `spread`."""
    rng = np.random.default_rng([seed, 1])
    own_noise, own_alpha = rng.lognormal(0, spread, 2)
    simulation = from_dipoles(
        seed=seed,
        pairs=pairs,
        coherence=coherence,
        sensor_noise=SENSOR_NOISE * noise * own_noise,
        alpha_power=alpha * own_alpha,
    )
    data = simulation.data
    # Like ICA's components, these are uncorrelated with what remains.
    sources = np.linalg.svd(data, full_matrices=False).Vh
    components = np.linalg.qr(rng.standard_normal((len(data), len(data)))).Q[:removed] @ sources
    return replace(simulation, data=data - data @ components.T @ components).to_raw()


def simulated_pools(size: int, spread: float) -> Cohort:
    names = [name for name in CONDITIONS for _ in range(2 * size if name == "baseline" else size)]
    table = pd.DataFrame({"subject": [f"s{seed:04d}" for seed in range(len(names))], "group": names})
    return Cohort(
        table, [partial(record, seed, spread, **CONDITIONS[name]) for seed, name in enumerate(names)]
    )


def studies(
    pool: Study,
    first: pd.Index,
    second: pd.Index,
    sizes: Sequence[int],
    count: int,
    features: Sequence[str] = (),
) -> Iterator[Evaluation]:
    """Evaluations of `count` studies, with groups drawn from the rows `first` and `second`."""
    rng = np.random.default_rng(0)
    for seed in range(count):
        a = rng.choice(first, sizes[0], replace=False)
        b = rng.choice(np.setdiff1d(second, a), sizes[1], replace=False)
        study = pool.take([*a, *b])
        recordings = study.recordings.assign(group=["a"] * len(a) + ["b"] * len(b))
        study = replace(study, recordings=recordings, covariates=())
        yield evaluate(study, Design(features=features, null_recordings=0, n_permutations=199, seed=seed))


def finding_rates(evaluations: Iterable[Evaluation]) -> pd.Series:
    rows = []
    for evaluation in evaluations:
        found = [finding for finding in evaluation.findings if finding.test.significant]
        rows.append(
            {
                "anything differs": bool(found),
                "a measure differs": evaluation.table["significant"].any(),
                "a finding holds": any(finding.verdict == "holds" for finding in found),
            }
        )
    return pd.DataFrame(rows).mean()


def classifier_rates(evaluations: Iterable[Evaluation]) -> pd.DataFrame:
    rows = [
        {
            "features": name,
            "balanced accuracy": result.balanced_accuracy.value,
            "auc": result.auc.value,
            "p <= 0.05": result.p_value <= 0.05,
            "interval covers 0.5": result.balanced_accuracy.low <= 0.5 <= result.balanced_accuracy.high,
        }
        for evaluation in evaluations
        for name, result in evaluation.classifiers.items()
    ]
    return pd.DataFrame(rows).groupby("features", sort=False).mean()


def null_matching(size: int, cache: Path | None) -> pd.DataFrame:
    """What the dipole null takes from cohorts of known noise and cleaning, and the edges of both."""
    rows, table = [], pd.DataFrame({"subject": [f"s{seed:04d}" for seed in range(size)]})
    for noise, removed in NULL_HEADS:
        settings: dict[str, Any] = {"noise": noise / SENSOR_NOISE, "removed": removed, "pairs": ()}
        cohort = Cohort(table, [partial(record, seed, 0.0, **settings) for seed in range(size)])
        study = fitted(cohort, bands=BROAD, regions=None, controls=Controls(False, size), cache_dir=cache)
        null = dipole_null(study, ["broad"], size)["broad"]
        lowest, median, highest = null.matched["sensor_noise"].quantile([0, 0.5, 1])
        edges = null.counts.groupby("source")["n_edges"].median().add_suffix(" edges")
        rows.append(
            {"noise": noise, "removed": removed, "matched": median, "from": lowest, "to": highest, **edges}
        )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pool", type=int, default=40, help="recordings a condition; the baseline has twice as many"
    )
    parser.add_argument("--per-group", type=int, nargs=2, default=(12, 12))
    parser.add_argument("--studies", type=int, default=200, help="for each rate of findings")
    parser.add_argument("--classified", type=int, default=100, help="studies with every feature set")
    parser.add_argument(
        "--spread", type=float, default=0.2, help="of log noise and log alpha power between people"
    )
    parser.add_argument("--bands", nargs="+", choices=BANDS, default=["broad", "alpha"])
    parser.add_argument("--bids", type=Path, help="draw groups at random from this real cohort instead")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the fits")
    parser.add_argument("--null", type=int, metavar="N", help="only match the dipole null to cohorts of N")
    args = parser.parse_args()
    if args.null:
        show(null_matching(args.null, args.cache).set_index("noise"))
        return

    cohort = bids_cohort(args.bids) if args.bids else simulated_pools(args.pool, args.spread)
    bands = {name: BANDS[name] for name in args.bands}
    pool = fitted(cohort, bands=bands, controls=Controls(null_recordings=0), cache_dir=args.cache)
    pool = pool.take(pool.recordings.index)  # without the recordings, which the workers do not need
    draw = partial(studies, pool, sizes=args.per_group)
    rows = (
        {"baseline": pool.recordings.index}
        if args.bids
        else pool.recordings.groupby("group", sort=False).groups
    )
    baseline = rows["baseline"]

    found = each(lambda name: finding_rates(draw(rows[name], baseline, count=args.studies)), rows)
    rates = dict(zip(rows, found, strict=True))
    show(pd.DataFrame(rates).T.rename_axis("Share of studies, against the baseline"))
    for name in ("baseline", "no lagged coupling") if args.classified else ():
        if name in rows:
            evaluations = draw(rows[name], baseline, count=args.classified, features=FEATURE_SETS)
            show(classifier_rates(evaluations).rename_axis(f"Classifiers, {name} against the baseline"))


if __name__ == "__main__":
    main()
