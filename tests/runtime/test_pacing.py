import asyncio

import pytest

from streamclust.core.records import Snippet
from streamclust.runtime.pacing import SLICE, replayed
from streamclust.sources.protocol import Batch, Rejected
from tests.doubles import FakeClock, ListSource

NOW = 1.8e9


def timed(*times, **rest):
    return Batch([Snippet("text", time=time) for time in times], **rest)


def arrivals(batches, clock=None, **pace):
    async def collect():
        return [each async for each in replayed(**pace)(ListSource(*batches).batches(), clock or FakeClock())]

    return asyncio.run(collect())


def due(found):
    return [time for each in found if each.batch.snippets for time in each.times]


def notes(found):
    return [note for each in found for note in each.batch.notes]


def test_recorded_gaps_are_kept_across_batches():
    clock = FakeClock()
    found = arrivals([timed(NOW, NOW + 1), timed(), timed(NOW + 9, NOW + 9)], clock, speed=2)
    assert due(found) == [0, 0.5, 4.5, 4.5]
    assert clock.time == 4.5
    assert not notes(found)


def test_a_rate_ignores_recorded_times():
    assert due(arrivals([timed(NOW, None), timed(5, NOW)], rate=4)) == [0, 0.25, 0.5, 0.75]


@pytest.mark.parametrize("pace", [{}, {"speed": 1}])
def test_without_a_schedule_nothing_waits(pace):
    clock = FakeClock()
    found = arrivals([timed(*[None if pace else NOW + n for n in range(SLICE + 1)])], clock, **pace)
    assert [len(each.batch.snippets) for each in found] == [SLICE, 1]
    assert clock.time == 0


@pytest.mark.parametrize("wild", [0, -6e10, 9e10, NOW + 3600, None])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_one_wild_or_unreadable_date_does_not_stall(wild, place):
    times = [NOW, NOW + 1, NOW + 1, NOW + 2]
    times.insert(place, wild)
    found = arrivals([timed(*times)], speed=1)
    assert len(due(found)) == 5
    assert due(found)[-1] == 2
    assert len(notes(found)) == (wild is not None)


def test_a_snippet_a_little_out_of_order_adds_no_wait():
    assert due(arrivals([timed(NOW, NOW + 4, NOW + 1, NOW + 5)], speed=1)) == [0, 4, 4, 5]


def test_a_quiet_night_is_kept_when_it_passes_quickly():
    assert due(arrivals([timed(NOW, NOW + 7200)], speed=3600)) == [0, 2]


def test_a_long_pause_is_kept_and_announced_first():
    found = arrivals([timed(NOW, NOW + 420, NOW + 840)], speed=1)
    assert due(found) == [0, 420, 840]
    assert notes(found) == found[0].batch.notes
    assert "0:07:00" in found[0].batch.notes[0]


@pytest.mark.parametrize(("live", "expected"), [(False, [0, 1]), (True, [0, 60])])
def test_only_a_live_source_moves_the_schedule(live, expected):
    clock = FakeClock()

    async def slow():
        yield timed(NOW)
        clock.time = 60
        yield timed(NOW + 1)

    async def collect():
        return [each async for each in replayed(speed=1, live=live)(slow(), clock)]

    assert due(asyncio.run(collect())) == expected


def test_slices_share_progress_and_the_last_has_the_cursor():
    broken = [Rejected("line 3", "broken")]
    found = arrivals([timed(1, 2, progress=0.5), timed(3, 4, rejected=broken, progress=1, cursor=7)], speed=1)
    assert [each.batch.progress for each in found] == [0.25, 0.5, 0.75, 1]
    assert [(each.batch.cursor, each.batch.rejected) for each in found] == [(None, ())] * 3 + [(7, broken)]
