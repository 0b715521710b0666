"""Garbage is collected by the count of arrivals, and in full only once memory has grown."""

import gc
import sys
import weakref

import pytest

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.records import Snippet
from streamclust.runtime.consumer import Applied, Consumer
from streamclust.runtime.pauses import Collector
from streamclust.sources.protocol import Batch


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def consumer():
    made = Consumer(Engine(Settings()))
    gc.disable()
    yield made
    gc.enable()


def test_arrivals_have_young_garbage_collected(consumer):
    Collector(consumer)
    garbage, (tell,) = weakref.ref(Cycle()), consumer.subscribers
    for alive in (True, False):
        tell(Applied(None, Batch([Snippet("Ferry")] * 300), []))
        assert bool(garbage()) == alive


def test_old_garbage_waits_until_memory_has_grown(consumer, monkeypatch):
    monkeypatch.setattr(sys, "getallocatedblocks", lambda: 1000)
    collector, garbage = Collector(consumer), weakref.ref(Cycle())
    for blocks, alive in ((1500, True), (2500, False)):
        monkeypatch.setattr(sys, "getallocatedblocks", lambda blocks=blocks: blocks)
        collector.collect_if_grown()
        assert bool(garbage()) == alive
