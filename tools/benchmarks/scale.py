"""Print the figures of docs/scaling.md. Run it through tools/bench-scale, which gives Ray a private network."""

import argparse
import asyncio
import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

from streamclust.core.config import Settings
from streamclust.core.engine import BaseEngine, Engine
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.pauses import short_pauses
from streamclust.runtime.scale.actors import started
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.local import LocalWorkers
from streamclust.runtime.sharing.source import SharedFiles
from streamclust.sources.files import FileSource

SAMPLE = Path(__file__).parents[2] / "replay_data" / "news.jsonl"


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line]


def scores(engine: BaseEngine, rows: list[dict]) -> str:
    """An unclustered snippet stands alone."""
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    homes = {id: cluster.id for cluster in engine.clustering().clusters() for id in cluster.members}
    truth, found = (
        [row["truth"] for row in rows],
        [homes.get(str(r["id"]), -1 - at) for at, r in enumerate(rows)],
    )
    return f"{normalized_mutual_info_score(truth, found):.3f} / {adjusted_rand_score(truth, found):.3f}"


def read(engine: BaseEngine, path: Path) -> Consumer:
    consumer, source = Consumer(engine), FileSource([str(path)])

    async def run() -> None:
        async with short_pauses(consumer):
            await consumer.run([source if isinstance(engine, Engine) else SharedFiles(source, consumer)])

    asyncio.run(run())
    return consumer


def quality(path: Path, settings: Settings) -> None:
    """The same rounds as on Ray, and so the same clusters, in this process."""
    rows, found = rows_of(path), []
    for shards in (0, 2, 8, 32):
        with closing(ShardedEngine(settings, LocalWorkers(shards)) if shards else Engine(settings)) as engine:
            found.append(scores(read(engine, path).engine, rows))
    print(f"| {path.stem} |", " | ".join(found), "|", flush=True)


def lines(paths: list[Path], size: int) -> Iterator[str]:
    """The texts over and over, each with a word of its own."""
    texts = [f"{row.get('title', '')} {row['text']}".strip() for path in paths for row in rows_of(path)]
    return (json.dumps({"id": f"s{n}", "text": f"{texts[n % len(texts)]} w{n}x"}) + "\n" for n in range(size))


def timed_run(workers: int, path: Path, settings: Settings) -> None:
    """What `cluster` does, from the first record until its table's report is ready."""
    with ExitStack() as stack:
        engine = (
            ShardedEngine(settings, stack.enter_context(started(workers, None)))
            if workers
            else Engine(settings)
        )
        stack.callback(engine.close)
        wall, cpu = perf_counter(), process_time()
        consumer = read(engine, path)
        cpu = process_time() - cpu
        consumer.reports(outline=True)
        wall, peak = perf_counter() - wall, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        summaries = engine.coordinator.summaries if isinstance(engine, ShardedEngine) else 0
        print(json.dumps([wall, cpu, peak, summaries]))


def launch(workers: int, path: Path, semantic: bool, core: int | None = None) -> subprocess.Popen:
    command = [sys.executable, __file__, "--timed", str(workers), str(path), *["--semantic"] * semantic]
    pinned = [] if core is None else ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[core])]
    return subprocess.Popen([*pinned, *command], stdout=subprocess.PIPE)


def measured(*runs: subprocess.Popen) -> list[float]:
    """Of the slowest."""
    return max(json.loads(run.communicate()[0]) for run in runs)


def speed(folder: Path, paths: list[Path], size: int, runs: int, semantic: bool) -> None:
    """Two processes that each take half, and share nothing, show what the machine's second core is worth."""
    for name, count in (("all", size), ("half", size // 2)):
        with (folder / f"{name}.jsonl").open("w") as file:
            file.writelines(lines(paths, count))
    whole, half = folder / "all.jsonl", folder / "half.jsonl"
    cases = {
        "One process on one core": lambda: measured(launch(0, whole, semantic, 0)),
        "Two workers": lambda: measured(launch(2, whole, semantic)),
        "Two separate processes": lambda: measured(*[launch(0, half, semantic, core) for core in (0, 1)]),
    }
    times = list(zip(*([case()[0] for case in cases.values()] for _ in range(runs)), strict=True))
    for name, own in zip(cases, times, strict=True):
        print(f"| {name} | {median(own):.1f} s | {median(times[0]) / median(own):.2f} |", flush=True)


def driver(folder: Path, paths: list[Path], size: int, workers: int) -> None:
    for count in (size, 5 * size):
        with (path := folder / "long.jsonl").open("w") as file:
            file.writelines(lines(paths, count))
        wall, cpu, peak, summaries = measured(launch(workers, path, semantic=False))
        print(
            f"{count:,} snippets on {workers} workers in {wall:.0f} s: the driver takes {cpu / count * 1e6:.2f} µs "
            f"of CPU a snippet and {peak:.0f} MB, for {summaries:,} summaries",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, default=[SAMPLE], help="JSON Lines with id, text and truth"
    )
    parser.add_argument("--size", type=int, default=1_000_000, help="snippets in the timed stream")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workers", type=int, default=2, help="for the driver's costs")
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--only", choices=("quality", "speed", "driver"))
    parser.add_argument("--timed", type=int, help=argparse.SUPPRESS)
    given = parser.parse_args()
    settings = Settings(semantic=given.semantic)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("This starts Ray. Run tools/bench-scale, which gives it a private network.")
    if given.timed is not None:
        timed_run(given.timed, given.files[0], settings)
        return
    for path in given.files if given.only in (None, "quality") else ():
        quality(path, settings)
    with tempfile.TemporaryDirectory() as name:
        if given.only in (None, "speed"):
            speed(Path(name), given.files, given.size, given.runs, given.semantic)
        if given.only in (None, "driver"):
            driver(Path(name), given.files, given.size, given.workers)


if __name__ == "__main__":
    main()
