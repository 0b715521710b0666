"""What holds for every registered incremental algorithm."""

import json
import os
import random
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamclust import Clusterer
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.kernels.state import containers
from streamclust.core.kernels.tables import USED
from streamclust.core.online import ALGORITHMS
from streamclust.core.records import Snippet

AWKWARD = st.lists(st.sampled_from("ab é桜の<&#+'.-\n\ud800😀@:/w\0"), max_size=25).map("".join)
pytestmark = pytest.mark.parametrize("algorithm", sorted(ALGORITHMS))


@pytest.fixture(scope="module")
def items(recordings):
    """Three subjects interleaved, with some ids that come again with the same text or a new one."""
    rng = random.Random(0)
    rows = [{"text": r["text"], "title": r["title"], "id": r["id"]} for rs in recordings.values() for r in rs]
    rows.sort(key=lambda row: row["id"])
    rng.shuffle(rows)
    for _ in range(40):
        at = rng.randrange(30, len(rows))
        rows.insert(
            at, rows[at - rng.randrange(1, 30)] | rng.choice([{}, {"text": rng.choice(rows)["text"]}])
        )
    return rows


@pytest.mark.parametrize("window", [None, 60])
def test_reads_change_nothing_and_add_many_equals_add(algorithm, items, window):
    watched, quiet = Clusterer(algorithm, window=window), Clusterer(algorithm, window=window)
    assignments = []
    for n, item in enumerate(items):
        assignments.append(watched.add(**item))
        watched.clusters(), watched.explain(item["id"]), watched.cluster_of(item["id"])
        if n % 100 == 0:
            watched.check_invariants()
    assert quiet.add_many(items) == assignments
    assert quiet.report() == watched.report()
    assert {a.status for a in assignments} == {"added", "duplicate", "replaced"}
    assert len(quiet.clusters()) >= 5


def test_clusters_are_ranked_labelled_and_current(algorithm, items):
    clusterer = Clusterer(algorithm, window=120)
    for item in items:
        assignment = clusterer.add(**item)
        clusters = clusterer.clusters()
        assert [c.score for c in clusters] == sorted((c.score for c in clusters), reverse=True)
        assert len({c.label.casefold() for c in clusters}) == len({c.id for c in clusters}) == len(clusters)
        for cluster in clusters:
            assert cluster.size == len(set(cluster.members)) >= 2
            assert set(cluster.typical) <= set(cluster.members)
            assert cluster.id != assignment.cluster_id or assignment.id in cluster.members
    counts = clusterer.report()["counts"]
    assert sum(counts.values()) == 2 * counts["read"] == 2 * len(items)


def test_ids_are_never_reused(algorithm):
    clusterer, topics = Clusterer(algorithm, window=6), {}
    for n in range(300):
        assignment = clusterer.add(f"alpha{n // 3}x beta{n // 3}x")
        assert topics.setdefault(assignment.cluster_id, n // 3) == n // 3
    assert len(topics) == 100


def test_finds_the_recorded_stories(algorithm, recordings):
    clusterer = Clusterer(algorithm)
    clusterer.add_many(recordings["news"])
    truth = {row["id"]: row["truth"] for row in recordings["news"]}
    tallies = [Counter(truth[id] for id in cluster.members) for cluster in clusterer.clusters()]
    for story, size in Counter(filter(None, truth.values())).most_common(6):
        assert any(t[story] >= 0.6 * max(size, t.total()) for t in tallies), story


def test_same_result_under_any_hash_seed(algorithm, items):
    script = (
        "import json, sys; from streamclust import Clusterer;"
        "c = Clusterer(sys.argv[1], window=200, query='big mercury');"
        "c.add_many(json.load(sys.stdin)); print(json.dumps(c.report()))"
    )
    here = Clusterer(algorithm, window=200, query="big mercury")
    here.add_many(items)
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    command = [sys.executable, "-c", script, algorithm]
    output = subprocess.check_output(command, input=json.dumps(items), env=environment, text=True)
    assert json.loads(output) == here.report()


def test_same_result_beside_other_algorithms(algorithm, items):
    engine, alone = Engine(Settings(tuple(ALGORITHMS), window=90)), Clusterer(algorithm, window=90)
    position = list(ALGORITHMS).index(algorithm)
    assert engine.feed([Snippet(**item) for item in items])[position] == alone.add_many(items)
    assert engine.clusterings[position].report() == alone.engine.clustering().report()


def test_none_one_and_two_snippets(algorithm):
    clusterer = Clusterer(algorithm)
    assert clusterer.clusters() == clusterer.add_many([]) == []
    first = clusterer.add("Tidal power station opens")
    assert first.cluster_id is not None and clusterer.clusters() == []
    assert clusterer.add("A tidal power station for the bay").cluster_id == first.cluster_id
    (cluster,) = clusterer.clusters()
    assert (cluster.id, cluster.label, cluster.members) == (
        first.cluster_id,
        "Tidal power station",
        ("1", "2"),
    )


def test_snippets_without_content_are_in_no_cluster(algorithm):
    clusterer = Clusterer(algorithm, query="jaguar", window=4)
    assignments = clusterer.add_many(["", "  ", None, "of the", "of the", "...", "Jaguars", "jaguar"])
    assert [a.cluster_id for a in assignments] == [None] * 8
    assert clusterer.clusters() == []
    clusterer.check_invariants()


def test_ten_thousand_identical_texts(algorithm):
    clusterer = Clusterer(algorithm)
    clusterer.add_many(["Harbour bridge closed"] * 10_000)
    assert [(c.label, c.size) for c in clusterer.clusters()] == [("Harbour bridge closed", 10_000)]


def test_near_identical_texts(algorithm):
    clusterer = Clusterer(algorithm)
    clusterer.add_many(f"Harbour bridge closed to traffic, ticket x{n}y" for n in range(5000))
    assert [cluster.size for cluster in clusterer.clusters()] == [5000]


def test_one_word_repeated(algorithm):
    clusterer = Clusterer(algorithm, window=2)
    clusterer.add_many(["buffalo " * 100_000, "buffalo " * 100_000, "buffalo herd"])
    assert [(c.label, c.members) for c in clusterer.clusters()] == [("Buffalo", ("2", "3"))]
    clusterer.check_invariants()


def test_window_of_one(algorithm, items):
    clusterer = Clusterer(algorithm, window=1)
    clusterer.add_many(items)
    assert clusterer.clusters() == [] and clusterer.report()["unclustered"] == [items[-1]["id"]]
    clusterer.check_invariants()


def test_memory_is_reused_once_the_window_is_full(algorithm, items):
    clusterer = Clusterer(algorithm, window=200)
    pipeline, state = clusterer.engine.pipeline, clusterer.engine.clusterings[0].algorithm.state
    used = []
    for lap in range(4):
        clusterer.add_many(f"{items[n % len(items)]['text']} q{lap}z{n}" for n in range(2000))
        used.append(sum(int(c.head[USED]) for c in containers((pipeline.corpus, pipeline.reader, state))))
    assert used[3] < 1.1 * used[1]


@given(st.lists(st.tuples(st.integers(0, 8), AWKWARD), max_size=20))
def test_any_text_keeps_the_structures_whole(algorithm, changes):
    clusterer = Clusterer(algorithm, window=5)
    for id, text in changes:
        clusterer.add(text[3:], id=id, title=text[:3])
    clusterer.check_invariants()
    assert all(cluster.label.strip() for cluster in clusterer.clusters())


def test_granularity_trades_size_for_number(algorithm, items):
    numbers = []
    for granularity in (0.3, 1, 3):
        clusterer = Clusterer(algorithm, granularity=granularity)
        clusterer.add_many(items)
        numbers.append(len(clusterer.clusters()))
    assert numbers[0] < numbers[1] < numbers[2]


def test_homes_are_each_snippets_best_cluster(algorithm, items):
    clusterer = Clusterer(algorithm, window=200)
    clusterer.add_many(items)
    clustering = clusterer.engine.clustering()
    assert clustering.homes() == [clustering.home_id(id) or None for id in clusterer.engine.window.slots]
