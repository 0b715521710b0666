"""From the pages that a live source has read to batches of new snippets, each with its cursor."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from streamclust.records import Snippet
from streamclust.sources.fields import FieldNames
from streamclust.sources.ids import IdLedger, is_taken
from streamclust.sources.live.backlog import Page
from streamclust.sources.live.seen import Seen, digest
from streamclust.sources.mapping import RecordMapper
from streamclust.sources.protocol import Batch, Rejected

FIXED_FIELDS = FieldNames(*FieldNames._fields)
"""For a service whose records are given these very names."""

_LEDGER_WINDOW = 10_000
_PATIENCE = 1000
"""A stream fails if this many records bring no text, or lack a named field."""


class Traits(NamedTuple):
    """How a source's records repeat."""

    remembered: int
    """How many delivered records its cursor holds. 0 if it never reads one twice."""
    polled: bool = False
    """Whether it reads the same results again, so that even those without ids repeat."""
    unique_ids: bool = False
    """Whether the service guarantees them. Otherwise they are checked as a file's are."""


class AsGiven(IdLedger):
    """Leaves ids alone, since repeats have to be dropped before the real ledger numbers them."""

    def begin(
        self, keys: Sequence[str], titles: Sequence[str], texts: Sequence[str], *, final: bool = False
    ) -> bool:
        return True

    def assign(
        self, keys: Sequence[str], positions: Sequence[int], titles: Sequence[str], texts: Sequence[str]
    ) -> list[str]:
        return list(keys)


class Intake:
    def __init__(
        self, name: str, tag: str, traits: Traits, cursor: Any, earlier: Mapping[str, Snippet]
    ) -> None:
        """`tag` goes before every id. A source that resumes keeps the one it had."""
        self.cursor = cursor or {"position": None, "count": 0, "seen": b"", "tag": tag}
        self._name, self._traits, self._earlier = name, traits, earlier
        self._seen = Seen(self.cursor["seen"], traits.remembered)
        self._mapper: RecordMapper | None = None
        self._ledger: IdLedger | None = None
        self._fixed = False
        self._patience = 1 if traits.polled and not self.cursor["count"] else _PATIENCE
        self._read = 0

    def batch(self, pages: Sequence[Page], fields: FieldNames) -> Batch | None:
        """None if the pages hold no news. Raises InputError if the records lack the fields."""
        items, notes = self._map(pages, fields)
        times = (page.arrived for page in pages for _ in page.records)
        fresh = [(item, time) for item, time in zip(items, times, strict=True) if self._is_new(item)]
        if not (fresh or notes or pages[-1].position != self.cursor["position"]):
            return None
        snippets = self._identified([item for item, _ in fresh if type(item) is Snippet], items)
        count = self.cursor["count"] + len(snippets)
        self.cursor = self.cursor | {
            "position": pages[-1].position,
            "count": count,
            "seen": self._seen.save(),
        }
        rejected = [item for item, _ in fresh if type(item) is Rejected]
        arrived = [time for item, time in fresh if type(item) is Snippet]
        return Batch(snippets, rejected, notes, cursor=self.cursor, arrived=arrived or None)

    def require_text(self) -> None:
        if self._mapper and not self._fixed:
            self._mapper.require_usable()

    def _map(self, pages: Sequence[Page], fields: FieldNames) -> tuple[list[Snippet | Rejected], list[str]]:
        notes = [note for page in pages for note in page.notes]
        records = [record for page in pages for record in page.records]
        if not records:
            return [], notes
        self._fixed = fields is FIXED_FIELDS
        self._mapper = self._mapper or RecordMapper(self._name, fields, AsGiven())
        mapped = self._mapper.map(records, 1 if self._traits.polled else self._read + 1)
        self._read += len(records)
        if self._read >= self._patience:
            self.require_text()
        return mapped.items, notes if self._fixed else [*notes, *mapped.notes]

    def _is_new(self, item: Snippet | Rejected) -> bool:
        """An edited record is new. So is all that a stream sends without an id."""
        if not self._traits.remembered:
            return True
        if isinstance(item, Rejected):
            return not self._traits.polled or self._seen.add(digest(*item))
        if item.id:
            return self._seen.add(digest(item.id, item.title, item.text))
        return not self._traits.polled or self._seen.add(digest(item.url, item.time, item.title, item.text))

    def _identified(self, snippets: list[Snippet], sample: Sequence[Snippet | Rejected]) -> list[Snippet]:
        """Give each snippet an id that no other record of any source has."""
        keys, titles, texts = _columns(snippets)
        if snippets and not (self._traits.unique_ids and all(keys)):
            if not self._ledger:
                self._ledger = IdLedger(_LEDGER_WINDOW)
                self._ledger.begin(*_columns([item for item in sample if type(item) is Snippet]))
            first = self.cursor["count"] + 1
            made = self._ledger.assign(keys, range(first, first + len(keys)), titles, texts)
            # The ledger forgets, so a position is marked lest a later record have it as its own id.
            keys = [
                id if key and id.startswith(key) else self._unused(f"#{id}", title, text)
                for id, key, title, text in zip(made, keys, titles, texts, strict=True)
            ]
        return [
            self._labelled(each, self.cursor["tag"] + key) for each, key in zip(snippets, keys, strict=True)
        ]

    def _unused(self, position: str, title: str, text: str) -> str:
        """Positions start again where no cursor was saved, as when a run appends to a recording."""
        taken = is_taken(self._earlier, self.cursor["tag"] + position, title, text)
        return f"{position}-{digest(title, text).hex()}" if taken else position

    def _labelled(self, snippet: Snippet, id: str) -> Snippet:
        text, _, title, url, time, row, _ = snippet
        fields = {**(row or {"text": text}), "snippet_id": id, "snippet_source": self._name}
        return Snippet(text, id, title, url, time, fields)


def _columns(snippets: Sequence[Snippet]) -> tuple[list[str], list[str], list[str]]:
    return [s.id or "" for s in snippets], [s.title for s in snippets], [s.text for s in snippets]
