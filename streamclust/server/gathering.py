"""The routes for subtopics and Scatter/Gather. A client holds its own views, and names their members."""

import asyncio
import pickle
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
from aiohttp import web

from streamclust.core.batch import require_known
from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.core.engine import BaseEngine
from streamclust.core.engine.clustering import no_such_cluster
from streamclust.core.records import Cluster
from streamclust.derived.explore import Explorer, Selection
from streamclust.derived.trends import Trends
from streamclust.errors import InputError, NotFound
from streamclust.server import views
from streamclust.server.guard import reply
from streamclust.server.parameters import (
    MOST_CHARACTERS,
    body_of,
    cluster_id_of,
    clustering_of,
    list_in,
    period_of,
)
from streamclust.server.pool import Pool

MOST_SNIPPETS = 50_000
MOST_CLUSTERS = 200
_MOST_WAITING = 8
_SLICE = 250

T = TypeVar("T")


def cluster_parts(
    parts: list[bytes], method: str | None, labels: list[str], ancestors: list[str]
) -> tuple[list[Cluster], tuple[str, ...]]:
    """Runs in the pool, on the pickled slices of one selection."""
    selections: list[Selection] = [pickle.loads(part) for part in parts]
    snippets = {id: snippet for each in selections for id, snippet in each.snippets.items()}
    settings = selections[0].settings
    settings = replace(settings, banned_labels=(*settings.banned_labels, *ancestors))
    view = Selection(snippets, settings).cluster(method, labels)
    return view.clusters, view.unclustered


async def _slices(values: list[T]) -> AsyncIterator[list[T]]:
    for start in range(0, len(values), _SLICE):
        await asyncio.sleep(0)
        yield values[start : start + _SLICE]


def _check_count(count: int) -> None:
    if count > MOST_SNIPPETS:
        raise InputError(f"That is {count:,} snippets, and the limit is {MOST_SNIPPETS:,}. Pick fewer.")


class Gathering:
    """Snippets are copied in slices while the stream goes on. Those that leave it meanwhile are left out."""

    def __init__(
        self, engine: BaseEngine, trends: Trends, explorer: Callable[[web.Request], Explorer]
    ) -> None:
        self._engine, self._trends, self._explorer = engine, trends, explorer
        self.pool = Pool(1, _MOST_WAITING)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/clusters/{id}/subtopics", self.get_subtopics),
            web.post("/api/gather", self.post_gather),
        ]

    async def get_subtopics(self, request: web.Request) -> web.Response:
        return await self._gather(request, [cluster_id_of(request)], [], [], [])

    async def post_gather(self, request: web.Request) -> web.Response:
        body = await body_of(request, "clusters", "snippets", "labels", "ancestors")
        clusters, snippets = (
            list_in(body, "clusters", MOST_CLUSTERS, (int,)),
            list_in(body, "snippets", MOST_SNIPPETS),
        )
        labels, ancestors = (list_in(body, name, MOST_CLUSTERS, (str,)) for name in ("labels", "ancestors"))
        if not clusters and not snippets:
            raise InputError('Nothing was picked. Send {"clusters": [3, 7]} or {"snippets": ["4", "9"]}.')
        if sum(map(len, labels + ancestors)) > MOST_CHARACTERS:
            raise InputError(f"The labels are over {MOST_CHARACTERS:,} characters. Send fewer.")
        return await self._gather(request, clusters, snippets, labels, ancestors)

    async def _gather(
        self,
        request: web.Request,
        cluster_ids: list[int],
        snippet_ids: list[str | int],
        labels: list[str],
        ancestors: list[str],
    ) -> web.Response:
        if method := request.query.get("method") or None:
            require_known(method)
        clustering = clustering_of(request, self._engine)
        by_order: dict[int, str] = {}
        part = self._explorer(request).part(period_of(request))
        for id in dict.fromkeys(cluster_ids):
            if (label := clustering.label(id)) is None:
                raise no_such_cluster(id)
            labels.append(label)
            page = clustering.members(id, MOST_SNIPPETS, within=part.inside if part else None)
            by_order.update(zip(page.orders, page.ids, strict=True))
            _check_count(max(page.total, len(by_order)))
        async for ids in _slices(snippet_ids):
            clustering.expect(map(str, ids))
            held = [id for id in map(str, ids) if id in self._engine.ids]
            by_order.update(zip(self._engine.orders(held), held, strict=True))
        parts = await self._copy(self._explorer(request), by_order)
        clusters, unclustered = await self.pool.run(partial(cluster_parts, parts, method, labels, ancestors))
        summaries = []
        clustering.expect(id for cluster in clusters for id in cluster.members)
        views.expect_samples(clustering, clusters)
        with self._trends.held():
            for cluster in clusters:
                history = self._trends.history_of(cluster.members)
                summaries.append(
                    cluster._asdict() | history | {"sample": views.sample(self._engine, cluster)}
                )
                await asyncio.sleep(0)
        return reply({"clusters": summaries, "unclustered": unclustered})

    async def _copy(self, explorer: Explorer, by_order: dict[int, str]) -> list[bytes]:
        if not by_order:
            raise NotFound("None of these snippets is in the window. They may have expired.")
        _check_count(len(by_order))
        parts, size = [], 0
        async for orders in _slices(np.sort(np.fromiter(by_order, np.int64)).tolist()):
            self._engine.clustering().expect(map(by_order.__getitem__, orders))
            held = [id for id in map(by_order.__getitem__, orders) if id in self._engine.ids]
            parts.append(pickle.dumps(explorer.selection(held)))
            if (size := size + len(parts[-1])) > MAX_DOCUMENT_BYTES:
                raise InputError(
                    f"These snippets are over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. Pick fewer."
                )
        return parts
