"""Which snippets are kept: ids, duplicates, replacement and expiry."""

import sys
from array import array
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from streamclust.core.config import SURELY_SHORT, too_large
from streamclust.core.engine.timeline import Timeline
from streamclust.core.records import Snippet, SnippetValues, Status, from_values
from streamclust.errors import NotFound

_NOTHING = Snippet("")[:]
_NO_STEPS = array("i")


Plan = tuple["array[int]", list[SnippetValues], list[str], list[tuple[int, str, Status]]]
"""What a batch does to the window: a slot for each arrival and the negative of one for each snippet that leaves;
the arrivals and their ids; and the position, id and status of each snippet that is not simply added."""


class Window:
    """Gives each snippet a slot, the index by which the compiled structures know it."""

    def __init__(self, size: int | timedelta | None) -> None:
        self.slots: dict[str, int] = OrderedDict() if isinstance(size, int) else {}
        """By id, in order of arrival. A plain dict is quicker to fill, but slow to give up its oldest."""
        self.ids: list[str] = [""]
        self.values: list[SnippetValues] = [_NOTHING]
        """Each slot's snippet as a plain tuple, which the garbage collector learns to pass over."""
        self.counts = dict.fromkeys(("read", "duplicates", "replaced", "rejected", "expired", "deleted"), 0)
        self.limit = size if isinstance(size, int) else sys.maxsize
        self.timeline = Timeline(size) if isinstance(size, timedelta) else None
        self.free: list[int] = []
        self.leaving: list[int] = []
        """Slots that the current batch has vacated. They are free from the next one."""
        self._parting: list[SnippetValues] = []
        """Their snippets, unless they were deleted."""
        self.gone: dict[str, list[SnippetValues | None]] | None = None
        """If expiry is watched: by id, each snippet that has left, or None if it was replaced or deleted."""

    def slot_of(self, id: str) -> int:
        if id not in self.slots:
            raise NotFound(f"No snippet in the window has the id {id!r}. It may have expired.")
        return self.slots[id]

    def snippet(self, slot: int) -> Snippet:
        return from_values(Snippet, self.values[slot])

    def recall(self, slots: list[int]) -> list[Snippet]:
        """Also those that leave with the current batch, which an algorithm may not have come to yet."""
        parting = dict(zip(self.leaving, self._parting, strict=False))
        return [from_values(Snippet, parting.get(slot) or self.values[slot]) for slot in slots]

    def fill(self, snippets: Sequence[Snippet], slots: Sequence[int]) -> None:
        """Give each snippet, which must have an id, its slot in an empty window."""
        count = len(slots) + len(self.free) + len(self.leaving)
        self.ids += self.ids * count
        self.values += self.values * count
        for slot, snippet in zip(slots, snippets, strict=True):
            id = str(snippet.id)
            self.slots[id], self.ids[slot], self.values[slot] = slot, id, snippet[:]

    def plan(self, snippets: Iterable[SnippetValues]) -> Plan:
        """Admit snippets up to and including the first duplicate, whose cluster is then looked up."""
        slots, held, counts, timeline = self.slots, self.values, self.counts, self.timeline
        steps = _NO_STEPS[:]
        arrivals: list[SnippetValues] = []
        ids: list[str] = []
        unusual: list[tuple[int, str, Status]] = []
        before = read = counts["read"]
        if self.leaving:
            self.free += self.leaving
            self.leaving.clear()
            self._parting.clear()
        for snippet in snippets:
            read += 1
            values = snippet if type(snippet) is tuple else snippet[:]
            text, id, title, _, time, _, _ = values
            if id is None:
                id = str(read)
                while id in slots:
                    id += "'"
            if len(text) + len(title) > SURELY_SHORT and too_large(title + text):
                counts["rejected"] += 1
                unusual.append((read - before - 1, id, "rejected"))
                continue
            known = id in slots
            if known and (old := self.snippet(slots[id])).text == text and old.title == title:
                counts["duplicates"] += 1
                unusual.append((read - before - 1, id, "duplicate"))
                break
            if timeline and timeline.refuses(time):
                counts["expired"] += 1
                unusual.append((read - before - 1, id, "expired"))
                continue
            if known:
                counts["replaced"] += 1
                unusual.append((read - before - 1, id, "replaced"))
                self._vacate(slots.pop(id), steps, expired=False)
            elif len(slots) >= self.limit:
                counts["expired"] += 1
                self._vacate(slots.pop(next(iter(slots))), steps)
            if self.free:
                slot = self.free.pop()
                self.ids[slot], held[slot] = id, values
            else:
                slot = len(held)
                self.ids.append(id)
                held.append(values)
            if timeline:
                for other in timeline.advance(time):
                    counts["expired"] += 1
                    self._vacate(slots.pop(self.ids[other]), steps)
                timeline.add(slot, time)
            slots[id] = slot
            ids.append(id)
            steps.append(slot)
            arrivals.append(values)
        counts["read"] = read
        return steps, arrivals, ids, unusual

    def delete(self, ids: Iterable[str]) -> "array[int]":
        """Return the steps that take these snippets out. If one is unknown, all stay."""
        steps: array[int] = array("i")
        for id, slot in {id: self.slot_of(id) for id in ids}.items():
            self.counts["deleted"] += 1
            del self.slots[id]
            self._vacate(slot, steps, expired=False)
        self._parting.clear()
        return steps

    def resize(self, size: int | timedelta | None) -> "array[int]":
        """Return the steps that take out the snippets that a window of this size would not have kept."""
        steps: array[int] = array("i")
        sized = Window(size)
        held = list(self.slots.values())
        gone = held[: max(len(held) - sized.limit, 0)]
        if timeline := sized.timeline:
            for slot in held:
                if (time := self.snippet(slot).time) is None or timeline.clock.admits(time):
                    gone += timeline.advance(time)
                    timeline.add(slot, time)
                else:
                    gone.append(slot)
        sized.slots.update(self.slots)
        self.slots, self.limit, self.timeline = sized.slots, sized.limit, timeline
        self.counts["expired"] += len(gone)
        for slot in gone:
            self._vacate(self.slots.pop(self.ids[slot]), steps)
        return steps

    def _vacate(self, slot: int, steps: "array[int]", expired: bool = True) -> None:
        if self.gone is not None:
            self.gone.setdefault(self.ids[slot], []).append(self.values[slot] if expired else None)
        steps.append(-slot)
        self.leaving.append(slot)
        self._parting.append(self.values[slot])
        self.values[slot] = _NOTHING
        if self.timeline:
            self.timeline.remove(slot)
