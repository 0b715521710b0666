"""Reads and edits of a full window while snippets go on arriving."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from statistics import median

from benchmarks.library import at_once
from benchmarks.measuring import Bench, Table, figure
from streamclust import Clusterer

_READS, _BETWEEN = 5, 100


def _reads(clusterer: Clusterer) -> dict[str, Callable[[], object]]:
    """Those that need a subject take the best cluster, its label or its newest member."""
    best = clusterer.clusters(1)[0]
    newest = best.members[-1]
    text = clusterer.snippet(newest).text
    return {
        "clusters": clusterer.clusters,
        "events": clusterer.events,
        "report": clusterer.report,
        "themes": clusterer.themes,
        "alerts": clusterer.alerts,
        "digest": clusterer.digest,
        "delete": lambda: clusterer.delete(best.members[0]),
        "rename, undo": lambda: (clusterer.rename(best.id, "Mine"), clusterer.undo()),
        "search": lambda: clusterer.search(best.label),
        "related": lambda: clusterer.related(best.label),
        "similar": lambda: clusterer.similar(text),
        "feedback": lambda: clusterer.feedback([newest]),
        "predict": lambda: clusterer.predict(text),
        "explain": lambda: clusterer.explain(newest),
        "subtopics": lambda: clusterer.subtopics(best.id),
        "outliers": clusterer.outliers,
    }


def _dated(texts: Iterable[str]) -> Iterator[dict[str, object]]:
    return ({"text": text, "time": 1.7e9 + 30 * number} for number, text in enumerate(texts))


def _times(bench: Bench, algorithm: str, size: int, names: list[str]) -> dict[str, str]:
    texts, found = _dated(bench.texts(size + len(names) * _READS * _BETWEEN)), {}
    clusterer = at_once(list(islice(texts, size)), algorithm=algorithm, window=size)
    for name in names:
        times = []
        for _ in range(_READS):
            clusterer.add_many(islice(texts, _BETWEEN))
            times.append(1000 * bench.once(_reads(clusterer)[name]))
        found[name] = f"{figure(times[0])} / {figure(median(times[1:]))}"
    return found


def run(bench: Bench) -> None:
    for algorithm in ("hybrid", "stc"):
        reads = _reads(at_once(list(_dated(bench.streams[0])), algorithm=algorithm))
        for read in reads.values():  # loads their kernels
            read()
        columns = [_times(bench, algorithm, size, list(reads)) for size in bench.sizes]
        table = Table(
            f"Reading {algorithm}, after every {_BETWEEN} arrivals", "ms, first / later", bench.sizes
        )
        for name in reads:
            table.row(f"`{name}`", [column[name] for column in columns])
