"""Each service without a real server here, against a mock of its protocol."""

import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from streamclust.sources.live import open_sources
from streamclust.sources.live.base import Options
from streamclust.sources.live.sse import Event, EventParser
from tests.sources.live.harness import NOW, follow, nothing, plain, replies

END = plain(status=204)


def socket(*messages):
    async def handle(request):
        response = web.WebSocketResponse()
        await response.prepare(request)
        for message in messages:
            await response.send_json(message)
        await response.close()
        return response

    return handle


def test_hacker_news_walks_back_through_equal_times():
    stories = [{"objectID": "old", "title": "Old", "created_at_i": NOW - 2000}]

    async def search(request):
        bounds = [int(each.partition("=")[2]) for each in request.query["numericFilters"].split(",")]
        found = [s for s in stories if bounds[0] <= s["created_at_i"] <= [*bounds, NOW][1]][:1000]
        start = int(request.query["page"]) * 100
        return web.json_response({"hits": found[start : start + 100], "nbPages": -(-len(found) // 100)})

    def burst():
        stories[:0] = [{"objectID": n, "title": "New", "created_at_i": NOW - n // 250} for n in range(1300)]

    got = follow("hn+http://HOST", search, steps=[burst, nothing], query="rust")
    assert len(got.ids) == len(set(got.ids)) == 1301


def test_solr_follows_marks_and_retries_partial_results():
    def page(mark, *ids, partial=False):
        docs = [{"id": id, "title": ["Sun"], "ts": "2026-01-05T10:00:00Z"} for id in ids]
        header = {"partialResults": partial}
        return {"responseHeader": header, "response": {"docs": docs}, "nextCursorMark": mark}

    polls = page("A", "a"), page("A", partial=True), page("B", "b"), page("B"), page("C", *"abc"), page("C")
    solr = replies(*polls)
    assert follow("solr+http://HOST/solr/n#time=ts", solr, steps=[nothing] * 2).ids == list("abc")
    assert solr.requests[-1].query["fq"] == "ts:[2026-01-05T09:55:00Z TO *]"


def test_elasticsearch_retries_a_failed_shard():
    hit = {"_index": "n", "_id": "a", "_source": {"title": "Sun", "ts": 5}, "sort": [5, "a"]}
    empty = {"hits": {"hits": []}}
    server = replies({**empty, "_shards": {"failed": 1}}, {"hits": {"hits": [hit]}}, empty)
    assert follow("elasticsearch+http://HOST/n#time=ts&key=id", server, once=True).ids == ["n/a"]


def test_searxng_reports_silent_engines():
    reply = {"results": [{"url": "u", "title": "Sun"}], "unresponsive_engines": [["bing", "timeout"]]}
    got = follow("searxng+http://HOST", replies(reply, reply), once=True, query="solar")
    assert (got.ids, got.source.health.gaps) == (["u"], 1)


def test_a_feed_with_one_guid_loses_nothing_and_is_polled_conditionally():
    def feed(*titles):
        items = "".join(
            f"<item><guid isPermaLink='false'>same</guid><title>{title}</title></item>" for title in titles
        )
        return plain(text=f'<rss version="2.0"><channel>{items}</channel></rss>', headers={"ETag": '"1"'})

    server = replies(feed("Sun", "Rain", "Fog"), plain(status=304), feed("Hail", "Sun", "Rain"))
    first = follow("http://HOST/", server, steps=[nothing])
    second = follow("http://HOST/", server, cursor=first.cursor)
    assert len(first.ids + second.ids) == len({*first.ids, *second.ids}) == 4
    assert server.requests[2].headers["If-None-Match"] == '"1"'


def test_an_opml_list_cannot_read_variables_or_files(tmp_path, monkeypatch):
    monkeypatch.setenv("HIDDEN", "value")
    path = tmp_path / "list.opml"
    path.write_text('<opml><outline xmlUrl="http://127.0.0.1/${HIDDEN}"/><outline xmlUrl="a.txt"/></opml>')
    assert [each.address.url for each in open_sources([str(path)], Options())] == [
        "http://127.0.0.1/${HIDDEN}"
    ]


def test_events_parse_however_the_bytes_are_cut():
    data = "\ufeffid: 1\r\ndata: a\u2028b\r\n:note\rdata\n\nevent: x\ndata:é\r\n\r\ndata: cut".encode()
    for size in range(1, len(data)):
        parser = EventParser()
        events = [e for at in range(0, len(data), size) for e in parser.feed(data[at : at + size])]
        assert events == [Event("message", "a\u2028b\n", "1"), Event("x", "é", "1")]


def test_an_event_stream_resumes_from_its_last_whole_event():
    server = replies("retry: 9000\nid: 1\ndata: one\n\nid: 2\ndata: tw", "id: 2\ndata: two\n\n", END)
    got = follow("sse+http://HOST", server, steps=[nothing] * 2)
    assert ([each.text for each in got.snippets], got.waits) == (["one", "two"], [9, 9])
    assert server.requests[1].headers["Last-Event-ID"] == "1"


def test_wikimedia_filters_and_reports_a_replay_that_starts_late():
    def event(time, **more):
        change = {"meta": {"id": time}, "type": "edit", "wiki": "enwiki", "title": "Sun", **more}
        return f'id: [{{"timestamp": {time}000}}]\ndata: {json.dumps(change)}\n\n'

    server = replies(event(1) + event(2, bot=True) + event(3, wiki="dewiki"), event(9999), END)
    got = follow("wikimedia+http://HOST#wiki=enwiki", server, steps=[nothing] * 2)
    assert (got.ids, got.source.health.gaps) == (["1", "9999"], 1)


def test_mastodon_fills_a_break_from_the_timeline():
    one, two, three = ({"id": id, "uri": id, "content": "<p>Sun</p>"} for id in "123")
    first, last = (f"event: update\ndata: {json.dumps(status)}\n\n" for status in (one, three))
    server = replies({}, first + "event: delete\ndata: 1\n\n", {}, last, [three, two], [])
    assert follow("mastodon+http://HOST", server, steps=[nothing]).ids == list("123")
    assert server.requests[4].query["min_id"] == "1"


def status(id):
    return {"id": str(id), "uri": str(id), "content": "<p>Sun</p>"}


def updates(*ids):
    return "".join(f"event: update\ndata: {json.dumps(status(id))}\n\n" for id in ids)


def test_mastodon_resumes_from_its_largest_id():
    streams = replies(updates(1000, 99), updates(1011))

    async def instance(request):
        if "streaming" in request.path:
            return await streams(request)
        after = int(request.query.get("min_id", 9999))
        return web.json_response([status(id) for id in range(after + 1, 1011)[:40][::-1]] or [])

    got = follow("mastodon+http://HOST", instance, steps=[nothing])
    assert list(map(int, got.ids)) == [1000, 99, *range(1001, 1012)]


@pytest.mark.parametrize("is_named", [True, False])
def test_mastodon_takes_its_token_to_the_streaming_host(monkeypatch, is_named):
    monkeypatch.setenv("MY_TOKEN", "hush-hush")
    streaming = replies(updates(1))

    async def main():
        async with RawTestServer(streaming, host="127.0.0.1") as other:
            about = {"configuration": {"urls": {"streaming": f"ws://127.0.0.1:{other.port}"}}}
            moved = plain(status=301, headers={"Location": str(other.make_url("/api/v1/streaming/public"))})
            own = replies(about) if is_named else replies(plain(status=404), moved)
            return await asyncio.to_thread(follow, "mastodon+http://HOST#token=MY_TOKEN", own)

    assert asyncio.run(main()).ids == ["1"]
    [request] = streaming.requests
    assert (request.path, request.headers["Authorization"]) == (
        "/api/v1/streaming/public",
        "Bearer hush-hush",
    )


def test_a_websocket_reports_its_breaks():
    got = follow("ws://HOST", replies(socket({"text": "one"}), socket({"text": "one"})), steps=[nothing])
    assert (got.ids, got.source.health.gaps) == (["#1", "#2"], 1)


def test_bluesky_rewinds_and_drops_what_it_had():
    def post(n):
        commit = {"collection": "app.bsky.feed.post", "rkey": n, "record": {"text": "Sun"}}
        return {"did": "d", "time_us": (NOW + n) * 10**6, "commit": commit}

    server = replies(socket(post(1), post(2)), socket(post(1), post(2), post(3)))
    assert [id[-1] for id in follow("bluesky+ws://HOST", server, steps=[nothing]).ids] == list("123")
    assert server.requests[1].query["cursor"] == str(NOW * 10**6)


def test_a_file_survives_half_lines_rotation_truncation_and_restarts(tmp_path):
    path, old = tmp_path / "posts.jsonl", tmp_path / "posts.jsonl.1"
    path.write_text('{"text": "one"}\n{"text": "t')

    def rotate(last, first):
        path.rename(old).write_text(f"{old.read_text()}{last}")
        path.write_text(f'{{"text": "{first}"}}\n')

    steps = [lambda: rotate('wo"}\n', "three"), lambda: path.write_text('{"text": "four"}\n')]
    first = follow(str(path), steps=steps)
    rotate('{"text": "five"}\n', "six")
    second = follow(str(path), cursor=first.cursor, once=True)
    assert " ".join(each.text for each in first.snippets + second.snippets) == "one two three four five six"
    assert (first.source.health.gaps, len({*first.ids, *second.ids})) == (1, 6)
