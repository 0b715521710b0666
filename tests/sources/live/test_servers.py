"""The real OpenSearch, Meilisearch and Valkey, which tools/servers installs. Each is started once."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest
import redis

from tests.sources.live.harness import NOW, follow, nothing

FOLDER = Path(os.environ.get("STREAMCLUST_SERVERS", f"/var/tmp/streamclust-servers-{os.getuid()}"))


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
    connection.request(method, path, body, {"Content-Type": "application/json"})
    return json.load(connection.getresponse())


def documents(numbers, age):
    return [{"id": n, "text": f"solar story {n}", "ts": NOW - age(n)} for n in numbers]


def check_exactly_once(argument, index):
    """Pages of equal times, then new, late and future documents during the run, then a restart."""
    index([*documents(range(2300), lambda n: 100 + n // 700), {"id": 9999, "text": "wind", "ts": NOW - 100}])
    steps = [
        lambda: index(documents(range(2300, 2310), lambda n: 100) + documents([2310], lambda n: -9999)),
        lambda: index(documents(range(2311, 2320), lambda n: 200)),
        nothing,
    ]
    first = follow(argument, steps=steps, query="solar")
    index(documents(range(2320, 2330), lambda n: 10 * (n - 2315)))
    second = follow(argument, cursor=first.cursor, query="solar")
    assert len(first.ids) == 2320, first.said
    assert sorted(int(id.split("/")[-1]) for id in first.ids + second.ids) == list(range(2330))
    assert "gap" not in first.said + second.said
    assert len(follow(argument, once=True).ids) == 2331
    assert "404" in follow(f"{argument}-absent", once=True).source.health.detail


def test_opensearch():
    prefix, port = installed("opensearch"), free_port()
    home = prefix / "libexec/opensearch"
    (home / "plugins").mkdir(exist_ok=True)

    def index(rows):
        lines = [({"index": {"_id": row["id"]}}, {**row, "ts": row["ts"] * 1000}) for row in rows]
        body = "".join(f"{json.dumps(line)}\n" for pair in lines for line in pair)
        assert not call(port, "POST", "/news/_bulk?refresh=true", body)["errors"]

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
            call(port, "PUT", "/news", json.dumps({"mappings": {"properties": {"ts": {"type": "date"}}}}))
            check_exactly_once(f"opensearch+http://127.0.0.1:{port}/news", index)


def test_meilisearch(tmp_path):
    program, port = installed("meilisearch") / "bin/meilisearch", free_port()
    command = [program, "--no-analytics", "--http-addr", f"127.0.0.1:{port}"]
    command += ["--db-path", tmp_path / "db", "--dump-dir", tmp_path / "dumps"]

    def write(method, path, value):
        task = call(port, method, f"/indexes/news/{path}", json.dumps(value))["taskUid"]
        until(lambda: call(port, "GET", f"/tasks/{task}")["status"] == "succeeded")

    with running(command, lambda: call(port, "GET", "/health"), cwd=tmp_path):
        argument = f"meilisearch+http://127.0.0.1:{port}/news"
        write("PATCH", "settings", {"filterableAttributes": ["ts"]})
        check_exactly_once(argument, lambda rows: write("POST", "documents", rows))
        write("POST", "documents", documents(range(3000, 4100), lambda n: 5))
        assert follow(argument, once=True).source.health.gaps == 1


def test_valkey(tmp_path):
    program, port = installed("valkey-server") / "bin/valkey-server", free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--appendonly", "no"]
    client, argument = redis.Redis("127.0.0.1", port), f"valkey://127.0.0.1:{port}/posts"

    def add(numbers):
        for number in numbers:
            client.xadd("posts", {"text": f"story {number}"}, f"{NOW}000-{number}")

    with running([*command, "--dir", tmp_path], client.ping):
        add(range(1200))
        first = follow(argument, once=True)
        add(range(1200, 1210))
        second = follow(argument, once=True, cursor=first.cursor)
        assert [each.text for each in first.snippets + second.snippets] == [f"story {n}" for n in range(1210)]
        assert second.source.health.gaps == 0
        add(range(1210, 1220))
        client.xtrim("posts", 5, approximate=False)
        third = follow(argument, once=True, cursor=second.cursor)
        assert (len(third.ids), third.source.health.gaps) == (5, 1)
