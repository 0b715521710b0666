"""The routes that find snippets, clusters and words. Each reads in short steps between batches."""

import asyncio
from collections.abc import Iterable
from typing import Any

from aiohttp import web

from streamclust.core.config import Settings
from streamclust.core.engine import BaseEngine, Engine
from streamclust.core.records import Snippet
from streamclust.derived.explore import LIMIT, PER_CLUSTER, Explorer, Hit, Part, Results
from streamclust.errors import InputError
from streamclust.server import views
from streamclust.server.announcer import in_turns
from streamclust.server.guard import reply
from streamclust.server.parameters import body_of, count, list_in, period_of, text_in

MOST_RESULTS = 100
MOST_PER_CLUSTER = 20
MOST_EXAMPLES = 100
MOST_LOOKED_UP = 200


def load_kernels(algorithm: str) -> None:
    """Explore a few snippets in every way, so that no request waits for a kernel, nor the stream with it."""
    engine = Engine(Settings(algorithms=(algorithm,)))
    engine.feed([Snippet(f"Harbour ferry crossing {end}") for end in ("cancelled", "delayed", "resumes")])
    explorer = Explorer(engine, engine.clustering())
    explorer.search("ferry")
    explorer.related("ferry")
    explorer.feedback(["1"], ["2"])
    explorer.outliers()


def _limit(request: web.Request) -> int:
    return count(request, "limit", LIMIT, MOST_RESULTS)


def _query(request: web.Request) -> str:
    if not (query := request.query.get("q", "").strip()):
        raise InputError("There is nothing to look for. Give some words, as in ?q=ferry+fire.")
    return query


class Searching:
    def __init__(self, engine: BaseEngine) -> None:
        self._engine = engine
        self._explorers = {each.name: Explorer(engine, each) for each in engine.clusterings}
        self._one_copy = asyncio.Lock()
        """`outliers` works on a copy of the window's vectors."""
        for name in self._explorers:
            load_kernels(name)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/search", self.get_search),
            web.get("/api/related", self.get_related),
            web.post("/api/similar", self.post_similar),
            web.post("/api/feedback", self.post_feedback),
            web.get("/api/outliers", self.get_outliers),
            web.post("/api/lookup", self.post_lookup),
        ]

    def explorer(self, request: web.Request) -> Explorer:
        return self._explorers[self._engine.clustering(request.query.get("algorithm")).name]

    def part(self, request: web.Request) -> Part | None:
        """The snippets of the request's time range, if it has one."""
        return self.explorer(request).part(period_of(request))

    async def prepared(self, request: web.Request) -> Explorer:
        """The same, once its next read of the clusters will be short."""
        explorer = self.explorer(request)
        await in_turns(explorer.prepare())
        return explorer

    async def get_search(self, request: web.Request) -> web.Response:
        per_cluster = count(request, "per_cluster", PER_CLUSTER, MOST_PER_CLUSTER)
        return self._results(
            (await self.prepared(request)).search(
                _query(request), _limit(request), per_cluster, period_of(request)
            )
        )

    async def get_related(self, request: web.Request) -> web.Response:
        words = self.explorer(request).related(_query(request), _limit(request))
        return reply({"words": [word._asdict() for word in words]})

    async def post_similar(self, request: web.Request) -> web.Response:
        body = await body_of(request, "text", "id")
        text, id = text_in(body, "text") or None, body.get("id")
        if id is not None and type(id) not in (str, int):
            raise InputError("id is not a string. Give the id of one snippet.")
        return self._results(
            (await self.prepared(request)).similar(
                text, id=id, limit=_limit(request), period=period_of(request)
            )
        )

    async def post_feedback(self, request: web.Request) -> web.Response:
        body = await body_of(request, "like", "unlike", "q")
        like, unlike = (list_in(body, side, MOST_EXAMPLES) for side in ("like", "unlike"))
        return self._results(
            (await self.prepared(request)).feedback(
                like, unlike, text_in(body, "q"), _limit(request), period_of(request)
            )
        )

    async def get_outliers(self, request: web.Request) -> web.Response:
        async with self._one_copy:
            *_, hits = await in_turns(
                (await self.prepared(request)).outliers_in_steps(_limit(request), period_of(request))
            )
        return reply({"snippets": self._shown(hit for hit in hits or () if hit.id in self._engine.ids)})

    async def post_lookup(self, request: web.Request) -> web.Response:
        ids = dict.fromkeys(map(str, list_in(await body_of(request, "snippets"), "snippets", MOST_LOOKED_UP)))
        groups = self._engine.fold(id for id in ids if id in self._engine.ids)
        return reply({"snippets": [views.shown(self._engine, copies) for copies in groups]})

    def _results(self, results: Results) -> web.Response:
        clusters = [
            match._asdict() | {"hits": [hit._asdict() for hit in match.hits]} for match in results.clusters
        ]
        return reply({"clusters": clusters, "snippets": self._shown(results.snippets)})

    def _shown(self, hits: Iterable[Hit]) -> list[dict[str, Any]]:
        """Near-copies are folded into the best of them."""
        by_id = {hit.id: hit._asdict() for hit in hits}
        return [
            views.shown(self._engine, copies) | by_id[copies.ids[0]] for copies in self._engine.fold(by_id)
        ]
