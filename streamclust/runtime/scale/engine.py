"""An engine whose clustering is done by shards.

A job goes to its shard before the window has seen it, and enters the window together with the reply. So any
number can be under way, and readers still find the window and the topics in agreement. The window alone
decides what counts, which is why a snippet counts once whatever happens to a shard.
"""

import logging
from collections.abc import Sequence
from itertools import cycle, repeat

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.engine import BaseEngine
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.online.bursts import next_suspect
from streamclust.core.online.merging import narrowness
from streamclust.core.records import Assignment, Snippet, from_values
from streamclust.core.text.copies import find_originals
from streamclust.core.text.markup import plain
from streamclust.core.text.pipeline import Pipeline
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.scale.arrays import NOTHING, steps_of
from streamclust.runtime.scale.coordinator import Coordinator
from streamclust.runtime.scale.dispatch import Dispatch, Job, Worker
from streamclust.runtime.scale.messages import Reply
from streamclust.runtime.scale.topics import GlobalTopics

_REFILLS = 3
_log = logging.getLogger(__name__)


class ShardedEngine(BaseEngine):
    def __init__(self, settings: Settings, workers: Sequence[Worker]) -> None:
        pipeline = Pipeline(settings)
        self.coordinator, self.dispatch = Coordinator(settings, len(workers)), Dispatch(workers)
        self._topics = GlobalTopics(pipeline.corpus, self.coordinator)
        super().__init__(settings, pipeline, {"hybrid": self._topics})
        self._turns = cycle(range(len(workers)))
        self._arrived = 0
        self._next_suspect = load(next_suspect, self._topics.lookout, *[np.zeros(0, np.int64)] * 2, 0)
        self._deleted: list[tuple[int, Array, bytes]] = []
        """For each recent deletion: the jobs that were sent before it and are still open, its orders and its text."""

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
        return self.guard.change(lambda _: self._take(reply, snippets), None)

    def _take(self, reply: Reply, snippets: Sequence[Snippet]) -> list[Assignment]:
        job, coordinator = self.dispatch.jobs.popleft(), self.coordinator
        start, self._arrived = self._arrived, self._arrived + len(snippets)
        addresses = coordinator.merge(job.shard, reply, np.arange(start, self._arrived) + 1)
        self.dispatch.narrowness = float(narrowness(coordinator.sums))
        for _, orders, text in self._deleted:
            coordinator.forget(orders, text)
        self._deleted = [(jobs - 1, orders, text) for jobs, orders, text in self._deleted if jobs > 1]
        assignments = self._admit(snippets, addresses)
        self.log.publish()
        return assignments

    def feed(self, snippets: Sequence[Snippet]) -> list[list[Assignment]]:
        """One job, with none other under way."""
        self.submit(snippets)
        return [self.take(self.wait(), snippets)]

    def _delete(self, ids: Sequence[str], earlier: str) -> None:
        """A shard hears of it with its next job. Replies to earlier ones may still offer the text for labels."""
        text = "\n".join(plain(part) for each in map(self.snippet, ids) for part in (each.title, each.text))
        addresses = self._topics.leave(-np.array(self.window.delete(ids), np.int64))
        deleted = self.coordinator.orders[addresses], (text + earlier).encode(errors="replace")
        self.coordinator.forget(*deleted)
        if self.dispatch.jobs:
            self._deleted.append((len(self.dispatch.jobs), *deleted))
        self._recount(NOTHING, addresses)

    def take_vectors(self, snippets: Sequence[Snippet]) -> None:
        raise InputError(
            "A run on workers takes no vectors. Leave them out, or run without --workers and --ray."
        )

    def _originals(self, slots: list[int], numbers: bool) -> list[int]:
        """The words are read again, in a pipeline of their own."""
        pipeline, own = Pipeline(self.settings), np.arange(len(slots)) + 1
        pipeline.feed(steps_of(own, NOTHING), [self.window.snippet(slot) for slot in slots])
        return find_originals(pipeline.corpus, own.tolist(), numbers)

    def _admit(self, snippets: Sequence[Snippet], addresses: Array) -> list[Assignment]:
        """A shard has clustered duplicates too. Their addresses are given up at once."""
        ids: list[str] = []
        remaining, statuses, asked = iter(snippets), ["added"] * len(addresses), addresses.copy()
        admitted, left = np.ones(len(addresses), bool), [NOTHING]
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
                self._topics.enter(slots[slots > 0], addresses[part][admitted[part]])
                left.append(self._topics.leave(-slots[slots < 0]))
                self.log.collect()
            if statuses[len(ids) - 1] == "duplicate":
                asked[len(ids) - 1] = self._topics.addresses[self.window.slots[ids[-1]]]
        self.dispatch.release(addresses[~admitted])
        self._recount(addresses[admitted], np.concatenate(left))
        homes = self._topics.board.clusters.rows["id"][self.coordinator.homes(asked)]
        self._look_for_bursts(ids, homes, admitted)
        found = [home or None for home in homes.tolist()]
        return list(map(from_values, repeat(Assignment), zip(ids, found, statuses, strict=True)))

    def _look_for_bursts(self, ids: list[str], homes: Array, admitted: Array) -> None:
        """As the topics stand after the whole job."""
        slots = np.array([self.window.slots.get(id, NONE) for id in ids], np.int64)
        held = admitted & (slots != NONE)
        arguments, at = (self._topics.lookout, slots[held], homes[held]), -1
        while (at := self._next_suspect(*arguments, at + 1)) < len(arguments[1]):
            self._topics.on_suspicion(arguments[1].item(at))

    def _recount(self, entered: Array, left: Array) -> None:
        """Count the addresses that have entered and left the window."""
        self.coordinator.count(entered, 1)
        self.coordinator.count(left, -1)
        self.dispatch.release(left)
        self.coordinator.publish()

    def _refill(self, shard: int) -> None:
        """Give a restarted shard its share of the window again."""
        coordinator, addresses = self.coordinator, self._topics.addresses
        slots = np.flatnonzero((addresses % coordinator.shards == shard) & (addresses != NONE))
        slots = slots[coordinator.orders[addresses[slots]].argsort()]
        _log.warning("Worker %d was restarted. Its %s snippets go to it again.", shard + 1, f"{len(slots):,}")
        reply = self.dispatch.refill(shard, [self.window.snippet(slot) for slot in slots.tolist()])
        with self.lock:
            coordinator.count(addresses[slots], -1)
            fresh = coordinator.merge(shard, reply, coordinator.orders[addresses[slots]], afresh=True)
            self._topics.enter(slots, fresh)
            self._recount(fresh, NOTHING)
