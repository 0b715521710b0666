"""Which rows of a file a state or a server has had before.

A file's bookmark says how many rows were read and has their checksum, so an unchanged start is known however
much of it has left the window. Past that start, a row without an id is looked up in the `RowLog` of files of the
same name, and among their rows in the window, which have ids to give it. Neither record holds any text.
"""

import zlib
from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import compress, islice
from pathlib import PurePath
from typing import Any, NamedTuple, Self

from streamclust.core.records import Snippet, from_values
from streamclust.runtime.storage.values import packer
from streamclust.sources.ids import Held
from streamclust.sources.live.intake import ADDED_FIELDS
from streamclust.sources.mapping import Mapped
from streamclust.sources.pages import ORIGINAL, STATUS, original
from streamclust.sources.protocol import Batch, Repeat
from streamclust.sources.row_log import KEY_BYTES, RowLog

Positions = tuple[str, int, int]
"""Ids made from positions: what stands before the number, and the lowest and the highest number."""

_STEP = 500
_NOT_THE_USERS = {*ADDED_FIELDS, STATUS, ORIGINAL}


class Bookmark(NamedTuple):
    snippets: int = 0
    rejected: int = 0
    checksum: int = 0
    made: Sequence[Positions] = ()
    """The ids that the file's rows have been given for want of their own."""

    @classmethod
    def of(cls, cursor: Any) -> Self:
        """An empty one, if the cursor is of another kind."""
        return cls(**cursor) if isinstance(cursor, dict) and "checksum" in cursor else cls()

    def after(self, snippets: Sequence[Snippet], rejected: int = 0) -> "Bookmark":
        """The same however the snippets are cut into batches."""
        rows = b"".join(map(packer().pack, [snippet.fields or snippet.text for snippet in snippets]))
        checksum = zlib.crc32(rows, self.checksum)
        return Bookmark(self.snippets + len(snippets), self.rejected + rejected, checksum, self.made)


def row_keys(snippets: Iterable[Snippet]) -> Iterator[bytes]:
    """Equal for records that are equal in every field."""
    pack = packer().pack
    for snippet in snippets:
        if not snippet.fields:
            row = [("text", snippet.text)]
        elif _NOT_THE_USERS.isdisjoint(snippet.fields):
            row = list(snippet.fields.items())
        else:
            row = [item for item in snippet.fields.items() if item[0] not in _NOT_THE_USERS]
            if STATUS in snippet.fields and row == [("id", snippet.id), ("text", original(snippet)[1])]:
                del row[0]  # A plain line gets its id as a field when its page is fetched.
        yield blake2b(b"".join(sorted(map(pack, row))), digest_size=KEY_BYTES).digest()


def _position(id: str) -> tuple[str, int]:
    stem = id.rstrip("0123456789")
    return stem.rstrip("#"), int(id[len(stem) :][:20] or 0)


class Reading:
    """One pass over a file: `compare` it, then `sift` each batch, and `advance` as each is clustered."""

    def __init__(
        self,
        key: str,
        cursors: Mapping[str, Any],
        held: Held,
        *,
        resume: bool,
        replace: bool,
    ) -> None:
        """`key` is the file's path. With `resume`, what was read from that very path is passed over."""
        self.key, self._held, self._resume, self._replace = key, held, resume, replace
        name = PurePath(key).name
        namesakes = {path: each for path, each in cursors.items() if PurePath(path).name == name}
        self._marks = {path: Bookmark.of(each) for path, each in namesakes.items() if type(each) is not bytes}
        self._log = RowLog(key, namesakes)
        self._unlogged: deque[bytes] = deque()
        """For each snippet that is sifted and not yet clustered: its key if the log lacks it, or else nothing."""
        self._to_log: list[bytes] = []
        """The keys of rows that are passed over and yet not in the log, as when `tail` has read them."""
        self.passed = Bookmark()
        """The start of the file, as far as this run goes on after it."""
        self.finished = False
        """Whether no snippet follows `passed`."""
        self.changed = False
        """Whether the file no longer starts with what was read from its path."""
        self._mark = Bookmark()
        self._made: list[Positions] = []
        self._extended = False
        """Whether the last of `_made` is of this pass."""
        self._alike: defaultdict[bytes, deque[str]] = defaultdict(deque)
        """By row: the ids that it has in the window, and that no row of this pass has claimed."""
        self._known = self._snippets = self._rejected = 0

    def compare(self, snippets: Iterator[Snippet]) -> Iterator[None]:
        """Find what is known of the file, in short steps. It is read no further than that takes."""
        start = Bookmark()
        for path, mark in sorted(self._marks.items(), key=lambda item: item[1].snippets):
            while part := list(islice(snippets, min(_STEP, mark.snippets - start.snippets))):
                start = start.after(part)
                yield
            same = (start.snippets, start.checksum) == (mark.snippets, mark.checksum)
            self._known = mark.snippets if same else self._known
            if path == self.key and self._resume:
                self.passed, self.changed = mark if same else Bookmark(), not same
        self._mark = self.passed
        self.finished = 0 < self.passed.snippets == start.snippets and next(snippets, None) is None
        yield from self._find_rows()

    def _find_rows(self) -> Iterator[None]:
        ids = list(self._held) if any(mark.made for mark in self._marks.values()) else []
        numbered: list[tuple[str, int, str]] = []
        for start in range(0, len(ids), _STEP):
            numbered += [(*_position(id), id) for id in ids[start : start + _STEP]]
            yield
        numbered.sort()
        found: dict[str, None] = {}
        for path, mark in self._marks.items():
            for stem, low, high in mark.made:
                within = numbered[bisect(numbered, (stem, low)) : bisect(numbered, (stem, high + 1))]
                found |= {id: None for _, _, id in within}
                if within and path == self.key:
                    self._made.append((stem, low, high))
        rest = iter(found)
        while part := list(islice(rest, _STEP)):
            self._held.expect(part)
            rows = {id: self._held[id] for id in part if id in self._held}
            for id, key in zip(rows, row_keys(rows.values()), strict=True):
                self._alike[key].append(id)
            yield

    def sift(self, mapped: Mapped) -> Batch:
        """Set apart the rows to pass over, and mark the duplicates that the engine could not tell."""
        batch, made, first = mapped.batch(None), set(mapped.made), self._snippets
        snippets, rejected = batch.snippets, batch.rejected[max(0, self.passed.rejected - self._rejected) :]
        self._snippets += len(snippets)
        self._rejected += len(batch.rejected)
        passed = snippets[: max(0, self.passed.snippets - first)]
        places = [index for index, snippet in enumerate(snippets) if snippet.id in made]
        keys = dict(zip(places, row_keys(snippets[index] for index in places), strict=True))
        logged = set(compress(places, self._log.claim(list(keys.values()))))
        unlogged = [b"" if index in logged else keys.get(index, b"") for index in range(len(snippets))]
        self._to_log += filter(None, unlogged[: len(passed)])
        self._unlogged += unlogged[len(passed) :]
        if self._alike or logged or first < self._known:
            snippets = self._with_repeats(snippets, keys, logged, self._known - first)
        snippets = snippets[len(passed) :]
        if made and (new := [str(s.id) for s in snippets if s.id in made and type(s) is Snippet]):
            self._note_made(new[0], new[-1])
        return batch._replace(snippets=snippets, rejected=rejected, passed=passed)

    def _with_repeats(
        self, snippets: list[Snippet], keys: dict[int, bytes], logged: set[int], known: int
    ) -> list[Snippet]:
        """`keys` are of the rows without ids, by their index."""
        marked: list[Snippet] = []
        for index, snippet in enumerate(snippets):
            if index in keys and (ids := self._alike.get(keys[index])):
                marked.append(from_values(Repeat, (snippet.text, ids.popleft(), *snippet[2:])))
            elif index in logged or (index < known and (index in keys or not self._replace)):
                marked.append(from_values(Repeat, snippet))
            else:
                marked.append(snippet)
        return marked

    def _note_made(self, first: str, last: str) -> None:
        (stem, one), (_, other) = _position(first), _position(last)
        low, high = sorted((one, other))
        if self._extended:
            _, lowest, highest = self._made.pop()
            low, high = min(low, lowest), max(high, highest)
        self._made.append((stem, low, high))
        self._extended = True

    def advance(self, batch: Batch) -> dict[str, Any]:
        """The file's cursors after `batch`. That may be any slice that a replay has cut."""
        if not (batch.snippets or batch.rejected):
            return {}
        self._mark = self._mark.after(batch.snippets, len(batch.rejected))
        pages = self._log.add([*self._to_log, *(self._unlogged.popleft() for _ in batch.snippets)])
        self._to_log.clear()
        return {self.key: self._mark._replace(made=list(self._made))._asdict(), **pages}
