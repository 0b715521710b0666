"""No reader makes a call to the workers for each snippet or each cluster."""

import asyncio
import json

import pytest
from aiohttp.test_utils import TestClient, TestServer

from streamclust.cli import main
from streamclust.derived.history import History
from streamclust.runtime.consumer import Consumer
from streamclust.server.announcer import Announcer
from streamclust.server.app import Server
from tests.runtime.scale.crews import fed, sharded, stream, without_ray, word

MOST = 24
"""With two workers."""


@pytest.fixture(autouse=True)
def forgetful(monkeypatch):
    """As with a window that is larger than what the driver remembers."""
    for name in ("_KNOWN_IDS", "_KNOWN_SNIPPETS"):
        monkeypatch.setattr(f"streamclust.runtime.scale.window.{name}", 0)


def dated_stream(size, topics):
    return [each._replace(time=1e9 + 86_400 * each.time / size) for each in stream(size, topics)[0]]


def requests(clustering):
    first, second, third = clustering.clusters(3)
    query, since = "q=" + "+".join(word(10 * topic) for topic in range(60)), "since=2001-09-09T12:00"
    some = {"snippets": [f"s{n}" for n in range(0, 2000, 10)]}
    gets = f"""
        clusters clusters?members=false&limit=100 clusters?members=false&{query} clusters?members=false&{since}
        clusters?members=false&trending=true clusters/{first.id} clusters/{first.id}?{query}&rest=true
        clusters/{first.id}/subtopics themes?leading=3 snippets snippets?{query}&{since} snippets?unclustered=true
        search?{query}&limit=50 related?{query} outliers?limit=50 export export?format=csv
        export?format=csv&table=topics digest?{since}&limit=50 counts timeline alerts edits
    """
    yield from ((route, None) for route in gets.split())
    yield from [("similar?limit=50", {"id": "s1"}), ("feedback?limit=50", {"like": some["snippets"][:50]})]
    yield from [("lookup", some), ("gather", some), (f"clusters/{first.id}/merge", {"other": second.id})]
    yield from [(f"clusters/{third.id}/split", {}), (f"clusters/{third.id}/move?skip_gone=true", some)]
    yield from [(f"undo?number={number}", {}) for number in (3, 2, 1)]
    yield "delete?skip_gone=true", some


async def calls_by_route(engine):
    consumer, found, workers = Consumer(engine), {}, engine.crew.workers
    async with TestClient(TestServer(Server(consumer, Announcer(consumer, 0.1)).app)) as client:
        for route, body in requests(engine.clustering()):
            engine.window.changed(unknown=True)
            start = workers.calls
            reply = await client.request("GET" if body is None else "POST", f"/api/{route}", json=body)
            assert reply.status == 200, await reply.text()
            found[route] = workers.calls - start
    return found


def test_routes(monkeypatch):
    async def at_once(_, job):
        return job()

    monkeypatch.setattr("streamclust.server.pool.Pool.run", at_once)
    found = asyncio.run(calls_by_route(fed(sharded(2), dated_stream(3000, 100), 1000)))
    assert {route[:40]: calls for route, calls in found.items() if calls > MOST} == {}


@pytest.mark.parametrize(
    "command",
    [
        "cluster",
        "cluster -f csv --window 1500",
        "cluster -o rows.xlsx --html page.html",
        "cluster -f csv --state state",
        "replay -f jsonl --rate 1e9 --state state",
    ],
)
def test_commands(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    crews = without_ray(monkeypatch)
    monkeypatch.setattr("streamclust.runtime.scale.rounds.Rounds.size", lambda *_: 500)
    rows = [json.dumps({"id": f"{s.id}#1", "text": s.text, "time": s.time}) for s in dated_stream(2000, 100)]
    for name in ["a.jsonl", "again.jsonl"][: 1 + ("state" in command)]:
        (tmp_path / name).write_text("\n".join(rows))
        assert main([*command.split(), name, "--workers", "2"]) == 0
    assert crews[-1].calls < 2 * MOST


def test_resuming_a_file_without_ids(monkeypatch, tmp_path):
    crews, path = without_ray(monkeypatch), tmp_path / "a.txt"
    for size in (400, 410):
        path.write_text("\n".join(each.text for each in stream(500)[0][:size]))
        assert main(["cluster", str(path), "--state", str(tmp_path / "state"), "--workers", "2"]) == 0
    assert crews[-1].calls < 2 * MOST


def test_a_digest_has_no_blank_sample_for_a_snippet_that_leaves_while_it_is_made():
    snippets = dated_stream(400, 3)
    engine = fed(sharded(2, window=200), snippets[:200])
    ledger, topics = History.of(engine).ledger(), engine.clustering().listing()[0].tolist()
    fed(engine, snippets[200:380])
    samples = [each for own in ledger.samples(topics, 0, 2e9).values() for each in own]
    assert samples and all(each.text == snippets[int(each.id[1:])].text for each in samples)
