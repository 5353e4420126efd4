"""BIDS file names, and the inheritance principle that joins a recording to its sidecars."""

from collections.abc import Collection
from pathlib import Path

DATATYPES = ("eeg", "meg", "ieeg")
# A derivative's own suffixes are MNE's.
SUFFIXES = (*DATATYPES, "raw", "epo")


def parse_name(path: Path) -> tuple[dict[str, str], str]:
    """The entities and the suffix: ({"sub": "01", "task": "rest"}, "eeg") for sub-01_task-rest_eeg.edf."""
    *pairs, suffix = path.stem.split("_")
    return {key: label for key, _, label in (pair.partition("-") for pair in pairs)}, suffix


def folders_above(path: Path) -> list[Path]:
    """From the data set's root down to the folder of `path`. Empty unless it is a BIDS recording."""
    entities, suffix = parse_name(path)
    folders = path.absolute().parents[:4]
    names = [folder.name for folder in folders]
    subject = f"sub-{entities.get('sub')}"
    if suffix not in SUFFIXES or names[0] not in DATATYPES or subject not in names[1:3]:
        return []
    return list(folders[names.index(subject) + 1 :: -1])


def sidecars_of(path: Path, ending: str, free: Collection[str] = ()) -> list[Path]:
    """The files that end in `ending`, such as "events.tsv", and apply to `path`, the most general first.

    One applies if the recording has all of its entities, apart from the `free` ones.
    """
    own, found = parse_name(path)[0], []
    for folder in folders_above(path):
        named = [(parse_name(file)[0], file) for file in sorted(folder.glob(f"*{ending}"))]
        applying = [
            (len(entities), file)
            for entities, file in named
            if f"_{file.name}".endswith(f"_{ending}")
            and all(key in free or own.get(key) == label for key, label in entities.items())
        ]
        found += [file for _, file in sorted(applying)]
    return found
