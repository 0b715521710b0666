"""POST /api/cluster, and the pool and metrics that it shares with Carrot2's route. Neither touches the stream."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import TypeVar

import orjson
from aiohttp import web
from prometheus_client import Counter, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from streamclust.core.cores import usable_cores
from streamclust.errors import InputError
from streamclust.runtime.lag import milliseconds
from streamclust.server import one_query
from streamclust.server.pool import Busy, Pool

T = TypeVar("T")

_JOBS_A_PROCESS = 128
_BOUNDS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


class Queries:
    """The event loop only passes bytes on. Parsing, clustering and writing the answer are the pool's work."""

    def __init__(self, processes: int | None = None) -> None:
        size = processes or usable_cores()
        self.pool = Pool(size, size * _JOBS_A_PROCESS, one_query.prepare)
        self._requests = Counter(
            "streamclust_queries", "Requests to cluster one query.", ["route", "outcome"], registry=None
        )
        self._seconds = Histogram(
            "streamclust_query_seconds",
            "From such a request's body to its answer, if it got one.",
            ["route"],
            registry=None,
            buckets=_BOUNDS,
        )

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/api/cluster", self.post_cluster)]

    async def run(self, request: web.Request, job: Callable[[bytes], T]) -> tuple[T, float]:
        """What `job` makes of the request's body, and the seconds that this took with the wait for a process."""
        route, outcome = request.path, "failed"
        try:
            self.pool.require_room(request.content_length or 0)
            body, start = await request.read(), perf_counter()
            result = await self.pool.run(partial(job, body))
            outcome, seconds = "answered", perf_counter() - start
            self._seconds.labels(route).observe(seconds)
            return result, seconds
        except (InputError, Busy) as error:
            outcome = "refused" if isinstance(error, Busy) else "invalid"
            raise
        finally:
            self._requests.labels(route, outcome).inc()

    async def post_cluster(self, request: web.Request) -> web.Response:
        (report, reading, clustering), total = await self.run(request, one_query.answer)
        wait = max(total - reading - clustering, 0)
        seconds = {"wait_ms": wait, "read_ms": reading, "cluster_ms": clustering, "total_ms": total}
        timings = orjson.dumps({name: milliseconds(value) for name, value in seconds.items()})
        return web.Response(
            body=b'%b,"timings":%b}' % (report[:-1], timings), content_type="application/json"
        )

    def collect(self) -> Iterator[Metric]:
        pool = self.pool
        yield from self._requests.collect()
        yield from self._seconds.collect()
        yield GaugeMetricFamily("streamclust_queries_open", "Those that wait or run.", pool.jobs)
        yield GaugeMetricFamily("streamclust_query_processes", "Processes for them.", pool.processes)
        yield CounterMetricFamily("streamclust_query_processes_lost", "Those that ended unasked.", pool.lost)
