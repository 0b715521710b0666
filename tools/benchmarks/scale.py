"""Print the figures of docs/scaling.md. Run it through tools/bench-scale, which gives Ray a private network."""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

from sklearn.metrics import normalized_mutual_info_score

from streamclust.cli.run import Run
from streamclust.cli.scaling import shared_out
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.scale.consumer import ShardedConsumer
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.local import LocalWorker
from streamclust.sources.files import FileSource

SAMPLE = Path(__file__).parents[2] / "replay_data" / "news.jsonl"


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line]


def nmi(engine: Engine, rows: list[dict]) -> float:
    """An unclustered snippet stands alone."""
    homes = {id: cluster.id for cluster in engine.clustering().clusters() for id in cluster.members}
    found = [homes.get(str(row["id"]), -1 - at) for at, row in enumerate(rows)]
    return normalized_mutual_info_score([row["truth"] for row in rows], found)


def consumer_of(shards: int, settings: Settings) -> Consumer:
    """The same jobs as on Ray, and so the same clusters, in this process."""
    if not shards:
        return Consumer(Engine(settings))
    return ShardedConsumer(ShardedEngine(settings, [LocalWorker(settings) for _ in range(shards)]))


def quality(path: Path) -> None:
    rows, scores = rows_of(path), []
    for shards in (0, 2, 4, 8):
        consumer = consumer_of(shards, Settings())
        asyncio.run(consumer.run([FileSource([str(path)])]))
        scores.append(f"{shards or 'one process'}: {nmi(consumer.engine, rows):.3f}")
    print(f"{path.stem}, NMI by shards:", *scores, sep="  ", flush=True)


def write_stream(paths: list[Path], size: int, folder: Path) -> list[dict]:
    """The texts over and over, each with a word of its own: whole in all.jsonl, and halved in 0 and 1.jsonl."""
    texts = [f"{row.get('title', '')} {row['text']}".strip() for path in paths for row in rows_of(path)]
    lines = [
        json.dumps({"id": f"s{n}", "text": f"{texts[n % len(texts)]} w{n}x"}) + "\n" for n in range(size)
    ]
    for name, part in (("all", lines), ("0", lines[: size // 2]), ("1", lines[size // 2 :])):
        (folder / f"{name}.jsonl").write_text("".join(part))
    truths = [f"{path} {row['truth']}" for path in paths for row in rows_of(path)]
    return [{"id": f"s{n}", "truth": truths[n % len(truths)]} for n in range(size)]


def busy_seconds() -> float:
    """The CPU time of all that runs in this network namespace, which is this tool and Ray."""
    own, ticks = Path("/proc/self/ns/net").readlink(), 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "ns/net").readlink() == own:
                ticks += sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:13]))
        except OSError:
            continue
    return ticks / os.sysconf("SC_CLK_TCK")


def timed_run(workers: int, paths: list[str]) -> None:
    """What `cluster --format json` does, from the first record until the report is ready."""
    options = {"workers": workers, "ray": None, "output_format": "json", "fetch_pages": False}
    source, run, ends = FileSource(paths), Run(Settings(), options), []

    class Timer:
        async def __aenter__(self) -> None:
            ends.append((perf_counter(), process_time(), busy_seconds()))

        async def __aexit__(self, *_: object) -> None:
            run.consumer.reports()
            await self.__aenter__()

    run.services.append(Timer())
    run.consume([shared_out(source, run.consumer, options)], view=None)
    print(json.dumps([after - before for before, after in zip(*ends, strict=True)]))


def speed(folder: Path, size: int, runs: int) -> None:
    cases = {"one process": (0, "01"), "2 workers, two files": (2, "01"), "2 workers, one file": (2, ["all"])}
    times = {name: [] for name in cases}
    for _ in range(runs):
        for name, (workers, files) in cases.items():
            command = [
                sys.executable,
                __file__,
                "--timed",
                str(workers),
                *(f"{folder}/{f}.jsonl" for f in files),
            ]
            times[name].append(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
    alone = median(wall for wall, _, _ in times["one process"])
    for name, measured in times.items():
        wall, driver, total = map(median, zip(*measured, strict=True))
        print(
            f"{name}: {wall:.2f} s, {alone / wall:.2f} times one process; "
            f"CPU µs a snippet: driver {driver / size * 1e6:.1f}, all processes {total / size * 1e6:.1f}",
            flush=True,
        )


def costs(folder: Path, rows: list[dict], shards: int, window: int | None) -> None:
    consumer, spent = consumer_of(shards, Settings(window=window)), {"shards": 0.0, "coordinator": 0.0}
    engine, size, source = consumer.engine, len(rows), FileSource([f"{folder}/all.jsonl"], window=window)
    if not shards:
        asyncio.run(consumer.run([source]))
        print(
            f"one process, window {window or 'all'}: NMI {nmi(engine, rows[-len(engine) :]):.3f}", flush=True
        )
        return

    def measure(owner: object, name: str, part: str) -> None:
        work = getattr(owner, name)

        def measured(*arguments: object) -> object:
            start, result = process_time(), work(*arguments)
            spent[part] += process_time() - start
            return result

        setattr(owner, name, measured)

    for worker in engine.dispatch.workers:
        measure(worker.shard, "answer", "shards")
    for name in ("merge", "count", "publish"):
        measure(engine.coordinator, name, "coordinator")
    asyncio.run(consumer.run([source]))
    print(
        f"{shards} shards, window {window or 'all'}: CPU µs a snippet:",
        ", ".join(f"{part} {seconds / size * 1e6:.2f}" for part, seconds in spent.items()) + ";",
        f"summaries a snippet {engine.coordinator.summaries / size:.3f};",
        f"bytes a snippet: out {engine.dispatch.bytes_sent / size:.0f},",
        f"back {engine.dispatch.bytes_received / size:.0f}; NMI {nmi(engine, rows[-len(engine) :]):.3f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, default=[SAMPLE], help="JSON Lines with id, text and truth"
    )
    parser.add_argument("--size", type=int, default=1_000_000, help="snippets in the timed stream")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=("quality", "speed", "costs"))
    parser.add_argument("--timed", type=int, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("This starts Ray. Run tools/bench-scale, which gives it a private network.")
    if given.timed is not None:
        timed_run(given.timed, list(map(str, given.files)))
        return
    if given.only in (None, "quality"):
        for path in given.files:
            quality(path)
    with tempfile.TemporaryDirectory() as name:
        rows = write_stream(given.files, given.size, folder := Path(name))
        if given.only in (None, "speed"):
            speed(folder, given.size, given.runs)
        if given.only in (None, "costs"):
            for shards, window in ((0, None), (2, None), (10, None), (100, None), (0, 100_000), (2, 100_000)):
                costs(folder, rows, shards, window)


if __name__ == "__main__":
    main()
