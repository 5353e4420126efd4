"""Time the same work on one CPU core and on a GPU, and compare the answers. Prints the rows of docs/speed.md.

python scripts/measure_gpu.py DATA [solver fits study]
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from harness import BROAD, COHORT, Row, head_like, parser_of, run_parts
from threadpoolctl import threadpool_limits

import lgm
from lgm.recordings import Cohort
from lgm.simulate import from_spectrum
from lgm.study import Controls, run_study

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


def differing(cpu: np.ndarray, gpu: np.ndarray) -> str:
    """Of graphs (..., p, p)."""
    return f"{(cpu != gpu).sum() // 2} of {(cpu | gpu).sum() // 2} edges differ"


def fits(data: Path) -> Iterator[Row]:
    sources: dict[int, Any] = {p: min(data.glob(pattern)) for p, pattern in FILES.items()}
    sources |= {p: head_like(p, 120, 101) for p in (128, 256)}
    sizes = {lgm.LatentGraphicalLasso: sources, lgm.RegionGraph: FILES, lgm.BayesianLatentGraph: FILES}
    for kind, own in sizes.items():
        for p in own:

            def fitted(device: str, kind: Any = kind, source: Any = sources[p]) -> np.ndarray:
                return lgm.fit(source, estimator=kind(device=device), progress=False).weights > 0

            times, graphs = on_both(fitted)
            yield f"`lgm.fit`, `{kind.__name__}`, {p} channels", *times, differing(*graphs)


def study(data: Path) -> Iterator[Row]:
    table = pd.DataFrame({"subject": [f"s{seed}" for seed in range(32)]})
    cohort = Cohort(table, [partial(head_like, 64, 60, seed) for seed in table.index])

    def fitted(device: str) -> np.ndarray:
        estimator = lgm.LatentGraphicalLasso(device=device)
        result = run_study(
            cohort, bands=BROAD, estimator=estimator, regions=None, controls=Controls.none(), progress=False
        )
        return np.array([network.weights > 0 for network in result.networks["broad"]])

    times, graphs = on_both(fitted)
    yield "`run_study`, 32 heads of 64 channels, with every core", *times, differing(*graphs)


if __name__ == "__main__":
    torch.set_num_threads(1)
    threadpool_limits(1)
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    parts = (solver, fits, study)
    run_parts(parts, parser_of(__doc__, parts).parse_args())
