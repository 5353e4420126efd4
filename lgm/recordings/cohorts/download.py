"""The public Alzheimer's cohort, OpenNeuro ds004504 (Miltiadous et al., Data 8(6):95, 2023; CC0)."""

import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from lgm.errors import InputError
from lgm.files import write_text
from lgm.recordings.cohorts.bids import bids_cohort
from lgm.recordings.cohorts.cohort import Cohort, find_name
from lgm.recordings.cohorts.spreadsheets import read_people
from lgm.recordings.preprocess import as_list

RELEASE = "1.0.8"
# The 88 raw recordings take 2.8 GB, and the cleaned ones 3.0.
GIGABYTES_EACH = 0.033


def ds004504_cohort(
    root: str | Path = "~/lgm_data/ds004504",
    derivatives: bool = True,
    groups: Sequence[str] | None = ("A", "C"),
) -> Cohort:
    """Download these groups' recordings once, and list them.

        cohort = ds004504_cohort(groups=["A", "C"])

    Args:
        derivatives: the authors' cleaned recordings, and not the raw ones.
        groups: among A (Alzheimer's disease), F (frontotemporal dementia) and C (controls). None for all.
        root: the folder that keeps them.
    """
    root, kind = Path(root).expanduser(), "derivatives" if derivatives else "raw"
    root.mkdir(parents=True, exist_ok=True)
    names = [find_name(name, "ACF", "group") for name in as_list(groups) or "ACF"]
    # The downloader resumes by appending, so two at once would spoil a file.
    with FileLock(root / ".lgm-download.lock"):
        everybody = root / f".lgm-downloaded-{kind}"
        marks = {name: root / f"{everybody.name}-{name}" for name in names}
        if missing := [name for name, mark in marks.items() if not (mark.exists() or everybody.exists())]:
            _download(root, ["/participants.tsv"])
            wanted = _members(root, missing)
            size = f"{len(wanted)} recordings, about {len(wanted) * GIGABYTES_EACH:.1f} GB"
            print(f"Downloading ds004504 {RELEASE} to {root}: {size}.", file=sys.stderr)
            _download(root, [f"{'/derivatives' * derivatives}/{name}" for name in wanted])
            for name in missing:
                write_text(marks[name], "")
    return bids_cohort(root, "Group", derivatives=derivatives, subjects=_members(root, names))


def _members(root: Path, groups: Sequence[str]) -> list[str]:
    people = read_people(root / "participants.tsv", ["participant_id"])
    return list(people["participant_id"][people["Group"].isin(groups)])


def _download(root: Path, include: list[str]) -> None:
    """A leading slash keeps a pattern to the top of the data set."""
    try:
        import openneuro
    except ImportError:
        raise InputError(
            "Downloading ds004504 needs openneuro-py: install lgm with its `download` extra."
        ) from None
    try:
        openneuro.download(dataset="ds004504", tag=RELEASE, target_dir=root, include=include)
    except Exception as error:
        raise InputError(
            f"ds004504 could not be downloaded to {root}: {' '.join(str(error).split())}"
        ) from error
