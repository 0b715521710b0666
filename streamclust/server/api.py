"""The routes under /api."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict
from typing import Any

from aiohttp import web

from streamclust.core.engine import Clustering
from streamclust.core.engine.listing import Listing
from streamclust.core.records import Cluster
from streamclust.derived.explore import Part
from streamclust.derived.themes import Theme, Themer, as_data
from streamclust.derived.trends import Trends
from streamclust.errors import InputError
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.lag import milliseconds
from streamclust.server import bodies, downloads, pages, views
from streamclust.server.announcer import Announcer, in_turns
from streamclust.server.digests import Digests
from streamclust.server.editing import Editing
from streamclust.server.gathering import Gathering
from streamclust.server.guard import reply, write_in_parts
from streamclust.server.hub import Hub
from streamclust.server.inbox import Inbox
from streamclust.server.matching import matching_clusters, matching_members
from streamclust.server.narrowing import narrowed, outline, theme_of
from streamclust.server.parameters import cluster_id_of, clustering_of, flag, number, period_of, query_of
from streamclust.server.searching import Searching, is_ranged
from streamclust.server.uploads import UnclearFields
from streamclust.sources.fields import FieldNames
from streamclust.sources.live.base import Health

_PARSED_ON_THE_LOOP = 500_000
_RATE_SECONDS = 5
_LAG_SECONDS = 120


class Api:
    """Handlers run on the consumer's loop, and so between two batches."""

    def __init__(self, consumer: Consumer, announcer: Announcer, health: Sequence[Health]) -> None:
        self.consumer, self.announcer, self.health = consumer, announcer, health
        self.inbox, self.hub = Inbox(consumer), Hub()
        self.clients = 0
        self._posted = False
        self._engine, self._trends = consumer.engine, announcer.watcher.trends
        self._searching = Searching(self._engine)
        self._themers = {
            each.name: Themer(self._engine, each, self._searching.explorers[each.name].members_of)
            for each in self._engine.clusterings
        }
        self.gathering = Gathering(self._engine, self._trends, self._searching.explorer)
        self._counts: deque[tuple[float, int]] = deque([(time.monotonic(), 0)], _RATE_SECONDS)
        self._lags: deque[float] = deque(maxlen=_LAG_SECONDS)
        announcer.listeners.append(self.hub.publish)
        self._alerted = self._engine.alerts.last_id
        consumer.subscribers.append(self._send_alerts)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/api/snippets", self.post_snippets),
            web.post("/api/files", self.post_file),
            web.get("/api/clusters", self.get_clusters),
            web.get("/api/clusters/{id}", self.get_cluster),
            web.get("/api/themes", self.get_themes),
            web.get("/api/alerts", self.get_alerts),
            web.get("/api/export", self.get_export),
            web.get("/api/events", self.get_events, allow_head=False),
            *Editing(self.consumer, self.announcer, self.hub).routes(),
            *self._searching.routes(),
            *self.gathering.routes(),
            *Digests(self._engine).routes(),
        ]

    async def measure(self) -> None:
        """Note each second's throughput and lag."""
        lag = self.consumer.lag
        while True:
            earlier = lag.copy()
            await asyncio.sleep(1)
            self._counts.append((time.monotonic(), lag.count))
            self._lags.append(milliseconds(*lag.percentiles(99, since=earlier)))

    async def post_snippets(self, request: web.Request) -> web.Response:
        body, arrived = await request.read(), self.consumer.clock.now()
        if len(body) < _PARSED_ON_THE_LOOP:
            batch = bodies.read_post(body, request.content_type)
        else:
            batch = await asyncio.to_thread(bodies.read_post, body, request.content_type)
        if any(snippet.vector for snippet in batch.snippets):
            # Refused in the consumer, they would end the run.
            self._engine.take_vectors(batch.snippets)
        self._posted = True
        given = await self.inbox.add(batch, arrived)
        assignments = [{"id": id, "cluster_id": cluster, "status": status} for id, cluster, status in given]
        return reply({"assignments": assignments, "rejected": [each._asdict() for each in batch.rejected]})

    async def post_file(self, request: web.Request) -> web.Response:
        name = request.query.get("name", "")[:200] or "The file"
        wanted = FieldNames(*(request.query.get(f"{role}_field") or None for role in FieldNames._fields))
        encoding = request.query.get("encoding") or self.inbox.encoding
        try:
            batch = await asyncio.to_thread(
                bodies.read_file, await request.read(), name, wanted, encoding, self.inbox.fields
            )
        except UnclearFields as error:
            return reply({"error": str(error), "fields": error.fields}, 400)
        given = await self.inbox.add(batch, self.consumer.clock.now())
        notes = [*batch.notes, *(f"Rejected {place}: {reason}" for place, reason in batch.rejected[:10])]
        if expired := sum(assignment.status == "expired" for assignment in given):
            notes.append(
                f"Too old for the window: {expired:,} of its snippets. To keep them, set a longer one."
            )
        rejected = len(batch.rejected)
        return reply({"read": len(batch.snippets) + rejected, "rejected": rejected, "notes": notes})

    async def get_clusters(self, request: web.Request) -> web.Response:
        query, members = request.query, flag(request, "members", True)
        limit, muted = number(query.get("limit"), "limit"), flag(request, "muted", False)
        clustering = clustering_of(request, self._engine)
        await self._searching.carry_members(request)
        theme_id = number(query.get("theme"), "theme")
        theme = None if theme_id is None else theme_of(await self._themes(clustering), theme_id)
        if is_ranged(request):
            await self._searching.timed(request)
        if members:
            await self.announcer.draw_level()
        elif not query.keys() & {"q", "trending", "muted", "theme"}:
            await in_turns(clustering.prepare(limit))
        found = await self._trending(clustering) if flag(request, "trending", False) else None
        if q := query_of(request):
            kept = None if found is None else {cluster.id for cluster in found}
            found = await matching_clusters(
                clustering, await self._searching.prepared(request), q, muted, period_of(request), limit
            )
            found = [cluster for cluster in found if kept is None or cluster.id in kept]
        part, count = self._searching.part(request), {}
        if part or theme is not None:
            found, count["cluster_count"] = narrowed(clustering, found, theme, part, muted, limit)
        report = await self._report(
            request, limit=limit, members=members, muted=muted, found=found, part=part
        )
        body = b"".join(await in_turns(downloads.json_parts(report | count)))
        return web.Response(body=body, content_type="application/json")

    async def _trending(self, clustering: Clustering) -> list[Cluster]:
        """From the poll for events, since judging every cluster in one go would stall the stream."""
        if clustering is not self._engine.clustering():
            raise InputError(
                "Only the first algorithm's trends are followed. Leave out algorithm or trending."
            )
        if not self.announcer.audience:
            await self.announcer.catch_up()
        return self.announcer.watcher.trending()

    async def _report(
        self, request: web.Request, *, members: bool, part: Part | None = None, **choice: Any
    ) -> dict[str, Any]:
        """All is of one moment, but for the histories and samples. With `members`, call `draw_level` first."""
        clustering, start = clustering_of(request, self._engine), self.consumer.clock.now()
        counts = self._searching.explorer(request).counts
        report = views.overview(clustering, members=members, counts=counts, **choice) | self.consumer.timings(
            start
        )
        report["range"] = part.counts() if part else None
        if part and members:
            report["unclustered"] = part.keep(report["unclustered"])
        themes = self._themes(clustering) if flag(request, "themes", members) else None
        if members:  # A client may apply events to these, so they must be as of `last_event_id`.
            self.announcer.poll_members()
        since, count = self._counts[0]
        report |= {
            "rate": round((self.consumer.lag.count - count) / max(time.monotonic() - since, 1), 1),
            "recent_p99_ms": list(self._lags),
            "streaming": self._posted or any(health.state != "done" for health in self.health),
            "sources": [asdict(health) for health in self.health],
            "last_event_id": self.hub.last_id,
        }
        trends = await self._prepared_trends(clustering)
        views.expect_samples(clustering, report["clusters"])
        summaries = (
            views.summary(clustering, self._engine, trends, c, members, part) for c in report["clusters"]
        )
        with trends.held():
            report["clusters"] = await in_turns(summaries)
        return report | {"themes": as_data(await themes)} if themes else report

    async def _prepared_trends(self, clustering: Clustering) -> Trends:
        trends = self._trends if clustering is self._engine.clustering() else Trends(clustering)
        await in_turns(trends.prepare())
        return trends

    def _themes(self, clustering: Clustering) -> Awaitable[list[Theme]]:
        """Those of this moment. They are worked out in a thread, while the stream goes on."""
        return asyncio.get_running_loop().run_in_executor(None, self._themers[clustering.name].later())

    async def get_themes(self, request: web.Request) -> web.Response:
        clustering = clustering_of(request, self._engine)
        await self._searching.carry_members(request)
        leading, themes = number(request.query.get("leading"), "leading"), await self._themes(clustering)
        return reply({"themes": outline(clustering, themes, self._searching.part(request), leading)})

    def _send_alerts(self, _: object) -> None:
        if alerts := self._engine.alerts.after(self._alerted):
            self._alerted = alerts[-1].id
            self.hub.send([{"type": "alert"} | alert.as_dict() for alert in alerts])

    async def get_alerts(self, request: web.Request) -> web.Response:
        after, limit = (number(request.query.get(name), name) for name in ("after", "limit"))
        alerts = self._engine.alerts.after(after or 0)
        alerts = alerts[:limit] if after is not None else alerts[::-1][:limit][::-1]
        return reply(
            {"alerts": [alert.as_dict() for alert in alerts], "last_id": self._engine.alerts.last_id}
        )

    async def get_cluster(self, request: web.Request) -> web.Response:
        engine, clustering = self._engine, clustering_of(request, self._engine)
        cluster_id, q = cluster_id_of(request), query_of(request)
        trends = await self._prepared_trends(clustering)
        explorer = await (self._searching.prepared if q else self._searching.timed)(request)
        cluster = views.find_cluster(clustering, cluster_id)
        members = Listing.of_cluster(engine, clustering, cluster_id)
        if part := self._searching.part(request):
            cluster, members = part.narrowed(cluster), members.within(part.inside)
        found = matching_members(cluster.label, members, explorer, q) if q else None
        listed = members.newest_first(explorer.times) if found is None else found
        with trends.held():
            head = views.summary(clustering, engine, trends, cluster, False, part)
        return reply(head | await pages.page(request, engine, explorer, listed))

    async def get_export(self, request: web.Request) -> web.Response:
        form, table = downloads.wanted(request)
        clustering = clustering_of(request, self._engine)
        await self._searching.carry_members(request)
        if form == "json":
            await self.announcer.draw_level()
            write = downloads.with_snippets(self._engine)
            found = clustering.clusters() + clustering.clusters(muted=True)
            body = await asyncio.to_thread(write, await self._report(request, members=True, found=found))
        else:
            if form == "xlsx" or table == "topics":
                await in_turns(clustering.prepare())
            themer = self._themers[clustering.name]
            body = await asyncio.to_thread(downloads.tables(request, self._engine, clustering, themer))
        return downloads.attachment(body, "topics" if table == "topics" else "clusters", form)

    async def get_events(self, request: web.Request) -> web.StreamResponse:
        spelled = request.headers.get("Last-Event-ID") or request.query.get("after")
        if not self.announcer.audience:
            await self.announcer.catch_up()
        try:
            after = int(spelled) if spelled else self.hub.last_id
        except ValueError:
            after = 0  # which gets `resync`, as any unknown id does
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
        )
        self.announcer.audience += 1
        self.announcer.changed()
        self.clients += 1
        try:
            with suppress(ConnectionError):
                await response.prepare(request)
                async with aclosing(self.hub.follow(after)) as chunks:
                    async for chunk in chunks:
                        await write_in_parts(response, chunk)
        finally:
            self.announcer.audience -= 1
            self.clients -= 1
        return response
