"""Scenes that start Ray. `test_ray.py` runs each inside a private network."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

assert [name for _, name in socket.if_nameindex()] == ["lo"]
COMMAND = [sys.executable, "-m", "streamclust"]


def actor_ids():
    """The processes in this network that Ray has named for an actor."""
    own = Path("/proc/self/ns/net").readlink()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "ns/net").readlink() == own and b"ray::_Actor" in (
                process / "cmdline"
            ).read_bytes():
                yield int(process.name)
        except OSError:
            continue


def killed(path):
    """A run whose worker is killed midway, and before it the same run on Ray and in this process."""
    from streamclust.core.config import Settings
    from streamclust.runtime.scale.actors import started
    from streamclust.runtime.scale.consumer import ShardedConsumer
    from streamclust.runtime.scale.engine import ShardedEngine
    from streamclust.runtime.scale.local import LocalWorker
    from streamclust.sources.files import FileSource

    def run(workers, subscriber=lambda _: None):
        consumer = ShardedConsumer(ShardedEngine(Settings(), workers))
        consumer.subscribers.append(subscriber)
        asyncio.run(consumer.run([FileSource([path])]))
        return consumer.engine.clustering().report()

    def kill(applied):
        if any(snippet.id == "s3000" for snippet in applied.batch.snippets):
            os.kill(victim, signal.SIGKILL)

    home = sorted(Path.home().rglob("*"))
    with started(Settings(), 2, None) as workers:
        victim = next(actor_ids())
        listening = subprocess.run(["ss", "-Hltn"], capture_output=True, text=True, check=True).stdout
        found = {"local": run([LocalWorker(Settings()) for _ in workers]), "ray": run(workers)}
        found |= {"killed": run(workers, kill), "victim": victim, "actors": list(actor_ids())}
    found["home kept"] = home == sorted(Path.home().rglob("*"))
    return found | {"listening": [line.split()[3] for line in listening.splitlines()]}


def on_a_cluster(path, other):
    import ray

    def run(*arguments):
        done = subprocess.run([*COMMAND, *arguments, "--ray", address], capture_output=True, text=True)
        return {"status": done.returncode, "out": done.stdout, "error": done.stderr}

    try:
        address = ray.init(
            address="local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100_000_000,
            _temp_dir=os.environ["HOME"] + "/t",
        ).address_info["gcs_address"]
        return {
            "too many": run("cluster", path, "--workers", "3"),
            "cluster": run("cluster", path, other, "-f", "json"),
            "replay": run("replay", path, "--rate", "20000", "--window", "2000", "-f", "jsonl"),
            "tail": run("tail", path, "--once", "-f", "json"),
        }
    finally:
        ray.shutdown()


def serving(path):
    def ask(route, body=None):
        data = None if body is None else json.dumps(body).encode()
        try:
            with urlopen(
                Request(address + route, data, {"Content-Type": "application/json"}), timeout=60
            ) as reply:
                return json.load(reply)
        except HTTPError as error:
            return {"status": error.code, "body": error.read().decode()}

    rows = [json.loads(line) for line in Path(path).read_text().splitlines()][:1000]
    command = [*COMMAND, "serve", "--workers", "2", "--port", "0", "-f", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if "Serving on" in line).split()[-1]
            with ThreadPoolExecutor(8) as pool:
                posts = list(pool.map(lambda at: ask("api/snippets", rows[at : at + 10]), range(0, 1000, 10)))
            top = ask("api/clusters")["clusters"][0]
            found = {
                "posted": [each["id"] for post in posts for each in post["assignments"]],
                "top": top,
                "detail": ask(f"api/clusters/{top['id']}"),
                "search": ask("api/search?q=ferry"),
                "split": ask(f"api/clusters/{top['id']}/split", {}),
            }
        finally:
            server.send_signal(signal.SIGINT)
        found["report"] = json.load(server.stdout)
    for _ in range(100):
        time.sleep(0.05 * any(actor_ids()))
    return found | {"left": list(actor_ids())}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
