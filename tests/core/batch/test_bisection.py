from streamclust import Clusterer
from streamclust.core.engine.bisection import bisect


def test_two_merged_topics_come_apart_again(texts):
    clusterer = Clusterer()
    clusterer.add_many(texts)
    first, second, _ = clusterer.clusters()
    clusterer.merge(first.id, second.id)
    merged = max(clusterer.clusters(), key=lambda cluster: cluster.size)
    assert bisect(clusterer.engine.clustering(), merged) in (first.members, second.members)


def test_equal_texts_have_no_parts():
    clusterer = Clusterer()
    clusterer.add_many(["molten lava flows"] * 5)
    assert bisect(clusterer.engine.clustering(), clusterer.clusters()[0]) == ()
