"""One worker's share of the stream: the hybrid, and what to tell the coordinator of it."""

import math
from typing import Any

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.tables import NONE
from streamclust.core.online.hybrid import Hybrid
from streamclust.core.text.pipeline import Pipeline
from streamclust.runtime.scale.arrays import NOTHING, Slots, hold, steps_of
from streamclust.runtime.scale.messages import Read, Reading, Reply, Request, pack, unpack
from streamclust.runtime.scale.reading import Reader
from streamclust.runtime.scale.summaries import summarise

_FINEST, _COARSEST, _HALFWAY = 3.3, 1.3, 15_000
"""The coordinator can join a shard's clusters but not part them, so they are finer than topics by a factor.

A shard that holds few snippets errs more, so the factor falls as it fills. From about 7 on, snippets of a
clear topic no longer reach the least fit for each other, and each needs a summary of its own.
"""
_NARROW, _NARROW_HALFWAY = 20.0, 2000
"""What is added on a single subject, where a shard cannot tell topics apart until it holds some thousands."""
_PATIENCE = 0.5
"""A cluster is summarised again once this share of its size has come or gone."""


class _ShardHybrid(Hybrid):
    """The coordinator labels the topics, and gives the quiet ones their turns."""

    labelled = reviews_in_turn = False


class Shard:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._expected = 0

    def answer(self, data: bytes) -> bytes | None:
        """The reply to a request, or None if those before it were lost with an earlier process."""
        request = unpack(Request, data)
        if request.number == 0:
            self._start()
        elif request.number != self._expected:
            return None
        self._expected = request.number + 1
        texts, titles, read = request.texts, request.titles, None
        if request.reading and (read := self._read(Reading(*request.reading))):
            texts, _, titles, *_ = read.columns
        return pack(self._cluster(request._replace(texts=texts, titles=titles))._replace(read=read))

    def _start(self) -> None:
        self._pipeline = Pipeline(self._settings)
        self.hybrid = _ShardHybrid(self._pipeline.corpus, self._settings)
        self._reader: Reader | None = None
        self._slots = Slots()
        self._snippets = np.zeros(0, object)
        self._reported = np.zeros(0, np.int32)
        """By slot: the row that the driver knows."""
        self._changes = np.zeros(1, np.int64)
        """By row: since its last summary."""

    def _read(self, reading: Reading) -> Read | None:
        self._reader = self._reader or Reader(reading)
        return self._reader.read(reading.wanted)

    def _cluster(self, request: Request) -> Reply:
        _, leaving, start, stride, texts, titles, _, narrowness = request
        arrived, corpus = self._slots.exchange(leaving, len(texts)), self._pipeline.corpus
        snippets: list[Any] = list(zip(texts, titles, titles, strict=True))  # A pipeline reads [0] and [2].
        steps = steps_of(-leaving, arrived)
        self._pipeline.feed(steps, snippets)
        corpus.snippets.rows["order"][arrived] = start + stride * np.arange(len(arrived))
        held = self.hybrid.vectors.totals["count"].item() + len(arrived)
        finer = _COARSEST + (_FINEST - _COARSEST) / (1 + held / _HALFWAY)
        finer += _NARROW * narrowness / (1 + (held / _NARROW_HALFWAY) ** 2)
        self.hybrid.topics.totals["strictness"] = math.sqrt(finer * self._settings.granularity)
        self.hybrid.apply(steps)

        sizes, reported, changes = self.hybrid.board.clusters.rows["size"], self._reported, self._changes
        hold(self._slots.end, self._snippets, reported)
        hold(len(sizes), changes)
        self._snippets[leaving], self._snippets[arrived] = None, np.fromiter(snippets, object, len(snippets))
        homes = self.hybrid.topics.members.rows["topic"][: self._slots.end]
        moved = np.flatnonzero(homes != reported[: len(homes)])
        rows, counts = np.unique(np.append(reported[moved], homes[moved]), return_counts=True)
        reported[moved], moved = homes[moved], moved[homes[moved] != NONE]
        changes[rows] += counts
        due = rows[(changes[rows] >= _PATIENCE * sizes[rows]) & (rows != NONE)]
        changes[due] = 0
        heads, terms, voices = summarise(self.hybrid.topics, corpus, due[sizes[due] > 0])
        words = self._snippets[voices].tolist()
        return Reply(
            arrived,
            moved,
            homes[moved],
            self.hybrid.topics.timing.control.item(),
            due[sizes[due] == 0],
            heads.tobytes(),
            terms.tobytes(),
            voices,
            [each[0] for each in words],
            [each[2] for each in words],
        )


def warm_up(shard: Shard) -> None:
    """Load the kernels, so that none of that counts as lag."""
    shard.answer(pack(Request(0, NOTHING, 0, 1, (), ())))
