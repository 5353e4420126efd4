"""A cohort from a BIDS folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lgm.errors import InputError
from lgm.recordings.cells import as_covariates, as_label
from lgm.recordings.cohort import KEYS, Cohort, find_name
from lgm.recordings.preprocess import as_list
from lgm.recordings.spreadsheets import read_people

Labels = str | int | Sequence[str | int] | None

_EXTENSIONS = [".edf", ".EDF", ".bdf", ".BDF", ".vhdr", ".set", ".fif", ".con", ".sqd", ".ds", ".mefd"]
_CONDITIONS = ("session", "task", "acquisition")


def bids_cohort(
    root: str | Path,
    group: str | None = None,
    *,
    task: Labels = None,
    session: Labels = None,
    run: Labels = None,
    subjects: Labels = None,
    derivatives: bool | str | None = None,
    condition: str | None = None,
    datatype: str | None = None,
) -> Cohort:
    """The recordings of a BIDS data set, with participants.tsv as covariates.

    Args:
        group: the column of participants.tsv with the groups. By default, the one named group, if any.
        task, session, run, subjects: use only these.
        derivatives: read derivatives/<this name>, or with True the only pipeline there.
        condition: "session", "task", "acquisition" or "run". By default, those of the first three in which
            a person's recordings differ.
        datatype: "eeg", "meg" or "ieeg". By default, the first of these that the data set has.
    """
    root = Path(root).expanduser()
    if not root.is_dir():
        raise InputError(f"There is no BIDS folder {root}.")
    paths = _find_recordings(_pipeline(root, derivatives) if derivatives else root, datatype)
    found = pd.DataFrame([path.entities for path in paths]).fillna("")
    for entity, wanted in {"subject": subjects, "task": task, "session": session, "run": run}.items():
        if wanted is not None:
            found = found[
                found[entity].isin([_label(value, found[entity], entity) for value in as_list(wanted)])
            ]

    table = pd.DataFrame({"subject": "sub-" + found["subject"], "condition": _conditions(found, condition)})
    table["recording"] = [paths[row].basename.rpartition("_")[0] for row in found.index]
    people, notes = _participants(root, group)
    table = table.join(people, on="subject")
    absent = people.index.difference(table["subject"]) if subjects is None else []
    excluded = [(name, name, "It is in participants.tsv, but has no matching recording.") for name in absent]
    return Cohort(table, [paths[row] for row in found.index], excluded=excluded, notes=notes)


def _pipeline(root: Path, name: bool | str) -> Path:
    folder = root / "derivatives"
    if name is True and any(path.is_dir() for path in folder.glob("sub-*")):
        return folder
    pipelines = sorted({path.parent.name for path in folder.glob("*/sub-*") if path.is_dir()})
    if name is not True:
        return folder / find_name(name, pipelines, "derivatives pipeline")
    if len(pipelines) != 1:
        raise InputError(
            f"Name one pipeline of {folder} as derivatives. There are: {', '.join(pipelines) or 'none'}."
        )
    return folder / pipelines[0]


def _find_recordings(root: Path, datatype: str | None) -> list[Any]:
    import mne_bids

    for kind in [datatype] if datatype else ["eeg", "meg", "ieeg"]:
        paths = mne_bids.find_matching_paths(
            root, datatypes=kind, suffixes=[kind, "raw", "epo"], extensions=_EXTENSIONS, ignore_nosub=True
        )
        # MNE follows a split file from its first part.
        paths = [path for path in paths if path.subject != "emptyroom" and int(path.split or 1) == 1]
        if paths:
            return sorted(paths, key=lambda path: path.basename)
    raise InputError(f"{root} has no BIDS recordings, such as sub-01/eeg/sub-01_task-rest_eeg.edf.")


def _label(value: object, labels: pd.Series, entity: str) -> str:
    """The label that the user means: `sub-01`, `01` and the number 1 all name subject 01."""
    known = sorted(set(labels) - {""})
    text = str(value).removeprefix(f"{entity[:3]}-").removeprefix(f"{entity}-")
    same_number = [label for label in known if label.isdigit() and text.isdigit() and int(label) == int(text)]
    return same_number[0] if same_number and text not in known else find_name(text, known, entity)


def _conditions(found: pd.DataFrame, condition: str | None) -> pd.Series:
    if condition is not None:
        return found[find_name(condition, (*_CONDITIONS, "run"), "BIDS entity for conditions")]
    varying = [name for name in _CONDITIONS if (found.groupby("subject")[name].nunique() > 1).any()]
    return pd.Series(["_".join(filter(None, labels)) for labels in found[varying].to_numpy()], found.index)


def _participants(root: Path, group: str | None) -> tuple[pd.DataFrame, list[str]]:
    """`group` and the covariates, indexed by subject, and notes on them."""
    # A pipeline's folder may be given as the root, and leave the table to the raw data.
    folders = [root, *(folder.parent for folder in (root, root.parent) if folder.name == "derivatives")]
    path = next(
        (folder / "participants.tsv" for folder in folders if (folder / "participants.tsv").exists()), None
    )
    if path is None:
        if group is not None:
            raise InputError(f"{root} has no participants.tsv to take the column {group} from.")
        return pd.DataFrame(index=pd.Index([], dtype=str)), []
    people = read_people(path, ["participant_id"]).drop_duplicates()
    names = people.pop(find_name("participant_id", people.columns, "column"))
    people.index = "sub-" + names.str.removeprefix("sub-")
    if people.index.has_duplicates:
        raise InputError(
            f"participants.tsv has different rows for {people.index[people.index.duplicated()][0]}."
        )

    if group is None:
        group = next((name for name in people if name.casefold() == "group"), None)
    groups = (
        ""
        if group is None
        else as_label(people.pop(find_name(group, people.columns, "participants.tsv column")))
    )
    covariates, notes = as_covariates(people.rename(columns={key: f"{key}_covariate" for key in KEYS}))
    return covariates.assign(group=groups), notes
