"""Each service without a real server here, against a mock of its protocol."""

import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from streamclust.core.times import parse_time
from streamclust.sources.live import open_sources
from streamclust.sources.live.base import Options
from streamclust.sources.live.sse import EventParser, ServerEvent
from tests.sources.live.harness import NOW, follow, nothing, plain, released, replies

END = plain(status=204)


def socket(*messages, **closing):
    async def handle(request):
        response = web.WebSocketResponse()
        await response.prepare(request)
        for message in messages:
            await response.send_json(message)
        await response.close(**closing)
        return response

    return handle


def test_searxng_reports_silent_engines():
    reply = {"results": [{"url": "u", "title": "Sun"}], "unresponsive_engines": [["bing", "timeout"]]}
    got = follow("searxng+http://HOST", replies(reply, reply), once=True, query="solar")
    assert (got.ids, got.source.health.gaps) == (["u"], 1)


def test_searxng_names_its_limiter():
    got = follow("searxng+http://HOST", plain(status=429), once=True, query="solar")
    assert "limiter" in got.notes[0] and "pass_ip" in got.source.health.detail


def rss(item):
    return plain(text=f'<rss version="2.0"><channel><item><title>Sun</title>{item}</item></channel></rss>')


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Tue, 07 Jul 2026 12:00:00 CEST", "2026-07-07T10:00"),
        ("Tue, 07 Jul 2026 12:00:00 aest", "2026-07-07T02:00"),
        ("Tue, 07 Jul 2026 12:00:00 EDT", "2026-07-07T16:00"),
        ("Tue, 07 Jul 2026 12:00:00 +0530 IST", "2026-07-07T06:30"),
        ("Tue, 07 Jul 2026 12:00:00 IST", None),
    ],
)
def test_a_feeds_zone_is_read_or_else_its_time_is_not(written, meant):
    [snippet] = follow("http://HOST/", rss(f"<pubDate>{written}</pubDate>"), once=True).snippets
    assert snippet.time == (parse_time(meant) or NOW)


def test_a_redirect_moves_a_feeds_links_and_not_its_ids():
    moved = plain(status=301, headers={"Location": "/new/feed?x=1"})
    got = follow("http://HOST/old/feed", replies(moved, rss("<link>sun.html</link>")), once=True)
    assert got.snippets[0].url.endswith("/new/sun.html") and got.ids[0].endswith("/old/sun.html")


def test_a_next_link_starts_where_its_page_was_found_and_keeps_the_login():
    server = replies(plain(status=302, headers={"Location": "/new/1"}), {"items": ["Sun"], "more": "2"}, [])
    follow("json+http://me:pw@HOST/old/1#next=more", server, once=True)
    assert (server.requests[2].path, server.requests[2].headers["Authorization"]) == (
        "/new/2",
        "Basic bWU6cHc=",
    )


def test_a_json_feed_is_a_feed():
    items = [
        {
            "id": 2,
            "content_html": "<p>Rain</p>",
            "url": "rain",
            "date_published": "2026-01-05T11:00:00+01:00",
        },
        {"id": "1", "title": "Sun", "content_text": "Peaks", "date_published": "2026-01-04T10:00:00Z"},
    ]
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Weather", "items": items}
    got = follow("http://HOST/a/feed.json", replies(feed), once=True)
    assert (got.ids, [each.text for each in got.snippets]) == (["1", "2"], ["Peaks", "<p>Rain</p>"])
    assert got.snippets[1].url.endswith("/a/rain") and got.snippets[1].time == parse_time("2026-01-05T10:00")
    assert "json+" in follow("http://HOST/", plain(text='{"items": []}'), once=True).source.health.detail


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
        assert events == [ServerEvent("message", "a\u2028b\n", "1"), ServerEvent("x", "é", "1")]


def test_an_event_stream_resumes_from_its_last_whole_event():
    server = replies("retry: 9000\nid: 1\ndata: one\n\nid: 2\ndata: tw", "id: 2\ndata: two\n\n", END)
    got = follow("sse+http://HOST", server, steps=[nothing] * 2)
    assert ([each.text for each in got.snippets], got.waits) == (["one", "two"], [9, 9])
    assert server.requests[1].headers["Last-Event-ID"] == "1"


def test_an_event_with_only_an_id_moves_the_place():
    server = replies("id: 1\ndata: one\n\nid: 2\n\n", END)
    assert len(follow("sse+http://HOST", server, steps=[nothing]).snippets) == 1
    assert server.requests[1].headers["Last-Event-ID"] == "2"


def event_streams(log, cuts):
    """Like Kafka, it replays a topic from the first event that has the time asked for, or a later one."""
    cuts = list(cuts)

    async def handle(request):
        fresh = [{"topic": topic, "partition": 0, "offset": -1} for topic in ("east", "west")]
        asked = json.loads(request.headers.get("Last-Event-ID", "null"))
        handle.asked.append(asked)
        places, started, text = {each["topic"]: each for each in asked or fresh}, set(), ""
        for number, (topic, time) in enumerate(log[: cuts.pop(0)]):
            if not asked or topic in started or time >= places[topic].get("timestamp", float("inf")):
                started.add(topic)
                places[topic] = {"topic": topic, "partition": 0, "timestamp": time + 1}
                change = {"meta": {"id": number}, "type": "edit", "title": "Sun"}
                text += f"id: {json.dumps(list(places.values()))}\ndata: {json.dumps(change)}\n\n"
        return web.Response(text=text, content_type="text/event-stream")

    handle.asked = []
    return handle


def test_wikimedia_loses_no_edit_to_a_break():
    start = NOW * 1000
    log = [
        ("east", start),
        ("east", start + 5),
        ("east", start + 5),
        ("east", start - 900),
        ("west", start + 9),
    ]
    server = event_streams(log, cuts=[2, 1, 1, 5])
    got = follow("wikimedia+http://HOST", server, steps=[nothing] * 3)
    assert (got.ids, got.source.health.gaps) == (list("01234"), 0)
    assert server.asked[1] == server.asked[2] == server.asked[3]


def test_wikimedia_resumes_from_a_released_cursor():
    places = [
        {"topic": "east", "partition": 0, "timestamp": 1001},
        {"topic": "west", "partition": 0, "offset": -1},
    ]
    server = event_streams([("east", -90_000), ("east", 1000), ("west", 2000)], cuts=[3])
    assert follow("wikimedia+http://HOST", server, cursor=released(json.dumps(places))).ids == ["1", "2"]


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


@pytest.mark.parametrize("code", [1008, 1011, 4001])
def test_a_websockets_close_code_is_shown(code):
    got = follow("ws://HOST", socket(code=code, message=b"token expired"))
    assert f"code {code} (token expired)" in got.said
    assert (got.waits[0] >= 5) == (code == 1008)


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
