import pytest

from streamclust import Clusterer, InputError
from streamclust.core.batch import ALL_ALGORITHMS

GRADED = ["fuzzy-cmeans", "mixture"]


@pytest.mark.parametrize("algorithm", sorted(set(ALL_ALGORITHMS) - set(GRADED)))
def test_the_clusters_that_hold_a_snippet_have_equal_shares(algorithm, recordings):
    clusterer = Clusterer(algorithm, query="mercury")
    ids = [assignment.id for assignment in clusterer.add_many([*recordings["search"][:60], "", "zebra"])]
    clustering, clusters = clusterer.engine.clustering(), clusterer.clusters()
    for id in ids:
        holding = [cluster.id for cluster in clusters if id in cluster.members]
        assert clustering.memberships(id) == {cluster: 1 / len(holding) for cluster in holding}
        assert next(iter(clustering.memberships(id)), None) == clustering.cluster_of(id)
    assert not any("degrees" in cluster for cluster in clusterer.report()["clusters"])
    with pytest.raises(InputError):
        clustering.memberships("nobody")


def test_a_snippet_between_two_topics_belongs_partly_to_each(texts):
    clusterer = Clusterer("fuzzy-cmeans", clusters=3)
    clusterer.add_many([*texts, "volcano violin", "zebra"])
    clustering = clusterer.engine.clustering()
    between = clustering.memberships("91")
    assert set(between) == {clusterer.cluster_of("1"), clusterer.cluster_of("2")}
    assert min(between.values()) > 0.1 and sum(between.values()) == pytest.approx(1, abs=0.02)
    assert next(iter(between)) == clusterer.cluster_of("91")
    assert clustering.memberships("1") == {clusterer.cluster_of("1"): pytest.approx(1, abs=0.02)}
    assert clustering.memberships("92") == {}


@pytest.mark.parametrize("method", GRADED)
def test_the_report_has_the_same_degrees(method, recordings):
    clusterer = Clusterer(method, window=80)
    clusterer.add_many(recordings["news"])
    clustering, clusters = clusterer.engine.clustering(), clusterer.report()["clusters"]
    for id in clustering.window.slots:
        assert clustering.memberships(id) == {
            c["id"]: c["degrees"][id] for c in clusters if id in c["degrees"]
        }
    assert any(len(clustering.memberships(id)) > 1 for id in clustering.window.slots)
    assert all(set(cluster["members"]) <= set(cluster["degrees"]) for cluster in clusters)
