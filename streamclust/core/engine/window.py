"""Which snippets are kept: ids, duplicates, replacement and expiry."""

from array import array
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import timedelta

import numpy as np

from streamclust.core.config import SURELY_SHORT, too_large
from streamclust.core.engine.contents import LARGE, NOTHING, Contents, Entry, Reader
from streamclust.core.engine.holdings import Holdings
from streamclust.core.engine.timeline import Timeline
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.records import Snippet, SnippetValues, Status, from_values

_NO_STEPS = array("i")


Plan = tuple["array[int]", list[SnippetValues], list[str], list[tuple[int, str, Status]]]
"""What a batch does to the window: a slot for each arrival and the negative of one for each snippet that leaves;
the arrivals and their ids; and the position, id and status of each snippet that is not simply added."""


class Window(Holdings):
    """Gives each snippet a slot, the index by which the compiled structures know it."""

    def __init__(self, size: int | timedelta | None) -> None:
        super().__init__(size)
        self.slots: dict[str, int] = {}
        self._queue: deque[int] = deque(maxlen=None if isinstance(size, int) else 0)
        """The slots in that order, if a count is the limit. A dict is slow to give up its oldest."""
        self._skipped: Counter[int] = Counter()
        """How often each slot stands in the queue for a snippet that was replaced or deleted."""
        self.ids: list[str] = [""]
        self._contents = Contents()
        self.timeline = Timeline(size) if isinstance(size, timedelta) else None
        self.free: list[int] = []
        self.leaving: list[int] = []
        """Slots that the current batch has vacated. They are free from the next one."""
        self._parting: list[Entry] = []
        """Their snippets, unless they were deleted."""

    def snippet(self, slot: int) -> Snippet:
        return from_values(Snippet, self._contents.read(slot))

    def recall(self, slots: list[int]) -> list[Snippet]:
        parting = dict(zip(self.leaving, self._parting, strict=False))
        return [from_values(Snippet, self._contents.read(slot, parting.get(slot))) for slot in slots]

    def times(self, slots: Iterable[int]) -> list[float | None]:
        return self._contents.times(slots)

    def mask(self) -> Array:
        held = np.ones(len(self.ids), bool)
        held[[NONE, *self.free, *self.leaving]] = False
        return held

    def frozen(self, slots: Array | None = None) -> Callable[[int], tuple[str, Snippet]]:
        ids, read = self.ids[:], Reader(self._contents.entries[:]).read
        return lambda slot: (ids[slot], from_values(Snippet, read(slot)))

    def sampler(self) -> Callable[[list[int]], dict[int, tuple[str, Snippet]]]:
        read = self.frozen()
        return lambda slots: {slot: read(slot) for slot in slots}

    def fill(self, snippets: Sequence[Snippet], slots: Sequence[int]) -> None:
        """Give each snippet, which must have an id, its slot in an empty window."""
        count = len(slots) + len(self.free) + len(self.leaving)
        self.ids += self.ids * count
        held = self._contents.entries
        held += [NOTHING] * count
        for slot, snippet in zip(slots, snippets, strict=True):
            id = str(snippet.id)
            self.slots[id], self.ids[slot], held[slot] = slot, id, snippet[:]
        self._requeue()
        if len(slots) > LARGE:
            self._contents.queue(slots)

    def plan(self, snippets: Iterable[SnippetValues]) -> Plan:
        """Admit snippets up to and including the first duplicate, whose cluster is then looked up."""
        slots, held, counts, timeline = self.slots, self._contents.entries, self.counts, self.timeline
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
                oldest = self._oldest() if self._skipped else self._queue.popleft()
                self._vacate(slots.pop(self.ids[oldest]), steps)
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
            self._queue.append(slot)
            ids.append(id)
            steps.append(slot)
            arrivals.append(values)
        counts["read"] = read
        if len(slots) > LARGE:
            self._contents.queue(steps)
            self._contents.pack(len(ids))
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

    def erase(self, ids: Collection[str]) -> None:
        self._contents.erase(ids)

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
        self._queue, self.limit, self.timeline = sized._queue, sized.limit, timeline
        self.counts["expired"] += len(gone)
        for slot in gone:
            self._vacate(self.slots.pop(self.ids[slot]), steps)
        self._requeue()
        return steps

    def _oldest(self) -> int:
        skipped = self._skipped
        while (slot := self._queue.popleft()) in skipped:
            skipped[slot] -= 1
            if not skipped[slot]:
                del skipped[slot]
        return slot

    def _requeue(self) -> None:
        self._queue = deque(self.slots.values(), self._queue.maxlen)
        self._skipped.clear()

    def _vacate(self, slot: int, steps: "array[int]", expired: bool = True) -> None:
        if self.gone is not None:
            self.gone.setdefault(self.ids[slot], []).append(self._contents.read(slot) if expired else None)
        steps.append(-slot)
        self.leaving.append(slot)
        self._parting.append(self._contents.vacate(slot, self.ids[slot]))
        if not expired and self._queue:
            self._skipped[slot] += 1
            if len(self._queue) > 2 * len(self.slots):
                self._requeue()
        if self.timeline:
            self.timeline.remove(slot)
