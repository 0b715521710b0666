import pytest

from streamclust import Clusterer, InputError
from streamclust.core.engine import Engine
from streamclust.core.online import ALGORITHMS

MOVABLE = ["hybrid", "single-pass", "birch"]


def started(algorithm, recordings):
    clusterer = Clusterer(algorithm)
    clusterer.add_many(recordings["news"][:120])
    return clusterer, recordings["news"][120:] + recordings["tickets"]


def rebuilt(clusterer):
    old = clusterer.engine
    new, snippets = Engine(old.settings), [old.snippet(id)._replace(id=id) for id in old.window.slots]
    homes, last_ids = [c.homes() for c in old.clusterings], [c.last_id for c in old.clusterings]
    new.restore(snippets, homes, last_ids, [[]] * len(homes))
    new.annotate(old.annotations())
    new.check_invariants()
    return new


@pytest.mark.parametrize("algorithm", MOVABLE)
def test_edits_last_through_later_arrivals_and_a_rebuild(algorithm, recordings):
    clusterer, later = started(algorithm, recordings)
    a, b, c, d, e, f = clusterer.clusters()[:6]
    merged = clusterer.merge(a.id, b.id)
    part = clusterer.split(c.id, c.members[:3])
    clusterer.move(d.members[0], e.id)
    clusterer.rename(d.id, "  My  topic ")
    clusterer.mute(f.id)
    clusterer.delete(e.members[0])
    clusterer.add_many(later)
    clusterer.check_invariants()
    assert merged == max(a, b, key=lambda cluster: (cluster.size, -cluster.id)).id
    assert rebuilt(clusterer).annotations() == clusterer.engine.annotations()
    for clustering in (clusterer.engine.clustering(), rebuilt(clusterer).clustering()):
        assert {clustering.cluster_of(id) for id in a.members + b.members} == {merged}
        assert [clustering.cluster_of(id) for id in c.members] == [part] * 3 + [c.id] * (c.size - 3)
        assert clustering.cluster_of(d.members[0]) == e.id
        assert clustering.label(d.id) == "My topic"
        assert [cluster.id for cluster in clustering.clusters(muted=True)] == [f.id]
        assert f.id not in {cluster.id for cluster in clustering.clusters()}
    counts = clusterer.report()["counts"]
    assert sum(counts.values()) == 2 * counts["read"] and counts["deleted"] == 1 and counts["muted"] >= f.size


@pytest.mark.parametrize("algorithm", sorted(ALGORITHMS))
def test_a_rebuild_keeps_the_ids_and_reuses_none(algorithm, recordings):
    clusterer, _ = started(algorithm, recordings)
    before, after = clusterer.engine.clustering(), rebuilt(clusterer).clustering()
    assert {c.id: c.members for c in before.clusters(5)}.items() <= {
        c.id: c.members for c in after.clusters()
    }.items()
    assert after.last_id >= before.last_id


def test_a_refused_edit_changes_nothing(recordings):
    clusterer, _ = started("hybrid", recordings)
    a, b = clusterer.clusters()[:2]
    before = clusterer.report()
    for edit, arguments in [
        (clusterer.rename, (a.id, b.label.upper())),
        (clusterer.rename, (10**6, "x")),
        (clusterer.merge, (a.id, a.id)),
        (clusterer.split, (a.id, a.members)),
        (clusterer.split, (a.id, b.members[:1])),
        (clusterer.move, ("nobody", a.id)),
        (clusterer.delete, ("nobody",)),
    ]:
        with pytest.raises(InputError):
            edit(*arguments)
    assert clusterer.report() == before


def test_stc_clusters_can_be_renamed_but_not_regrouped(recordings):
    clusterer, _ = started("stc", recordings)
    a, b = clusterer.clusters()[:2]
    clusterer.rename(a.id, "Mine")
    assert clusterer.clusters()[0].label == "Mine"
    with pytest.raises(InputError, match="Use hybrid"):
        clusterer.merge(a.id, b.id)
