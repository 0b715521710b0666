"""Each read with a time range, against the whole report filtered by hand."""

import json
from collections import Counter
from datetime import datetime

import pytest

from tests.conftest import ROOT
from tests.server.serving import serve

NAMES = "news", "tickets", "search"
ROWS = [json.loads(line) for name in NAMES for line in (ROOT / f"replay_data/{name}.jsonl").open("rb")]
TIMES = {row["id"]: datetime.fromisoformat(row["time"]).timestamp() for row in ROWS}
SINCE, UNTIL = (datetime.fromisoformat(f"2026-11-17T{hour}:00Z").timestamp() for hour in (12, 17))
RANGE = "since=2026-11-17T13:00&until=2026-11-17T18:00&timezone=Europe/Berlin"


def between(ids, start=SINCE, end=UNTIL):
    return [id for id in ids if start <= TIMES[id] < end]


@pytest.fixture(scope="module")
def server():
    with serve("--algorithm", "hybrid", "--algorithm", "stc") as served:
        assert served.get("/api/clusters?since=1d")["range"] == {"snippets": 0, "clustered": 0}
        served.post("/api/snippets", ROWS)
        yield served


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_clusters_and_themes_are_cut_down_to_the_range(server, algorithm):
    whole, part = (server.get(f"/api/clusters?algorithm={algorithm}&{each}") for each in ("", RANGE))
    expected = {c["id"]: kept for c in whole["clusters"] if (kept := between(c["members"]))}
    assert 0 < len(expected) < len(whole["clusters"])
    assert {c["id"]: c["members"] for c in part["clusters"]} == expected
    assert [c["size"] for c in part["clusters"]] == sorted(map(len, expected.values()), reverse=True)
    assert all(SINCE <= c["first_seen"] <= c["last_seen"] < UNTIL for c in part["clusters"])
    assert part["unclustered"] == between(whole["unclustered"])
    clustered = set().union(*expected.values())
    assert part["range"] == {"snippets": len(between(TIMES)), "clustered": len(clustered)}

    themes = server.get(f"/api/themes?algorithm={algorithm}&leading=1&{RANGE}")["themes"]
    assert sorted(id for theme in themes for id in theme["clusters"]) == sorted(expected)
    for theme in themes:
        own = [expected[id] for id in theme["clusters"]]
        assert theme["size"] == len(set().union(*own))
        assert [each["size"] for each in theme["leading"]] == [max(map(len, own))]
        listed = server.get(f"/api/clusters?algorithm={algorithm}&theme={theme['id']}&limit=1&{RANGE}")
        assert (listed["cluster_count"], listed["clusters"][0]["size"]) == (len(own), max(map(len, own)))


def test_members_searches_and_outliers_keep_to_the_range(server):
    best = server.get(f"/api/clusters?q=invoice&{RANGE}")["clusters"][0]
    answers = [
        server.get(f"/api/clusters/{best['id']}?{RANGE}"),
        server.get(f"/api/clusters/{best['id']}?q=invoice&{RANGE}"),
        server.get(f"/api/outliers?{RANGE}"),
        server.post(f"/api/similar?{RANGE}", {"text": "invoice"}),
        server.post(f"/api/feedback?{RANGE}", {"like": best["members"][:1]}),
    ]
    found = [[id for snippet in answer["snippets"] for id in snippet["ids"]] for answer in answers]
    assert sorted(found[0]) == sorted(best["members"])
    assert all(ids and ids == between(ids) for ids in found)
    view = server.get(f"/api/clusters/{best['id']}/subtopics?{RANGE}")
    assert set(view["unclustered"]).union(*(c["members"] for c in view["clusters"])) == set(best["members"])


def test_the_timeline_counts_each_bar_and_the_span_before(server):
    members = {c["id"]: c["members"] for c in server.get("/api/clusters")["clusters"]}
    edges, before = [int(SINCE) + 3600 * hours for hours in (-1, 0, 2)], (2 * SINCE - UNTIL, SINCE)
    line = server.get(f"/api/timeline?{RANGE}&edges={','.join(map(str, edges))}")
    assert (line["since"], line["until"]) == (SINCE, UNTIL)
    assert (line["count"], line["previous"]) == (len(between(TIMES)), len(between(TIMES, *before)))
    counts = +Counter({id: len(between(ids)) for id, ids in members.items()})
    assert {topic["id"]: topic["count"] for topic in line["topics"]} == counts
    for topic in line["topics"][:6]:
        ids = members[topic["id"]]
        assert topic["previous"] == len(between(ids, *before))
        assert topic["series"] == [len(between(ids, *edges[at : at + 2])) for at in (0, 1)]
    only = server.get(f"/api/timeline?clusters={min(counts)}")
    assert [(t["id"], t["previous"]) for t in only["topics"]] == [(min(counts), None)]


@pytest.mark.parametrize(
    ("path", "cause"),
    [("clusters?since=soon", "not a time"), ("timeline?edges=2,1", "order"), ("timeline?edges=a", "whole")],
)
def test_a_bad_range_is_refused(server, path, cause):
    assert cause in server.get(f"/api/{path}", status=400)["error"]


def test_the_timeline_also_counts_what_has_left_the_window():
    with serve("--window", 250) as server:
        server.post("/api/snippets", ROWS)
        line, held = server.get(f"/api/timeline?{RANGE}"), server.get(f"/api/clusters?{RANGE}")["range"]
    assert line["count"] == len(between(TIMES))
    assert 0 < line["expired"] == line["count"] - held["snippets"] == len(between(list(TIMES)[:-250]))
