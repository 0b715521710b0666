"""An uploaded file, from its bytes to batches whose ids are clear of those in the window."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from streamclust.core.records import Snippet, lookup
from streamclust.errors import InputError
from streamclust.sources.bookmark import Reading
from streamclust.sources.compression import COMPRESSED, decompress
from streamclust.sources.decoding import up_to_limit
from streamclust.sources.fields import FieldNames, Row, as_text, paths_in
from streamclust.sources.files import BATCH_SIZE
from streamclust.sources.formats import read_parts
from streamclust.sources.ids import IdLedger
from streamclust.sources.mapping import Mapped, RecordMapper
from streamclust.sources.order import oldest_first
from streamclust.sources.protocol import Batch, Rejected

_SAMPLED_ROWS = 100
_MOST_FIELDS = 200
_EXAMPLE_LENGTH = 60
_NO_FIELDS = FieldNames()
_OPTION = re.compile(r"--(\w+)-field\.$")


def naming_parameters(error: InputError) -> str:
    """Its message, with a request's parameter in place of the command line's option."""
    return _OPTION.sub(r"the parameter \1_field.", str(error))


class UnclearFields(InputError):
    """The file has rows, and naming their fields may make it usable. The advice names the route's parameter."""

    def __init__(self, cause: InputError, rows: list[Row]) -> None:
        super().__init__(naming_parameters(cause))
        examples: dict[str, str] = {}
        for row in rows:
            for path in paths_in(row):
                examples[path] = examples.get(path) or as_text(lookup(row, path))[:_EXAMPLE_LENGTH]
        self.fields = [{"name": name, "example": text} for name, text in examples.items()][:_MOST_FIELDS]


@dataclass
class Upload:
    name: str
    snippets: list[Snippet]
    rejected: list[Rejected]
    notes: list[str]
    tag: str
    """It stands before the position of a row without an id, so that no client's id is the same."""

    def batches(self, reading: Reading, ledger: IdLedger) -> Iterator[Batch]:
        """Each is made for the window as it is then."""
        remarked = False
        for start in range(0, len(self.snippets) or 1, BATCH_SIZE):
            part = self.snippets[start : start + BATCH_SIZE]
            items = [*ledger.keep_apart(part), *(() if start else self.rejected)]
            if not remarked and (remark := ledger.remark()):
                self.notes.append(f"{self.name}: {remark}")
                remarked = True
            made = [snippet.id for snippet in part if snippet.id and snippet.id.startswith(self.tag)]
            yield reading.sift(Mapped(items, made=made))


def _with_usual(wanted: FieldNames, usual: FieldNames, rows: list[Row]) -> FieldNames:
    present = {path.casefold() for row in rows for path in paths_in(row)}

    def has(path: str) -> bool:
        return path.casefold() in present or any(lookup(row, path) is not None for row in rows)

    fitting = (path if path and path not in wanted and has(path) else None for path in usual)
    return FieldNames(*(own or other for own, other in zip(wanted, fitting, strict=True)))


def read_file(
    body: bytes, name: str, wanted: FieldNames, encoding: str | None = None, usual: FieldNames = _NO_FIELDS
) -> Upload:
    """The `usual` fields are the server's. Each stands in where none is `wanted`, if the file has it."""
    if packed := COMPRESSED.match(body):
        body = b"".join(up_to_limit(decompress([body], name, str(packed.lastgroup)), name))
    if COMPRESSED.match(body):
        raise InputError(f"{name}: it is compressed twice. Decompress it first.")
    parts = list(read_parts(iter([body]), name, bounded=True, encoding=encoding, paths=[*wanted, *usual]))
    items: list[Any] = [record for part in parts for record in part.records]
    notes = [
        note.replace("give --encoding", "give the parameter encoding")
        for part in parts
        for note in part.notes
    ]
    digest = blake2b(body, digest_size=5)
    digest.update(name.encode(errors="replace"))
    tag = f"file-{digest.hexdigest()}:"
    if not any(part.settings for part in parts):
        rows = [item for item in items[:_SAMPLED_ROWS] if isinstance(item, dict)]
        mapper = RecordMapper(name, _with_usual(wanted, usual, rows), tag=tag)
        try:
            mapped = mapper.map(items, 1)
            mapper.require_usable()
        except InputError as error:
            raise (UnclearFields(error, rows) if any(rows) else error) from None
        ordered = list(oldest_first(iter([mapped]), name))
        items = [item for each in ordered for item in each.items]
        notes += [note for each in ordered for note in each.notes]
    batch = Mapped(items).batch(None)
    return Upload(name, batch.snippets, list(batch.rejected), notes, tag)
