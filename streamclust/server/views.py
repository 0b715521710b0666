"""The clusters as plain data for a page. These need only an engine."""

import csv
import io
from datetime import UTC, datetime
from typing import Any

from streamclust.engine import Clustering, Engine
from streamclust.engine.edits import no_such_cluster
from streamclust.engine.trends import Trends
from streamclust.records import Cluster, Copies, Snippet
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
    q: str = "",
    trends: Trends | None = None,
) -> dict[str, Any]:
    """The report, with each cluster's sample and history. `muted` lists the muted clusters instead.

    `cluster_count` is how many there are before `limit`. Keep `trends` between calls to reuse its work.
    """
    report: dict[str, Any] = (
        clustering.report() if members else {"algorithm": clustering.name, "counts": clustering.counts()}
    )
    words = _words(q)
    clusters = clustering.clusters(None if words or muted else limit, muted=muted)
    if words:
        clusters = [
            cluster
            for cluster in clusters
            if _holds(cluster.label, words)
            or any(_matches(engine.snippet(id), words) for id in cluster.members)
        ]
    trends = trends or Trends(clustering)
    report["clusters"] = [_summary(clustering, engine, trends, c, members) for c in clusters[:limit]]
    return report | {"cluster_count": len(clusters if words or muted else clustering)}


def detail(
    clustering: Clustering,
    engine: Engine,
    cluster_id: int,
    *,
    offset: int = 0,
    limit: int | None = None,
    q: str = "",
    trends: Trends | None = None,
) -> dict[str, Any]:
    """One cluster with a page of its snippets, newest first. `total` counts them with near-copies folded."""
    cluster, words = find_cluster(clustering, cluster_id), _words(q)
    ids = [id for id in reversed(cluster.members) if not words or _matches(engine.snippet(id), words)]
    if not ids and _holds(cluster.label, words):
        ids = list(reversed(cluster.members))
    ids.sort(key=lambda id: -(engine.snippet(id).time or 0))
    groups = engine.fold(ids)
    summary = _summary(clustering, engine, trends or Trends(clustering), cluster, members=False)
    return summary | {"total": len(groups), "snippets": [_shown(engine, g) for g in groups[offset:][:limit]]}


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
    sample = engine.display(cluster.typical[0])[:_SAMPLE_LENGTH]
    return summary | trends.history(cluster) | {"sample": sample, "muted": cluster.id in clustering.muted}


def _shown(engine: Engine, copies: Copies) -> dict[str, Any]:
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


def _words(query: str) -> list[str]:
    return plain(query).casefold().split()


def _holds(text: str, words: list[str]) -> bool:
    return all(map(text.casefold().__contains__, words))


def _matches(snippet: Snippet, words: list[str]) -> bool:
    return _holds(plain(f"{snippet.title}\n{snippet.text}"), words)
