"""Time the same work on one CPU core and on a GPU, and compare the answers. Prints the rows of docs/speed.md.

python scripts/measure_gpu.py DATA [solver fits]
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import BROAD, COHORT, Row, parser_of, run_parts
from threadpoolctl import threadpool_limits

import lgm
from lgm.simulate import from_spectrum

FILES = {19: COHORT, 64: "eegmmidb/*R02.edf"}


def on_both(work: Callable[[str], Any]) -> tuple[list[str], list[Any]]:
    """The times and the results. Each device works twice, since the first call loads its libraries."""
    times, results = [], []
    for device in ("cpu", "cuda"):
        work(device)
        started = time.perf_counter()
        results.append(work(device))
        times.append(f"{time.perf_counter() - started:.2f} s")
    return times, results


def solver(data: Path) -> Iterator[Row]:
    recordings = {p: lgm.load_recording(min(data.glob(pattern))) for p, pattern in FILES.items()}
    recordings[256] = lgm.load_recording(from_spectrum(256, 120, 3).to_raw())
    for p, count in ((19, 1), (19, 1000), (64, 1), (64, 50), (256, 1)):
        blocks = lgm.standardize(lgm.compute_spectra(recordings[p], BROAD)["broad"])
        alpha = np.geomspace(0.15, 0.3, count)

        def solved(device: str, S: np.ndarray = blocks.matrices, alpha: np.ndarray = alpha) -> np.ndarray:
            return lgm.solve(
                S, alpha, 0.35 * alpha * np.sqrt(S.shape[-1]), mixed_precision=False, device=device
            ).sparse

        times, (cpu, gpu) = on_both(solved)
        yield f"`lgm.solve`, {count} × {p} channels", *times, f"K within {np.abs(cpu - gpu).max():.0e}"


def fits(data: Path) -> Iterator[Row]:
    for kind in (lgm.LatentGraphicalLasso, lgm.RegionGraph, lgm.BayesianLatentGraph):
        for p, pattern in FILES.items():
            if (kind, p) == (lgm.BayesianLatentGraph, 64):
                continue

            def fitted(device: str, kind: Any = kind, path: Path = min(data.glob(pattern))) -> np.ndarray:  # noqa: B008
                return lgm.fit(path, estimator=kind(device=device)).weights > 0

            times, (cpu, gpu) = on_both(fitted)
            agreement = f"{(cpu != gpu).sum() // 2} of {(cpu | gpu).sum() // 2} edges differ"
            yield f"`lgm.fit`, `{kind.__name__}`, {p} channels", *times, agreement


if __name__ == "__main__":
    torch.set_num_threads(1)
    threadpool_limits(1)
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    run_parts((solver, fits), parser_of(__doc__, (solver, fits)).parse_args())
