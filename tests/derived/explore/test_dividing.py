import random

import pytest

from streamclust import Clusterer
from streamclust.core.online import ALGORITHMS
from streamclust.derived.explore.dividing import HANDFUL

ANGLES = [
    ["crew", "rescued", "lifeboat", "helicopter"],
    ["inquiry", "engine", "inspectors", "fault"],
    ["refunds", "tickets", "timetable", "commuters"],
]


@pytest.fixture
def story():
    """One cluster, held together by five words, with three angles. Snippet n takes the angle n % 3."""
    rng, clusterer = random.Random(0), Clusterer()
    clusterer.add_many(
        {"id": n, "text": "Skerrin Sound ferry fire disaster " + " ".join(rng.sample(ANGLES[n % 3], 3))}
        for n in range(18)
    )
    first, *others = clusterer.clusters()
    for other in others:
        clusterer.merge(clusterer.cluster_of(first.members[0]), other.id)
    return clusterer


@pytest.mark.parametrize("algorithm", [None, *ALGORITHMS, "kmeans", "buckshot", "group-average"])
def test_subtopics_follow_the_angles_and_not_the_shared_words(story, algorithm):
    (parent,) = story.clusters()
    parts = story.subtopics(parent.id, algorithm)
    angles = [{int(id) % 3 for id in part.members} for part in parts]
    assert all(len(each) == 1 for each in angles) and set().union(*angles) == {0, 1, 2}
    assert [part.id for part in parts] == list(range(1, len(parts) + 1))
    for part, (angle,) in zip(parts, angles, strict=True):
        assert set(part.label.lower().split()) & set(ANGLES[angle])


@pytest.mark.parametrize("algorithm", ["hybrid", "stc", "lingo"])
def test_parts_are_few_and_never_labelled_as_their_parent(recordings, algorithm):
    clusterer = Clusterer()
    clusterer.add_many(recordings["tickets"])
    for parent in clusterer.clusters():
        parts = clusterer.subtopics(parent.id, algorithm)
        assert len(parts) <= HANDFUL
        assert parent.label.casefold() not in {part.label.casefold() for part in parts}
        assert all(
            set(part.members) < set(parent.members) and part.size == len(part.members) for part in parts
        )


def test_copies_have_no_parts():
    clusterer = Clusterer()
    clusterer.add_many(["Ferry on fire off Skerrin"] * 30)
    assert clusterer.subtopics(clusterer.cluster_of("1")) == []


def test_small_clusters_join_the_handful_that_is_kept():
    clusterer = Clusterer()
    clusterer.add_many(
        f"topic{topic}a topic{topic}b topic{topic}c family{topic % HANDFUL}z"
        for topic in range(3 * HANDFUL)
        for _ in range(6 if topic < HANDFUL else 3)
    )
    view = clusterer.selection(clusterer.engine.window.slots).cluster("single-pass")
    assert ([cluster.size for cluster in view.clusters], view.unclustered) == ([12] * HANDFUL, ())


def test_gathering_narrows_and_back_returns(recordings):
    clusterer = Clusterer(window=len(recordings["news"]))
    clusterer.add_many(recordings["news"])
    picked = clusterer.clusters(2)
    first = clusterer.gather(cluster.id for cluster in picked)
    clusterer.add_many(recordings["tickets"] + recordings["search"])  # The view outlives its snippets.
    second = first.gather([1, 2])
    for view, parents in ((first, picked), (second, first.clusters[:2])):
        held = [id for cluster in view.clusters for id in cluster.members]
        assert sorted([*held, *view.unclustered]) == sorted(id for each in parents for id in each.members)
        assert len(view.clusters) > len(parents)
    assert second.back is first and first.back is None
