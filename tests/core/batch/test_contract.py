"""What every registered batch method must do."""

import pytest

from streamclust import Clusterer, InputError
from streamclust.core.batch import METHODS, runner

pytestmark = pytest.mark.parametrize("method", sorted(METHODS))


def fed(method, items, **settings):
    clusterer = Clusterer(method, **settings)
    clusterer.add_many(items)
    clusterer.check_invariants()
    return clusterer


@pytest.mark.parametrize("texts", [[], [""], ["", "the", "!"], ["lava"], [f"w{n}x" for n in range(60)]])
def test_input_with_nothing_in_common_has_no_clusters(method, texts):
    clusterer = fed(method, texts)
    assert clusterer.clusters() == []
    assert clusterer.report()["counts"]["unclustered"] == len(texts)
    assert clusterer.predict("lava") is None


@pytest.mark.parametrize("clusters", [None, 1, 5])
@pytest.mark.parametrize("count", [2, 3, 300])
def test_equal_texts_are_one_cluster(method, count, clusters):
    found = fed(method, ["molten lava flows"] * count, clusters=clusters).clusters()
    assert [cluster.size for cluster in found] == [count]


def test_plain_topics_are_found_and_named(method, texts):
    clusterer = fed(method, texts)
    found = clusterer.clusters()
    assert all(len({int(id) % 3 for id in cluster.members}) == 1 for cluster in found)
    assert {cluster.label.split()[0] for cluster in found} >= {"Volcano", "Violin", "Mortgage"}
    assert len({cluster.label for cluster in found}) == len(found)
    assert [cluster.score for cluster in found] == sorted((c.score for c in found), reverse=True)
    assert clusterer.predict(texts[0]) in [cluster.id for cluster in found if "1" in cluster.members]
    assert clusterer.explain("1").cluster_id == clusterer.cluster_of("1") is not None


@pytest.mark.parametrize("clusters", [2, 6])
def test_the_number_asked_for_is_kept_to(method, recordings, clusters):
    found = fed(method, recordings["search"], query="mercury", clusters=clusters).clusters()
    assert len(found) == clusters


def test_banned_labels_are_not_used(method, texts):
    banned = fed(method, texts).clusters()[0].label
    labels = [cluster.label for cluster in fed(method, texts, banned_labels=[banned.upper()]).clusters()]
    assert labels and banned not in labels


def test_it_runs_only_when_read_after_a_change(method, texts, monkeypatch):
    runs, pose = [], runner.pose
    monkeypatch.setattr(runner, "pose", lambda *given: runs.append(1) or pose(*given))
    clusterer = Clusterer(method)
    assignments = clusterer.add_many([*texts, {"id": "1", "text": texts[0]}])
    assert {assignment.cluster_id for assignment in assignments} == {None}
    assert not runs
    first = clusterer.clusters()
    assert clusterer.add(texts[0], id="1").status == "duplicate"
    assert clusterer.clusters() == first and len(runs) == 1
    clusterer.delete("1")
    assert "1" not in {id for cluster in clusterer.clusters() for id in cluster.members}
    assert len(runs) == 2


def test_reads_change_nothing(method, recordings):
    rows, watched = recordings["news"], Clusterer(method, window=70)
    for start in range(0, len(rows), 23):
        watched.add_many(rows[start : start + 23])
        watched.clusters()
        watched.check_invariants()
    assert watched.clusters() == fed(method, rows, window=70).clusters() != []


def test_expired_snippets_leave_no_trace(method, recordings):
    """The slots and term numbers that they give back come in another order."""
    rows, earlier = recordings["news"][:70], [f"w{n}x w{n % 7}y" for n in range(700)]
    used = fed(method, earlier, window=70, language="en")
    for row in rows:
        used.add_many([row])
    assert used.clusters() == fed(method, [""] * len(earlier) + rows, window=70, language="en").clusters()


def test_what_cannot_last_is_refused(method, texts, tmp_path):
    clusterer = fed(method, texts)
    with pytest.raises(InputError, match="cannot keep edits"):
        clusterer.rename(1, "Mine")
    with pytest.raises(InputError, match="cannot keep a state"):
        clusterer.save(tmp_path / "state")
    assert not (tmp_path / "state").exists()
