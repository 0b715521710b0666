"""Snippets from files, folders and standard input."""

import re
import unicodedata
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import Any

from streamclust.core.config import Settings
from streamclust.core.records import Snippet
from streamclust.errors import InputError
from streamclust.sources.decoding import Encoding
from streamclust.sources.fields import FieldNames
from streamclust.sources.folder import read_folder
from streamclust.sources.formats import Part, json_lines, read_parts
from streamclust.sources.hints import Hints
from streamclust.sources.ids import Held, IdLedger
from streamclust.sources.mapping import Mapped, Record, RecordMapper
from streamclust.sources.order import oldest_first
from streamclust.sources.protocol import Batch, Rejected
from streamclust.sources.streams import STANDARD_INPUT, Stream

__all__ = ["FieldNames", "FileSource"]

BATCH_SIZE = 500
_MOST_SAMPLED_PARTS = 64
_MOST_KEPT_PARTS = 10
_QUERY = "query"
_PATIENCE = 1000
"""A pipe may never end, so it is refused if this many records bring no text, or lack a named field."""


class FileSource:
    """Reads files of any supported format, one after another. The path `-` is standard input.

    Construction reads each file as far as its first text, so that a missing or textless one is
    refused before anything is clustered. A cursor is the count of records delivered.
    """

    def __init__(
        self,
        paths: Sequence[str],
        fields: FieldNames = FieldNames(),  # noqa: B008  a tuple cannot change
        *,
        in_time_order: bool = False,
        window: int | None = None,
        replace: bool = False,
        encoding: str | None = None,
    ) -> None:
        """`in_time_order` turns newest-first files round.

        `window` is how many snippets the engine keeps. It bounds the memory for ids, and can be set
        until reading starts. With `replace`, a repeated id with other text stays as it is, and so replaces.
        `encoding` is that of text which does not declare its own. Without it, it is recognised or guessed.
        """
        if list(paths).count(STANDARD_INPUT) > 1:
            raise InputError("Standard input can be read only once. Give '-' once.")
        self.paths, self.fields, self.replace, self.encoding = paths, fields, replace, encoding
        self.before = 0
        """How many records an earlier run has read. Positions, and so made ids, go on from there."""
        self.least_batch = 0
        """Smaller batches of a file are joined."""
        self.held: Held | None = None
        """What the engine and the recording hold. It counts as an earlier file."""
        self.inputs = [Input(path, fields, encoding) for path in paths]
        self.in_time_order = in_time_order
        self.window = window
        for index, each in enumerate(self.inputs):
            if not each.live:
                each.check(keep=index == 0)
        self.name = ", ".join(each.name for each in self.inputs)
        self.live = any(each.live for each in self.inputs)
        self._bounds = [0, *accumulate(max(each.stream.size, 1) for each in self.inputs)]
        queries = {each.query for each in self.inputs} - {None}
        self.query = queries.pop() if len(queries) == 1 else None
        """The search that the files say they answer, if they agree on one."""
        self.settings = next((each.settings for each in self.inputs if each.settings), None)
        """Those of the first recording among the files."""

    async def batches(self, cursor: int | None = None) -> AsyncIterator[Batch]:
        """Yield the records after `cursor`. A pipe cannot rewind, so all that it gives counts as new."""
        done = cursor or 0
        ledger, count = self.ledger(), 0
        for index, each in enumerate(self.inputs):
            if each.live:
                count = max(count, done)
            for mapped in self.mapped(index, ledger, self.before + count + 1):
                new = mapped.items[max(0, done - count) :]
                count += len(mapped.items)
                if new or mapped.notes:
                    yield mapped._replace(items=new).batch(max(count, done))
                await each.stream.wait()

    def ledger(self) -> IdLedger:
        """For one pass over all the inputs."""
        return IdLedger(self.window, self.held, replace=self.replace)

    def mapped(self, index: int, ledger: IdLedger, position: int) -> Iterator[Mapped]:
        """The records of one input, of which the first has this position."""
        each = self.inputs[index]
        batches = each.mapped(ledger, position, alone=len(self.inputs) == 1 and not self.held)
        if self.in_time_order and not each.live:
            batches = oldest_first(batches, each.name)
        for mapped in _joined(batches, self.least_batch) if self.least_batch and not each.live else batches:
            yield mapped._replace(progress=self._progress(index, mapped.progress))

    def _progress(self, index: int, share: float | None) -> float | None:
        if self.live or share is None:
            return None
        return (self._bounds[index] * (1 - share) + self._bounds[index + 1] * share) / self._bounds[-1]


def _joined(batches: Iterator[Mapped], size: int) -> Iterator[Mapped]:
    """Each has so many records or more, but for the last."""
    for first in batches:
        parts, count = [first], len(first.items)
        while count < size and (more := next(batches, None)):
            parts.append(more)
            count += len(more.items)
        items, notes, _, made = zip(*parts, strict=True)
        yield Mapped([*chain(*items)], [*chain(*notes)], parts[-1].progress, [*chain(*made)])


def _with_full_sample(parts: Iterator[Part]) -> Iterator[Part]:
    """Join the first parts, since the first batch decides which fields and ids are used."""
    sample = Part()
    for part in islice(parts, _MOST_SAMPLED_PARTS):
        records, notes = [*sample.records, *part.records], [*sample.notes, *part.notes]
        sample = part._replace(records=records, notes=notes, query=sample.query or part.query)
        if len(records) >= BATCH_SIZE:
            break
    yield sample
    yield from parts


def shared_query(batches: Iterable[Sequence[Record]]) -> str | None:
    """What every record has in its `query` field, if there are several and they have the same words."""
    first, count = "", 0
    for record in chain.from_iterable(batches):
        if not isinstance(record, Rejected):
            fields = record.items() if isinstance(record, dict) else ()
            query = next((value for name, value in fields if name.casefold() == _QUERY), None)
            if not isinstance(query, str) or (count and query != first and _words(query) != _words(first)):
                return None
            first, count = first if count else query, count + 1
    return (count > 1 and first.strip()) or None


def _words(query: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", query).casefold())


class Input:
    """One file, folder or pipe."""

    def __init__(self, path: str, fields: FieldNames, encoding: str | None = None) -> None:
        self.stream = Stream(path)
        self.name = self.stream.name
        self.live = self.stream.live
        self.query: str | None = None
        self.settings: Settings | None = None
        self._fields, self._encoding = fields, encoding
        self._opened: Iterator[Part] | None = None

    def check(self, keep: bool) -> None:
        """Read up to the first text. With `keep`, the next reader goes on from what was parsed."""
        mapper = RecordMapper(self.name, self._fields)
        parts = self._parts()
        opening: deque[Part] = deque(maxlen=_MOST_KEPT_PARTS)
        for part in parts:
            self.query = self.query or part.query
            self.settings = part.settings
            if self.settings:
                return
            opening.append(part)
            mapper.map(part.records, 1)
            if mapper.usable:
                break
        mapper.require_usable()
        if not self.query and not mapper.clusters(_QUERY):
            self.query = shared_query([part.records for part in opening]) and shared_query(
                self._all_records()
            )
        if keep and len(opening) < _MOST_KEPT_PARTS:
            self._opened = chain(opening, parts)

    def items(self, *, in_time_order: bool) -> Iterator[Snippet | Rejected]:
        """All the records of a file, with their ids as they are."""
        batches = self.mapped()
        for mapped in oldest_first(batches, self.name) if in_time_order else batches:
            yield from mapped.items

    def mapped(
        self, ledger: IdLedger | None = None, position: int = 1, *, alone: bool = True, tag: str | None = None
    ) -> Iterator[Mapped]:
        """A recording that is `alone` has no other ids to keep clear of."""
        mapper = RecordMapper(self.name, self._fields, ledger, tuple if self.live else self._all_records, tag)
        parts, self._opened = self._opened or self._parts(), None
        start = position
        if ledger:
            ledger.begin_input()
        for part in parts:
            if part.settings:
                position += len(part.records)
                recorded = self._recorded(part)
                yield (
                    recorded._replace(items=ledger.keep_apart(recorded.items))
                    if ledger and not alone
                    else recorded
                )
                continue
            items, notes, _, made = mapper.map(part.records, position)
            position += len(part.records)
            if self.live and position - start >= _PATIENCE:
                mapper.require_usable()
            yield Mapped(items, [*part.notes, *notes], part.progress, made)
        if not self.settings:
            mapper.require_usable()

    def mapped_lines(self, chunks: Iterator[bytes], first_line: int, tag: str) -> Iterator[Mapped]:
        """Some of the lines of a JSON Lines file. The fields are chosen by its first, as when it is read whole."""
        mapper, used = RecordMapper(self.name, self._fields, None, self._all_records, tag), Encoding(None)
        yield Mapped([], mapper.map(next(self._parts()).records, 1).notes)
        position = first_line
        for part in json_lines.read(
            chunks, self.name, Hints(used, tuple(filter(None, self._fields))), first_line - 1
        ):
            mapped = mapper.map(part.records, position)
            yield mapped._replace(notes=[*mapped.notes, *used.notes(self.name)])
            position += len(part.records)

    def _recorded(self, part: Part) -> Mapped:
        items: list[Any] = list(part.records)
        notes = list(part.notes)
        if not self.settings:
            self.settings = part.settings
            notes.append(f"{self.name}: a recording's settings, such as its query, are not read from a pipe.")
        return Mapped(items, notes, part.progress)

    def _all_records(self) -> Iterator[Sequence[Record]]:
        return (part.records for part in self._parts())

    def _parts(self) -> Iterator[Part]:
        """Yield at most BATCH_SIZE records at a time."""
        parts = (
            read_folder(self.name, self._encoding)
            if self.stream.is_folder
            else read_parts(
                self.stream.chunks(),
                self.name,
                encoding=self._encoding,
                paths=self._fields,
                file=self.stream.file,
            )
        )
        before = 0.0
        for part in parts if self.live else _with_full_sample(parts):
            after = part.progress or min(1, self.stream.offset / max(self.stream.size, 1))
            size = len(part.records)
            for start in range(0, max(size, 1), BATCH_SIZE):
                share = min(1, (start + BATCH_SIZE) / max(size, 1))
                records = part.records[start : start + BATCH_SIZE]
                notes, progress = () if start else part.notes, before + (after - before) * share
                yield part._replace(records=records, notes=notes, progress=progress)
            before = after if size else before
