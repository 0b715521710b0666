import subprocess
import sys

import pytest

from streamclust import Clusterer
from streamclust.derived.explore import Explorer
from tests.conftest import ROOT
from tests.server.serving import serve


@pytest.fixture(scope="module")
def news(recordings):
    return [row | {"id": str(n)} for n, row in enumerate(recordings["news"])]


@pytest.fixture(scope="module")
def server(news):
    """Whatever the tests ask of it, its clusters must be the same afterwards."""
    with serve() as server:
        server.post("/api/snippets", news)
        before = server.get("/api/clusters")
        yield server
        after = server.get("/api/clusters")
        assert [after[part] for part in ("clusters", "counts")] == [before["clusters"], before["counts"]]


@pytest.fixture(scope="module")
def explorer(news):
    """The same stream in this process."""
    clusterer = Clusterer(window=100_000)
    clusterer.add_many(news)
    return Explorer(clusterer.engine, clusterer.engine.clustering())


def unfolded(answer):
    return sorted(id for snippet in answer["snippets"] for id in snippet["ids"])


def parts(answer):
    return [(cluster["label"], tuple(cluster["members"])) for cluster in answer["clusters"]]


def test_each_search_gives_what_python_does(server, explorer):
    schemas = server.get("/openapi.json")["components"]["schemas"]
    for answer, results in [
        (
            server.get("/api/search?q=ferries+fire&limit=4&per_cluster=2"),
            explorer.search("ferries fire", 4, 2),
        ),
        (server.post("/api/similar", {"text": "The river floods"}), explorer.similar("The river floods")),
        (server.post("/api/similar?limit=3", {"id": 7}), explorer.similar(id="7", limit=3)),
        (
            server.post("/api/feedback", {"like": ["7"], "unlike": [9], "q": "train"}),
            explorer.feedback(["7"], ["9"], "train"),
        ),
    ]:
        assert [(c["id"], c["score"], [hit["id"] for hit in c["hits"]]) for c in answer["clusters"]] == [
            (c.id, c.score, [hit.id for hit in c.hits]) for c in results.clusters
        ]
        assert unfolded(answer) == sorted(hit.id for hit in results.snippets) != []
        assert answer["snippets"][0]["score"] == results.snippets[0].score
        assert set(answer["snippets"][0]) == {*schemas["Shown"]["properties"], *schemas["Hit"]["properties"]}
    assert server.get("/api/related?q=flood")["words"] == [w._asdict() for w in explorer.related("flood")]
    assert unfolded(server.get("/api/outliers?limit=5")) == sorted(hit.id for hit in explorer.outliers(5))


def test_q_is_the_keyword_search_and_then_the_labels(server, explorer):
    matches = explorer.search("floods train", per_cluster=100).clusters
    assert [c["id"] for c in server.get("/api/clusters?q=floods+train")["clusters"]] == [
        m.id for m in matches
    ]
    page = server.get(f"/api/clusters/{matches[0].id}?q=floods+train")
    assert unfolded(page) == sorted(hit.id for hit in matches[0].hits)
    [quillon] = server.get("/api/clusters?q=QUILLO")["clusters"]
    assert unfolded(server.get(f"/api/clusters/{quillon['id']}?q=QUILLO")) == sorted(quillon["members"])


def test_gathering_gives_what_python_does(server, explorer):
    ids = [cluster["id"] for cluster in server.get("/api/clusters?limit=4")["clusters"]]
    for method in ("", "stc"):
        expected = [(c.label, c.members) for c in explorer.subtopics(ids[1], method or None)]
        assert parts(server.get(f"/api/clusters/{ids[1]}/subtopics?method={method}")) == expected
    answer, view = server.post("/api/gather", {"clusters": ids}), explorer.gather(ids)
    assert parts(answer) == [(c.label, c.members) for c in view.clusters] != []
    assert tuple(answer["unclustered"]) == view.unclustered
    assert all(sum(c["activity"]) == c["size"] and c["sample"] for c in answer["clusters"])

    picked = view.clusters[:2]
    members = [id for cluster in picked for id in cluster.members]
    answer = server.post("/api/gather", {"snippets": ["gone", *members], "labels": [c.label for c in picked]})
    assert parts(answer) == [(c.label, c.members) for c in view.gather([c.id for c in picked]).clusters]
    assert unfolded(server.post("/api/lookup", {"snippets": ["gone", *members]})) == sorted(members)


def test_no_part_is_labelled_as_an_ancestor(server):
    body = {"snippets": list(range(60))}
    labels = [label for label, _ in parts(server.post("/api/gather", body))]
    again = [label for label, _ in parts(server.post("/api/gather", body | {"ancestors": labels}))]
    assert labels and again and not set(labels) & set(again)


def test_trending_lists_the_new_and_rising(server):
    found = server.get("/api/clusters?trending=true")["clusters"]
    assert (
        found == [c for c in server.get("/api/clusters")["clusters"] if c["trend"] in ("new", "rising")] != []
    )
    assert server.get("/api/clusters?trending=true&q=cheese")["clusters"] == []


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/search?q=+", None, 400, "nothing to look for"),
        ("/api/search?q=a&limit=10001", None, 400, "1 to 10000"),
        ("/api/related?q=a&algorithm=stc", None, 400, "not running"),
        ("/api/similar", {}, 400, "either"),
        ("/api/similar", [], 400, "JSON object"),
        ("/api/similar", {"txt": "a"}, 400, "'txt'"),
        ("/api/similar", {"id": ["1"]}, 400, "one snippet"),
        ("/api/similar", {"id": "gone"}, 404, "'gone'"),
        ("/api/similar", {"text": "a" * 100_001}, 400, "100,000"),
        ("/api/feedback", {"like": "1"}, 400, "not a list"),
        ("/api/feedback", {"unlike": ["1"]}, 400, "nothing to look for"),
        ("/api/clusters/9999/subtopics", None, 404, "no cluster 9999"),
        ("/api/gather", {}, 400, "Nothing was picked"),
        ("/api/gather", {"clusters": [True]}, 400, "whole numbers"),
        ("/api/gather", {"snippets": ["gone"]}, 404, "expired"),
        ("/api/gather", {"snippets": ["1"] * 50_001}, 400, "50,000"),
        ("/api/gather?method=magic", {"snippets": ["1"]}, 400, "magic"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_the_cause(server, path, body, status, cause):
    assert cause in server.ask("GET" if body is None else "POST", path, body, status)["error"]


def test_an_empty_stream_has_no_findings_and_a_huge_cluster_is_refused():
    with serve() as server:
        assert server.get("/api/search?q=ferry") == {"clusters": [], "snippets": []}
        assert (
            server.get("/api/clusters?q=ferry")["clusters"] == server.get("/api/outliers")["snippets"] == []
        )
        given = server.post("/api/snippets", [{"text": "Harbour ferry"}] * 50_001)["assignments"]
        path = f"/api/clusters/{given[-1]['cluster_id']}/subtopics"
        assert "50,001 snippets" in server.get(path, status=400)["error"]


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_no_search_has_a_kernel_left_to_load(algorithm):
    script = f"""
import json
from streamclust import Clusterer
from streamclust.derived.explore import Explorer
from streamclust.core.kernels.jit import _loaded
from streamclust.runtime.preloading import load_exploring

clusterer = Clusterer({algorithm!r})
clusterer.add_many(json.loads(line)["text"] for line in open("replay_data/news.jsonl", "rb"))
load_exploring({algorithm!r})
before, explorer = set(_loaded), Explorer(clusterer.engine, clusterer.engine.clustering())
explorer.search("ferry fire"), explorer.related("flood"), explorer.outliers(), explorer.selection(["1"])
explorer.similar("A train strike"), explorer.similar(id="1"), explorer.feedback(["1"], ["2"], "rates")
assert set(_loaded) == before
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_a_search_keeps_to_its_span_as_in_python(server, news):
    clusterer = Clusterer(window=100_000)
    clusterer.add_many(news)
    times = {hit.id: clusterer.engine.snippet(hit.id).time for hit in clusterer.search("ferry", 100).snippets}
    middle = int(sorted(times.values())[len(times) // 2])
    expected = sorted(id for id, time in times.items() if time >= middle)
    assert 0 < len(expected) < len(times)
    assert sorted(hit.id for hit in clusterer.search("ferry", 100, since=middle).snippets) == expected
    assert unfolded(server.get(f"/api/search?q=ferry&limit=100&since={middle}")) == expected


def test_pages_hold_each_match_once_and_labels_match_from_a_word_s_start(server, explorer):
    first = server.get("/api/snippets?q=floods+train&limit=3&rest=true")
    rest = server.post("/api/lookup", {"snippets": [id for ids in first["rest"] for id in ids]})
    hits = explorer.search("floods train", 200).snippets
    assert sorted(unfolded(first) + unfolded(rest)) == sorted(hit.id for hit in hits)
    assert (first["count"], first["snippets"][0]["id"]) == (len(hits), hits[0].id)
    assert server.get("/api/clusters?q=UILLO")["clusters"] == []
