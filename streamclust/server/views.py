"""The clusters as plain data for a page. These need only an engine."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from streamclust.core.engine import BaseEngine, Clustering
from streamclust.core.engine.clustering import no_such_cluster
from streamclust.core.records import Cluster, Copies, Event, Snippet
from streamclust.core.text.markup import plain
from streamclust.derived.explore import Part
from streamclust.derived.trends import Trends

_SAMPLE_LENGTH = 300
_HTML_BLOCKS = re.compile(r"\s*<(p|div|figure|table|ul|ol|blockquote|h[1-6])[\s>].*?</\1>", re.DOTALL)


def find_cluster(clustering: Clustering, cluster_id: int) -> Cluster:
    if cluster := clustering.cluster(cluster_id):
        return cluster
    raise no_such_cluster(cluster_id)


def overview(
    clustering: Clustering,
    *,
    limit: int | None = None,
    members: bool = True,
    muted: bool = False,
    found: list[Cluster] | None = None,
    counts: Callable[[], dict[str, int]] | None = None,
) -> dict[str, Any]:
    """The report, with clusters that still need their `summary`. It lists `found`, or the `muted` ones, if asked.

    `cluster_count` is how many there are before `limit`. `counts` is a quicker way to the clustering's.
    """
    report: dict[str, Any] = (
        clustering.report(0)
        if members
        else {"algorithm": clustering.name, "counts": (counts or clustering.counts)()}
    )
    clusters = clustering.clusters(None if muted else limit, muted=muted) if found is None else found
    count = len(clusters if muted or found is not None else clustering)
    return report | {"clusters": clusters[:limit], "cluster_count": count}


def summary(
    clustering: Clustering,
    engine: BaseEngine,
    trends: Trends,
    cluster: Cluster,
    members: bool,
    part: Part | None = None,
) -> dict[str, Any]:
    """A cluster with its sample and history. Keep `trends` between calls to reuse its work.

    With a `part`, the cluster is one that it has narrowed.
    """
    own = cluster._asdict()
    if not members:
        del own["members"]
    return (
        own
        | (trends.history_within(cluster.members, part.span) if part else trends.history(cluster))
        | {"sample": sample(engine, cluster), "muted": cluster.id in clustering.muted}
    )


def expect_samples(clustering: Clustering, clusters: Iterable[Cluster]) -> None:
    clustering.expect((id for cluster in clusters for id in cluster.typical[:1]), contents=True)


def sample(engine: BaseEngine, cluster: Cluster | Event) -> str:
    """A typical snippet as one line. It is empty if they have all left since the cluster was read."""
    held = (id for id in cluster.typical if id in engine.ids)
    return next(map(engine.display, held), "")[:_SAMPLE_LENGTH]


def content(snippet: Snippet) -> dict[str, Any]:
    """As it was written. A text that is laid out in HTML, as feeds and Mastodon give it, also comes `readable`."""
    lines = plain(snippet.text).splitlines() if _HTML_BLOCKS.match(snippet.text) else []
    return {name: getattr(snippet, name) for name in ("title", "text", "url", "time")} | {
        "readable": "\n".join(filter(None, map(str.strip, lines))) or None
    }


def shown(engine: BaseEngine, copies: Copies) -> dict[str, Any]:
    ids = copies.ids
    return {
        "id": ids[0],
        "ids": ids,
        **content(engine.snippet(ids[0])),
        "copies": len(ids),
        "domains": copies.domains,
    }
