"""What `q` keeps of the clusters, and of one cluster's snippets."""

import asyncio

from streamclust.core.engine import Clustering
from streamclust.core.records import Cluster
from streamclust.derived.explore import Explorer, Period

MOST_CLUSTERS = 50
MOST_SNIPPETS = 100


async def matching_clusters(
    clustering: Clustering, explorer: Explorer, query: str, muted: bool, period: Period
) -> list[Cluster]:
    """Those that keyword search finds, then those whose label has the words, as when one is half typed."""
    found = [] if muted else [match.id for match in explorer.search(query, MOST_CLUSTERS, 1, period).clusters]
    if len(found) < MOST_CLUSTERS:
        found += [
            id for id in clustering.labelled(query.casefold().split()) if (id in clustering.muted) == muted
        ]
    await asyncio.sleep(0)  # The stream has its turn between finding them and describing them.
    return list(filter(None, map(clustering.cluster, list(dict.fromkeys(found))[:MOST_CLUSTERS])))


def matching_members(cluster: Cluster, explorer: Explorer, query: str, period: Period) -> list[str] | None:
    """Best first. None if only the label matches, which stands for all of them."""
    for match in explorer.search(query, MOST_CLUSTERS, MOST_SNIPPETS, period).clusters:
        if match.id == cluster.id:
            return [hit.id for hit in match.hits]
    return None if all(word in cluster.label.casefold() for word in query.casefold().split()) else []
