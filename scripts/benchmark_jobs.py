"""Time the whole jobs that users wait for, beside release 0.1.0 and mne-connectivity. Prints Markdown.

    python scripts/benchmark_jobs.py DATA [fit peer dense together one_file study paper memory]

Run it in a clone, on an idle machine. Each job gets a fresh process and an empty folder. The release is slow,
so its timings are kept in outputs/baseline.json; delete that file on another machine.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
import psutil
from harness import BROAD, COHORT, Row, head_like, parser_of, run_parts

ROOT = Path(__file__).resolve().parents[1]
RELEASE, RELEASE_NEEDS = "58b6088", "mne-bids==0.20.0"
KEPT = ROOT / "outputs" / "baseline.json"
DENSE = "eegmmidb/*.edf"
COMMAND = [sys.executable, "-c", "from lgm.experiments.cli import main; main()"]


def seconds_of(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_child(work: Callable[..., Any], *arguments: Any) -> list[str]:
    """The command that prints what `work` returns."""
    return [sys.executable, __file__, "--child", work.__name__, json.dumps(arguments, default=str)]


def run(command: list[str], released: bool = False) -> tuple[float, str]:
    """The wall time and the output of `command`, with this lgm or with the release."""
    with tempfile.TemporaryDirectory() as folder:
        environment, code = dict(os.environ), Path(folder, "release")
        if released:
            code.mkdir()
            archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
            subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
            for package in ("conf", "experiments"):
                (code / package).rename(code / "lgm" / package)
            install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(code)]
            subprocess.run([*install, RELEASE_NEEDS], check=True)
            environment["PYTHONPATH"] = str(code)
        started = time.perf_counter()
        output = subprocess.check_output(command, cwd=folder, env=environment, text=True)
        return time.perf_counter() - started, output


def answer(command: list[str], released: bool = False) -> Any:
    return json.loads(run(command, released)[1].splitlines()[-1])


def against_release(name: str, measure: Callable[[bool], float]) -> Row:
    kept = json.loads(KEPT.read_text()) if KEPT.exists() else {}
    if name not in kept:
        kept[name] = measure(True)
        KEPT.parent.mkdir(exist_ok=True)
        KEPT.write_text(json.dumps(kept))
    now = measure(False)
    return name, f"{now:.3g} s", f"{kept[name]:.3g} s", f"**{kept[name] / now:.1f}x**"


def mean_fit_seconds(data: str, pattern: str, rounds: int = 1) -> float:
    import lgm

    files = sorted(Path(data).glob(pattern))
    lgm.fit(files[0], fmin=8, fmax=13)  # the imports
    return float(np.mean([seconds_of(partial(lgm.fit, file)) for file in files * rounds]))


def fit(data: Path) -> Iterator[Row]:
    yield against_release(
        "`lgm.fit`, 64 channels", lambda released: answer(in_child(mean_fit_seconds, data, DENSE), released)
    )


def beside_peer(data: str, pattern: str) -> list[float]:
    """The mean seconds of lgm and of mne-connectivity, from the file to the result."""
    from mne_connectivity import spectral_connectivity_epochs

    import lgm

    def by_peer(file: Path) -> None:
        raw = mne.io.read_raw(file, preload=True).filter(1, 40).set_eeg_reference()
        epochs = mne.make_fixed_length_epochs(raw, 2.0, preload=True)
        low, high = BROAD["broad"]
        spectral_connectivity_epochs(epochs, method=["coh", "wpli"], fmin=low, fmax=high, faverage=True)

    files = sorted(Path(data).glob(pattern))
    times = [[seconds_of(partial(tool, file)) for tool in (lgm.fit, by_peer)] for file in [files[0], *files]]
    return list(np.mean(times[1:], axis=0))


def peer(data: Path) -> Iterator[Row]:
    for name, pattern in (("19 channels", COHORT), ("64 channels", DENSE)):
        ours, theirs = answer(in_child(beside_peer, data, pattern))
        yield f"`lgm.fit`, {name}", f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f} of its time"


def dense_fit(n_channels: int) -> list[float]:
    """The mean seconds and edges of three heads, and the peak GB."""
    import lgm

    lgm.fit(head_like(16, 20, 0))
    times, edges = [], []
    for seed in (101, 102, 103):
        raw, started = head_like(n_channels, 120, seed), time.perf_counter()
        edges.append(lgm.fit(raw, progress=False).n_edges or 0)
        times.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return [float(np.mean(times)), float(np.mean(edges)), peak]


def dense(data: Path) -> Iterator[Row]:
    before = np.nan
    for n_channels in (64, 128, 256):
        seconds, edges, peak = answer(in_child(dense_fit, n_channels))
        growth = "" if np.isnan(before) else f"{seconds / before:.1f}x"
        yield f"{n_channels} channels", f"{seconds:.3g} s", growth, f"{edges:.0f} edges", f"{peak:.2f} GB"
        before = seconds


def together(data: Path) -> Iterator[Row]:
    command, n_cores = in_child(mean_fit_seconds, data, DENSE, 3), len(os.sched_getaffinity(0))
    alone = answer(command)
    children = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(n_cores)]
    slowest = max(json.loads(child.communicate()[0].splitlines()[-1]) for child in children)
    yield f"{n_cores} processes at once", f"{slowest / alone:.2f}x the time of one alone"


def command_row(name: str, *settings: str) -> Row:
    return against_release(name, lambda released: run([*COMMAND, *settings, "progress=false"], released)[0])


def one_file(data: Path) -> Iterator[Row]:
    first, second = (
        ["experiment=fit", "data=file", f"data.path={path}"] for path in sorted(data.glob(DENSE))[:2]
    )
    yield command_row("`experiment=fit`, one such file", *first)
    with tempfile.TemporaryDirectory() as cache:
        seconds = [
            run([*COMMAND, *job, f"cache_dir={cache}", "progress=false"])[0] for job in (first, second, first)
        ]
    yield "Then this person's other file, and the first again", f"{seconds[1]:.3g} s and {seconds[2]:.3g} s"


def cohort_settings(data: Path) -> list[str]:
    return ["data=bids", f"data.root={data / 'ds004504'}", "data.group=Group"]


def study(data: Path) -> Iterator[Row]:
    yield command_row("The default study of ds004504", *cohort_settings(data))
    bare = [
        *COMMAND,
        *cohort_settings(data),
        "regions=none",
        "design.checks=false",
        "selection.rank_price_spread=0",
    ]
    yield "The same without regions, checks or range", f"{run([*bare, 'progress=false'])[0]:.3g} s"


def paper(data: Path) -> Iterator[Row]:
    yield command_row("`preset=paper` on ds004504", "preset=paper", *cohort_settings(data))


def write_cohort(folder: Path, n_recordings: int) -> Path:
    rows = []
    for seed in range(n_recordings):
        head_like(64, 30, seed).save(path := folder / f"{seed}_raw.fif", verbose="error")
        rows.append({"path": path, "subject": f"s{seed}", "group": "ab"[seed % 2]})
    pd.DataFrame(rows).to_csv(table := folder / "cohort.csv", index=False)
    return table


def peak_of_all(command: list[str], folder: str) -> float:
    """GB, summed over a process and its children. A page that several share counts once."""
    process, peak = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.5)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 2**30


def memory(data: Path) -> Iterator[Row]:
    for n_recordings in (30, 300):
        with tempfile.TemporaryDirectory() as folder:
            table = write_cohort(Path(folder), n_recordings)
            command = [*COMMAND, "data=table", f"data.path={table}", "bands=broad", "progress=false"]
            yield f"{n_recordings} recordings", f"{peak_of_all(command, folder):.2f} GB"


def main() -> None:
    if sys.argv[1:2] == ["--child"]:
        warnings.simplefilter("ignore")
        mne.set_log_level("error")
        return print(json.dumps(globals()[sys.argv[2]](*json.loads(sys.argv[3]))))
    parts = (fit, peer, dense, together, one_file, study, paper, memory)
    arguments = parser_of(__doc__, parts).parse_args()
    arguments.data = arguments.data.resolve()
    run_parts(parts, arguments)


if __name__ == "__main__":
    main()
