"""The public Alzheimer's cohort, OpenNeuro ds004504 (Miltiadous et al., Data 8(6):95, 2023; CC0)."""

from collections.abc import Sequence
from pathlib import Path

from lgm.errors import InputError
from lgm.files import write_text
from lgm.recordings.bids import bids_cohort
from lgm.recordings.cohort import Cohort


def ds004504_cohort(
    root: str | Path = "~/lgm_data/ds004504",
    derivatives: bool = True,
    groups: Sequence[str] | None = ("A", "C"),
) -> Cohort:
    """Download the data set once, and list it.

    Args:
        derivatives: the authors' cleaned recordings, and not the raw ones.
        groups: among A (Alzheimer's disease), F (frontotemporal dementia) and C (controls). None for all.
    """
    root = Path(root).expanduser()
    finished = root / f".lgm-downloaded-{'derivatives' if derivatives else 'raw'}"
    if not finished.exists():
        _download(root, derivatives)
        write_text(finished, "")
    cohort = bids_cohort(root, "Group", derivatives=derivatives)
    return cohort if groups is None else cohort.select("group", groups)


def _download(root: Path, derivatives: bool) -> None:
    try:
        import openneuro
    except ImportError:
        raise InputError(
            "Downloading ds004504 needs openneuro-py: install lgm with its `download` extra."
        ) from None
    try:
        # participants.tsv and the data set's description always come too. A broken download resumes.
        openneuro.download(
            dataset="ds004504", target_dir=root, include=["derivatives" if derivatives else "sub-*"]
        )
    except Exception as error:
        raise InputError(
            f"ds004504 could not be downloaded to {root}: {' '.join(str(error).split())}"
        ) from error
