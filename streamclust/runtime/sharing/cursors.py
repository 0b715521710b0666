"""How far workers have read each file, in terms that do not depend on how many they are."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import Any

from streamclust.errors import InputError
from streamclust.runtime.sharing.parts import Part, Survey
from streamclust.runtime.sharing.reading import Task

_PREFIX = "shared "


def key_of(path: str) -> str:
    """Its name among a state's cursors."""
    return _PREFIX + os.path.realpath(path)


@dataclass
class Cursor:
    number: int
    """Of the file among all that workers have read into the state, from 1. Made ids begin with it."""
    size: int = 0
    without_ids: bool = False
    checksums: list[int] = field(default_factory=list)
    done: list[int] = field(default_factory=list)
    finished: list[bool] = field(default_factory=list)
    """These three are by part."""

    def as_data(self) -> dict[str, Any]:
        return asdict(self)

    def renew(self, parts: Sequence[Part], surveys: Sequence[Survey]) -> str | None:
        """Fit it to the file as it is now, which may have grown. Return a note for the user."""
        path, size, checksums = parts[0].path, parts[0].size, [each.checksum for each in surveys]
        note = (
            f"{path}: going on after the {sum(self.done):,} records already read." if any(self.done) else None
        )
        if size < self.size or [each.earlier for each in surveys[: len(self.checksums)]] != self.checksums:
            if self.without_ids:
                raise InputError(
                    f"{path}: it has changed since workers read it, and without ids its new rows cannot be told "
                    "from the others. Give just the new rows, in a file of another name."
                )
            note = f"{path}: it has changed, so it is read from the start. Known rows are duplicates."
            self.checksums, self.done, self.finished = [], [], []
        finished = [
            over and old == new
            for over, old, new in zip(self.finished, self.checksums, checksums, strict=False)
        ]
        more = len(parts) - len(self.done)
        self.size, self.checksums, self.done, self.finished = (
            size,
            checksums,
            self.done + [0] * more,
            finished + [False] * more,
        )
        return note

    def tasks(self, parts: Sequence[Part], surveys: Sequence[Survey]) -> Iterator[Task]:
        firsts = accumulate((each.lines for each in surveys), initial=1)
        for at, (part, survey, first) in enumerate(zip(parts, surveys, firsts, strict=False)):
            if not self.finished[at]:
                yield Task((self.number, at), part, first, survey.lines, self.done[at])


def cursors_for(paths: Sequence[str], saved: Mapping[str, Any]) -> list[Cursor]:
    number, cursors = sum(name.startswith(_PREFIX) for name in saved), []
    for path in paths:
        known = saved.get(key_of(path))
        cursors.append(Cursor(**known) if known else Cursor(number := number + 1))
    return cursors
