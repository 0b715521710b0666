"""Ids that keep a file's records apart, since the engine takes a repeated id for a new version."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

from streamclust.core.records import Snippet, from_values
from streamclust.sources.fields import has_value
from streamclust.sources.pages import original
from streamclust.sources.protocol import Recorded, Rejected, Repeat

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine

_MADE = re.compile(r"#*\d+|.*#\d+", re.DOTALL)


class Held(Mapping[str, Snippet]):
    """By id: what a window holds at this moment, and what earlier runs left in a recording."""

    def __init__(self, engine: "BaseEngine", recorded: Mapping[str, Snippet] | None = None) -> None:
        self._engine, self._ids, self._recorded = engine, engine.ids, recorded or {}

    def __getitem__(self, id: str) -> Snippet:
        return self._engine.snippet(id) if id in self._ids else self._recorded[id]

    def __contains__(self, id: object) -> bool:
        return id in self._ids or id in self._recorded

    def __iter__(self) -> Iterator[str]:
        return iter([*self._ids, *(id for id in self._recorded if id not in self._ids)])

    def __len__(self) -> int:
        return len(self._ids) + sum(id not in self._ids for id in self._recorded)

    def expect(self, ids: Iterable[str]) -> None:
        self._engine.clustering().expect(ids, contents=True)

    def has_none(self, ids: Iterable[str]) -> bool:
        return self._ids.isdisjoint(ids) and self._recorded.keys().isdisjoint(ids)


class _Memory(NamedTuple):
    """What a ledger has given out. A key is a record's own id."""

    holders: dict[str, tuple[int, bool]]
    """By id: a hash of the title and text, and whether the id is the record's key."""
    renamed: dict[tuple[str, str, str] | tuple[str, int], str]
    """The id for a key with this title and text, or for a key within the input of this number, if it is a recording."""
    numbers: dict[str, int]
    """By key: the N of its latest KEY#N."""


class IdLedger:
    """Gives each record its own id, `ID#2` if another text has that, or its position if it has none.

    It remembers at least the latest `window` ids, or all if `window` is None, since records may be read well
    before they are clustered. Every step is O(1) a record.
    """

    def __init__(self, window: int | None = None, held: Held | None = None, *, replace: bool = False) -> None:
        """With `replace`, a record keeps its id whatever its text, unless that id was made for another."""
        self._window, self._held, self._replace = window, held, replace
        self._recent, self._older, self._inherited = (_Memory({}, {}, {}) for _ in range(3))
        self._fresh = 0
        self._input = 0
        self._clash: tuple[str, str] | None = None
        if held is not None:
            held.expect(keys := {id: key for id in held if (key := id.rpartition("#")[0])})
            for id, key in keys.items():
                self._inherited.renamed[key, *original(held[id])] = id
                self._inherited.numbers[key] = 1

    def assign(
        self, keys: Sequence[str], positions: Sequence[int], titles: Sequence[str], texts: Sequence[str]
    ) -> list[str]:
        """Return an id for each record. Its key is its own id, or empty if it has none."""
        self._begin_batch()
        keyed = any(keys)
        ids = list(keys) if keyed else list(map(str, positions))
        if (not keyed or (all(ids) and len(set(ids)) == len(ids))) and self._are_new(ids):
            hashes = map(hash, zip(titles, texts, strict=True))
            self._recent.holders.update(zip(ids, zip(hashes, repeat(keyed)), strict=True))
            self._fresh += len(ids)
            return ids
        own = set(keys)
        if self._held is not None:
            self._held.expect(ids)
        return [
            self._by_key(key, title, text) if key else self._by_position(position, title, text, own)
            for key, position, title, text in zip(keys, positions, titles, texts, strict=True)
        ]

    def begin_input(self) -> None:
        self._input += 1

    def keep_apart(self, items: Sequence[Snippet | Rejected]) -> list[Snippet | Rejected]:
        """As `assign`, for snippets that all have ids. A recording's yield only to those of other inputs."""
        self._begin_batch()
        if self._held is not None:
            self._held.expect(str(item.id) for item in items if not isinstance(item, Rejected))
        return [item if isinstance(item, Rejected | Repeat) else self._kept_apart(item) for item in items]

    def remark(self) -> str | None:
        """What to tell the user, if a record of the latest batch did not get its own id."""
        if not self._clash:
            return None
        remedy = "" if self._replace else " To keep only the last of them, use --ids replace."
        return "different records share an id; all are kept, {!r} as {!r}.".format(*self._clash) + remedy

    def _begin_batch(self) -> None:
        self._clash = None
        if self._window and self._fresh >= self._window:
            self._older, self._recent, self._fresh = self._recent, _Memory({}, {}, {}), 0

    def _are_new(self, ids: list[str]) -> bool:
        return (self._held is None or self._held.has_none(ids)) and all(
            not table or table.keys().isdisjoint(ids)
            for memory in (self._recent, self._older, self._inherited)
            for table in (memory.holders, memory.numbers)
        )

    def _holder(self, id: str) -> tuple[int, bool] | None:
        if found := self._recent.holders.get(id) or self._older.holders.get(id):
            return found
        if self._held is None or id not in self._held:
            return None
        snippet = self._held[id]
        return hash(original(snippet)), not (self._replace and _MADE.fullmatch(id)) or has_value(
            snippet.fields, id
        )

    def _has_text(self, id: str, title: str, text: str) -> bool:
        holder = self._holder(id)
        return holder is not None and holder[0] == hash((title, text))

    def _renamed(self, version: tuple[str, str, str] | tuple[str, int]) -> str | None:
        recent, older, inherited = self._recent.renamed, self._older.renamed, self._inherited.renamed
        return recent.get(version) or older.get(version) or inherited.get(version)

    def _by_position(self, position: int, title: str, text: str, keys: set[str]) -> str:
        id = str(position)
        while id in keys or self._holder(id):
            id = f"#{id}"
        self._recent.holders[id] = hash((title, text)), False
        self._fresh += 1
        return id

    def _by_key(self, key: str, title: str, text: str, usual: str | None = None) -> str:
        """`usual` is the id that the key stands for, if that is settled."""
        holder = self._holder(key)
        if holder and holder[0] == hash((title, text)):
            id = key
        elif usual:
            id = usual
        elif self._replace:
            id = key if not holder or holder[1] else f"{key}#2"
        elif (known := self._renamed((key, title, text))) and self._has_text(known, title, text):
            id = known
        else:
            self._fresh += 1
            id = self._next_id(key) if holder else key
        self._fresh += bool(usual or self._replace) and not self._holder(id)
        self._recent.holders[id] = hash((title, text)), id == key
        if id != key:
            self._recent.renamed[key, title, text] = id
            self._recent.numbers.setdefault(key, self._older.numbers.get(key, 1))
            self._clash = self._clash or (key, id)
        return id

    def _next_id(self, key: str) -> str:
        number = (self._recent.numbers.get(key) or self._older.numbers.get(key, 1)) + 1
        while self._holder(f"{key}#{number}"):
            number += 1
        self._recent.numbers[key] = number
        return f"{key}#{number}"

    def _kept_apart(self, snippet: Snippet) -> Snippet:
        key = str(snippet.id)
        if not isinstance(snippet, Recorded):
            id = self._by_key(key, snippet.title, snippet.text)
            return snippet if id == key else snippet._replace(id=id)
        within = key, self._input
        id = self._recent.renamed[within] = self._by_key(key, *original(snippet), self._renamed(within))
        if id == key:
            return snippet
        renamed = from_values(Recorded, snippet._replace(id=id))
        renamed.arrived = snippet.arrived
        return renamed
