"""Runs live sources against servers on 127.0.0.1, without waiting."""

import asyncio
from contextlib import aclosing
from types import SimpleNamespace

import msgpack
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from streamclust.sources.live import open_sources
from streamclust.sources.live.base import Options

NOW = 1_800_000_000


class Finished(BaseException):
    """Ends a source that would wait for ever."""


def follow(argument, handler=None, *, steps=(), cursor=None, **options):
    """Each wait of the source runs the next step instead. Without `once`, it ends when they run out."""
    got = SimpleNamespace(snippets=[], notes=[], rejected=[], waits=[], cursor=cursor)
    steps = list(steps)

    async def sleep(seconds):
        got.waits.append(seconds)
        if steps:
            steps.pop(0)()
        elif not options.get("once"):
            raise Finished

    async def main():
        async with RawTestServer(handler or replies(), host="127.0.0.1") as server:
            text = argument.replace("HOST", f"127.0.0.1:{server.port}")
            [got.source] = open_sources([text], Options(sleep=sleep, wall=lambda: NOW, **options))
            try:
                async with asyncio.timeout(60), aclosing(got.source.batches(cursor)) as batches:
                    async for batch in batches:
                        got.snippets += batch.snippets
                        got.notes += batch.notes
                        got.rejected += batch.rejected
                        got.cursor = msgpack.unpackb(msgpack.packb(batch.cursor))
            except Finished:
                pass

    asyncio.run(main())
    got.ids = [snippet.id.partition(":")[2] for snippet in got.snippets]
    got.said = "\n".join(got.notes)
    return got


def replies(*answers):
    """A handler that gives each answer in turn: a handler, an event stream's text, or a JSON value."""
    answers = list(answers)

    async def handle(request):
        handle.requests.append(request)
        answer = answers.pop(0)
        if isinstance(answer, str):
            return web.Response(text=answer, content_type="text/event-stream")
        return await answer(request) if callable(answer) else web.json_response(answer)

    handle.requests = []
    return handle


def plain(**response):
    async def handle(_):
        return web.Response(**response)

    return handle


def released(position):
    """A cursor as the first release saved it."""
    return {"position": position, "count": 1, "seen": b"", "tag": "source-0123456789:"}


def nothing():
    """A step that only lets the source go on."""
