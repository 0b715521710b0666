"""The routes that count topics over time."""

import asyncio

from aiohttp import web

from streamclust.core.engine import BaseEngine
from streamclust.derived.history import History
from streamclust.derived.history.digest import LIMIT, Span, count_rows, digest, topic_counts
from streamclust.derived.history.ledger import Ledger
from streamclust.derived.history.timeline import timeline
from streamclust.errors import InputError
from streamclust.server.announcer import in_turns
from streamclust.server.downloads import attachment, csv_body
from streamclust.server.guard import reply
from streamclust.server.parameters import clustering_of, count, format_of, number, numbers, period_of

_MOST_TOPICS = 1000
_MOST_EDGES = 400


class Digests:
    """Each handler copies the counts between two batches, and works on them in a thread."""

    def __init__(self, engine: BaseEngine) -> None:
        self._engine, self._history = engine, History.of(engine).keep()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/digest", self.get_digest),
            web.get("/api/counts", self.get_counts),
            web.get("/api/timeline", self.get_timeline),
        ]

    async def get_digest(self, request: web.Request) -> web.Response:
        form = format_of(request, "json", "csv", "markdown", "html")
        limit = count(request, "limit", LIMIT, _MOST_TOPICS)
        span, ledger = self._span(request), await self._ledger()

        def answer() -> web.Response:
            result = digest(ledger, span, limit)
            if form == "json":
                return reply(result.as_dict())
            body = csv_body(request, result.rows()) if form == "csv" else getattr(result, form)().encode()
            return attachment(body, f"digest-{result.since:%Y-%m-%d}", form)

        return await asyncio.to_thread(answer)

    async def get_counts(self, request: web.Request) -> web.Response:
        form, by = format_of(request, "json", "csv"), request.query.get("by", "day").lower()
        topic = number(request.query.get("cluster"), "cluster")
        span, ledger = self._span(request), await self._ledger()

        def answer() -> web.Response:
            counts = topic_counts(ledger, by, span, topic)
            if form == "json":
                return reply({"by": by, "counts": counts})
            return attachment(csv_body(request, count_rows(counts)), f"counts-by-{by}", form)

        return await asyncio.to_thread(answer)

    async def get_timeline(self, request: web.Request) -> web.Response:
        edges, among = (
            numbers(request, "edges", _MOST_EDGES) or [],
            numbers(request, "clusters", _MOST_TOPICS),
        )
        if edges != sorted(edges):
            raise InputError("The edges are not in order. Give the earliest first.")
        span, ledger = self._span(request), await self._ledger()
        since, until, now, _ = await asyncio.to_thread(span.bounds, ledger)
        if since is not None and until is None:
            until = max(now, since + 1)
        return reply(await asyncio.to_thread(timeline, ledger, since, until, edges, among))

    async def _ledger(self) -> Ledger:
        await in_turns(self._history.times.prepare())
        return self._history.ledger()

    def _span(self, request: web.Request) -> Span:
        if clustering_of(request, self._engine) is not self._engine.clustering():
            raise InputError("Only the first algorithm has a history. Leave out algorithm.")
        return Span(*period_of(request))
