"""The routes that find snippets, clusters and words. Each reads in short steps between batches."""

import asyncio
from collections.abc import Iterable
from typing import Any

from aiohttp import web

from streamclust.core.engine import BaseEngine
from streamclust.core.engine.listing import Listing
from streamclust.derived.explore import LIMIT, PER_CLUSTER, Explorer, Hit, Part, Results
from streamclust.errors import InputError
from streamclust.server import pages
from streamclust.server.announcer import in_turns
from streamclust.server.guard import reply
from streamclust.server.parameters import (
    body_of,
    clustering_of,
    count,
    flag,
    list_in,
    period_of,
    query_of,
    text_in,
)

MOST_RESULTS = 10_000
MOST_PER_CLUSTER = 20
MOST_EXAMPLES = 100
MOST_LOOKED_UP = 100_000
LOOKED_UP = 200


def _limit(request: web.Request) -> int:
    return count(request, "limit", LIMIT, MOST_RESULTS)


def _query(request: web.Request) -> str:
    if not (query := query_of(request)):
        raise InputError("There is nothing to look for. Give some words, as in ?q=ferry+fire.")
    return query


def is_ranged(request: web.Request) -> bool:
    return "since" in request.query or "until" in request.query


class Searching:
    def __init__(self, engine: BaseEngine) -> None:
        self._engine = engine
        self.explorers = {each.name: Explorer(engine, each) for each in engine.clusterings}
        self._one_copy = asyncio.Lock()
        """`outliers` works on a copy of the window's vectors."""

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/snippets", self.get_snippets),
            web.get("/api/search", self.get_search),
            web.get("/api/related", self.get_related),
            web.post("/api/similar", self.post_similar),
            web.post("/api/feedback", self.post_feedback),
            web.get("/api/outliers", self.get_outliers),
            web.post("/api/lookup", self.post_lookup),
        ]

    def explorer(self, request: web.Request) -> Explorer:
        return self.explorers[clustering_of(request, self._engine).name]

    def part(self, request: web.Request) -> Part | None:
        """The snippets of the request's time range, if it has one."""
        return self.explorer(request).part(period_of(request))

    async def timed(self, request: web.Request) -> Explorer:
        """The request's explorer, once its next read of the snippets' times will be short."""
        explorer = self.explorer(request)
        await in_turns(explorer.times.prepare())
        return explorer

    async def carry_members(self, request: web.Request) -> None:
        """Make the next counts and themes short steps."""
        if (explorer := self.explorer(request)).carries_members:
            await in_turns(explorer.prepare())

    async def prepared(self, request: web.Request) -> Explorer:
        """The request's explorer, once its next search will be short."""
        explorer = await self.timed(request) if is_ranged(request) else self.explorer(request)
        await in_turns(explorer.prepare())
        return explorer

    async def get_snippets(self, request: web.Request) -> web.Response:
        engine, query = self._engine, query_of(request)
        explorer = await (self.prepared if query else self.timed)(request)
        if flag(request, "unclustered", False):
            among = Listing.of_cluster(engine, clustering_of(request, engine), None)
        else:
            among = Listing.of_window(engine)
        if part := self.part(request):
            among = among.within(part.inside)
        found = explorer.matching(query, among) if query else among.newest_first(explorer.times)
        return reply({"size": len(among)} | await pages.page(request, engine, explorer, found))

    async def get_search(self, request: web.Request) -> web.Response:
        per_cluster = count(request, "per_cluster", PER_CLUSTER, MOST_PER_CLUSTER)
        explorer = await self.prepared(request)
        return self._results(
            request, explorer.search(_query(request), _limit(request), per_cluster, period_of(request))
        )

    async def get_related(self, request: web.Request) -> web.Response:
        query, explorer = _query(request), await self.prepared(request)
        words = explorer.related(query, _limit(request))
        return reply({"words": [word._asdict() for word in words], "ignored": explorer.ignored(query)})

    async def post_similar(self, request: web.Request) -> web.Response:
        body = await body_of(request, "text", "id")
        text, id = text_in(body, "text") or None, body.get("id")
        if id is not None and type(id) not in (str, int):
            raise InputError("id is not a string. Give the id of one snippet.")
        explorer = await self.prepared(request)
        return self._results(
            request, explorer.similar(text, id=id, limit=_limit(request), period=period_of(request))
        )

    async def post_feedback(self, request: web.Request) -> web.Response:
        """A judgement holds for a snippet's near-copies too, so they are left out with it."""
        body = await body_of(request, "like", "unlike", "q")
        like, unlike = (list_in(body, side, MOST_EXAMPLES) for side in ("like", "unlike"))
        explorer, limit, judged = await self.prepared(request), _limit(request), {*map(str, like + unlike)}
        asked = limit
        while True:
            clusters, hits = explorer.feedback(like, unlike, text_in(body, "q"), asked, period_of(request))
            folds = self._engine.fold([*sorted(judged), *(hit.id for hit in hits)])
            copies = {id for fold in folds if fold.ids[0] in judged for id in fold.ids}
            kept = [hit for hit in hits if hit.id not in copies]
            if len(kept) >= limit or len(hits) < asked:
                return self._results(request, Results(clusters[:limit], kept[:limit]))
            asked *= 4

    async def get_outliers(self, request: web.Request) -> web.Response:
        async with self._one_copy:
            explorer = await self.prepared(request)
            *_, hits = await in_turns(explorer.outliers_in_steps(_limit(request), period_of(request)))
        return reply({"snippets": self._shown(request, (h for h in hits or () if h.id in self._engine.ids))})

    async def post_lookup(self, request: web.Request) -> web.Response:
        ids = dict.fromkeys(map(str, list_in(await body_of(request, "snippets"), "snippets", MOST_LOOKED_UP)))
        held = Listing.of_ids(self._engine, ids)
        return reply(await pages.page(request, self._engine, self.explorer(request), held, LOOKED_UP))

    def _results(self, request: web.Request, results: Results) -> web.Response:
        clusters = [
            match._asdict() | {"hits": [hit._asdict() for hit in match.hits]} for match in results.clusters
        ]
        return reply({"clusters": clusters, "snippets": self._shown(request, results.snippets)})

    def _shown(self, request: web.Request, hits: Iterable[Hit]) -> list[dict[str, Any]]:
        """Near-copies are folded into the best of them."""
        scores = {hit.id: hit.score for hit in hits}
        return [
            pages.placed(request, self._engine, copies) | {"score": scores[copies.ids[0]]}
            for copies in self._engine.fold(scores)
        ]
