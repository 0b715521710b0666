"""Wording that recurs whatever a snippet is about joins nothing and names nothing. The texts are model-written."""

import random
from collections import Counter

import pytest

from streamclust import Clusterer

SUBJECTS = [
    ["The tram timetable is wrong", "Where is the new tram timetable", "Tram timetable missing at my stop"],
    [
        "Streetlight flickers all night",
        "Our streetlight flickers again",
        "A streetlight flickers by the park",
    ],
    ["Recycling bin never emptied", "Lid of my recycling bin cracked", "Need a larger recycling bin"],
]
WRAPPERS = {
    "sentence": "Case {n} was filed at the counter by a clerk who noted {text} pending triage",
    "form": "Channel: kiosk\nFirmware: 1.{n}\nSummary: {text}\nCallback: declined",
    "quote": "{text}\n\nOn Monday Civic Desk wrote:\n> We logged enquiry {n} and shall respond shortly",
    "log": "Jan 5 10:{n}:07 gateway7 intaked[9{n}]: {text}",
    "tag": "[Citizen Feedback] {text}",
    "company": "Brightwater Council {text}",
}


def rows(count):
    for n in range(count):
        yield n % 3, f"{SUBJECTS[n % 3][n // 3 % 3]} q{n}x"


def check(clusterer, count, wrapper):
    clusters = clusterer.clusters()
    assert all(len({int(id) % 3 for id in cluster.members}) == 1 for cluster in clusters)
    assert sum(cluster.size for cluster in clusters[:3]) == count
    shared = {word.strip("[]:").lower() for word in wrapper.split() if len(word) > 3}
    assert not shared & {word.lower() for cluster in clusters for word in cluster.label.split()}


@pytest.mark.parametrize("algorithm", ["hybrid", "birch"])
@pytest.mark.parametrize("count", [15, 300])
@pytest.mark.parametrize("wrapper", WRAPPERS.values(), ids=WRAPPERS)
def test_a_template_round_every_snippet(algorithm, count, wrapper):
    clusterer = Clusterer(algorithm)
    clusterer.add_many(wrapper.format(n=n + 10, text=text) for n, (_, text) in enumerate(rows(count)))
    check(clusterer, count, wrapper)


@pytest.mark.parametrize("wrapper", WRAPPERS.values(), ids=WRAPPERS)
def test_a_template_round_half_of_them(wrapper):
    clusterer, rng = Clusterer(), random.Random(0)
    clusterer.add_many(
        wrapper.format(n=n + 10, text=text) if rng.random() < 0.5 else text
        for n, (_, text) in enumerate(rows(600))
    )
    check(clusterer, 600, wrapper)


def test_a_message_that_comes_with_a_few_names_is_a_topic():
    messages = ["Disk quota exceeded on", "Certificate expires soon at", "Backup job stalled for"]
    clusterer, rng = Clusterer(), random.Random(0)
    clusterer.add_many(f"{messages[n % 3]} host{rng.randrange(20)}x" for n in range(1500))
    tallies = [Counter(int(id) % 3 for id in cluster.members) for cluster in clusterer.clusters()]
    assert [list(tally.values()) for tally in tallies] == [[500]] * 3


def test_doubt_leaves_the_window_with_the_word():
    clusterer = Clusterer(window=30)
    clusterer.add_many(WRAPPERS["company"].format(text=text) for _, text in rows(60))
    clusterer.add_many(text for _, text in rows(30))
    first, second = clusterer.add_many(["Brightwater Council elections", "Brightwater Council budget"])
    assert first.cluster_id == second.cluster_id
