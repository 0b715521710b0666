"""Lists of snippets, a page at a time. A client can get the ids of the rest, so that arrivals shift no later page."""

from collections.abc import Sequence
from typing import Any

from aiohttp import web

from streamclust.core.engine import BaseEngine
from streamclust.core.records import Copies
from streamclust.derived.explore import Explorer
from streamclust.server import views
from streamclust.server.parameters import flag, number

PAGE = 50


def placed(request: web.Request, engine: BaseEngine, copies: Copies) -> dict[str, Any]:
    """A snippet as it is shown, with its best cluster."""
    clustering = engine.clustering(request.query.get("algorithm"))
    id = clustering.cluster_of(copies.ids[0])
    return views.shown(engine, copies) | {"cluster_id": id, "cluster_label": id and clustering.label(id)}


def page(
    request: web.Request, engine: BaseEngine, explorer: Explorer, ids: Sequence[str], size: int = PAGE
) -> dict[str, Any]:
    """`count` is the number of snippets, and `total` that with near-copies folded."""
    start, limit = (number(request.query.get(name), name) for name in ("offset", "limit"))
    end, query = (start or 0) + (size if limit is None else limit), request.query.get("q", "").strip()
    groups = engine.fold(ids) if flag(request, "fold", True) else [Copies((id,), ()) for id in ids]
    shown = groups[start:end]
    found = {
        "count": len(ids),
        "total": len(groups),
        "snippets": [placed(request, engine, copies) for copies in shown],
        "marks": explorer.spellings(query, [copies.ids[0] for copies in shown]) if query else [],
    }
    return (
        found | {"rest": [copies.ids for copies in groups[end:]]} if flag(request, "rest", False) else found
    )
