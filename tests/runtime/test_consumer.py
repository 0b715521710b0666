import asyncio

import pytest

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.records import Snippet
from streamclust.errors import InputError
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.pacing import as_read, replayed
from streamclust.sources.live.base import LiveSource, Options
from streamclust.sources.live.intake import Traits
from streamclust.sources.protocol import Batch, Rejected
from tests.doubles import FakeClock, ListSource

TEXTS = ["Ferry crossing cancelled by the storm", "Tomato seedlings wilt in the greenhouse"]


def batch(ids, **rest):
    return Batch([Snippet(f"{TEXTS[n % 2]} {n}", str(n)) for n in ids], **rest)


@pytest.fixture
def consumer():
    return Consumer(Engine(Settings()), FakeClock())


def slow_down(consumer, owner, method, seconds):
    """Each call of the method takes seconds(*arguments) on the consumer's clock."""
    real = getattr(owner, method)

    def slow(*arguments, **named):
        consumer.clock.time += seconds(*arguments)
        return real(*arguments, **named)

    setattr(owner, method, slow)


def test_a_stall_shows_in_every_snippet_that_it_delays(consumer):
    slow_down(consumer, consumer.engine, "feed", lambda snippets: 4.5 * any(s.id == "2" for s in snippets))
    asyncio.run(consumer.run([ListSource(batch(range(5)), batch(range(5, 10)))], replayed(rate=1)))
    # Snippet 2 is due at second 2 and assigned at 6.5. Those due at 3, 4, 5 and 6 wait for it.
    every_lag = consumer.lag.percentiles(*range(10, 101, 10))
    assert every_lag == pytest.approx([0] * 5 + [0.5, 1.5, 2.5, 3.5, 4.5], rel=0.01, abs=2e-6)
    assert consumer.reports()[0]["lag_ms"]["max"] == 4500


def test_lag_includes_the_wait_in_the_queue(consumer):
    slow_down(consumer, consumer.engine, "feed", lambda _: 1)
    asyncio.run(consumer.run([ListSource(batch([n])) for n in range(3)]))
    assert consumer.lag.percentiles(33, 66, 100) == pytest.approx([1, 2, 3], rel=0.01)


def test_finish_covers_the_last_snippet_and_the_ranking_but_not_idle_time(consumer):
    slow_down(consumer, consumer.engine, "feed", lambda snippets: 2 if snippets else 0)
    slow_down(consumer, consumer.engine.clusterings[0], "report", lambda: 1)
    asyncio.run(consumer.run([ListSource(batch([0]), batch([1]), batch([]))]))
    consumer.clock.time += 60
    assert consumer.reports()[0]["finish_ms"] == 3000


def test_a_source_is_not_read_ahead_of_the_engine(consumer):
    source, read_so_far = ListSource(*(batch([n]) for n in range(20))), []
    consumer.subscribers.append(lambda _: read_so_far.append(source.yielded))
    asyncio.run(consumer.run([source]))
    assert read_so_far == list(range(1, 21))


def test_stopping_drains_what_has_arrived(consumer):
    sources = [ListSource(batch([n]), batch([n + 10])) for n in range(3)] + [ListSource(asyncio.Event())]
    consumer.subscribers.append(lambda _: consumer.stop())
    asyncio.run(consumer.run(sources))
    assert consumer.reports()[0]["counts"]["read"] == sum(source.yielded for source in sources) == 3


def test_a_source_error_is_raised_after_its_snippets_are_applied(consumer):
    with pytest.raises(InputError, match="damaged"):
        asyncio.run(
            consumer.run([ListSource(asyncio.Event()), ListSource(batch([0, 1]), InputError("damaged"))])
        )
    assert len(consumer.engine) == 2


def test_unreadable_records_are_counted(consumer):
    asyncio.run(consumer.run([ListSource(batch([0], rejected=[Rejected("line 2", "broken")]))]))
    counts = consumer.reports()[0]["counts"]
    assert (counts["read"], counts["rejected"], consumer.lag.count) == (2, 1, 1)


def test_the_pace_does_not_change_the_clusters():
    found = []
    for pace in (as_read, replayed(), replayed(rate=8)):
        consumer = Consumer(Engine(Settings()), FakeClock())
        asyncio.run(consumer.run([ListSource(batch(range(300)))], pace))
        found.append(consumer.engine.clusterings[0].clusters())
    assert found[0] == found[1] == found[2] != []


def test_stopping_applies_what_a_live_source_has_read_ahead(consumer):
    class Burst(LiveSource):
        traits = Traits(remembered=0)

        async def follow(self):
            await self.deliver([{"text": f"post {n}"} for n in range(3000)])
            await asyncio.Event().wait()

    [source] = Burst.open("sse", "http://127.0.0.1/", Options())
    consumer.subscribers.append(lambda _: consumer.stop())
    asyncio.run(consumer.run([source]))
    assert len(consumer.engine) == 3000
