"""What a time range and a theme keep of the clusters."""

from collections.abc import Sequence
from typing import Any

from streamclust.core.engine import Clustering
from streamclust.core.records import Cluster
from streamclust.derived.explore import Part
from streamclust.derived.themes import Theme, as_data


def theme_of(themes: Sequence[Theme], id: int) -> tuple[int, ...]:
    """The clusters of the theme with this id. That is a cluster's, so it is followed if the theme takes another."""
    return next((theme.clusters for theme in themes if id == theme.id or id in theme.clusters), ())


def narrowed(
    clustering: Clustering,
    found: list[Cluster] | None,
    theme: Sequence[int] | None,
    part: Part | None,
    muted: bool,
    limit: int | None,
) -> tuple[list[Cluster], int]:
    """The first so many clusters, and how many there are. Those that were `found` keep their order."""
    sizes = part.sizes(muted) if part else None
    if theme is not None:  # Some of its clusters may have closed while it was worked out.
        listed = set() if muted else set(clustering.listing()[0].tolist())
        theme = [id for id in theme if id in listed]
    orders = None if found is None else [cluster.id for cluster in found], sizes, theme
    first, *others = (order for order in orders if order is not None)
    kept = set(first).intersection(*others)
    ids = [id for id in first if id in kept]
    clusters = clustering.some(ids[:limit])
    if not part:
        return clusters, len(ids)
    clustering.expect(id for cluster in clusters for id in cluster.members)
    return list(map(part.narrowed, clusters)), len(ids)


def outline(
    clustering: Clustering, themes: Sequence[Theme], part: Part | None, leading: int | None
) -> list[dict[str, Any]]:
    """The themes within a part of the window, each with so many of its largest clusters if that is asked for."""
    if part is None and leading is None:
        return as_data(themes)
    sizes = (
        part.sizes() if part else dict(zip(*(each.tolist() for each in clustering.listing()), strict=True))
    )
    kept = []
    for theme in as_data(themes):
        if ids := [id for id in theme["clusters"] if id in sizes]:
            theme |= {"clusters": ids, "size": part.count(ids) if part else theme["size"]}
            if leading is not None:
                largest = sorted(ids, key=lambda id: -sizes[id])[:leading]
                theme["leading"] = [
                    {"id": id, "label": clustering.label(id), "size": sizes[id]} for id in largest
                ]
            kept.append(theme)
    return sorted(kept, key=lambda theme: (not theme["id"], -theme["size"])) if part else kept
