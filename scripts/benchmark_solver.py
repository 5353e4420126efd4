"""Time the bare solver against GGLasso. Prints Markdown.

    python scripts/benchmark_solver.py DATA [grids single hard]

Run it on an idle machine. Every answer is judged by an objective computed here.
"""

import contextlib
import io
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import mne
import numpy as np
import torch
from gglasso.solver.single_admm_solver import ADMM_SGL
from harness import BROAD, Row, parser_of, run_parts
from threadpoolctl import threadpool_limits

import lgm
from lgm.simulate import from_dipoles

GRID = np.array([(alpha, alpha * ratio) for alpha in (0.1, 0.05, 0.02) for ratio in (2.5, 3.5, 5)])


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The shortest wall time of `work`, and its result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def coherency(source: Any, sfreq: float | None = None, filtered: bool = True) -> np.ndarray:
    """(p, p) the correlation at 4-30 Hz or unfiltered, of every channel under the recorded reference."""
    if isinstance(source, Path):
        raw = mne.io.read_raw(source, verbose="error")
        source, sfreq = raw.get_data(), raw.info["sfreq"]
    if filtered:
        source = mne.filter.filter_data(source, sfreq, *BROAD["broad"], verbose="error")
    return np.corrcoef(source)


def objective(S: np.ndarray, K: np.ndarray, L: np.ndarray, alpha: float, beta: float) -> float:
    """Per channel; infinite unless K − L is positive definite and L semidefinite."""
    spectrum = np.linalg.eigvalsh(K - L)
    if spectrum[0] <= 0 or np.linalg.eigvalsh(L)[0] < -1e-8:
        return np.inf
    penalty = alpha * (np.abs(K).sum() - np.abs(np.diag(K)).sum()) + beta * np.trace(L)
    return float(np.sum(S * (K - L)) - np.log(spectrum).sum() + penalty) / len(S)


def by_gglasso(S: np.ndarray, grid: np.ndarray) -> list[dict[str, np.ndarray]]:
    """Default tolerances. Each solve starts from all three variables of the one before."""
    solutions = [{"Omega": np.eye(len(S)), "Theta": np.eye(len(S)), "X": np.zeros_like(S)}]
    for alpha, beta in grid:
        last = solutions[-1]
        solutions.append(
            ADMM_SGL(S, alpha, last["Omega"], last["Theta"], last["X"], latent=True, mu1=beta)[0]
        )
    return solutions[1:]


def race(name: str, matrices: np.ndarray, grid: np.ndarray, repeats: int = 1) -> Row:
    ours_seconds, ours = timed(lambda: lgm.solve(matrices[:, None, None], grid[:, 0], grid[:, 1]), 3)
    peer_seconds, peer = timed(lambda: [by_gglasso(S, grid) for S in matrices], repeats)
    excess = [
        objective(S, ours.sparse[i, j, 0], ours.low_rank[i, j, 0], *penalties)
        - objective(S, peer[i][j]["Theta"], peer[i][j]["L"], *penalties)
        for i, S in enumerate(matrices)
        for j, penalties in enumerate(grid)
    ]
    each = 1000 / len(excess)
    return name, (
        f"**{peer_seconds / ours_seconds:.1f}x**: {ours_seconds * each:.2g} ms against "
        f"{peer_seconds * each:.0f} ms; worst gap {ours.gap.max():.0e}; "
        f"objective at most {max(excess):.0e} above GGLasso's"
    )


def cohort_files(data: Path) -> list[Path]:
    return sorted(data.glob("ds004504/sub-*/eeg/*.edf"))


def grids(data: Path) -> Iterator[Row]:
    dense = sorted(data.glob("eegmmidb/*.edf"))
    for name, files, filtered in (
        ("ds004504", cohort_files(data), True),
        ("eegmmidb", dense, True),
        ("eegmmidb unfiltered", dense, False),
    ):
        matrices = np.array([coherency(file, filtered=filtered) for file in files])
        yield race(f"{name}, {len(files)} × 9 problems, {matrices.shape[-1]} channels", matrices, GRID)


def single(data: Path) -> Iterator[Row]:
    montage = mne.channels.make_standard_montage("biosemi256").get_positions()["ch_pos"]
    dense = from_dipoles(np.array(list(montage.values())), n_background=1000, sensor_noise=0.3)
    for S in (
        coherency(cohort_files(data)[0]),
        coherency(data / "eegmmidb/S001R01.edf"),
        coherency(dense.data, 128),
    ):
        ratios = []
        for penalties in GRID if len(S) < 256 else GRID[::4]:
            ours = timed(partial(lgm.solve, S, *penalties), 3)[0]
            ratios.append(timed(partial(by_gglasso, S, penalties[None]), 3 if len(S) < 64 else 1)[0] / ours)
        summary = f"**{np.median(ratios):.1f}x** (median of {len(ratios)}), {min(ratios):.1f}x at worst"
        yield f"One problem alone, {len(S)} channels", summary


def hard(data: Path) -> Iterator[Row]:
    files = [*cohort_files(data)[::8], data / "eegmmidb/S001R01.edf"]
    alpha = np.array([0.1, 0.01, 0.001])[:, None]
    beta = alpha * np.array([1, 3.5, 100, np.inf])
    for tol, units in ((1e-6, (1, 1e-12, 1e8)), (1e-9, (1,))):
        solutions = []
        for S in map(coherency, files):
            centred = np.eye(len(S)) - 1 / len(S)
            both = np.array([S, centred @ S @ centred])[:, None, None, None]
            solutions += [lgm.solve(unit * both, unit * alpha, unit * beta, tol) for unit in units]
        converged, n_iter = (
            np.ravel([getattr(one, name) for one in solutions]) for name in ("converged", "n_iter")
        )
        yield (
            f"Hard problems at `tol={tol:g}`",
            f"{converged.sum()} of {converged.size} certified; "
            f"median {np.median(n_iter):.0f} iterations, most {n_iter.max()}",
        )


def main() -> None:
    parts = (grids, single, hard)
    arguments = parser_of(__doc__, parts).parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    threadpool_limits(1)
    timed(lambda: by_gglasso(np.eye(3), GRID[:1]))  # GGLasso compiles on first use
    run_parts(parts, arguments)


if __name__ == "__main__":
    main()
