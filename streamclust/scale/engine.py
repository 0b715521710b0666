"""An engine whose clustering is done by shards.

A job goes to its shard before the window has seen it, and enters the window together with the reply. So any
number can be under way, and readers still find the window and the topics in agreement. The window alone
decides what counts, which is why a snippet counts once whatever happens to a shard.
"""

import logging
import threading
from collections.abc import Sequence
from itertools import cycle, repeat

import numpy as np

from streamclust.config import Settings
from streamclust.engine import Clustering, Engine
from streamclust.engine.window import Window
from streamclust.errors import InputError, StreamclustError
from streamclust.kernels.tables import NONE, Array
from streamclust.records import Assignment, Edit, Snippet, from_values
from streamclust.scale.arrays import NOTHING, steps_of
from streamclust.scale.coordinator import Coordinator
from streamclust.scale.dispatch import Dispatch, Job, Worker
from streamclust.scale.messages import Reply
from streamclust.scale.topics import GlobalTopics
from streamclust.text.copies import find_originals, load_copies
from streamclust.text.pipeline import Pipeline

_REFILLS = 3
_log = logging.getLogger(__name__)


class ShardedEngine(Engine):
    def __init__(self, settings: Settings, workers: Sequence[Worker]) -> None:
        self.settings, self.encoder, self.incremental = settings, None, True
        self.window, self.pipeline, self.lock = Window(settings.window), Pipeline(settings), threading.RLock()
        self.coordinator, self.dispatch = Coordinator(settings, len(workers)), Dispatch(workers)
        self._topics = GlobalTopics(self.pipeline.corpus, settings, self.coordinator)
        self.clusterings = [Clustering("hybrid", self._topics, self.window, self.lock)]
        self.clusterings[0].disjoint = True
        self._turns = cycle(range(len(workers)))
        self._arrived, self._whole = 0, True
        load_copies()

    def submit(self, snippets: Sequence[Snippet]) -> None:
        """Send snippets to the shard whose turn it is."""
        self.dispatch.submit(Job(next(self._turns), snippets))

    def wait(self) -> Reply:
        """The reply to the oldest job, for `take`."""
        job = self.dispatch.jobs[0]
        for _ in range(_REFILLS):
            if reply := self.dispatch.reply(job):
                return reply
            self._refill(job.shard)
        raise StreamclustError(
            f"Worker {job.shard + 1} ends each time that it is given the same snippets. Run without --workers."
        )

    def take(self, reply: Reply, snippets: Sequence[Snippet]) -> list[Assignment]:
        """Let the snippets of the oldest job into the window, and return their assignments."""
        with self.lock:
            job, coordinator = self.dispatch.jobs.popleft(), self.coordinator
            start, self._arrived = self._arrived, self._arrived + len(snippets)
            seats = coordinator.merge(job.shard, reply, np.arange(start, self._arrived) + 1)
            return self._admit(snippets, seats)

    def feed(self, snippets: Sequence[Snippet]) -> list[list[Assignment]]:
        """One job, with none other under way."""
        self.submit(snippets)
        return [self.take(self.wait(), snippets)]

    def edit(self, edit: Edit) -> int | None:
        if edit.action in ("merge", "split", "move"):
            self.require_words(f"{edit.action} clusters by hand")
        if edit.action != "delete":
            return super().edit(edit)
        with self.lock:
            slots = -np.array(self.window.delete(edit.snippets), np.int64)
            self._settle(NOTHING, self._topics.unseat(slots))
            return None

    def require_words(self, purpose: str) -> None:
        raise InputError(
            f"A run on workers cannot {purpose}, since no process has the whole index. "
            "Run without --workers and --ray."
        )

    def take_vectors(self, snippets: Sequence[Snippet]) -> None:
        raise InputError(
            "A run on workers takes no vectors. Leave them out, or run without --workers and --ray."
        )

    def check_invariants(self) -> None:
        self._topics.check_invariants(list(self.window.slots.values()))

    def _originals(self, slots: list[int]) -> list[int]:
        """The words are read again, in a pipeline of their own."""
        pipeline, numbers = Pipeline(self.settings), np.arange(len(slots)) + 1
        pipeline.feed(steps_of(numbers, NOTHING), [self.window.snippet(slot) for slot in slots])
        return find_originals(pipeline.corpus, numbers.tolist())

    def _admit(self, snippets: Sequence[Snippet], seats: Array) -> list[Assignment]:
        """A shard has clustered duplicates too. Their seats are given up at once."""
        ids: list[str] = []
        remaining, statuses, asked = iter(snippets), ["added"] * len(seats), seats.copy()
        admitted, left = np.ones(len(seats), bool), [NOTHING]
        while (start := len(ids)) < len(snippets):
            steps, _, added, unusual = self.window.plan(remaining)
            for at, id, status in unusual:
                statuses[start + at] = status
                if status != "replaced":
                    added.insert(at, id)
                    admitted[start + at], asked[start + at] = False, NONE
            ids += added
            if steps:
                slots, part = np.array(steps, np.int64), slice(start, len(ids))
                self._topics.seat(slots[slots > 0], seats[part][admitted[part]])
                left.append(self._topics.unseat(-slots[slots < 0]))
            if statuses[len(ids) - 1] == "duplicate":
                asked[len(ids) - 1] = self._topics.seats[self.window.slots[ids[-1]]]
        self.dispatch.release(seats[~admitted])
        self._settle(seats[admitted], np.concatenate(left))
        homes = self._topics.board.clusters.rows["id"][self.coordinator.homes(asked)]
        found = [home or None for home in homes.tolist()]
        return list(map(from_values, repeat(Assignment), zip(ids, found, statuses, strict=True)))

    def _settle(self, entered: Array, left: Array) -> None:
        """Count the seats that have entered and left the window."""
        self.coordinator.count(entered, 1)
        self.coordinator.count(left, -1)
        self.dispatch.release(left)
        self.coordinator.publish()

    def _refill(self, shard: int) -> None:
        """Give a restarted shard its share of the window again."""
        coordinator, seats = self.coordinator, self._topics.seats
        slots = np.flatnonzero((seats % coordinator.shards == shard) & (seats != NONE))
        slots = slots[coordinator.orders[seats[slots]].argsort()]
        _log.warning("Worker %d was restarted. Its %s snippets go to it again.", shard + 1, f"{len(slots):,}")
        reply = self.dispatch.refill(shard, [self.window.snippet(slot) for slot in slots.tolist()])
        with self.lock:
            coordinator.count(seats[slots], -1)
            fresh = coordinator.merge(shard, reply, coordinator.orders[seats[slots]], afresh=True)
            self._topics.seat(slots, fresh)
            self._settle(fresh, NOTHING)
