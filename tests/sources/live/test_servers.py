"""The real OpenSearch, Meilisearch and Valkey, which tools/servers installs. Each is started once."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import pytest
import redis
from aiohttp import web

from streamclust.cli import main
from streamclust.runtime.scale.crew import Host
from streamclust.runtime.scale.local import LocalWorkers
from tests.bursts import ferries, steady
from tests.runtime.scale.crews import without_ray
from tests.sources.live.harness import NOW, follow, nothing, released

FOLDER = Path(os.environ.get("STREAMCLUST_SERVERS", f"/var/tmp/streamclust-servers-{os.getuid()}"))
MASTER_KEY = "a-key-for-this-test-only"


def installed(package):
    if not (FOLDER / package / "installed").exists():
        pytest.skip(f"{package} is not installed. Run tools/servers.")
    return FOLDER / package


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition):
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        with suppress(OSError, redis.ConnectionError):
            if condition():
                return
        time.sleep(0.05)
    pytest.fail("The server did not get ready.")


@contextmanager
def running(command, ready, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            until(ready)
            yield
        finally:
            process.terminate()


def call(port, method, path, body=None):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request(
        method, path, body, {"Content-Type": "application/json", "Authorization": f"Bearer {MASTER_KEY}"}
    )
    return json.load(connection.getresponse())


def documents(numbers, age):
    return [{"id": n, "text": f"solar story {n}", "ts": NOW - age(n)} for n in numbers]


def numbers(*runs):
    return sorted(int(id.split("/")[-1]) for run in runs for id in run.ids)


def check_exactly_once(argument, index, handler=None):
    """Pages of equal times, then new, late, future and timeless documents during a run and between runs."""
    index(
        [*documents(range(2300), lambda n: 100 + n // 70 * 60), {"id": 9999, "text": "wind", "ts": NOW - 100}]
    )
    index([{"id": 2300, "text": "solar, undated"}])
    steps = [
        lambda: index(documents(range(2301, 2310), lambda n: 100) + documents([2310], lambda n: -9999)),
        lambda: index(documents(range(2311, 2320), lambda n: 200)),
        lambda: index(documents(range(2320, 2330), lambda n: 700 + (n - 2320) ** 5)),
        lambda: index([{"id": 2330, "text": "solar, undated"}]),
        *[nothing] * 8,
    ]
    first = follow(argument, handler, steps=steps, query="solar")
    assert numbers(first) == list(range(2331)), first.said
    index(documents(range(2331, 2340), lambda n: 250 * (n - 2331)))
    second = follow(argument, handler, cursor=first.cursor, query="solar", once=True)
    assert numbers(second) == list(range(2331, 2340))
    assert "gap" not in first.said + second.said
    assert len(follow(argument, handler, once=True).ids) == 2341
    assert "404" in follow(argument.replace("/news", "/absent"), handler, once=True).source.health.detail


@pytest.fixture(scope="module")
def opensearch():
    prefix, port = installed("opensearch"), free_port()
    home = prefix / "libexec/opensearch"
    (home / "plugins").mkdir(exist_ok=True)

    def ready():
        return call(port, "GET", "/_cluster/health?wait_for_status=yellow").get("timed_out") is False

    with tempfile.TemporaryDirectory() as data:
        command = [
            home / "bin/opensearch",
            *("-Ediscovery.type=single-node", "-Enetwork.host=127.0.0.1", f"-Epath.data={data}"),
            *(f"-Ehttp.port={port}", f"-Etransport.port={free_port()}"),
            "-Ecluster.routing.allocation.disk.threshold_enabled=false",
        ]
        if os.getuid() == 0:  # it refuses to run as root
            owned = [data, *(home / name for name in ("config", "logs", "plugins"))]
            subprocess.run(["chown", "-R", "nobody", *owned], check=True)
            command[:0] = [shutil.which("setpriv"), "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        java = {"OPENSEARCH_JAVA_HOME": f"{prefix}/lib/jvm", "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m"}
        with running(command, ready, env=os.environ | java, cwd=data):
            yield port


def make_index(port, name, shards=1, **more):
    """Return a function that writes to it."""
    settings = {"number_of_shards": shards, "number_of_replicas": 0}
    about = {"settings": settings, "mappings": {"properties": {"ts": {"type": "date"}}}, **more}
    assert call(port, "PUT", f"/{name}", json.dumps(about))["acknowledged"]

    def index(rows, deleted=()):
        rows = [row | {"ts": row["ts"] * 1000} if "ts" in row else row for row in rows]
        lines = [line for row in rows for line in ({"index": {"_id": row["id"]}}, row)]
        lines += [{"delete": {"_id": id}} for id in deleted]
        body = "".join(f"{json.dumps(line)}\n" for line in lines)
        assert not call(port, "POST", f"/{name}/_bulk?refresh=true", body)["errors"]

    return index


def test_opensearch(opensearch):
    check_exactly_once(f"opensearch+http://127.0.0.1:{opensearch}/news", make_index(opensearch, "news", 3))


def test_opensearch_for_a_user_who_can_only_search(opensearch):
    async def relay(request):
        if not request.path.endswith("/_search"):
            return web.Response(status=403)
        url = f"http://127.0.0.1:{opensearch}{request.path_qs}"
        async with aiohttp.request("POST", url, json=await request.json()) as reply:
            return web.json_response(await reply.json(), status=reply.status)

    index = make_index(opensearch, "news2", 2)
    check_exactly_once("opensearch+http://HOST/news2", index, relay)


def test_opensearch_gives_just_what_was_written_since(opensearch):
    """Far more documents than a cursor remembers, behind an alias that hides some."""
    alias = {"aliases": {"view": {"filter": {"bool": {"must_not": {"term": {"id": 20_005}}}}}}}
    index, argument = (
        make_index(opensearch, "a", 2, **alias),
        f"opensearch+http://127.0.0.1:{opensearch}/view",
    )
    index(documents(range(12_000), lambda n: n * 60))
    first = follow(argument, once=True)
    assert [each.time for each in first.snippets] == [NOW - n * 60 for n in range(12_000)][::-1]

    edited = {"id": 9000, "text": "corrected", "ts": NOW - 9000 * 60}
    index([edited, *documents(range(20_000, 20_006), lambda n: 9500 * 60)], deleted=range(9500, 9505))
    make_index(opensearch, "b", **alias)(documents([30_000], lambda n: 10**6))
    second = follow(argument, once=True, cursor=first.cursor)
    assert numbers(second) == [9000, *range(20_000, 20_005), 30_000]

    call(opensearch, "DELETE", "/b")
    make_index(opensearch, "b", **alias)(documents([30_001], lambda n: 10**6))
    assert numbers(follow(argument, once=True, cursor=second.cursor)) == [30_001]


def test_opensearch_needs_no_time_and_is_not_searched_while_nothing_changes(opensearch):
    index, searches = make_index(opensearch, "undated"), []

    def note():
        searches.append(call(opensearch, "GET", "/undated/_stats")["_all"]["total"]["search"]["query_total"])

    steps = [lambda: index([{"id": 1, "text": "one"}]), lambda: index([{"id": 2, "text": "two"}]), note, note]
    assert numbers(follow(f"opensearch+http://127.0.0.1:{opensearch}/undated", steps=steps)) == [1, 2]
    assert searches[0] == searches[1]


def test_opensearch_resumes_from_a_released_cursor(opensearch):
    index = make_index(opensearch, "kept")
    index(documents(range(100), lambda n: n * 100))
    argument, cursor = f"opensearch+http://127.0.0.1:{opensearch}/kept", released((NOW - 500) * 1000)
    got = follow(argument, cursor=cursor, steps=[lambda: index(documents([100], lambda n: 5000))])
    assert numbers(got) == [*range(9), 100]


@pytest.fixture
def meilisearch(tmp_path, monkeypatch):
    """Its address, and a function that changes its index. ADMIN and SEARCHER hold its keys."""
    program, port = installed("meilisearch") / "bin/meilisearch", free_port()
    command = [program, "--no-analytics", "--http-addr", f"127.0.0.1:{port}", "--master-key", MASTER_KEY]
    command += ["--db-path", tmp_path / "db", "--dump-dir", tmp_path / "dumps"]

    def write(method, path, value):
        task = call(port, method, f"/indexes/news/{path}", json.dumps(value))["taskUid"]
        until(lambda: call(port, "GET", f"/tasks/{task}")["status"] == "succeeded")

    with running(command, lambda: call(port, "GET", "/health"), cwd=tmp_path):
        key = {"actions": ["search"], "indexes": ["*"], "expiresAt": None}
        monkeypatch.setenv("SEARCHER", call(port, "POST", "/keys", json.dumps(key))["key"])
        monkeypatch.setenv("ADMIN", MASTER_KEY)
        yield f"meilisearch+http://127.0.0.1:{port}/news", write


@pytest.mark.parametrize(("settings", "cap"), [("#token=ADMIN", 1000), ("#token=SEARCHER&id=id", 200)])
def test_meilisearch(meilisearch, settings, cap):
    address, write = meilisearch
    write("PATCH", "settings", {"filterableAttributes": ["ts"], "pagination": {"maxTotalHits": cap}})
    check_exactly_once(address + settings, lambda rows: write("POST", "documents", rows))
    write("POST", "documents", documents(range(3000, 3000 + cap), lambda n: 5))
    assert follow(address + settings, once=True).source.health.gaps == 0
    write("POST", "documents", documents([5000], lambda n: 5))
    assert follow(address + settings, once=True).source.health.gaps == 1


def test_meilisearch_says_when_it_cannot_get_past_its_cap(meilisearch):
    address, write = meilisearch
    write("PATCH", "settings", {"pagination": {"maxTotalHits": 200}})
    write("POST", "documents", documents(range(900), lambda n: n))
    got = follow(f"{address}#token=SEARCHER&id=id", once=True)
    assert (len(got.ids), got.source.health.gaps) == (200, 1)


@pytest.fixture
def valkey(tmp_path):
    program, port = installed("valkey-server") / "bin/valkey-server", free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--appendonly", "no"]
    client = redis.Redis("127.0.0.1", port)

    def add(numbers, id=f"{NOW}000-{{}}", word="story"):
        for number in numbers:
            client.xadd("posts", {"text": f"{word} {number}"}, id.format(number))

    def read(earlier=None, **options):
        cursor = options.pop("cursor", earlier and earlier.cursor)
        got = follow(f"valkey://127.0.0.1:{port}/posts", cursor=cursor, **{"once": True} | options)
        got.texts, got.gaps = [each.text for each in got.snippets], got.source.health.gaps
        return got

    with running([*command, "--dir", tmp_path], client.ping):
        yield SimpleNamespace(client=client, add=add, read=read, address=f"valkey://127.0.0.1:{port}")


@pytest.mark.parametrize("dying", [None, ("deal", 3), ("run", 5), ("run", 8)])
def test_workers_read_valkey_streams_themselves_and_each_entry_counts_once(
    valkey, tmp_path, capsys, monkeypatch, dying
):
    without_ray(monkeypatch)

    def add(texts):
        with valkey.client.pipeline(transaction=False) as pipeline:
            for at, text in enumerate(texts):
                pipeline.xadd("abc"[at % 3], {"text": text})
            pipeline.execute()

    def run(*options):
        streams = (f"{valkey.address}/{key}" for key in "abc")
        assert main(["tail", *streams, "--once", "--state", str(tmp_path / "state"), *options]) == 0
        return capsys.readouterr()

    if dying:
        usual, calls = getattr(LocalWorkers, dying[0]), iter(range(10**6))

        def call(workers, shard, *rest):
            if next(calls) == dying[1]:
                workers.hosts[shard] = Host()
            return usual(workers, shard, *rest)

        monkeypatch.setattr(LocalWorkers, dying[0], call)
    add(steady(4000))
    with monkeypatch.context() as patch:
        patch.delattr("streamclust.runtime.scale.rounds.Rounds._one")
        first = run("--workers", "2", "-f", "json")
        assert json.loads(first.out)["counts"]["read"] == 4000 and ("restarted" in first.err) == bool(dying)
        add(each["text"] for each in ferries(24))
        assert (
            "Ferry"
            in json.loads(run("--workers", "3", "--alerts", "-f", "jsonl").out.splitlines()[-1])["label"]
        )
    add(steady(10))
    counts = json.loads(run("-f", "json").out)["counts"]
    assert (counts["read"], counts["clustered"] + counts["unclustered"]) == (4034, 4034)


def test_valkey_reports_a_trim_only_if_it_lost_entries(valkey):
    valkey.add(range(1200))
    first = valkey.read()
    valkey.add(range(1200, 1210))
    valkey.client.xtrim("posts", 10, approximate=False)
    second = valkey.read(first)
    assert (first.texts + second.texts, second.gaps) == ([f"story {n}" for n in range(1210)], 0)
    assert second.snippets[0].time == NOW
    valkey.add(range(1210, 1220))
    valkey.client.xtrim("posts", 6, approximate=False)
    third = valkey.read(second)
    assert (len(third.ids), third.gaps) == (6, 1) and "4 entries" in third.said
    valkey.add([1220])
    valkey.client.xtrim("posts", 0, approximate=False)
    assert valkey.read(third).gaps == 1


@pytest.mark.parametrize("again", [range(1, 4), range(1, 11), range(1, 30), range(3, 30), range(50, 53)])
def test_valkey_reads_a_stream_that_was_made_anew(valkey, again):
    valkey.add(range(1, 11), "{}-0")
    first = valkey.read()
    valkey.client.delete("posts")
    valkey.add(again, "{}-0", "other")
    second = valkey.read(first)
    assert second.texts == [f"other {n}" for n in again]
    assert set(first.ids).isdisjoint(second.ids)
    assert {each.time for each in first.snippets + second.snippets} == {NOW}
    assert valkey.read(second).texts == []


def test_valkey_resumes_from_a_released_cursor(valkey):
    valkey.add(range(5))
    got = valkey.read(cursor=released(f"{NOW}000-2"))
    assert (got.texts, got.gaps) == (["story 3", "story 4"], 0)


def test_valkey_outlasts_being_unblocked_and_a_busy_server(valkey):
    client = valkey.client
    client.config_set("busy-reply-threshold", 1)
    valkey.add([1])

    def unblock():
        def blocked():
            return [each["id"] for each in client.client_list() if "b" in each["flags"]]

        until(lambda: any(client.client_unblock(id, error=True) for id in blocked()))

    def spin():
        with suppress(redis.ResponseError):
            client.eval("while true do end", 0)

    def is_busy():
        try:
            return not client.ping()
        except redis.ResponseError:
            return True

    def make_busy():
        threads.submit(spin)
        until(is_busy)

    def free():
        client.script_kill()
        until(lambda: not is_busy())
        valkey.add([2])
        threads.submit(unblock)

    with ThreadPoolExecutor(2) as threads:
        threads.submit(unblock)
        got = valkey.read(once=False, steps=[make_busy, free])
    assert (got.texts, got.source.health.retries) == (["story 1", "story 2"], 3)
