"""What readers have a shard look up. These run on the workers, and change nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from streamclust.core.engine.picking import lowest
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.online.predicting import nearest
from streamclust.core.records import Snippet, SnippetValues
from streamclust.runtime.scale.arrays import oldest_first
from streamclust.runtime.scale.shard import Shard


def ids_of(shard: Shard, slots: Array) -> list[str]:
    return shard.engine.window.ids_of(slots.tolist())


def slots_of(shard: Shard, ids: list[str] | None) -> dict[str, int]:
    """Of those that it has, or with None of all."""
    slots = shard.engine.window.slots
    return dict(slots) if ids is None else {id: slots[id] for id in ids if id in slots}


def snippets_of(shard: Shard, slots: Array) -> list[SnippetValues]:
    return [snippet[:] for snippet in shard.engine.window.recall(slots.tolist())]


def candidates(
    shard: Shard, groups: Array, quotas: Array, key: Callable[[Array], Array]
) -> tuple[Array, Array, Array]:
    """As `Clustering.candidates`. `groups` has a place in `quotas` for each row, or -1."""
    rows, orders = shard.reporter.rows, shard.reporter.orders
    slots = np.flatnonzero(groups[rows] >= 0)
    slots = slots[lowest(groups[rows[slots]], key(orders[slots]), quotas)]
    return slots, groups[rows[slots]], orders[slots]


def embedded(shard: Shard, values: SnippetValues) -> Snippet:
    return shard.engine.embedded(values)


def nearest_row(shard: Shard, snippet: Snippet) -> int:
    """By the least fit for a topic, which is below that for the shard's own clusters."""
    topics, pipeline = shard.engine.hybrid.topics, shard.engine.pipeline
    totals = topics.totals.copy()
    totals["strictness"] = shard.post.settings.granularity**0.5
    return nearest(topics._replace(totals=totals), pipeline.probe(snippet), 1)


def on_engine(
    shard: Shard, function: Callable[..., Any], columns: Sequence[Array], arguments: Sequence[Any]
) -> Any:
    return function(shard.engine, *columns, *arguments)


def on_rows(shard: Shard, homes: Array, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """`homes` has a topic's id for each row."""
    window, slots = shard.engine.window, oldest_first(shard.reporter.orders)
    snippets = ((window.ids[slot], window.snippet(slot)) for slot in slots.tolist())
    return function(shard.post.number, snippets, homes[shard.reporter.rows[slots]].tolist(), *arguments)


def check_invariants(shard: Shard) -> None:
    shard.engine.check_invariants()
    assert np.flatnonzero(shard.reporter.orders).tolist() == sorted(shard.engine.window.slots.values())
    assert shard.reporter.rows[NONE] == NONE
