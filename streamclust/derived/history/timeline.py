"""The counts behind a dated chart, and those of the span before."""

from collections.abc import Collection, Sequence
from math import inf
from typing import Any

import numpy as np

from streamclust.derived.history.ledger import Ledger

CHARTED = 6
MOST_COMPARED = 1000
_WILD_SHARE, _WILD_STRETCH = 200, 4
"""The earliest one in so many times is left out of a chart, if that would be so many times as wide with them."""


def extent(ledger: Ledger) -> tuple[float, float] | tuple[None, None]:
    """The times that a chart of everything should run between."""
    if (last := ledger.newest()) is None:
        return None, None
    wild = len(ledger.times) // _WILD_SHARE
    first, usual = float(ledger.times.min()), float(np.partition(ledger.times, wild)[wild])
    return usual if last - first > _WILD_STRETCH * (last - usual) > 0 else first, last


def timeline(
    ledger: Ledger,
    since: float | None,
    until: float | None,
    edges: Sequence[float] = (),
    among: Collection[int] | None = None,
) -> dict[str, Any]:
    """The largest topics of a span, or of those `among` some. A series has a count between each two `edges`.

    Only a span with both ends has one before it. Otherwise each `previous` is None.
    """
    span = -inf if since is None else since, inf if until is None else until
    counts = ledger.totals(*span)
    before = None if since is None or until is None else ledger.totals(2 * since - until, since)
    ids = (counts.keys() if among is None else counts.keys() & among) - ledger.muted - {0}
    topics: list[dict[str, Any]] = [
        {"id": id, "count": counts[id], "previous": None if before is None else before.get(id, 0)}
        for id in sorted(ids, key=lambda id: (-counts[id], id))[:MOST_COMPARED]
    ]
    places = np.searchsorted(edges, ledger.times, "right")

    def series(chosen: Any) -> list[int]:
        sums = np.bincount(places[chosen], ledger.weights[chosen], len(edges) + 1)
        return list(map(int, sums[1:-1]))

    for topic in topics[:CHARTED]:
        topic |= {"label": ledger.labels(topic["id"])[0], "series": series(ledger.topics == topic["id"])}
    first, last = extent(ledger)
    return {
        "since": since,
        "until": until,
        "first": first,
        "last": last,
        "count": sum(counts.values()),
        "previous": None if before is None else sum(before.values()),
        "series": series(slice(None)),
        "topics": topics,
        "expired": ledger.departed(*span),
        "undated": ledger.undated,
        "dates_only": first is not None and ledger.dates_only,
    }
