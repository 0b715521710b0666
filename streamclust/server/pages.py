"""Lists of snippets, a page at a time. A client can get the ids of the rest, so that arrivals shift no later page."""

from itertools import chain
from typing import Any

from aiohttp import web

from streamclust.core.engine import BaseEngine
from streamclust.core.engine.listing import Listing
from streamclust.core.records import Copies
from streamclust.derived.explore import Explorer
from streamclust.server import views
from streamclust.server.announcer import in_turns
from streamclust.server.parameters import clustering_of, flag, number, query_of

PAGE = 50


def placed(request: web.Request, engine: BaseEngine, copies: Copies) -> dict[str, Any]:
    """A snippet as it is shown, with its best cluster."""
    clustering = clustering_of(request, engine)
    id = clustering.cluster_of(copies.ids[0])
    return views.shown(engine, copies) | {"cluster_id": id, "cluster_label": id and clustering.label(id)}


async def page(
    request: web.Request, engine: BaseEngine, explorer: Explorer, listing: Listing, size: int = PAGE
) -> dict[str, Any]:
    """`count` is the number of snippets, and `total` that with near-copies folded."""
    start, limit = (number(request.query.get(name), name) for name in ("offset", "limit"))
    end, query = (start or 0) + (size if limit is None else limit), query_of(request)
    groups = listing.grouped(flag(request, "fold", True))
    shown = groups.page(start or 0, end)
    found = {
        "count": len(listing),
        "total": len(groups),
        "snippets": [placed(request, engine, copies) for copies in shown],
        "marks": explorer.spellings(query, [copies.ids[0] for copies in shown]) if query else [],
    }
    if not flag(request, "rest", False):
        return found
    return found | {"rest": list(chain.from_iterable(await in_turns(groups.ids_in_steps(end))))}
