import asyncio
import gzip

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from streamclust.errors import InputError
from streamclust.sources.live import backlog, open_sources
from streamclust.sources.live.base import Options
from streamclust.sources.pages.fetcher import Fetcher
from tests.sources.live.harness import follow, nothing, plain, replies

API = "json+http://HOST/?page={page}"
SECRET = "s3cret-value-0123456789"


def page(*ids):
    return {"results": [{"id": id, "text": f"story {id}"} for id in ids]}


def broken(fault):
    async def handle(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b'{"results": [{"id": "c", "text": "story c"},')
        if fault == "reset":
            request.transport.abort()
        elif fault == "stall":
            await asyncio.Event().wait()
        while fault == "endless":
            await response.write(b" " * 1_000_000)
        return response

    return handle


FAULTS = {
    "HTTP 429": plain(status=429, headers={"Retry-After": "120"}),
    "HTTP 503": plain(status=503, headers={"Retry-After": "Fri, 15 Jan 2027 08:02:00 GMT"}),
    "HTTP 500": plain(status=500),
    "broke off": broken("reset"),
    "stalled": broken("stall"),
    "cut off": broken("partial"),
    "HTML page": plain(text="<html>Sorry</html>"),
    "limit of 64 MB": broken("endless"),
    "over the limit": plain(body=gzip.compress(b" " * 65_000_000, 1), headers={"Content-Encoding": "gzip"}),
}


@pytest.mark.parametrize("named", FAULTS)
def test_a_fault_is_named_and_survived(named):
    handler = replies(page("a", "b"), FAULTS[named], page("b", "c"), page())
    got = follow(API, handler, once=True, timeout=0.5 if named == "stalled" else 30)
    assert got.ids == ["a", "b", "c"]
    assert named in got.said
    assert (got.waits == [120]) == (named in ("HTTP 429", "HTTP 503"))


def test_a_lasting_fault_backs_off_and_fails_the_source():
    got = follow(API, FAULTS["HTML page"], once=True)
    assert got.source.health.state == "failed"
    assert [2**n / 2 <= wait <= 2**n for n, wait in enumerate(got.waits)] == [True] * 4


FEED = plain(text='<rss version="2.0"><channel><item><guid>a</guid><title>Sun</title></item></channel></rss>')


@pytest.mark.parametrize(
    "fault", [plain(status=404), plain(status=403), FAULTS["HTML page"], broken("reset")]
)
def test_a_feed_that_is_down_at_first_is_tried_again_slowly(fault):
    got = follow("http://HOST/", replies(*[fault] * 14, FEED), steps=[nothing] * 14)
    assert [each.title for each in got.snippets] == ["Sun"]
    assert 450 <= got.waits[13] <= 900
    assert (got.source.health.state, len(got.notes) <= 2) == ("live", True)


@pytest.mark.parametrize("status", [400, 401, 403, 404, 410])
def test_a_refusal_does_not_end_a_source_that_has_worked(status):
    server = replies(page("a"), plain(status=status), page("b"))
    got = follow("json+http://HOST/", server, steps=[nothing] * 2)
    assert got.ids == ["a", "b"] and f"HTTP {status}" in got.said


def test_a_request_that_is_wrong_from_the_start_fails_its_source():
    got = follow("json+http://HOST/", plain(status=401), steps=[nothing])
    assert (got.source.health.state, got.waits) == ("failed", [])


def test_a_token_stays_with_its_origin(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    other = replies(page("a"))

    async def main():
        async with RawTestServer(other, host="127.0.0.1") as elsewhere:
            own = replies(plain(status=302, headers={"Location": str(elsewhere.make_url("/"))}))
            await asyncio.to_thread(follow, "json+http://HOST/#token=MY_TOKEN", own, once=True)
            assert own.requests[0].headers["Authorization"] == f"Bearer {SECRET}"

    asyncio.run(main())
    assert "Authorization" not in other.requests[0].headers


@pytest.mark.parametrize(
    "argument", ["gopher://x", "solr+ftp://x", "hn:a#b=c", "absent.jsonl", "searxng+http://127.0.0.1"]
)
def test_a_bad_argument_is_refused(argument):
    with pytest.raises(InputError):
        open_sources([argument], Options())


def test_an_overload_is_bounded_and_shows_in_the_arrival_times(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text("".join(f'{{"text": "story {n}"}}\n' for n in range(40_000)))
    lags, waiting = [], []  # the clock counts batches

    async def main():
        [source] = open_sources([str(path)], Options(once=True, now=lambda: len(lags)))
        async for batch in source.batches():
            lags.append(len(lags) - (batch.arrived or [len(lags)])[0])
            waiting.append(source.health.waiting)
            for _ in range(5):
                await asyncio.sleep(0)
        assert source.health.snippets == 40_000

    asyncio.run(main())
    assert max(waiting) <= backlog.MOST_RECORDS + backlog.BATCH_SIZE
    assert max(lags) >= backlog.MOST_RECORDS / backlog.BATCH_SIZE


@pytest.mark.parametrize(("fault", "named"), [("reset", "broke"), ("stall", "stalled"), ("endless", "64 MB")])
def test_an_event_stream_survives_a_fault(fault, named):
    events = ("id: 1\ndata: one\n\n", broken(fault), "id: 2\ndata: two\n\n", plain(status=204))
    handler = replies(*events[1:])
    first = follow("sse+http://HOST", replies(events[0]))
    timeout = 0.2 if fault == "stall" else 30
    got = follow("sse+http://HOST", handler, steps=[nothing] * 2, cursor=first.cursor, timeout=timeout)
    assert [each.text for each in got.snippets] == ["two"]
    assert [request.headers["Last-Event-ID"] for request in handler.requests] == ["1", "1", "2"]
    assert named in got.said


def test_each_truncation_is_a_gap(tmp_path):
    path = tmp_path / "lines.txt"
    path.write_text("one\n")
    got = follow(str(path), steps=[lambda: path.write_text("two\n"), lambda: path.write_text("six\n")])
    assert (len(got.ids), got.source.health.gaps) == (3, 2)


def test_a_link_to_another_origin_is_followed_without_the_token(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    other = replies(page("b"))

    async def main():
        async with RawTestServer(other, host="127.0.0.1") as elsewhere:
            own = replies({**page("a"), "more": str(elsewhere.make_url("/"))})
            return await asyncio.to_thread(
                follow,
                "json+http://HOST#token=MY_TOKEN&next=more",
                own,
                once=True,
                fetcher=Fetcher(allow_private=True),
            )

    assert asyncio.run(main()).ids == ["a", "b"]
    assert "Authorization" not in other.requests[0].headers
