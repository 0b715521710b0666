"""/metrics and /healthz."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from aiohttp import web
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from streamclust.server.guard import reply
from streamclust.server.queries import Queries

if TYPE_CHECKING:
    from streamclust.server.api import Api

_LAG_BOUNDS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Monitoring:
    def __init__(self, api: "Api", queries: Queries) -> None:
        self._api, self._queries = api, queries

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/metrics", self.get_metrics), web.get("/healthz", self.get_health)]

    async def get_metrics(self, _: web.Request) -> web.Response:
        return web.Response(body=generate_latest(self), headers={"Content-Type": _CONTENT_TYPE})

    async def get_health(self, _: web.Request) -> web.Response:
        """Needs no token, so it names no source."""
        if self._api.consumer.stopped:
            return reply({"status": "stopping"}, 503)
        ailing = any(health.state in ("retrying", "failed") for health in self._api.health)
        return reply({"status": "degraded" if ailing else "ok"})

    def collect(self) -> Iterator[Metric]:
        api = self._api
        engine, lag = api.consumer.engine, api.consumer.lag
        buckets = [*((str(bound), lag.count_up_to(bound)) for bound in _LAG_BOUNDS), ("+Inf", lag.count)]
        yield HistogramMetricFamily(
            "streamclust_lag_seconds", "From arrival to assignment.", buckets, lag.total
        )
        waiting = api.inbox.waiting + sum(health.waiting for health in api.health)
        yield GaugeMetricFamily("streamclust_queue_depth", "Snippets that wait to be assigned.", waiting)
        yield GaugeMetricFamily("streamclust_window_snippets", "Snippets in the window.", len(engine))
        yield GaugeMetricFamily("streamclust_event_clients", "Open event streams.", api.clients)
        for name, count in engine.counts.items():
            yield CounterMetricFamily(f"streamclust_snippets_{name}", f"The report's count {name}.", count)
        clusters = GaugeMetricFamily("streamclust_clusters", "Listed clusters.", labels=["algorithm"])
        for clustering in engine.clusterings:
            clusters.add_metric([clustering.name], len(clustering))
        yield clusters
        up = GaugeMetricFamily(
            "streamclust_source_up", "1 unless it retries or has failed.", labels=["source"]
        )
        for health in api.health:
            up.add_metric([health.name], health.state not in ("retrying", "failed"))
        yield up
        for name in ("snippets", "retries", "gaps"):
            counter = CounterMetricFamily(
                f"streamclust_source_{name}", f"A source's {name}.", labels=["source"]
            )
            for health in api.health:
                counter.add_metric([health.name], getattr(health, name))
            yield counter
        yield from self._queries.collect()
