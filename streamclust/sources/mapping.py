"""From the records of a file or service to snippets."""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from streamclust.core.config import MAX_SNIPPET_BYTES, too_large
from streamclust.core.records import Snippet, from_values
from streamclust.errors import InputError
from streamclust.sources.decoding import TOO_LARGE
from streamclust.sources.fields import (
    FieldNames,
    Row,
    as_text,
    choose_fields,
    column,
    has_letters,
    list_fields,
    names_text,
)
from streamclust.sources.ids import IdLedger
from streamclust.sources.protocol import Batch, Rejected
from streamclust.sources.time_column import TimeColumn

Record = Row | str | Rejected
"""Named fields, a bare text, or the reason why neither could be read."""

_MOST_FIELDS = 1000


class Mapped(NamedTuple):
    """One item for each record, in order."""

    items: list[Snippet | Rejected]
    notes: Sequence[str] = ()
    progress: float | None = None
    made: Sequence[str] = ()
    """The ids of the records that had none."""

    def batch(self, cursor: Any) -> Batch:
        snippets = [item for item in self.items if isinstance(item, Snippet)]
        rejected = [item for item in self.items if type(item) is Rejected]
        return Batch(snippets, rejected, self.notes, self.progress, cursor)


class RecordMapper:
    """Maps the records of one input. Their first sample decides the fields; later ones can add to them."""

    def __init__(
        self,
        name: str,
        wanted: FieldNames,
        ledger: IdLedger | None = None,
        look_ahead: Callable[[], Iterable[Sequence[Record]]] = tuple,
        tag: str | None = None,
    ) -> None:
        """`look_ahead` gives all the input's records, if it can be read twice.

        Without a ledger, ids stay as they are. A missing one is then `tag` and the position, or else empty.
        """
        self._name, self._tag = name, tag
        self._wanted = wanted
        self._ledger = ledger
        self._look_ahead = look_ahead
        self._known: dict[str, None] = {}
        self._paths: dict[str, list[str]] = {role: [] for role in FieldNames._fields}
        self._passed_over: set[str] = set()
        self._absent = {role for role, path in wanted._asdict().items() if path}
        self._times = TimeColumn()
        self._begun = False
        self._said: set[str] = set()
        self._notes: list[str] = []
        self._first_rejected: Rejected | None = None
        self._found_text = False

    @property
    def usable(self) -> bool:
        """Whether the records so far had some text, and every field that was asked for."""
        return self._found_text and not self._absent

    @property
    def chosen(self) -> dict[str, str]:
        """For each role that has been found, its best field."""
        return {role: paths[0] for role, paths in self._paths.items() if role in self._said}

    def clusters(self, name: str) -> bool:
        """Whether the field of this name, in lower case, is the text or the title."""
        return name in map(str.casefold, self._paths["text"] + self._paths["title"])

    def map(self, records: Sequence[Record], first_position: int) -> Mapped:
        """Map records that stand at consecutive positions in the stream."""
        positions: Sequence[int] = range(first_position, first_position + len(records))
        sound = records
        if Rejected in set(map(type, records)):
            positions = [p for p, r in zip(positions, records, strict=True) if not isinstance(r, Rejected)]
            sound = [record for record in records if not isinstance(record, Rejected)]
        items, made = self._snippets(sound, positions) if sound else ([], [])
        if sound is not records:
            mapped = iter(items)
            items = [record if isinstance(record, Rejected) else next(mapped) for record in records]
        if not self._found_text:
            self._found_text = has_letters(i.title + i.text for i in items if isinstance(i, Snippet))
            rejected = (item for item in items if isinstance(item, Rejected))
            self._first_rejected = self._first_rejected or next(rejected, None)
        notes, self._notes = self._notes, []
        return Mapped(items, notes, made=made)

    def require_usable(self) -> None:
        """Raise an InputError that says what the input lacks, unless it is usable."""
        found = f" (found: {list_fields([self._known])})" if self._known else ""
        if self._absent and self._begun:
            role = min(self._absent)
            raise InputError(
                f"{self._name}: no record has the field {getattr(self._wanted, role)!r}{found}. "
                f"Correct or drop --{role}-field."
            )
        if self._found_text:
            return
        if self._first_rejected:
            place, reason = self._first_rejected
            raise InputError(f"{self._name}: no text could be read{found}. {place}: {reason}")
        if self._known:
            raise InputError(f"{self._name}: no text to cluster{found}. Name its field with --text-field.")
        raise InputError(
            f"{self._name}: it is empty or has no text. Give an input with some text to cluster."
        )

    def _snippets(
        self, records: Sequence[Any], positions: Sequence[int]
    ) -> tuple[list[Snippet | Rejected], list[str]]:
        rows = fields = records
        bare = str in set(map(type, records))
        if bare:
            fields = [None if type(record) is str else record for record in records]
            rows = [row or {} for row in fields]
        self._learn_fields(rows)
        texts, titles, keys, urls = (self._texts(rows, role) for role in ("text", "title", "id", "url"))
        if bare:
            texts = [r if type(r) is str else text for r, text in zip(records, texts, strict=True)]
        keys = list(map(str.strip, keys))
        self._begun = True
        ids = self._ids(keys, positions, titles, texts)
        columns = zip(
            texts, ids, titles, [url or None for url in urls], self._read_times(rows), fields, repeat(None)
        )
        items: list[Snippet | Rejected] = list(map(from_values, repeat(Snippet), columns))
        if max(map(len, texts)) + max(map(len, titles)) > MAX_SNIPPET_BYTES // 4:
            for index, position in enumerate(positions):
                if too_large(titles[index] + texts[index]):
                    items[index] = Rejected(f"{self._name}, record {position}", TOO_LARGE)
        if not any(keys):
            return items, ids
        return items, [] if all(keys) else [id for id, key in zip(ids, keys, strict=True) if not key]

    def _ids(
        self, keys: list[str], positions: Sequence[int], titles: list[str], texts: list[str]
    ) -> list[str]:
        if self._tag:
            return [key or f"{self._tag}{position}" for key, position in zip(keys, positions, strict=True)]
        if not self._ledger:
            return keys
        ids = self._ledger.assign(keys, positions, titles, texts)
        if remark := self._ledger.remark():
            self._say("ids", remark)
        return ids

    def _texts(self, rows: Sequence[Row], role: str) -> list[str]:
        if not self._paths[role]:
            return [""] * len(rows)
        return [value if type(value) is str else as_text(value) for value in column(rows, self._paths[role])]

    def _learn_fields(self, rows: Sequence[Row]) -> None:
        names = set[str]().union(*rows)
        is_news = len(self._known) < _MOST_FIELDS and not names <= self._known.keys()
        if not is_news and (self.usable or not names):
            return
        if is_news:
            self._known |= {key: None for row in rows for key in row}
        # Once there is text, a later field must have a usual name to count as more of it.
        chosen = choose_fields(rows, self._wanted, self._name, by_look=not self._found_text)
        if not self._found_text:
            unused = names - {*chosen["text"], *chosen["title"]}
            self._passed_over = {n for n in unused if names_text([n]) and has_letters(column(rows, [n]))}
        said = []
        for role, paths in chosen.items():
            self._paths[role] += [
                path
                for path in paths
                if path not in self._paths[role]
                and (path not in self._passed_over or role not in ("text", "title"))
            ]
            used = (p for p in self._paths[role] if any(value is not None for value in column(rows, [p])))
            if path := next(used, None):
                self._absent.discard(role)
                said += [] if role in self._said else [f"{role} from {path!r}"]
                self._said.add(role)
        if said:
            self._notes.append(f"{self._name}: {', '.join(said)}.")

    def _read_times(self, rows: Sequence[Row]) -> list[float | None]:
        values = column(rows, self._paths["time"])
        if not self._paths["time"]:
            return values
        times = self._times.read(values)
        if None not in times:
            return times
        unread = [v for v, time in zip(values, times, strict=True) if time is None and v not in (None, "")]
        if "order" not in self._said and (example := self._times.ambiguous(unread)):
            if self._settle_order():
                return self._read_times(rows)
            self._say(
                "order",
                f"the date {example!r} is ambiguous: nothing shows whether the day or the month comes first. "
                "Such records are clustered without a time. Write dates as YYYY-MM-DD.",
            )
        elif unread and "order" not in self._said:
            self._say(
                "unread",
                f"cannot read the time {as_text(unread[0])[:40]!r}. Such records are clustered without one.",
            )
        return times

    def _settle_order(self) -> bool:
        for records in self._look_ahead():
            self._times.settle(column([r for r in records if isinstance(r, dict)], self._paths["time"]))
            if self._times.day_first is not None:
                return True
        return False

    def _say(self, topic: str, note: str) -> None:
        """Make one note for each topic."""
        if topic not in self._said:
            self._said.add(topic)
            self._notes.append(f"{self._name}: {note}")
