"""Each feature of the Python interface."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas

from benchmarks.measuring import Bench, Table
from benchmarks.texts import ARTICLE_WORDS, generate
from streamclust import Clusterer, cluster
from streamclust.core.batch import METHODS
from streamclust.core.online import ALGORITHMS
from streamclust.errors import StreamclustError

_WIDTH = 384


def one_by_one(texts: Sequence[str], **settings: Any) -> None:
    clusterer = Clusterer(**settings)
    for text in texts:
        clusterer.add(text)
    clusterer.clusters()


def at_once(items: Sequence[Any], **settings: Any) -> Clusterer:
    clusterer = Clusterer(**settings)
    clusterer.add_many(items)
    clusterer.clusters()
    return clusterer


def _through_window(bench: Bench, window: int) -> float:
    """Each is timed on the same texts, the last of one stream."""
    texts, clusterer = list(bench.texts(bench.window + 2 * bench.size)), Clusterer(window=window)
    clusterer.add_many(texts[max(bench.window - 2 * window, 0) : bench.window])
    return 1e6 * bench.once(partial(clusterer.add_many, texts[bench.window :])) / (2 * bench.size)


def _features(bench: Bench) -> None:
    table, streams = Table("Features, with hybrid", "µs a snippet", bench.sizes), bench.streams

    def show(name: str, inputs: Sequence[Sequence[Any]], **settings: Any) -> None:
        table.row(name, bench.costs(partial(at_once, **settings), inputs))

    def records(**values: Any) -> list[list[dict[str, Any]]]:
        return [
            [{"text": text} | {key: of(n) for key, of in values.items()} for n, text in enumerate(texts)]
            for texts in streams
        ]

    show("Defaults", streams)
    chinese = [list(generate(size, chinese=True)) for size in bench.sizes]
    show("Chinese", chinese)
    table.row("Chinese, `add`", bench.costs(one_by_one, chinese))
    show("A query", streams, query=streams[0][0].split()[-1])
    show(f"A window of {bench.size // 2:,}", streams, window=bench.size // 2)
    show("A window of an hour, at one a second", records(time=lambda n: 1.7e9 + n), window="1h")
    show("A side field", records(fields=lambda n: {"author": f"user{n % 997}"}), side_fields=["author"])
    show("N-grams", streams, stemmer="ngrams")
    vectors = np.random.default_rng(0).normal(size=(1000, _WIDTH))
    show(f"Own vectors of {_WIDTH}", records(vector=lambda n: vectors[n % len(vectors)])[:2])
    try:
        show("`semantic`", streams[:1], semantic=True)
    except StreamclustError as error:
        table.row(f"`semantic` was not run: {error}", [])
    frames = [pandas.DataFrame({"body": texts}) for texts in streams]
    table.row("`cluster(frame).rows`", bench.costs(lambda frame: cluster(frame).rows, frames))
    table.row("Through a full window of that size", [_through_window(bench, size) for size in bench.sizes])
    filled, saved = [at_once(texts) for texts in streams], bench.folder / "saved"
    saves, loads = [], []
    for clusterer in filled:
        saves.append(1e6 * bench.seconds(partial(clusterer.save, saved)) / len(clusterer))
        loads.append(1e6 * bench.seconds(partial(Clusterer.load, saved)) / len(clusterer))
    table.row("`save`", saves)
    table.row("`load`", loads)


def _articles(bench: Bench) -> None:
    articles = [list(generate(size // 10, ARTICLE_WORDS)) for size in bench.sizes]
    table = Table(f"Articles of {ARTICLE_WORDS} words", "µs an article", map(len, articles))
    for algorithm in ALGORITHMS:
        table.row(algorithm, bench.costs(partial(at_once, algorithm=algorithm), articles))


def _batch_methods(bench: Bench) -> None:
    table = Table("Batch methods", "µs a snippet", bench.sizes[:1])
    for method in METHODS:
        table.row(method, bench.costs(partial(at_once, algorithm=method), bench.streams[:1]))


def run(bench: Bench) -> None:
    _features(bench)
    _articles(bench)
    _batch_methods(bench)
