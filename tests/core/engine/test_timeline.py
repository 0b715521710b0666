"""A window that is given as a span."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from streamclust import Clusterer
from streamclust.core.engine import snapshot
from streamclust.core.engine.window import Window
from streamclust.core.records import Snippet

HOUR = 3600
START = 1_700_000_000
YEAR = 365 * 24


def stamped(hours):
    return START + hours * HOUR if isinstance(hours, int | float) else hours


def kept(hours, window="6h"):
    """The positions of the times that stay."""
    clusterer = Clusterer(window=window)
    clusterer.add_many({"text": "", "id": n, "time": stamped(time)} for n, time in enumerate(hours))
    clusterer.check_invariants()
    report = clusterer.report()
    assert sum(report["counts"].values()) == 2 * len(hours)
    return [int(id) for id in report["unclustered"]]


def recent(hours):
    """The oracle."""
    start = stamped(max(hours)) - 6 * HOUR
    return [n for n, time in enumerate(hours) if stamped(time) >= start]


def steady(count, hours, start=0):
    return [start + hours * n / count for n in range(count)]


def test_a_span_keeps_what_is_recent_by_the_snippets_own_times():
    assert kept([0, 1, 2, 5, 8]) == kept([0, 1, 2, 5, 8], timedelta(hours=6)) == [2, 3, 4]
    assert kept([5, 6, 7, 2, 6, 9]) == [0, 1, 2, 4, 5]


def test_a_run_of_old_snippets_costs_only_those():
    assert kept([*steady(3000, 1), -8, -8, -8, 1, 1, 1]) == [*range(3000), 3003, 3004, 3005]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("lateness", [0.5, 5, 24])
def test_late_snippets_leave_by_their_own_times(seed, lateness):
    dice = random.Random(seed)
    hours = [time - lateness * (dice.random() < 0.1) for time in steady(3000, 30)]
    assert kept(hours) == recent(hours)


def test_newest_first_keeps_the_newest_and_says_so_once(caplog):
    hours = steady(5000, 100)[::-1]
    assert kept(hours) == recent(hours)
    assert caplog.text.count("too old for the window, which ends at 2023-11-19 02:12 UTC") == 1


@pytest.mark.parametrize("seed", range(10))
def test_in_any_order_all_that_is_recent_stays_and_little_else(seed):
    hours = random.Random(seed).sample(steady(6000, 120), 6000)
    held, wanted = set(kept(hours)), set(recent(hours))
    assert wanted <= held and len(held) < 1.1 * len(wanted)


@pytest.mark.parametrize("ahead", [1, 5, 7, 48, 70 * YEAR])
@pytest.mark.parametrize("run", [1, 3])
def test_a_few_dates_in_the_future_cost_no_snippet_its_place(ahead, run):
    before, after = steady(2000, 10), steady(100, 0.5, start=10)
    held = kept([*before, *[10 + ahead] * run, *after])
    assert [n if n < 2000 else n - run for n in held if not 2000 <= n < 2000 + run] == recent(before + after)
    assert set(range(2000, 2000 + run)) <= set(held)


@pytest.mark.parametrize("ahead", [48, 720, 300 * 24])
@pytest.mark.parametrize("run", [3, 5, 40])
def test_a_run_of_wrong_dates_does_not_shut_out_what_follows(ahead, run):
    start = [*steady(20, 1), *[ahead] * run, None]
    assert set(range(len(start), len(start) + 60)) <= set(kept([*start, *steady(60, 1, start=1)]))
    after = steady(200, 20, start=1)
    held = [n - len(start) for n in kept([*start, *after]) if not 20 <= n < 20 + run]
    assert held == recent(after)


def test_late_snippets_do_not_take_back_a_real_gap():
    assert kept([0, 1, 50, 51, 52, 2, 3, 52]) == [2, 3, 4, 7]
    assert kept([0, 1, *steady(150, 1, start=50), *[2] * 500]) == list(range(2, 152))


def test_placeholder_dates_do_not_shut_out_a_stream_with_a_small_window():
    dice = random.Random(0)
    hours = [dice.choice([time] * 4 + ["2099-12-31"]) for time in range(3000)]
    assert max(held := kept(hours)) >= 2993 and min(held) > 2980


@pytest.mark.parametrize("wild", ["2099-01-01", "nonsense", None, datetime(9999, 12, 31, tzinfo=UTC)])
def test_a_snippet_with_a_wild_date_or_none_stays_for_a_span(wild):
    assert kept([0, 1, wild, 2]) == kept([wild, 0, 1, 2]) == [0, 1, 2, 3]
    assert kept([wild, 0, 1, 2, wild, 3, 7, 12, 13]) == [6, 7, 8]


def test_a_short_stream_believes_a_gap_after_three_snippets_but_not_one_of_years():
    assert kept([0, 1, 50, 51, 52]) == [2, 3, 4]
    assert kept([0, 1, 2, *[70 * YEAR] * 3, 3]) == list(range(7))


def test_a_first_date_long_ago_does_not_hold_the_clock_back():
    assert kept(["1970-01-01", 0, 1, 2, 3, 7, 12, 13]) == [5, 6, 7]


@pytest.mark.parametrize("gap", [50, 5000, 3 * YEAR])
def test_a_real_gap_is_believed_and_loses_nothing_that_follows_it(gap):
    assert kept([0, gap, gap + 1, None, *[gap + 2] * 4]) == list(range(1, 8))
    hours = steady(3000, 6) + steady(100, 1, start=gap)
    assert kept(hours) == recent(hours)


@pytest.mark.parametrize("step", [24, 2400])
def test_a_stream_sparser_than_its_window_still_lets_go(step):
    assert kept(range(0, 100 * step, step)) == [97, 98, 99]


def test_a_snippet_that_is_too_old_changes_nothing(recordings):
    plain, disturbed = Clusterer(window="6h"), Clusterer(window="6h")
    for n, row in enumerate(recordings["news"]):
        given = plain.add(row["text"], id=n, time=stamped(n / 10))
        assert disturbed.add(row["text"], id=n, time=stamped(n / 10)) == given
        if n > 3:
            assert disturbed.add("Old news", id=n - 1, time=stamped(-7)) == (str(n - 1), None, "expired")
    assert disturbed.clusters() == plain.clusters()


@pytest.mark.parametrize("seed", range(20))
def test_a_restored_window_goes_on_alike(seed):
    dice, span, time = random.Random(seed), timedelta(hours=6), 0
    unbroken, restored = Window(span), Window(span)
    for n in range(300):
        time += dice.choice([0.1] * 30 + [9, 900])
        own = stamped(dice.choice([time] * 5 + [None, time - 3, time - 30, time + 30, 80 * YEAR]))
        snippet = Snippet(f"text {n}", str(n - dice.choice([0, 0, 5])), time=own)
        if unbroken.plan([snippet])[1]:  # A state logs only those that enter.
            restored.plan([snippet])
        assert list(restored.slots) == list(unbroken.slots)
        assert vars(restored.timeline.clock) == vars(unbroken.timeline.clock)
        if n % 7 == 0:
            held, saved = list(map(restored.snippet, restored.slots.values())), snapshot.clock_of(restored)
            restored = Window(span)
            restored.fill(held, range(1, len(held) + 1))
            snapshot.set_clock(restored, saved)
