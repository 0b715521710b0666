"""The dashboard with a run's result, as one read-only file."""

from collections.abc import Sequence
from itertools import chain

from streamclust.derived.trends import Trends
from streamclust.runtime.consumer import Consumer
from streamclust.server import views
from streamclust.server.bundle import single_page


def export_page(consumer: Consumer, source_names: Sequence[str]) -> bytes:
    """Show the first algorithm's clusters, and every snippet but those of muted ones."""
    engine, clustering = consumer.engine, consumer.engine.clustering()
    trends = Trends(clustering)
    report = views.overview(clustering, limit=0, members=False)
    clusters = [views.summary(clustering, engine, trends, c, members=True) for c in clustering.clusters()]
    report["clusters"] = [c | {"members": views.newest_first(engine, c["members"])} for c in clusters]
    report["unclustered"] = views.newest_first(engine, clustering.members(None).ids)
    ids = dict.fromkeys(chain(report["unclustered"], *(cluster["members"] for cluster in clusters)))
    report["snippets"] = [
        {"id": id, "fold": fold, **views.content(engine.snippet(id))}
        for fold, copies in enumerate(engine.fold(ids))
        for id in copies.ids
    ]
    report["lag_ms"] = consumer.lag.summary_ms()
    report["sources"] = [{"name": name, "state": "done"} for name in source_names]
    return single_page(report, ", ".join(source_names))
