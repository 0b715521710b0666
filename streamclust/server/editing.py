"""The routes that correct clusters, take corrections back and delete snippets."""

from typing import Any

import orjson
from aiohttp import web

from streamclust.core.engine import Clustering
from streamclust.core.engine.bisection import bisect
from streamclust.core.engine.edits import possible_edits
from streamclust.core.records import Cluster, Edit
from streamclust.errors import InputError, NotFound
from streamclust.runtime.consumer import Consumer
from streamclust.server import views
from streamclust.server.announcer import Announcer
from streamclust.server.guard import reply
from streamclust.server.hub import Hub
from streamclust.server.inbox import Stopping
from streamclust.server.parameters import (
    body_of,
    cluster_id_of,
    clustering_of,
    flag,
    list_in,
    number,
)

MOST_DELETED = 100_000
_EDIT_BODIES = {
    "rename": '{"label": "Ferries"}',
    "merge": '{"other": 7}',
    "split": '{"snippets": ["4", "9"]}, or nothing',
    "move": '{"snippets": ["4", "9"]}',
    "mute": "nothing",
    "unmute": "nothing",
}


def _edit_of(action: Any, cluster_id: int, body: bytes) -> Edit:
    try:
        given = orjson.loads(body or b"{}")
    except orjson.JSONDecodeError:
        given = None
    match action, given:
        case "rename", {"label": str(label)}:
            return Edit(action, cluster_id, label=label)
        case "merge", {"other": int(other)} if type(other) is int:
            return Edit(action, cluster_id, other)
        case "split" | "move", {"snippets": list(ids)} if all(type(id) in (str, int) for id in ids):
            return Edit(action, cluster_id, snippets=tuple(dict.fromkeys(map(str, ids))))
        case "split" | "mute" | "unmute", dict() if not given:
            return Edit(action, cluster_id)
    raise InputError(f"The body is not what {action} takes. Send {_EDIT_BODIES[action]}.")


def _smaller_half(clustering: Clustering, cluster: Cluster) -> tuple[str, ...]:
    if cluster.size == 2:
        raise InputError("Splitting a pair would leave no cluster. To part the two, split off or move one.")
    if not 0 < len(half := bisect(clustering, cluster)) < cluster.size:
        raise InputError("This cluster's snippets are all alike. Name those to split off.")
    return half


class Editing:
    def __init__(self, consumer: Consumer, announcer: Announcer, hub: Hub) -> None:
        self._consumer, self._announcer, self._hub, self._engine = consumer, announcer, hub, consumer.engine

    def routes(self) -> list[web.RouteDef]:
        return [
            web.delete("/api/snippets/{id:.+}", self.delete_snippet),
            web.post("/api/delete", self.post_delete),
            *(web.post(f"/api/clusters/{{id}}/{action}", self.post_edit) for action in _EDIT_BODIES),
            web.get("/api/edits", self.get_edits),
            web.post("/api/undo", self.post_undo),
        ]

    async def get_edits(self, request: web.Request) -> web.Response:
        clustering = clustering_of(request, self._engine)
        undoable = [{"number": step.number, "action": step.action} for step in clustering.edits.steps[::-1]]
        return reply({"possible": possible_edits(clustering), "undoable": undoable})

    async def post_edit(self, request: web.Request) -> web.Response:
        cluster_id, clustering = cluster_id_of(request), clustering_of(request, self._engine)
        edit = _edit_of(request.path.rpartition("/")[2], cluster_id, await request.read())
        async with self._consumer.editing:
            return self._edit(request, clustering, cluster_id, edit)

    def _edit(
        self, request: web.Request, clustering: Clustering, cluster_id: int, edit: Edit
    ) -> web.Response:
        cluster, skipping = views.find_cluster(clustering, cluster_id), flag(request, "skip_gone", False)
        if edit.action == "split" and not edit.snippets and "split" in possible_edits(clustering):
            edit = edit._replace(snippets=_smaller_half(clustering, cluster))
        elif skipping and edit.snippets:
            clustering.expect(edit.snippets)
            there = set(cluster.members) if edit.action == "split" else self._engine.ids
            edit = edit._replace(snippets=tuple(id for id in edit.snippets if id in there))
            if not edit.snippets:
                raise NotFound("These snippets have all expired or moved. Choose others.")
        answer = {"cluster_id": self._apply(edit._replace(algorithm=clustering.name))}
        return reply(
            answer | {"snippets": edit.snippets, "size_before": cluster.size} if skipping else answer
        )

    async def post_undo(self, request: web.Request) -> web.Response:
        clustering, meant = (
            clustering_of(request, self._engine),
            number(request.query.get("number"), "number"),
        )
        async with self._consumer.editing:
            latest = next(reversed(clustering.edits.steps), None)
            if latest and meant not in (None, latest.number):
                raise InputError(
                    f"That edit is no longer the latest. Undoing now takes back a {latest.action}."
                )
            cluster_id = self._apply(Edit("undo", algorithm=clustering.name))
        assert latest and cluster_id
        listed = clustering.label(cluster_id) is not None
        return reply({"cluster_id": cluster_id if listed else None, "undone": latest.action})

    async def delete_snippet(self, request: web.Request) -> web.Response:
        id = request.match_info["id"]
        await self._delete((id,))
        return reply({"deleted": id})

    async def post_delete(self, request: web.Request) -> web.Response:
        body = await body_of(request, "snippets")
        if "snippets" not in body:
            raise InputError('The body names no snippets. Send {"snippets": ["4", "9"]}.')
        ids = tuple(dict.fromkeys(map(str, list_in(body, "snippets", MOST_DELETED))))
        return reply({"deleted": await self._delete(ids, skip_gone=flag(request, "skip_gone", False))})

    async def _delete(self, ids: tuple[str, ...], *, skip_gone: bool = False) -> tuple[str, ...]:
        """Return those that were deleted."""

        def delete() -> None:
            nonlocal ids
            self._require_running()
            if skip_gone:
                self._engine.clustering().expect(ids)
                remembered = self._engine.remembered([id for id in ids if id not in self._engine.ids])
                ids = tuple(id for id in ids if id in self._engine.ids or id in remembered)
            self._announcer.finish_poll()
            self._engine.edit(Edit("delete", snippets=ids))
            self._announcer.changed()
            self._hub.forget()  # Their labels may be in the deleted words.

        async with self._consumer.editing:
            self._require_running()
            await self._consumer.delete(delete)
        if self._announcer.audience:  # Trending clusters are listed with the labels of the latest poll.
            await self._announcer.catch_up()
        return ids

    def _apply(self, edit: Edit) -> int | None:
        self._require_running()
        cluster_id = self._consumer.edit(edit)
        self._announcer.changed()
        return cluster_id

    def _require_running(self) -> None:
        if self._consumer.stopped:
            raise Stopping
