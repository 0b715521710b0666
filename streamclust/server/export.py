"""The dashboard with a run's result, as one read-only file."""

from collections.abc import Sequence
from itertools import chain

from streamclust.core.engine.dated import dated
from streamclust.core.engine.listing import Listing
from streamclust.core.engine.times import Times
from streamclust.derived.history.archive import Archive
from streamclust.derived.history.ledger import Ledger
from streamclust.derived.history.timeline import extent
from streamclust.derived.themes import Themer, as_data
from streamclust.derived.trends import Trends
from streamclust.runtime.consumer import Consumer
from streamclust.server import views
from streamclust.server.bundle import single_page


def export_page(consumer: Consumer, source_names: Sequence[str]) -> bytes:
    """Show the first algorithm's clusters, and every snippet but those of muted ones."""
    engine, clustering = consumer.engine, consumer.engine.clustering()
    trends = Trends(clustering)
    report = views.overview(clustering, limit=0, members=False)
    views.expect_samples(clustering, clustering.clusters())
    clusters = [views.summary(clustering, engine, trends, c, members=True) for c in clustering.clusters()]
    times = Times(clustering)

    def members(id: int | None) -> list[str]:
        return Listing.of_cluster(engine, clustering, id).newest_first(times).ids()

    report["clusters"] = [cluster | {"members": members(cluster["id"])} for cluster in clusters]
    report["unclustered"] = members(None)
    ids = dict.fromkeys(chain(report["unclustered"], *(cluster["members"] for cluster in clusters)))
    report["snippets"] = [
        {"id": id, "fold": fold, **views.content(engine.snippet(id))}
        for fold, copies in enumerate(engine.fold(ids))
        for id in copies.ids
    ]
    report["themes"] = as_data(Themer(engine, clustering).themes())
    report["extent"] = extent(Ledger(Archive(), dated(engine, clustering, times)))
    report["alerts"] = [
        alert._replace(snippets=(), samples=tuple(each for each in alert.samples if each.id in ids)).as_dict()
        for alert in engine.alerts.after(0)
        if alert.cluster_id not in clustering.muted
    ]
    report["sources"] = [{"name": name, "state": "done"} for name in source_names]
    return single_page(report, ", ".join(source_names))
