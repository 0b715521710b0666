"""What `q` keeps of the clusters, and of one cluster's snippets."""

import asyncio
import re

from streamclust.core.engine import Clustering
from streamclust.core.engine.listing import Listing
from streamclust.core.records import Cluster
from streamclust.derived.explore import Explorer, Period

CLUSTERS = 50
_WORD_START = r"(?<![^\W\u0e00-\uffff])"
"""From Thai on, scripts may have no spaces between their words."""


def _label_words(explorer: Explorer, query: str) -> list[str]:
    """Stop words count only where there is nothing else, since they may be the start of another word."""
    ignored = explorer.ignored(query)
    return [word.casefold() for word in [w for w in query.split() if w not in ignored] or query.split()]


def _has_words(label: str, words: list[str]) -> bool:
    return all(re.search(_WORD_START + re.escape(word), label.casefold()) for word in words)


async def matching_clusters(
    clustering: Clustering, explorer: Explorer, query: str, muted: bool, period: Period, limit: int | None
) -> list[Cluster]:
    """Those that keyword search finds, then those whose label has the words, as when one is half typed."""
    most = max(limit or 0, CLUSTERS)
    found = [] if muted else [match.id for match in explorer.search(query, most, 1, period).clusters]
    if len(found) < most:
        words = _label_words(explorer, query)
        labelled = (id for id in clustering.labelled(words) if (id in clustering.muted) == muted)
        found += [id for id in labelled if _has_words(clustering.label(id) or "", words)]
    await asyncio.sleep(0)  # The stream has its turn between finding them and describing them.
    return clustering.some(
        [id for id in list(dict.fromkeys(found))[:most] if clustering.label(id) is not None]
    )


def matching_members(label: str, members: Listing, explorer: Explorer, query: str) -> Listing | None:
    """Best first. None if only the label matches, which stands for all of them."""
    found = explorer.matching(query, members)
    return None if not found and _has_words(label, _label_words(explorer, query)) else found
