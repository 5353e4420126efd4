"""A cohort from a BIDS folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lgm.errors import InputError
from lgm.recordings.cohorts.cells import as_covariates, as_label
from lgm.recordings.cohorts.cohort import KEYS, Cohort, find_name
from lgm.recordings.cohorts.spreadsheets import read_people
from lgm.recordings.cohorts.stages import STAGE, final_stage, stage_name
from lgm.recordings.formats.bids_names import DATATYPES, folders_above, parse_name
from lgm.recordings.preprocess import as_list

Labels = str | int | Sequence[str | int] | None

_EXTENSIONS = (".edf", ".bdf", ".vhdr", ".set", ".fif", ".con", ".sqd", ".ds", ".mefd")
_ENTITIES = {"subject": "sub", "session": "ses", "task": "task", "acquisition": "acq", "run": "run"}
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
    proc: str | None = None,
    desc: str | None = None,
) -> Cohort:
    """The recordings of a BIDS data set, with participants.tsv and sessions.tsv as covariates.

        cohort = bids_cohort("ds004504", group="Group")

    Args:
        group: the column of participants.tsv with the groups. By default, the one named group, if any.
        task, session, run, subjects: use only these.
        derivatives: read derivatives/<this name>, or with True the only pipeline there.
        condition: "session", "task", "acquisition" or "run". By default, those of the first three in which
            a person's recordings differ.
        datatype: "eeg", "meg" or "ieeg". By default, the first of these that the data set has.
        proc, desc: the stage of a derivative, or "" for files without one. By default, the final stage.
    """
    root = Path(root).expanduser()
    if not root.is_dir():
        raise InputError(f"There is no BIDS folder {root}.")
    found = _find_recordings(_pipeline(root, derivatives) if derivatives else root, datatype)
    chosen = {"subject": subjects, "task": task, "session": session, "run": run, "proc": proc, "desc": desc}
    for entity, wanted in chosen.items():
        if wanted is not None:
            found = found[
                found[entity].isin([_label(value, found[entity], entity) for value in as_list(wanted)])
            ]
    found, excluded, notes = _one_stage(found)

    table = pd.DataFrame({"subject": "sub-" + found["subject"], "condition": _conditions(found, condition)})
    table["recording"] = [path.name.rpartition("_")[0] for path in found["path"]]
    people = _participants(root)
    known = {*table["subject"], *(row[0] for row in excluded)}
    absent = people.index.difference(sorted(known)) if subjects is None else []
    excluded += [(name, name, "It is in participants.tsv, but has no matching recording.") for name in absent]
    cells = _sessions(root, found).combine_first(people.reindex(table["subject"]).set_axis(table.index))
    covariates, doubts = _with_group(cells[list(dict.fromkeys([*people, *cells]))].fillna(""), group, root)
    return Cohort(table.join(covariates), list(found["path"]), excluded=excluded, notes=notes + doubts)


def _one_stage(found: pd.DataFrame) -> tuple[pd.DataFrame, list[tuple[str, str, str]], list[str]]:
    """The recordings at the final stage, those that never reached it, and a note."""
    is_final = final_stage(found)
    if is_final.all():
        return found, [], []
    final, stage = found[is_final], stage_name(found[is_final].iloc[0])
    # A pipeline may join a task's runs on its way.
    tasks = found[["subject", "session", "task"]].agg("_".join, axis=1)
    unfinished = found[~tasks.isin(tasks[is_final])].drop_duplicates("name")
    why = f"It lacks the stage {stage}, which the others have."
    excluded = [(f"sub-{row['subject']}", row["name"], why) for _, row in unfinished.iterrows()]
    return final, excluded, [f"Of several stages, {stage} is used. data.proc or data.desc chooses another."]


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


def _find_recordings(root: Path, datatype: str | None) -> pd.DataFrame:
    """A row for each file: its path, its entities, and as `name` all of them that are no stage."""
    for kind in [datatype] if datatype else DATATYPES:
        paths = [*root.glob(f"sub-*/{kind}/sub-*"), *root.glob(f"sub-*/ses-*/{kind}/sub-*")]
        rows = [_describe(path) for path in sorted(paths, key=lambda path: path.name) if _is_recording(path)]
        if rows:
            return pd.DataFrame(rows)
    raise InputError(f"{root} has no BIDS recordings, such as sub-01/eeg/sub-01_task-rest_eeg.edf.")


def _is_recording(path: Path) -> bool:
    entities = parse_name(path)[0]
    is_equipment = entities.get("sub") == "emptyroom" or entities.get("acq") in ("calibration", "crosstalk")
    # MNE follows a split file from its first part.
    is_first = entities.get("split", "1").lstrip("0") == "1"
    return path.suffix.lower() in _EXTENSIONS and bool(folders_above(path)) and is_first and not is_equipment


def _describe(path: Path) -> dict[str, Any]:
    entities, suffix = parse_name(path)
    name = "_".join(f"{key}-{label}" for key, label in entities.items() if key not in (*STAGE, "split"))
    columns = {column: entities.get(key, "") for column, key in _ENTITIES.items()}
    stage = {key: entities.get(key, "") for key in STAGE} | {"suffix": suffix}
    return {"path": path, "name": name, **columns, **stage}


def _label(value: object, labels: pd.Series, entity: str) -> str:
    """The label that the user means: `sub-01`, `01` and the number 1 all name subject 01."""
    if value == "" and (labels == "").any():
        return ""
    known = sorted(set(labels) - {""})
    text = str(value).removeprefix(f"{entity[:3]}-").removeprefix(f"{entity}-")
    same_number = [label for label in known if label.isdigit() and text.isdigit() and int(label) == int(text)]
    return same_number[0] if same_number and text not in known else find_name(text, known, entity)


def _conditions(found: pd.DataFrame, condition: str | None) -> pd.Series:
    if condition is not None:
        return found[find_name(condition, (*_CONDITIONS, "run"), "BIDS entity for conditions")]
    varying = [name for name in _CONDITIONS if (found.groupby("subject")[name].nunique() > 1).any()]
    return pd.Series(["_".join(filter(None, labels)) for labels in found[varying].to_numpy()], found.index)


def _find_table(root: Path, name: str) -> Path | None:
    # A pipeline's folder may be given as the root, and leave the table to the raw data.
    folders = [root, *(folder.parent for folder in (root, root.parent) if folder.name == "derivatives")]
    return next((folder / name for folder in folders if (folder / name).exists()), None)


def _read_by_id(path: Path, column: str, prefix: str) -> pd.DataFrame:
    rows = read_people(path, [column]).drop_duplicates()
    rows.index = prefix + rows.pop(find_name(column, rows.columns, "column")).str.removeprefix(prefix)
    if rows.index.has_duplicates:
        raise InputError(f"{path.name} has different rows for {rows.index[rows.index.duplicated()][0]}.")
    return rows


def _participants(root: Path) -> pd.DataFrame:
    """The cells of participants.tsv, indexed by subject."""
    path = _find_table(root, "participants.tsv")
    return (
        _read_by_id(path, "participant_id", "sub-") if path else pd.DataFrame(index=pd.Index([], dtype=str))
    )


def _sessions(root: Path, found: pd.DataFrame) -> pd.DataFrame:
    """The cells of each subject's sessions.tsv, for the rows of `found`."""
    parts = [pd.DataFrame(index=found.index[:0])]
    for subject, own in found.groupby("subject"):
        if path := _find_table(root, f"sub-{subject}/sub-{subject}_sessions.tsv"):
            sessions = _read_by_id(path, "session_id", "ses-").drop(columns="acq_time", errors="ignore")
            parts.append(sessions.reindex("ses-" + own["session"]).set_axis(own.index))
    return pd.concat(parts).reindex(found.index)


def _with_group(cells: pd.DataFrame, group: str | None, root: Path) -> tuple[pd.DataFrame, list[str]]:
    """`group` and the covariates, and notes on them."""
    if cells.columns.empty:
        if group is not None:
            raise InputError(f"{root} has no participants.tsv to take the column {group} from.")
        return cells, []
    cells = cells.astype(str)
    if group is None:
        group = next((name for name in cells if name.casefold() == "group"), None)
    groups = "" if group is None else as_label(cells.pop(find_name(group, cells, "participants.tsv column")))
    covariates, notes = as_covariates(cells.rename(columns={key: f"{key}_covariate" for key in KEYS}))
    return covariates.assign(group=groups), notes
