"""`streamclust serve` on loopback, with a full window. The load generator shares the machine with it."""

import asyncio
import re
import selectors
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Coroutine, Iterator
from contextlib import closing
from itertools import count, cycle
from time import perf_counter
from urllib.parse import quote

import numpy as np
import orjson

from benchmarks.measuring import STREAMCLUST, Bench, Goals, Table, figure

_BATCH, _CONNECTIONS, _LISTENERS, _SINGLES_A_SECOND = 500, 64, 50, 2000
_RESULTS, _SEARCHES, _ASKERS = 100, 50, 16
_RATE, _AT_ONCE = 10_000, 10
"""Of the stream beside a dashboard: snippets a second, and in each post."""
_DASHBOARD = {"clusters?members=false&limit=100": 1, "timeline": 3, "alerts": 3, "themes?leading=5": 8}
"""What an open page asks for, and every so many seconds."""
_ALL_CLUSTERS, _POLL = "All clusters with members", "The dashboard's poll"
_LAG = f"{_RATE:,} snippets a second beside a dashboard, p99 / longest ms"
_LISTENED = f"Single posts with {_LISTENERS} event clients, p50 / p99 ms"
_QUERIES = f"Queries from {_ASKERS} clients, a second"
_MEANWHILE = ", ms / longest post meanwhile"
Found = dict[str, tuple[float, ...]]
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def _request(path: str, value: object = None) -> bytes:
    method, body = ("GET", b"") if value is None else ("POST", orjson.dumps(value))
    return (
        f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    )


def _posts(texts: list[str], size: int) -> Iterator[bytes]:
    batches = ([{"text": text} for text in texts[at : at + size]] for at in range(0, len(texts), size))
    return cycle([_request("/api/snippets", batch) for batch in batches])


def _queries(bench: Bench) -> Iterator[bytes]:
    """Each has the texts of a few stories, as a search's results have."""
    texts = list(bench.texts(_RESULTS * _SEARCHES)) if bench.given else []
    requests = []
    for n in range(_SEARCHES):
        own = texts[n * _RESULTS :] or list(bench.texts(_RESULTS + n))  # The count seeds the generator.
        snippets = [{"id": str(rank), "text": text} for rank, text in enumerate(own[:_RESULTS])]
        requests.append(_request("/api/cluster", {"query": own[0].partition(" ")[0], "snippets": snippets}))
    return cycle(requests)


async def _ask(connection: Connection, request: bytes) -> bytes:
    """Plain HTTP/1.1, since a client library would cost as much as the server does."""
    reader, writer = connection
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(re.findall(rb"Content-Length: (\d+)", head)[0]))
    if not head.startswith(b"HTTP/1.1 200"):
        raise RuntimeError(f"The server refused a request: {body.decode()}")
    return body


class _Load:
    def __init__(self, bench: Bench, port: int) -> None:
        texts = list(bench.texts(2 * bench.window))
        self._large, self._small = _posts(texts, _BATCH), _posts(texts[: bench.window], 1)
        self._queries, self._tens = _queries(bench), _posts(texts, _AT_ONCE)
        self._bench, self._port = bench, port
        self._connections: list[Connection] = []

    async def measure(self) -> Found:
        found = await self._fill()
        found["The same once it is full"] = (await self._batches(),)
        found[f"{_SINGLES_A_SECOND:,} single posts a second, p50 / p99 ms"] = await self._singles()
        found |= await self._meanwhile(list(await self._reads())) | await self._searches()
        found[_LAG] = await self._beside_dashboard()
        listeners = [asyncio.create_task(self._listen()) for _ in range(_LISTENERS)]
        await asyncio.sleep(1)
        found[f"Batches with {len(listeners)} event clients, snippets a second"] = (await self._batches(),)
        found[_LISTENED] = await self._singles()
        return found

    async def measure_reports(self) -> Found:
        await self._fill()
        return await self._meanwhile([_POLL, _ALL_CLUSTERS])

    async def _fill(self) -> Found:
        self._connections = [await self._connect() for _ in range(_CONNECTIONS)]
        return {f"Batches of {_BATCH} into an empty window, snippets a second": (await self._batches(),)}

    async def _meanwhile(self, names: list[str]) -> Found:
        found: Found = {}
        for name in names:
            times = [await self._beside_posts((await self._reads())[name]) for _ in range(3)]
            took, waits = zip(*times, strict=True)
            found[name + _MEANWHILE] = min(took), max(waits)
        return found

    async def _beside_dashboard(self) -> tuple[float, ...]:
        """It lasts for a window and a half, and so for three checkpoints."""

        async def watch(connection: Connection) -> None:
            for second in count():
                for path in (path for path, every in _DASHBOARD.items() if second % every == 0):
                    await _ask(connection, _request(f"/api/{path}"))
                await asyncio.sleep(1)

        page = asyncio.gather(self._listen(), watch(await self._connect()))
        await asyncio.sleep(1)
        posts = self._bench.window * 3 // 2 // _AT_ONCE
        latencies = await self._scheduled(self._tens, _RATE / _AT_ONCE, posts)
        if page.done():
            page.result()
        page.cancel()
        await asyncio.gather(page, return_exceptions=True)
        return float(np.percentile(latencies, 99)), max(latencies)

    async def _connect(self) -> Connection:
        return await asyncio.open_connection("127.0.0.1", self._port, limit=1 << 20)

    async def _batches(self) -> float:
        """Post a window's worth, and return the snippets a second."""
        start, turns = perf_counter(), iter(range(self._bench.window // _BATCH))

        async def send(connection: Connection) -> None:
            for _ in turns:
                await _ask(connection, next(self._large))

        await asyncio.gather(*map(send, self._connections[:2]))
        return self._bench.window / (perf_counter() - start)

    async def _singles(self) -> tuple[float, ...]:
        return tuple(
            np.percentile(await self._scheduled(self._small, _SINGLES_A_SECOND, self._bench.size), [50, 99])
        )

    async def _scheduled(self, posts: Iterator[bytes], rate: float, total: int) -> list[float]:
        """Latencies run from each post's scheduled time, so a stall counts against all that it delays."""
        start, latencies = perf_counter(), []
        schedule = deque(start + n / rate for n in range(total))

        async def send(connection: Connection) -> None:
            while schedule:
                due = schedule.popleft()
                await asyncio.sleep(due - perf_counter())
                await _ask(connection, next(posts))
                latencies.append(1000 * (perf_counter() - due))

        await asyncio.gather(*map(send, self._connections))
        return latencies

    async def _searches(self) -> Found:
        """`POST /api/cluster`: cold, one at a time, from many clients, and beside the stream."""
        askers = [await self._connect() for _ in range(_ASKERS)]
        latencies: list[float] = []

        async def send(connection: Connection, more: Callable[[], bool]) -> None:
            while more():
                sent = perf_counter()
                await _ask(connection, next(self._queries))
                latencies.append(1000 * (perf_counter() - sent))

        async def timed(clients: int, count: int) -> tuple[float, tuple[float, ...]]:
            latencies.clear()
            start = perf_counter()
            await asyncio.gather(*(send(each, lambda: len(latencies) < count) for each in askers[:clients]))
            rate = len(latencies) / (perf_counter() - start)
            return rate, tuple(np.percentile(latencies, [50, 99]))

        await timed(1, 1)
        first, count = latencies[0], self._bench.size // 2
        await timed(_ASKERS, count)  # The pool grows.
        (_, alone), (rate, together) = await timed(1, count // 10 + 1), await timed(_ASKERS, count)
        posting = asyncio.create_task(self._singles())
        await asyncio.gather(*(send(each, lambda: not posting.done()) for each in askers))
        return {
            f"The first query of {_RESULTS} results, ms": (first,),
            "One query at a time, p50 / p99 ms": alone,
            _QUERIES: (rate,),
            "The same, p50 / p99 ms": together,
            "Single posts beside them, p50 / p99 ms": await posting,
        }

    async def _listen(self) -> None:
        reader, writer = await self._connect()
        writer.write(_request("/api/events"))
        with closing(writer):
            while await reader.read(1 << 20):
                pass

    async def _beside_posts(self, request: bytes) -> tuple[float, float]:
        """The ms that a request takes, and the longest that a single post waits meanwhile."""
        start, longest = perf_counter(), 0.0
        task = asyncio.create_task(_ask(self._connections[0], request))
        while not task.done():
            sent = perf_counter()
            await _ask(self._connections[1], next(self._small))
            longest = max(longest, perf_counter() - sent)
        await task
        return 1000 * (perf_counter() - start), 1000 * longest

    async def _reads(self) -> dict[str, bytes]:
        """Requests about the clusters that are best now."""
        clusters = orjson.loads(
            await _ask(self._connections[0], _request("/api/clusters?members=false&limit=9"))
        )["clusters"]
        best = clusters[0]
        word, own = quote(best["label"]), f"/api/clusters/{best['id']}"
        return {
            _POLL: _request("/api/clusters?members=false&limit=200"),
            "The same for a time range": _request("/api/clusters?members=false&limit=200&since=1h"),
            _ALL_CLUSTERS: _request("/api/clusters"),
            "One cluster": _request(own),
            "Export as CSV": _request("/api/export?format=csv"),
            "Export as JSON": _request("/api/export"),
            "Themes": _request("/api/themes"),
            "Digest": _request("/api/digest"),
            "All matches": _request(f"/api/snippets?q={word}&rest=true"),
            "Search": _request(f"/api/search?q={word}"),
            "Related": _request(f"/api/related?q={word}"),
            "Similar": _request("/api/similar", {"text": best["sample"]}),
            "Feedback": _request("/api/feedback", {"q": best["label"]}),
            "Outliers": _request("/api/outliers"),
            "Subtopics": _request(f"{own}/subtopics"),
            "Gather": _request("/api/gather", {"clusters": [cluster["id"] for cluster in clusters]}),
            "An edit": _request(f"{own}/unmute", {}),
        }


def _loop() -> asyncio.AbstractEventLoop:
    """select() wakes to the microsecond, where epoll would add up to a millisecond to each scheduled post."""
    return asyncio.SelectorEventLoop(selectors.SelectSelector())


def _serve(bench: Bench, measure: Callable[[_Load], Coroutine[None, None, Found]], *options: str) -> Found:
    arguments = [*STREAMCLUST, "serve", "--port", "0", "--window", str(bench.window), *options]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            for line in server.stderr or ():
                if found := re.search(r"Serving on .*:(\d+)", line):
                    with asyncio.Runner(loop_factory=_loop) as runner:
                        return runner.run(measure(_Load(bench, int(found[1]))))
                said += line
            sys.exit(f"The server did not start. {said}")
        finally:
            server.kill()


def run(bench: Bench) -> None:
    plain = _serve(bench, _Load.measure)
    saved = _serve(bench, _Load.measure, "--state", str(bench.folder / "served"))
    table = Table(f"HTTP, with a window of {bench.window:,}", "", ["Without `--state`", "With it"])
    for name in plain:
        table.row(name, [" / ".join(map(figure, each[name])) for each in (plain, saved)])
    phrases = _serve(bench, _Load.measure_reports, "--algorithm", "stc")

    goals = Goals("Targets for HTTP, with `--state` but for stc")
    goals.under(f"Posts of {_RATE:,} snippets a second beside a dashboard, p99 ms", saved[_LAG][0], 1)
    goals.under("The longest of them, ms", saved[_LAG][1], 10)
    for found, suffix in ((saved, ""), (phrases, " of stc")):
        for name in (name for name in found if name.endswith(_MEANWHILE)):
            goals.under(f"{name.removesuffix(_MEANWHILE)}{suffix}: the longest post, ms", found[name][1], 10)
    goals.under(f"Single posts with {_LISTENERS} event clients, p99 ms", saved[_LISTENED][1], 5)
    goals.at_least(f"`POST /api/cluster` with {_RESULTS} results, a second", saved[_QUERIES][0], 1000)
