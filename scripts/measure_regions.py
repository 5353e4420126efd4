"""Measure the networks between regions. Prints the rows of docs/regions.md.

DATA also holds second_head.npz: a lead field of another anatomy, which the fit never sees.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
from harness import BROAD, COHORT, Row, each, parser_of, run_parts
from mne.channels.interpolation import _make_interpolation_matrix
from scipy.spatial.distance import cdist, squareform
from threadpoolctl import threadpool_limits

import lgm
from lgm.evaluation import Design, evaluate
from lgm.recordings import Cohort
from lgm.recordings.electrodes import standard_positions
from lgm.simulate.cortex import CortexSimulation, Patches, from_cortex, sphere_patches
from lgm.simulate.processing import remove_components, sample_in_turn
from lgm.simulate.region_recovery import score_regions
from lgm.simulate.simulation import TEN_TWENTY
from lgm.study import Controls, run_study

FIRST_SEED = 390_000
ESTIMATORS = {"sparse": lgm.RegionGraph("lobes"), "beamformer": lgm.Beamformer("lobes")}
Change = Callable[[mne.io.BaseRaw, np.random.Generator], mne.io.BaseRaw]


def second_head(data: Path, n_channels: int) -> Patches:
    head = np.load(data / "second_head.npz")
    names = head["channels"].tolist()
    channels = (
        TEN_TWENTY if n_channels == 19 else tuple(name for name in names if name in standard_positions())
    )
    patterns = head["topographies"][[names.index(name) for name in channels]].astype(float)
    return Patches(patterns - patterns.mean(axis=0), channels, head["lobes"], head["inner"])


def on_data(change: Callable[[np.ndarray, np.random.Generator], np.ndarray]) -> Change:
    return lambda raw, rng: mne.io.RawArray(change(raw.get_data(), rng), raw.info)


def with_bursts_and_blinks(raw: mne.io.BaseRaw, rng: np.random.Generator) -> mne.io.BaseRaw:
    data, places = raw.get_data(), np.array([standard_positions()[name] for name in raw.ch_names])
    size, times = data.std(), raw.times
    data *= 1 + 2 * (np.sin(2 * np.pi * times / rng.uniform(5, 15)) > 0.8)
    brow = np.exp(-cdist(places, [standard_positions()["Fpz"]]) / 0.05)
    since = (times[:, None] - rng.uniform(0, times[-1], int(times[-1] / 4))).clip(0) / 0.06
    return mne.io.RawArray(data + 15 * size * brow * np.sum(since**2 * np.exp(-since), axis=1), raw.info)


def without_two_components(raw: mne.io.BaseRaw, rng: np.random.Generator) -> mne.io.BaseRaw:
    """Any two of MNE's ICA, though they hold nothing but brain."""
    ica = mne.preprocessing.ICA(random_state=0, max_iter=20).fit(raw, decim=4)
    return ica.apply(raw, exclude=rng.choice(ica.n_components_, 2, replace=False).tolist())


def displaced(head: Patches, rng: np.random.Generator) -> Patches:
    """Each electrode 5 mm along the scalp from where it should be, by MNE's spherical splines."""
    places = np.array([standard_positions()[name] for name in head.channels]) - [0, 0.015, 0.045]
    steps = np.cross(places, rng.standard_normal(places.shape))
    moved = places + 0.005 * steps / np.linalg.norm(steps, axis=1, keepdims=True)
    matrix = _make_interpolation_matrix(places, moved, alpha=1e-9)
    return replace(head, patterns=matrix @ head.patterns)


def scores(
    head: Patches, n: int, change: Change | None = None, band: Any = (4, 30), **options: Any
) -> pd.DataFrame:
    """A row for each of `n` recordings and each estimator."""
    move, seconds, n_pairs = (options.pop(name, None) for name in ("move", "seconds", "n_pairs"))

    def score(i: int) -> list[dict[str, Any]]:
        rng, count = np.random.default_rng([FIRST_SEED, i]), 1 + i % 3 if n_pairs is None else n_pairs
        length = seconds[i % len(seconds)] if seconds else 180
        truth = from_cortex(
            displaced(head, rng) if move else head, length, count, seed=FIRST_SEED + i, **options
        )
        raw = truth.signals.to_raw()
        recording = lgm.load_recording(change(raw, rng) if change else raw)
        spectra = lgm.compute_spectra(recording, {"band": band})["band"]
        rows = []
        for name, estimator in ESTIMATORS.items():
            [net] = estimator.fit([spectra])
            ends = (
                [net.nodes.index(lobe) for lobe in (truth.links[0][0], truth.links[-1][1])]
                if count
                else [0, 0]
            )
            rows.append({"estimator": name, "any": net.n_edges != 0, "ends": net.weights[*ends] > 0})
            rows[-1] |= score_regions(net, truth)
        return rows

    return pd.DataFrame([row for rows in each(score, range(n)) for row in rows]).groupby("estimator").mean()


def both(table: pd.DataFrame) -> Row:
    ours, peer = table.loc["sparse"], table.loc["beamformer"]
    return (
        f"F1 {ours['f1']:.2f}; leader right in {ours['leader_right']:.0%}; "
        f"delay off by {1e3 * ours['delay_error']:.1f} ms",
        f"F1 {peer['f1']:.2f}; told the number, {peer['f1_told']:.2f}",
    )


def no_coupling(data: Path) -> Iterator[Row]:
    in_turn = on_data(lambda x, rng: sample_in_turn(x, rng.permutation(len(x)) / len(x)))
    cases = [(19, 160, with_bursts_and_blinks), (61, 60, with_bursts_and_blinks), (19, 40, in_turn)]
    for p, n, change in cases:
        table = scores(second_head(data, p), n, change, seconds=(30, 60, 120, 300), n_pairs=0)
        what = "sampled in turn" if change is in_turn else "with bursts and blinks"
        yield (
            f"No coupling, {p} channels, 30-300 s, {what} ({n})",
            *(f"an edge in {table['any'][e]:.1%}" for e in ESTIMATORS),
        )


def pairs(data: Path) -> Iterator[Row]:
    few, many = second_head(data, 19), second_head(data, 61)
    yield "One to three pairs, 19 channels (120)", *both(scores(few, 120))
    yield "61 channels (45)", *both(scores(many, 45))
    yield "19 channels, 60 s (60)", *both(scores(few, 60, seconds=(60,)))
    yield "19 channels, 8-13 Hz (60)", *both(scores(few, 60, band=(8, 13)))
    yield "19 channels, in MNE's spherical head (60)", *both(scores(sphere_patches(), 60))
    table = scores(few, 60, n_pairs=2, chain=True)
    left_out = (f"A–C left out in {1 - table['ends'][e]:.0%}; F1 {table['f1'][e]:.2f}" for e in ESTIMATORS)
    yield "A chain A → B → C, 19 channels (60)", *left_out


def errors(data: Path) -> Iterator[Row]:
    gains = on_data(lambda x, rng: x * (1 + 0.05 * rng.standard_normal((len(x), 1))))
    for p, n in ((19, 90), (61, 18)):
        head = second_head(data, p)
        yield f"Gains off by 5%, {p} channels ({n})", *both(scores(head, n, gains))
        yield f"Electrodes off by 5 mm, {p} channels ({n})", *both(scores(head, n, move=True))
        yield (
            f"Two ICA components removed, {p} channels ({n})",
            *both(scores(head, n, without_two_components)),
        )
    strong = on_data(lambda x, rng: remove_components(x, 2, int(rng.integers(2**32))))
    yield (
        "Two components with a quarter of the power, 19 channels (60)",
        *both(scores(second_head(data, 19), 60, strong)),
    )


def scalp_model(data: Path) -> Iterator[Row]:
    """The scalp model on the same signals. An edge counts for the lobes under its electrodes."""
    head = second_head(data, 19)
    under = head.lobes[np.abs(head.patterns).argmax(axis=1)]

    def score(i: int) -> list[float]:
        truth: CortexSimulation = from_cortex(head, n_pairs=1 + i % 3, seed=FIRST_SEED + i)
        net, true = lgm.fit(truth.signals.to_raw()), {frozenset(link[:2]) for link in truth.links}
        lobes = under[[head.channels.index(name) for name in net.channels]]
        found = [
            {frozenset(lobes[pair]) for pair in np.argwhere(g) if len(set(lobes[pair])) == 2}
            for g in (net.weights, net.lagged)
        ]
        return [2 * len(own & true) / (len(own) + len(true)) for own in found]

    edges, lagged = np.mean(each(score, range(120)), axis=0)
    yield "The scalp model on the same signals", f"F1 {edges:.2f}; its lagged edges {lagged:.2f}", ""


def fits(recordings: list[lgm.Recording], band: Any) -> dict[str, list[lgm.Network]]:
    spectra = [lgm.compute_spectra(one, {"band": band})["band"] for one in recordings]
    return {name: estimator.fit(spectra) for name, estimator in ESTIMATORS.items()}


def split_halves(data: Path, pattern: str) -> Iterator[Row]:
    halves = each(lambda path: fits(lgm.load_recording(path).halves(), (4, 30)), sorted(data.glob(pattern)))
    n, said = len(halves), []
    for name in ESTIMATORS:
        values, graphs = (
            np.array([[squareform(getattr(net, what)) for net in one[name]] for one in halves])
            for what in ("strength", "weights")
        )
        r, graphs = 1 - cdist(values[:, 0], values[:, 1], "correlation"), graphs > 0
        found = np.mean([r.argmax(axis=axis) == np.arange(n) for axis in (0, 1)])
        dice, others = np.nan_to_num(1 - cdist(graphs[:, 0], graphs[:, 1], "dice")), ~np.eye(n, dtype=bool)
        said.append(
            (
                f"r = {np.diag(r).mean():.2f} ({r[others].mean():.2f} between people); "
                f"{found:.0%} identified",
                f"median {np.median(graphs.sum(axis=2)):.0f}; "
                f"Dice {np.diag(dice).mean():.2f} ({dice[others].mean():.2f})",
            )
        )
    yield f"The halves of {pattern.split('/')[0]}, strengths ({n})", *(one[0] for one in said)
    yield "Their edges", *(one[1] for one in said)
    leads = ([[net.leads * 1 - net.leads.T for net in one[name]] for one in halves] for name in ESTIMATORS)
    agreeing = (np.prod(own, axis=1) for own in leads)
    yield (
        "The leader of an edge that both halves have",
        *(f"the same in {np.mean(own[own != 0] > 0):.0%}" for own in agreeing),
    )
    focal = np.mean([net.diagnostics["focality"] > 0.5 for one in halves for net in one["sparse"]])
    yield "Their sources", f"focal in {focal:.0%}", ""


def real_eeg(data: Path) -> Iterator[Row]:
    yield from split_halves(data, COHORT)
    yield from split_halves(data, "eegmat/*_1.edf")

    def closed_and_open(path: Path) -> dict[str, list[lgm.Network]]:
        return fits(
            [lgm.load_recording(one) for one in (path, path.with_name(path.name.replace("closed", "open")))],
            (8, 13),
        )

    def posterior(net: lgm.Network) -> float:
        back = [node.startswith(("parietal", "occipital")) for node in net.nodes]
        return net.strength[np.ix_(back, back)].sum()

    eyes = each(closed_and_open, sorted(data.glob("eyes/*_closed.edf")))
    stronger = (
        np.mean([posterior(one[name][0]) > posterior(one[name][1]) for one in eyes]) for name in ESTIMATORS
    )
    yield (
        f"Posterior alpha coupling, eyes closed against open ({len(eyes)})",
        *(f"stronger in {share:.0%}" for share in stronger),
    )


def confounds(data: Path) -> Iterator[Row]:
    """Studies drawn from pools in which everybody has the same two couplings."""
    head, size, n_studies = second_head(data, 19), 36, 40
    conditions: dict[str, dict[str, Any]] = {
        "alpha power × 4": {"alpha_power": 2.0},
        "sensor noise × 3": {"sensor_noise": 0.3},
        "length, 120 s against 60": {"seconds": 120},
        "coupling (a true difference)": {"coherence": 0.0},
    }
    ends = np.isin(head.lobes, ["frontal-lh", "parietal-rh", "temporal-lh", "parietal-lh"])
    head = replace(head, inner=head.inner & ends)
    names = [name for name in ("baseline", *conditions) for _ in range(size)]

    def person(i: int) -> mne.io.BaseRaw:
        options: dict[str, Any] = {"seconds": 60, "n_pairs": 2} | conditions.get(names[i], {})
        return from_cortex(head, seed=FIRST_SEED + i, **options).signals.to_raw()

    table = pd.DataFrame({"subject": [f"s{i:03d}" for i in range(len(names))], "group": names})
    quick = lgm.GraphicalLasso(alpha=0.5)  # the scalp's findings are not counted
    cohort = Cohort(table, [partial(person, i) for i in range(len(names))])
    pool = run_study(cohort, bands=BROAD, estimator=quick, controls=Controls.none(), progress=False)
    pool = pool.take(range(len(pool.recordings)))  # without its plan, which workers need not be sent
    rows = pool.recordings.groupby("group").groups

    def outcome(name: str, seed: int) -> list[bool]:
        rng = np.random.default_rng(seed)
        first = rng.choice(rows.get(name, rows["baseline"]), 12, replace=False)
        study = pool.take([*first, *rng.choice(np.setdiff1d(rows["baseline"], first), 12, replace=False)])
        study = replace(study, recordings=study.recordings.assign(group=["a"] * 12 + ["b"] * 12))
        design = Design(features=(), null_recordings=0, n_permutations=399, seed=seed)
        found = [f for f in evaluate(study, design).findings if "region" in f.test.measure]
        return [bool(found), any(f.verdict == "holds" for f in found)]

    for name in ("nothing", *conditions):
        differs, holds = np.mean(each(partial(outcome, name), range(n_studies)), axis=0)
        yield (
            f"Two groups of 12 that differ in {name} ({n_studies})",
            f"a finding in {differs:.0%}, which holds in {holds:.0%}",
            "",
        )


def seconds_taken(data: Path) -> Iterator[Row]:
    """Of `lgm.fit` on a file, on one core, after a first call."""
    for pattern, step in ((COHORT, 6), ("eegmmidb/*.edf", 2)):
        paths, taken = sorted(data.glob(pattern))[::step], []
        for estimator in (lgm.RegionGraph(), lgm.Beamformer()):
            with threadpool_limits(1), mne.use_log_level("error"):
                lgm.fit(paths[0], estimator=estimator)
                started = time.perf_counter()
                for path in paths:
                    lgm.fit(path, estimator=estimator)
            taken.append((time.perf_counter() - started) / len(paths))
        yield f"Seconds for a file of {pattern.split('/')[0]}", *(f"{seconds:.2f}" for seconds in taken)


def main() -> None:
    parts = (no_coupling, pairs, errors, scalp_model, real_eeg, confounds, seconds_taken)
    run_parts(parts, parser_of(__doc__, parts).parse_args())


if __name__ == "__main__":
    main()
