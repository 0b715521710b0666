import random

import pytest

from streamclust import Clusterer

TOPICS = 40


class Stream:
    """Topics with words of their own and Zipf's shares, arriving at random times."""

    def __init__(self, seed, timed=True):
        self.dice, self.clusterer, self.timed, self.now = random.Random(seed), Clusterer(), timed, 1.7e9
        self.words = [
            ["".join(self.dice.choices("bdfgklmnprtaiou", k=7)) for _ in range(6)] for _ in range(99)
        ]
        self.weights = [1 / rank for rank in range(1, TOPICS + 1)]

    def add(self, topic=None, gap=1.0):
        if topic is None:
            topic = self.dice.choices(range(TOPICS), self.weights)[0]
        self.now += self.dice.expovariate(1 / gap)
        text = " ".join(self.dice.sample(self.words[topic], 5))
        return self.clusterer.add(text, time=self.now if self.timed else None).cluster_id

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


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(("topic", "expected", "most"), [(TOPICS, "new", 3), (TOPICS - 1, "rising", 7)])
def test_a_burst_is_signalled_early_and_fades(timed, topic, expected, most):
    stream = Stream(2, timed)
    stream.signals(2000)
    cluster_id, trend, count = stream.burst(topic)
    assert trend == expected and count <= most
    for _ in range(10):
        stream.add(topic)
    stream.weights[-1] = 0
    assert (cluster_id, "fading") in stream.signals(200)


def test_history_goes_by_the_snippets_own_times():
    clusterer = Clusterer()
    for hour in (24, 0, 12, 12.5):
        cluster_id = clusterer.add("Ferry crossing cancelled by gales", time=1.7e9 + 3600 * hour).cluster_id
    activity = [1, *[0] * 11, 2, *[0] * 10, 1]
    expected = {"first_seen": 1.7e9, "last_seen": 1.7e9 + 86400, "activity": activity, "trend": None}
    assert clusterer.history(cluster_id) == expected
