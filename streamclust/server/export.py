"""The dashboard with a run's result, as one read-only file."""

from collections.abc import Sequence

from streamclust.derived.trends import Trends
from streamclust.runtime.consumer import Consumer
from streamclust.server import views
from streamclust.server.bundle import single_page


def export_page(consumer: Consumer, source_names: Sequence[str]) -> bytes:
    """Show the first algorithm's clusters, each with all of its snippets."""
    engine, clustering = consumer.engine, consumer.engine.clustering()
    trends = Trends(clustering)
    report = views.overview(clustering, limit=0, members=False)
    report["clusters"] = [views.detail(clustering, engine, c, trends=trends) for c in clustering.clusters()]
    report["lag_ms"] = consumer.lag.summary_ms()
    report["sources"] = [{"name": name, "state": "done"} for name in source_names]
    return single_page(report, ", ".join(source_names))
