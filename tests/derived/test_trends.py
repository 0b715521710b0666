import random

import pytest

from streamclust import Clusterer
from streamclust.derived.trends import Trends

TOPICS = 40


class Stream:
    """Topics with words of their own and Zipf's shares, arriving at random times."""

    def __init__(self, seed):
        self.dice, self.clusterer, self.now = random.Random(seed), Clusterer(), 1.7e9
        self.words = [
            ["".join(self.dice.choices("bdfgklmnprtaiou", k=7)) for _ in range(6)] for _ in range(99)
        ]
        self.weights = [1 / rank for rank in range(1, TOPICS + 1)]

    def add(self, topic=None, gap=1.0):
        if topic is None:
            topic = self.dice.choices(range(TOPICS), self.weights)[0]
        self.now += self.dice.expovariate(1 / gap)
        text = " ".join(self.dice.sample(self.words[topic], 5))
        return self.clusterer.add(text, time=self.now).cluster_id

    def signals(self, count, gap=1.0):
        for _ in range(count):
            self.add(gap=gap)
        return [(event.cluster_id, event.trend) for event in self.clusterer.events() if event.trend]

    def burst(self, topic):
        """Give a topic a fifth of the stream; return the first signal, and how many snippets it took."""
        for count in range(1, 40):
            cluster_id = self.add(topic)
            if trend := dict(self.signals(4)).get(cluster_id):
                return cluster_id, trend, count
        raise AssertionError("no signal")


def test_a_steady_stream_is_quiet_even_if_its_pace_changes():
    stream = Stream(1)
    assert [signal for poll in range(150) for signal in stream.signals(20, 1 if poll < 100 else 0.05)] == []


@pytest.mark.parametrize(("topic", "expected", "most"), [(TOPICS, "new", 3), (TOPICS - 1, "rising", 7)])
def test_a_burst_is_signalled_early_and_fades(topic, expected, most):
    stream = Stream(2)
    stream.signals(2000)
    cluster_id, trend, count = stream.burst(topic)
    assert trend == expected and count <= most
    for _ in range(10):
        stream.add(topic)
    stream.weights[-1] = 0
    assert (cluster_id, "fading") not in stream.signals(200)
    assert (cluster_id, "fading") in stream.signals(2500)


def test_history_goes_by_the_snippets_own_times():
    clusterer = Clusterer()
    for hour in (24, 0, 12, 12.5):
        cluster_id = clusterer.add("Ferry crossing cancelled by gales", time=1.7e9 + 3600 * hour).cluster_id
    activity = [1, *[0] * 11, 2, *[0] * 10, 1]
    expected = {"first_seen": 1.7e9, "last_seen": 1.7e9 + 86400, "activity": activity, "trend": None}
    assert clusterer.history(cluster_id) == expected


WEEK = 7 * 86_400


def weekly(counts, others, grain=1, seed=3):
    """The history of a topic with so many snippets in each week, among so many others."""
    stream, rows = Stream(seed), []
    for week, (own, rest) in enumerate(zip(counts, others, strict=True)):
        topics = [TOPICS] * own + stream.dice.choices(range(TOPICS), stream.weights, k=rest)
        rows += [((week + stream.dice.random()) * WEEK // grain * grain, topic) for topic in topics]
    stream.clusterer.add_many(
        {"text": " ".join(stream.words[topic]), "id": f"{topic}/{number}", "time": 1.7e9 + time}
        for number, (time, topic) in enumerate(sorted(rows))
    )
    [own] = [c for c in stream.clusterer.clusters() if c.members[0].startswith(f"{TOPICS}/")]
    assert own.size == sum(counts)
    return stream.clusterer.history(own.id)


@pytest.mark.parametrize("grain", [1, 86_400])
@pytest.mark.parametrize(
    ("counts", "others", "expected"),
    [
        ([94, 230], [150, 2500], None),  # Its share fell, in its record week.
        ([80, 90, 94, 230], [100, 100, 100, 2500], None),
        ([94, 230], [1000, 1000], "rising"),
        ([5, 84], [600, 600], "rising"),
        ([4, 6, 5, 84], [300, 300, 300, 1200], "rising"),
        ([0, 0, 0, 40], [400] * 4, "new"),
        ([90, 90, 90, 60], [900, 900, 900, 30], None),  # Its share rose as its count fell.
        ([5, 5, 5, 5, 5, 200, 5, 5], [200] * 8, None),
        ([90, 90, 90, 8], [400] * 4, "fading"),
    ],
)
def test_a_mark_agrees_with_the_weekly_counts(counts, others, expected, grain):
    assert weekly(counts, others, grain)["trend"] == expected


def test_a_burst_in_a_fast_stream_is_marked_for_a_minute():
    stream = Stream(4)
    stream.signals(1000, gap=0.005)
    for _ in range(12):
        cluster_id = stream.clusterer.add(" ".join(stream.words[TOPICS]), time=stream.now).cluster_id
    posted, marks = stream.now, []
    while stream.now < posted + 55:
        marks.append(stream.clusterer.history(cluster_id)["trend"])
        stream.signals(100, gap=0.02)
    assert set(marks) == {"new"}


@pytest.mark.parametrize("times", [(None, None), (1.7e9, 1.7e9), (1.7e9, 1.7e9 + 30), (1.7e9, 1.7e9 + WEEK)])
@pytest.mark.parametrize("second", [5, 20])
def test_loads_of_rows_that_are_sorted_by_topic_give_no_marks(times, second):
    stream = Stream(5)
    for time, topics in zip(times, (range(20), range(18, 18 + second)), strict=True):
        stream.clusterer.add_many(
            {"text": " ".join(stream.words[t]), "time": time} for t in topics for _ in range(30)
        )
        assert stream.signals(0) == []
    assert len(stream.clusterer.clusters()) == 18 + second


def test_held_trends_leave_out_later_arrivals_and_forget_none_of_them():
    clusterer = Clusterer(window=30)
    clustering = clusterer.engine.clustering()
    trends = Trends(clustering)
    clusterer.add_many({"text": "kelp forest", "time": 1.7e9 + at} for at in range(30))
    with trends.held():
        clusterer.add_many({"text": "kelp forest", "time": 1.8e9 + at} for at in range(5))
        list(trends.prepare())
        [cluster] = clustering.clusters()
        for history in (trends.history(cluster), trends.history_of(cluster.members)):
            assert (history["last_seen"], sum(history["activity"])) == (1.7e9 + 29, 25)
    assert trends.history(cluster) == Trends(clustering).history(cluster)
    assert trends.history(cluster)["last_seen"] == 1.8e9 + 4
