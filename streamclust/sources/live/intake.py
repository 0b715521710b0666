"""From the pages that a live source has read to batches of new snippets, each with its cursor."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from streamclust.core.records import Snippet
from streamclust.sources.fields import FieldNames
from streamclust.sources.live.backlog import BacklogPage
from streamclust.sources.live.seen import Seen, digest
from streamclust.sources.mapping import RecordMapper
from streamclust.sources.pages import original
from streamclust.sources.protocol import Batch, Rejected
from streamclust.sources.stamping import Stamper

FIXED_FIELDS = FieldNames(*FieldNames._fields)
"""For a service whose records are given these very names."""
ADDED_FIELDS = ID_FIELD, SOURCE_FIELD = "snippet_id", "snippet_source"

_PATIENCE = 1000
"""A stream fails if this many records bring no text, or lack a named field."""


class Traits(NamedTuple):
    """How a source's records repeat."""

    remembered: int
    """How many delivered records its cursor holds. 0 if it never reads one twice."""
    polled: bool = False
    """Whether it reads the same results again, so that even those without ids repeat."""
    unique_ids: bool = False
    """Whether they can be relied on. Otherwise the source may give one id to all its items."""


def new_cursor(tag: str, position: Any = None, count: int = 0) -> dict[str, Any]:
    return {"position": position, "count": count, "seen": b"", "tag": tag}


class Intake:
    def __init__(
        self, name: str, tag: str, traits: Traits, cursor: Any, earlier: Mapping[str, Snippet]
    ) -> None:
        """`tag` goes before every id. A source that resumes keeps the one it had."""
        self.cursor = cursor or new_cursor(tag)
        self._name, self._traits, self._earlier = name, traits, earlier
        self._seen = Seen(self.cursor["seen"], traits.remembered)
        self._stamper = Stamper(self.cursor.get("latest"))
        self._mapper: RecordMapper | None = None
        self._keys: set[str | None] = set()
        """The first few ids that the records had."""
        self._namesakes: dict[tuple[str, str], Snippet] = {}
        """While there is only one id: the items that had it, by title and text."""
        self._fixed = False
        self._patience = 1 if traits.polled and not self.cursor["count"] else _PATIENCE
        self._read = 0

    def batch(self, pages: Sequence[BacklogPage], fields: FieldNames) -> Batch | None:
        """None if the pages hold no news. Raises InputError if the records lack the fields."""
        items, notes = self._map(pages, fields)
        times = (page.arrived for page in pages for _ in page.records)
        fresh = [(item, time) for item, time in zip(items, times, strict=True) if self._is_new(item)]
        delivered = list(self._namesakes.values())
        if not self._traits.unique_ids and self._shows_shared_id(pages, items):
            notes.append(f"{self._name}: all its items have the same id, so each is known by its position.")
            if not self._traits.polled:  # It will not send again those that the next has replaced.
                fresh[:0] = [(item, pages[0].arrived) for item in delivered[:-1]]
        if not (fresh or notes or pages[-1].position != self.cursor["position"]):
            return None
        snippets = self._identified([item for item, _ in fresh if type(item) is Snippet])
        # Only now, since a record without an id is known by its own time too.
        if found := next((page.time for page in reversed(pages) if page.time is not None), None):
            snippets = self._stamper.stamp(snippets, found)
        count = self.cursor["count"] + len(snippets)
        self.cursor = self.cursor | {
            "position": pages[-1].position,
            "count": count,
            "seen": self._seen.save(),
            "latest": self._stamper.latest,
        }
        rejected = [item for item, _ in fresh if type(item) is Rejected]
        arrived = [time for item, time in fresh if type(item) is Snippet]
        return Batch(snippets, rejected, notes, cursor=self.cursor, arrived=arrived or None)

    def require_text(self) -> None:
        if self._mapper and not self._fixed:
            self._mapper.require_usable()

    def _map(
        self, pages: Sequence[BacklogPage], fields: FieldNames
    ) -> tuple[list[Snippet | Rejected], list[str]]:
        notes = [note for page in pages for note in page.notes]
        records = [record for page in pages for record in page.records]
        if not records:
            return [], notes
        self._fixed = fields is FIXED_FIELDS
        self._mapper = self._mapper or RecordMapper(self._name, fields)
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

    def _shows_shared_id(self, pages: Sequence[BacklogPage], items: Sequence[Snippet | Rejected]) -> bool:
        """An id means nothing if there is no other, and a poll lists two items with it or a stream sends three."""
        rest, polled = iter(items), self._traits.polled
        for page in pages:
            if len(self._keys) > 1 or "shared" in self.cursor:
                self._namesakes = {}
                break
            listed = [item for item in islice(rest, len(page.records)) if type(item) is Snippet and item.id]
            self._keys.update(item.id for item in listed)
            self._namesakes = ({} if polled else self._namesakes) | {(s.title, s.text): s for s in listed}
            if len(self._keys) == 1 and len(self._namesakes) >= (2 if polled else 3):
                self.cursor = self.cursor | {"shared": digest(*self._keys)}
                return True
        return False

    def _identified(self, snippets: list[Snippet]) -> list[Snippet]:
        """Give each snippet an id that no record of another source has."""
        tag, shared, identified = self.cursor["tag"], self.cursor.get("shared"), []
        for position, (text, key, title, url, time, row, _) in enumerate(snippets, self.cursor["count"] + 1):
            if key and not (shared and digest(key) == shared):
                id = tag + key
            else:
                id = self._unused(f"{tag}#{position}", title, text)
            fields = {**(row or {"text": text}), ID_FIELD: id, SOURCE_FIELD: self._name}
            identified.append(Snippet(text, id, title, url, time, fields))
        return identified

    def _unused(self, id: str, title: str, text: str) -> str:
        """Positions start again where no cursor was saved, as when a run appends to a recording."""
        taken = id in self._earlier and original(self._earlier[id]) != (title, text)
        return f"{id}-{digest(title, text).hex()}" if taken else id
