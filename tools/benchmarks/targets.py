"""The goals for start-up, lag, scale and awkward streams. They are set for the default size."""

import multiprocessing
import os
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import orjson

from benchmarks.formats import write
from benchmarks.library import at_once
from benchmarks.measuring import Bench, Goals, command
from benchmarks.texts import SNIPPET_WORDS, generate, own_word, repeated
from streamclust import Clusterer
from streamclust.core.online import ALGORITHMS

_ROOT = Path(__file__).parents[2]
_RATE = 10_000


def _start_up(bench: Bench, goals: Goals) -> None:
    """Of a copy that pip builds and installs, with nothing in its cache."""
    installed, file = bench.folder / "installed", write(bench, list(bench.texts(100)))
    install = sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", installed, _ROOT
    goals.row("Building and installing, seconds", [bench.once(partial(subprocess.run, install, check=True))])
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"PYTHONPATH": str(installed), "PYTHONSAFEPATH": "1"}
    cluster = partial(command, "cluster", file, env=environment)
    goals.under("The first `cluster` after installing, seconds", bench.once(cluster), 8)
    others = [bench.once(partial(cluster, "--algorithm", name)) for name in (*ALGORITHMS, "kmeans")]
    goals.under("The slowest first use of another algorithm, seconds", max(others), 8)
    goals.under("`cluster` of 100 snippets after that, seconds", bench.seconds(cluster), 0.4)
    python = sys.executable, "-c", "from streamclust import Clusterer; Clusterer()"
    new = partial(subprocess.run, python, env=environment, check=True)
    goals.under("A Python process that makes a `Clusterer`, seconds", bench.seconds(new), 0.4)


def _lag(bench: Bench, goals: Goals) -> None:
    """The longest lag is at least the longest pause."""
    file = write(bench, list(bench.texts(bench.window * 8 // 5)))
    replay = partial(command, "replay", file, "--rate", _RATE, "--window", bench.window, "--format", "json")
    for name, options in {"": (), " with `--state`": ("--state", bench.folder / "lag")}.items():
        lag = orjson.loads(replay(*options))["lag_ms"]
        goals.under(f"Lag p99 at {_RATE:,} a second{name}, ms", lag["p99"], 1)
        goals.under(f"The longest lag{name}, ms", lag["max"], 10)


def _fill(bench: Bench, window: int) -> tuple[float, float]:
    """Snippets a second through a full window, and the peak memory of the process in GB."""
    clusterer, timed = Clusterer(window=window), 2 * bench.window
    texts = bench.texts(window + timed)
    for _ in range(window // bench.size):
        clusterer.add_many(islice(texts, bench.size))
    batches = (list(islice(texts, bench.size)) for _ in range(timed // bench.size))
    seconds = sum(bench.once(partial(clusterer.add_many, batch)) for batch in batches)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return timed / seconds, peak / 1e9


def _scale(bench: Bench, goals: Goals) -> None:
    """A fork server's child, unlike this process's, does not inherit the peak memory."""
    large, bare = 10 * bench.window, replace(bench)  # without the streams that it has cached
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        (usual, _), (rate, peak) = pool.map(_fill, [bare, bare], [bench.window, large])
    goals.under(f"A window of {large:,}, GB", peak, 0.6)
    goals.at_least(f"Its rate, as a share of that with {bench.window:,}", rate / usual, 0.5)


def _awkward(bench: Bench, goals: Goals) -> None:
    count, texts = bench.window, bench.streams[-1]
    words = map(own_word, range(count * SNIPPET_WORDS))
    streams = {
        "One huge topic": list(generate(count, one_story=True)),
        "Texts with no word in common": [" ".join(islice(words, SNIPPET_WORDS)) for _ in range(count)],
        "Near-identical texts": list(repeated(texts[:1], count)),
    }
    usual = bench.costs(at_once, [bench.streams[0], texts])[1]
    for name, stream in streams.items():
        cost = 1e6 * bench.seconds(partial(at_once, stream)) / count
        goals.at_least(f"{name}, as a share of the usual rate", usual / cost, 1 / 3)


def run(bench: Bench) -> None:
    goals = Goals(f"Targets, with a window of {bench.window:,}")
    for check in (_start_up, _awkward, _lag, _scale):
        check(bench, goals)
