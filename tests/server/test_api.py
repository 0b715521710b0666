import csv
import gzip
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.runtime.consumer import Consumer
from streamclust.server.announcer import Announcer
from streamclust.server.app import Server
from tests.bursts import ferries, steady
from tests.cli.conftest import rows, run  # noqa: F401
from tests.doubles import FIELDS, Mirror, texts_in_fields
from tests.server.serving import events, serve

# ruff: noqa: F811


@pytest.fixture(scope="module")
def shared():
    with serve() as server:
        yield server


def members(server, query=""):
    return {c["id"]: "".join(c["members"]) for c in server.get(f"/api/clusters{query}")["clusters"]}


def test_themes_are_the_same_by_each_route():
    with serve() as server:
        assert server.get("/api/themes") == {"themes": []}
        server.post("/api/snippets", texts_in_fields())
        themes = server.get("/api/themes")["themes"]
        assert len(themes) == len(FIELDS)
        for path in ("clusters", "clusters?members=false&themes=true&limit=1", "export"):
            assert server.get(f"/api/{path}")["themes"] == themes
        assert "themes" not in server.get("/api/clusters?members=false")
        labels = {str(id): theme["label"] for theme in themes for id in theme["clusters"]}
        rows = list(csv.DictReader(server.get("/api/export?format=csv").splitlines()))
        assert {row["cluster_id"]: row["theme"] for row in rows} == labels
        server.get("/api/themes?algorithm=none", status=400)


def test_snippets_go_in_by_each_form_and_come_out_by_each_view(rows):
    with serve("--format", "json") as server:
        first = server.post("/api/snippets", rows[0])["assignments"][0]
        server.post("/api/snippets", rows[1:4])
        lines = "\n".join([*map(json.dumps, rows[4:]), "{broken", json.dumps(rows[0])]).encode()
        answer = server.post("/api/snippets", lines)
        assert answer["assignments"][-1] == first | {"status": "duplicate"}
        assert "line 4" in answer["rejected"][0]["place"]
        assert sorted(members(server).values()) == ["ace", "bdf"]
        ferry = first["cluster_id"]
        assert members(server, "?q=HARBOURS") == {ferry: "ace"}
        page = server.get(f"/api/clusters/{ferry}?q=closed")
        assert [snippet["id"] for snippet in page["snippets"]] == ["a"] and sum(page["activity"]) == 3

        schemas, report = server.get("/openapi.json")["components"]["schemas"], server.get("/api/clusters")
        assert schemas["Report"]["properties"].keys() - report.keys() == {"new_clusters", "side_fields"}
        assert schemas["Cluster"]["properties"].keys() - report["clusters"][0].keys() == {"degrees"}
        brief = server.get("/api/clusters?members=false&limit=1")
        assert (brief["counts"], brief["cluster_count"], len(brief["clusters"])) == (report["counts"], 2, 1)
        assert "streamclust_lag_seconds_count 8.0" in server.get("/metrics")

        server.post("/api/snippets", {"text": "=SUM(A1)"})
        exported = list(csv.DictReader(server.get("/api/export?format=csv").splitlines()))
        assert (exported[0]["cluster_id"], exported[-1]["text"]) == (str(ferry), "'=SUM(A1)")
        server.process.send_signal(signal.SIGINT)
        out, err = server.process.communicate(timeout=30)
        assert (server.process.returncode, json.loads(out)["counts"]["read"]) == (0, 10), err


def test_concurrent_posts_each_get_their_own_answer(shared):
    batches = [[{"id": f"{n}.{i}", "text": "Violins"} for i in range(1 + 700 * (n == 9))] for n in range(60)]
    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(lambda batch: shared.post("/api/snippets", batch)["assignments"], batches)
    assert [[a["id"] for a in each] for each in answers] == [[s["id"] for s in each] for each in batches]


def test_a_posted_text_needs_no_letters(shared):
    shared.post("/api/snippets", {"id": "digits", "title": "1984", "text": "404"})
    last = shared.get("/api/export")["snippets"][-1]
    assert (last["id"], last["title"], last["text"]) == ("digits", "1984", "404")


def test_a_file_neither_replaces_another_nor_doubles_itself(shared):
    before = shared.get("/api/clusters")["counts"]
    one, other = b"id;text\n1;Snow closes the pass\n", b"id;text\n1;Snow closes the school\n"
    for body in (one, other, gzip.compress(one)):
        assert shared.post("/api/files?name=../x.csv", body)["read"] == 1
    after = shared.get("/api/clusters")["counts"]
    assert [after[name] - before[name] for name in ("read", "duplicates", "replaced")] == [3, 1, 0]


@pytest.mark.parametrize("rebuilt", [False, True])
def test_edits_survive_a_kill(tmp_path, rows, rebuilt):
    with serve("--state", tmp_path) as server:
        ferry, tomato = (a["cluster_id"] for a in server.post("/api/snippets", rows)["assignments"][:2])
        both = server.post(f"/api/clusters/{ferry}/merge", {"other": tomato})["cluster_id"]
        part = server.post(f"/api/clusters/{both}/split")["cluster_id"]
        assert sorted(members(server).values()) == ["ace", "bdf"]
        server.post(f"/api/clusters/{part}/move", {"snippets": ["g"]})
        server.post(f"/api/clusters/{part}/rename", {"label": "Mine"})
        server.post(f"/api/clusters/{both}/mute")
        server.ask("DELETE", "/api/snippets/a")
        server.post("/api/snippets", rows[1] | {"id": "h"})
        before = members(server), members(server, "?muted=true"), server.get("/api/clusters")["counts"]
        assert "g" in before[0][part] and list(before[1]) == [both] and before[2]["deleted"] == 1
    for cache in tmp_path.glob("*.cache") if rebuilt else ():
        cache.unlink()
    with serve("--state", tmp_path) as server:
        assert (
            members(server),
            members(server, "?muted=true"),
            server.get("/api/clusters")["counts"],
        ) == before
        assert server.get(f"/api/clusters/{part}")["label"] == "Mine"


def test_posted_vectors_join_snippets_and_bad_ones_are_refused(tmp_path):
    def post(text, vector, status=200):
        return server.post("/api/snippets", {"id": text, "text": text, "vector": vector}, status=status)

    with serve("--state", tmp_path) as server:
        mixed = [{"text": "one", "vector": [1, 0]}, {"text": "two", "vector": [1, 0, 0, 0]}]
        assert "Use one embedding throughout" in server.post("/api/snippets", mixed, status=400)["error"]
        post("ferry", [1, 0, 0]), post("tomato", [0, 1, 0]), post("piano", None)
        for bad in ("text", [], [1, 0], [1, None, 0], [[1, 0, 0]], {"a": 1}, [10**400, 1, 0]):
            assert "error" in post("bad", bad, status=400)
    with serve("--state", tmp_path) as server:
        post("bad", [1, 0], status=400)
        post("boat", [1, 0.1, 0])
        assert list(members(server).values()) == ["ferryboat"]


def test_a_report_under_load_is_as_of_its_last_event(recordings):
    with serve("--window", "150") as server, ThreadPoolExecutor() as pool:
        mirror, seen = Mirror(), server.get("/api/clusters")["last_event_id"]
        posting = pool.submit(lambda: [server.post("/api/snippets", row) for row in recordings["news"]])
        with server.open("GET", "/api/events", Last_Event_ID=str(seen)) as reply:
            following, done = events(reply), False
            while not done:
                done, report = posting.done(), server.get("/api/clusters")
                mirror.apply(event for _, event in islice(following, report["last_event_id"] - seen))
                seen = report["last_event_id"]
                held = {c.id: list(c.members) for c in mirror.clusters()}
                assert held == {c["id"]: c["members"] for c in report["clusters"]}
        assert posting.result() and held


def test_events_resume_and_rebuild_the_clusters(recordings):
    with serve() as server:
        mirror, start = Mirror(), server.get("/api/clusters")["last_event_id"]
        with server.open("GET", "/api/events") as reply:
            server.post("/api/snippets", recordings["news"][:100])
            mirror.apply(event for _, event in islice(events(reply), 3))
        server.post("/api/snippets", recordings["news"][100:])
        report = server.get("/api/clusters")
        with server.open("GET", "/api/events", Last_Event_ID=str(start + 3)) as reply:
            mirror.apply(event for _, event in islice(events(reply), report["last_event_id"] - start - 3))
        held = [(c.id, c.label, list(c.members)) for c in mirror.clusters()]
        assert held == [(c["id"], c["label"], c["members"]) for c in report["clusters"]]
        with server.open("GET", "/api/events", Last_Event_ID="5") as reply:
            assert next(events(reply))[1]["type"] == "resync"


@pytest.mark.parametrize(
    ("method", "path", "body", "headers", "status", "cause"),
    [
        ("POST", "/api/snippets", b"{oops", {}, 400, "not valid JSON"),
        ("POST", "/api/snippets", {"text": 12}, {}, 400, "not a string"),
        ("POST", "/api/snippets", b"", {}, 400, "no body"),
        ("POST", "/api/snippets", {"colour": "red"}, {}, 400, "colour"),
        ("POST", "/api/snippets", {"text": "x" * 1_000_001}, {}, 400, "limit"),
        ("POST", "/api/snippets", b"x", {"Content_Length": "70000000"}, 413, "64 MB"),
        ("POST", "/api/files?name=a.csv", b"", {}, 400, "empty"),
        ("GET", "/api/clusters?limit=-1", None, {}, 400, "limit"),
        ("GET", "/api/clusters/99999", None, {}, 404, "no cluster 99999"),
        ("POST", "/api/clusters/1/merge", {"other": "x"}, {}, 400, "other"),
        ("DELETE", "/api/snippets/no/such", None, {}, 404, "no/such"),
        ("PUT", "/api/clusters", None, {}, 405, "method"),
        ("GET", "/static/../app.py", None, {}, 404, "nothing"),
        ("GET", "/api/clusters", None, {"Host": "example.org"}, 403, "Host"),
        ("POST", "/api/snippets", {"text": "x"}, {"Origin": "http://localhost:1"}, 403, "Origin"),
        ("GET", "/api/clusters", None, {"Sec_Fetch_Site": "cross-site"}, 403, "Origin"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_the_cause(shared, method, path, body, headers, status, cause):
    assert cause in shared.ask(method, path, body, status, **headers)["error"]


def test_a_token_guards_the_data(run):
    refused = run("serve", "--host", "0.0.0.0")
    assert refused.status == 2 and "STREAMCLUST_TOKEN" in refused.err
    with serve("--token", "sesame") as server:
        server.get("/api/clusters", status=401)
        server.get("/metrics", status=401, Authorization="Bearer wrong")
        assert server.get("/api/clusters", Authorization="Bearer sesame")["clusters"] == []
        assert server.get("/healthz") == {"status": "ok"}


def test_the_openapi_document_names_every_route(shared):
    consumer = Consumer(Engine(Settings()))
    routes = Server(consumer, Announcer(consumer, 0)).app.router.routes()
    served = {(route.method.lower(), route.resource.canonical) for route in routes if route.method != "HEAD"}
    paths = shared.get("/openapi.json")["paths"]
    documented = {(method, path) for path in paths for method in paths[path]}
    assert {route for route in served if not route[1].startswith("/static/")} == documented


@pytest.mark.parametrize("template", ["lingo", "stc", "bkmeans"])
def test_carrot2_clients_get_positions_and_leave_the_stream_alone(shared, rows, template):
    before = shared.get("/api/clusters")["counts"]
    request = {"documents": [{"title": [row["text"]]} for row in rows[:6]], "parameters": {"clusterCount": 2}}
    answer = shared.post(f"/service/cluster?template={template}&serviceInfo", request)
    assert sorted(cluster["documents"] for cluster in answer["clusters"]) == [[0, 2, 4], [1, 3, 5]]
    assert "clusteringTimeMillis" in answer["serviceInfo"]
    assert shared.get("/api/clusters")["counts"] == before


def test_carrot2_lists_its_names_and_refuses_others(shared):
    assert "English" in shared.get("/service/list")["algorithms"]["Bisecting K-Means"]
    error = shared.post("/service/cluster", {"algorithm": "STC", "language": "Elvish"}, status=400)
    assert error["type"] == "BAD_REQUEST" and "Elvish" in error["message"]


def test_the_recent_lag_is_that_of_each_second(shared):
    shared.post("/api/snippets", {"text": "A violinist wins a prize"})
    for _ in range(300):
        report = shared.get("/api/clusters?members=false&limit=0")
        if any(report["recent_p99_ms"]) and report["recent_p99_ms"][-1] == 0:
            break
        time.sleep(0.1)
    assert report["recent_p99_ms"][-1] == 0 < max(report["recent_p99_ms"]) <= report["lag_ms"]["max"]


def test_many_are_deleted_in_one_call_and_leave_no_trace(tmp_path, rows):
    secrets = [{"id": n, "text": f"Zebulon Quixley {verb}"} for n, verb in enumerate(["calls", "writes"])]
    with serve("--state", tmp_path) as server:
        server.post("/api/snippets", rows + secrets)
        assert "'nobody'" in server.post("/api/delete", {"snippets": [0, "nobody"]}, status=404)["error"]
        assert "names no snippets" in server.post("/api/delete", {}, status=400)["error"]
        assert server.get("/api/export?format=csv").count("Quixley") == 6
        assert server.post("/api/delete", {"snippets": [0, "1"]}) == {"deleted": ["0", "1"]}
        assert "Quixley" not in server.get("/api/export?format=csv")
        assert not any(b"quixl" in path.read_bytes().lower() for path in tmp_path.iterdir())


def test_snippets_that_are_too_old_are_told_so_and_cost_no_others_their_place(rows):
    with serve("--window", "6h") as server:
        server.post("/api/snippets", [{"text": row["text"]} for row in rows])
        (given,) = server.post("/api/snippets", {"text": "Old news", "time": "2001-01-01"})["assignments"]
        assert (given["cluster_id"], given["status"]) == (None, "expired")
        upload = b"text,time\n" + b"Old news,2001-01-01\n" * 5
        assert "Too old for the window: 5" in server.post("/api/files?name=old.csv", upload)["notes"][-1]
        assert server.get("/api/clusters")["counts"]["expired"] == 6


def test_kept_events_are_not_served_after_a_deletion():
    with serve() as server:
        start = server.get("/api/clusters")["last_event_id"]
        server.post("/api/snippets", [{"id": n, "text": f"Zelda Quorn wins round {n}"} for n in (1, 2)])
        assert "Quorn" in server.get("/api/clusters")["clusters"][0]["label"]
        server.post("/api/delete", {"snippets": [1, 2]})
        with server.open("GET", f"/api/events?after={start}") as reply:
            assert next(events(reply))[1]["type"] == "resync"


def test_an_alert_is_an_event_and_is_listed():
    with serve("--alert-size", "6") as server:
        with server.open("GET", "/api/events") as reply:
            server.post("/api/snippets", [{"text": text} for text in steady(400)] + ferries(8))
            sent = next(event for _, event in events(reply) if event["type"] == "alert")
        (listed,) = server.get("/api/alerts?limit=5")["alerts"]
        assert sent == {"type": "alert"} | listed and listed["count"] == 6
        assert (
            listed.keys()
            == server.get("/openapi.json")["components"]["schemas"]["Alert"]["properties"].keys()
        )
        assert server.get("/api/alerts?after=1") == {"alerts": [], "last_id": 1}
