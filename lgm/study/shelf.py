"""Where a large study keeps its results, so that its memory does not grow with the cohort."""

import pickle
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")

# So much stays in memory, which is all of a usual study of 19 channels.
ROOM_BYTES = 64e6


class Shelf:
    """A private temporary folder, made when first needed. It goes with the last result that lies in it."""

    def __init__(self) -> None:
        self._n_bytes = 0

    def put(self, item: Any) -> Any:
        """`item` while there is room, and then its place on disk. `as_sequence` reads either."""
        content = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        self._n_bytes += len(content)
        if self._n_bytes <= ROOM_BYTES:
            return item
        path = Path(self._folder.name, str(self._n_bytes))
        path.write_bytes(content)
        return _Place(self, path)

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory:
        return tempfile.TemporaryDirectory(prefix="lgm-")


@dataclass(frozen=True)
class _Place:
    shelf: Shelf
    path: Path


@dataclass(frozen=True, eq=False)
class _Shelved(Sequence):
    """Reads an item each time that it is asked for."""

    items: list

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return as_sequence(self.items[index])
        item = self.items[index]
        return pickle.loads(item.path.read_bytes()) if isinstance(item, _Place) else item

    def __reduce__(self) -> tuple:
        """A copy must outlive the folder."""
        return list, (list(self),)


def as_sequence(items: Iterable[Any]) -> Sequence[Any]:
    """What `Shelf.put` returned, as a sequence of the items: a plain list if all are in memory."""
    items = list(items)
    return _Shelved(items) if any(isinstance(item, _Place) for item in items) else items


def pick(items: Sequence[Item], rows: Iterable[int]) -> Sequence[Item]:
    """These rows, still unread."""
    return as_sequence(_unread(items)[row] for row in rows)


def chained(sequences: Iterable[Sequence[Item]]) -> Sequence[Item]:
    """One after another, still unread."""
    return as_sequence(item for items in sequences for item in _unread(items))


def _unread(items: Sequence) -> Sequence:
    return items.items if isinstance(items, _Shelved) else items
