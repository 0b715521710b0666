"""A worker's side: read its parts, send each snippet to its owner, and take its own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from streamclust.core.config import STREAM_WINDOW
from streamclust.core.records import Snippet
from streamclust.runtime.scale.messages import Report, Round
from streamclust.runtime.scale.parcels import divide, ids_in, owners
from streamclust.runtime.scale.shard import Shard
from streamclust.runtime.sharing.parts import Part, chunks_of
from streamclust.runtime.storage.shares import Share, unpacked
from streamclust.sources.fields import FieldNames
from streamclust.sources.files import Input
from streamclust.sources.ids import Held, IdLedger
from streamclust.sources.mapping import Mapped
from streamclust.sources.protocol import Rejected

_ROUND_CHARACTERS = 10_000_000
"""With long texts, this ends a round before its count does."""

Key = tuple[int, int]
"""A file's number, and a part's place in it."""


class Task(NamedTuple):
    key: Key
    part: Part
    first_line: int
    lines: int
    done: int
    """The records that earlier rounds have taken."""


class Plan(NamedTuple):
    tasks: Sequence[Task]
    fields: FieldNames
    encoding: str | None
    staying: bool
    """Whether records without ids stay with their reader. If not, they are spread like others."""


class Read(NamedTuple):
    """What a worker has read for one round."""

    counts: Counter[Key]
    finished: list[Key]
    without_ids: set[int]
    """The files that had such records."""
    rejected: list[Rejected]
    notes: list[str]
    progress: tuple[Key, float] | None
    """Through the part that it has come to. None after the last."""


def _mapped(task: Task, plan: Plan) -> Iterator[Mapped]:
    (file, _), part, first_line, lines, _ = task
    source, tag = Input(part.path, plan.fields, plan.encoding), f"{file}:"
    if part.number is None:
        yield from source.mapped(tag=tag)
        return
    seen = 0
    for mapped in source.mapped_lines(chunks_of(part), first_line, tag):
        seen += len(mapped.items)
        if seen > lines + 1 and mapped.made:  # Lines have several records, and positions run out.
            made = set(mapped.made)
            items = (
                item._replace(id=f"{item.id}.{part.number}")
                if isinstance(item, Snippet) and item.id in made
                else item
                for item in mapped.items
            )
            mapped = mapped._replace(items=list(items))
        yield mapped._replace(progress=min(seen / max(lines, 1), 1))


def _pieces(plan: Plan) -> Iterator[tuple[Key, Mapped | None]]:
    """None marks the end of a part."""
    for task in plan.tasks:
        done = task.done
        for mapped in _mapped(task, plan):
            yield task.key, mapped._replace(items=mapped.items[max(done, 0) :])
            done -= len(mapped.items)
        yield task.key, None


class _Reader:
    def __init__(self, plan: Plan) -> None:
        self.staying, self._pieces = plan.staying, _pieces(plan)
        self._next = next(self._pieces, None)

    def read(self, wanted: int) -> tuple[Read, list[Snippet], list[bool]]:
        """Also return whether each snippet's id was made for it."""
        found, snippets, made = Read(Counter(), [], set(), [], [], None), list[Snippet](), list[bool]()
        room = _ROUND_CHARACTERS
        while self._next and ((wanted and room > 0) or not self._next[1]):
            (key, mapped), rest = self._next, None
            if mapped is None:
                found.finished.append(key)
            else:
                if len(mapped.items) > wanted:
                    rest = key, mapped._replace(items=mapped.items[wanted:], notes=())
                batch = mapped._replace(items=mapped.items[:wanted]).batch(None)
                found.counts[key] += (count := len(batch.snippets) + len(batch.rejected))
                found.rejected.extend(batch.rejected)
                found.notes.extend(batch.notes)
                if mapped.made:
                    found.without_ids.add(key[0])
                own = set(mapped.made)
                made += (
                    [snippet.id in own for snippet in batch.snippets]
                    if own
                    else [False] * len(batch.snippets)
                )
                snippets += batch.snippets
                wanted -= count
                room -= sum(map(len, map(itemgetter(0), batch.snippets)))
            self._next = rest or next(self._pieces, None)
        progress = self._next and (self._next[0], (self._next[1] and self._next[1].progress) or 0.0)
        return found._replace(progress=progress), snippets, made


def read(shard: Shard, plan: Plan | None, start: int, wanted: int) -> tuple[Read, list[bytes]]:
    """The next records, with orders of arrival from `start`. A `plan` takes the place of the last."""
    if plan:
        shard.kept["reader"] = _Reader(plan)
    reader, shards = shard.kept["reader"], shard.post.shards
    found, snippets, made = reader.read(wanted)
    share, staying = Share(snippets, np.arange(len(snippets)) + start), np.array(made, bool) & reader.staying
    to = np.full(len(snippets), shard.post.number)
    if not staying.all():
        to = np.where(staying, to, owners(ids_in(share), shards))
    return found, divide(share, shards, to)


def take(shard: Shard, round: Round, parcels: Sequence[bytes]) -> tuple[Report, str | None]:
    """A known id with another text becomes `ID#2`. Return the remark on that too."""
    share, engine = unpacked(parcels), shard.engine
    keys = ids_in(share)
    if len(set(keys)) == len(keys) and engine.ids.isdisjoint(keys):
        return shard.cluster(round, share, parcels), None
    if "ledger" not in shard.kept:
        shard.kept["ledger"] = IdLedger(STREAM_WINDOW, Held(engine))
    ledger, snippets = shard.kept["ledger"], share.snippets
    ids = ledger.assign(
        keys, range(len(keys)), [each[2] for each in snippets], [each[0] for each in snippets]
    )
    renamed = [(each[0], id, *each[2:]) for each, id in zip(snippets, ids, strict=True)]
    return shard.cluster(round, share._replace(snippets=renamed), None), ledger.remark()
