"""The clusters as plain data for a page. These need only an engine."""

import csv
import io
from datetime import UTC, datetime
from typing import Any

from streamclust.engine import Clustering, Engine
from streamclust.engine.edits import no_such_cluster
from streamclust.engine.trends import Trends
from streamclust.records import Cluster, Copies, Event, Snippet
from streamclust.sources.spreadsheet import inert
from streamclust.text.markup import plain

_SAMPLE_LENGTH = 300


def find_cluster(clustering: Clustering, cluster_id: int) -> Cluster:
    if cluster := clustering.cluster(cluster_id):
        return cluster
    raise no_such_cluster(cluster_id)


def overview(
    clustering: Clustering,
    engine: Engine,
    *,
    limit: int | None = None,
    members: bool = True,
    muted: bool = False,
    found: list[Cluster] | None = None,
    trends: Trends | None = None,
) -> dict[str, Any]:
    """The report, with each cluster's sample and history. It lists `found`, or the `muted` ones, if asked.

    `cluster_count` is how many there are before `limit`. Keep `trends` between calls to reuse its work.
    """
    report: dict[str, Any] = (
        clustering.report() if members else {"algorithm": clustering.name, "counts": clustering.counts()}
    )
    clusters = clustering.clusters(None if muted else limit, muted=muted) if found is None else found
    trends = trends or Trends(clustering)
    report["clusters"] = [_summary(clustering, engine, trends, c, members) for c in clusters[:limit]]
    return report | {"cluster_count": len(clusters if muted or found is not None else clustering)}


def detail(
    clustering: Clustering,
    engine: Engine,
    cluster: Cluster,
    *,
    offset: int = 0,
    limit: int | None = None,
    found: list[str] | None = None,
    trends: Trends | None = None,
) -> dict[str, Any]:
    """One cluster with a page of the `found` snippets, or of all, newest first.

    `total` counts them with near-copies folded.
    """
    if found is None:
        found = sorted(cluster.members, key=lambda id: engine.snippet(id).time or 0)[::-1]
    groups = engine.fold(found)
    summary = _summary(clustering, engine, trends or Trends(clustering), cluster, members=False)
    return summary | {"total": len(groups), "snippets": [shown(engine, g) for g in groups[offset:][:limit]]}


def as_csv(snippets: list[tuple[str, Snippet]], homes: list[int | None], labels: dict[int, str]) -> str:
    """A row for each snippet. Takes copies of the engine's lists, so that it can run on another thread."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("id", "title", "text", "url", "time", "cluster_id", "cluster_label"))
    for (id, snippet), home in zip(snippets, homes, strict=True):
        time = "" if snippet.time is None else datetime.fromtimestamp(snippet.time, UTC).isoformat()
        cluster = (home, inert(labels[home])) if home in labels else ("", "")
        writer.writerow((*map(inert, (id, snippet.title, snippet.text, snippet.url or "")), time, *cluster))
    return text.getvalue()


def _summary(
    clustering: Clustering, engine: Engine, trends: Trends, cluster: Cluster, members: bool
) -> dict[str, Any]:
    summary = cluster._asdict()
    if not members:
        del summary["members"]
    return (
        summary
        | trends.history(cluster)
        | {"sample": sample(engine, cluster), "muted": cluster.id in clustering.muted}
    )


def sample(engine: Engine, cluster: Cluster | Event) -> str:
    """A typical snippet as one line. It is empty if they have all left since the cluster was read."""
    held = (id for id in cluster.typical if id in engine.window.slots)
    return next(map(engine.display, held), "")[:_SAMPLE_LENGTH]


def shown(engine: Engine, copies: Copies) -> dict[str, Any]:
    snippet = engine.snippet(copies.ids[0])
    return {
        "id": copies.ids[0],
        "ids": copies.ids,
        "title": " ".join(plain(snippet.title).split()),
        "text": " ".join(plain(snippet.text).split()),
        "url": snippet.url,
        "time": snippet.time,
        "copies": len(copies.ids),
        "domains": copies.domains,
    }
