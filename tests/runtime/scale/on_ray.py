"""Scenes that start Ray. `test_ray.py` runs each inside a private network."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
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
    """A clusterer whose worker is killed midway, and beside it another, and the same in this process."""
    from streamclust import Clusterer
    from streamclust.core.config import Settings
    from streamclust.core.engine.items import values_of
    from streamclust.runtime.scale.engine import ShardedEngine
    from streamclust.runtime.scale.local import LocalWorkers

    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    home, local = sorted(Path.home().rglob("*")), ShardedEngine(Settings(), LocalWorkers(2))
    local.feed(list(map(values_of, rows[:2000])))
    with Clusterer(workers=2) as clusterer:
        victim = next(actor_ids())
        listening = subprocess.run(["ss", "-Hltn"], capture_output=True, text=True, check=True).stdout
        clusterer.add_many(rows[:2000])
        found = {"local": local.clustering().report(), "ray": clusterer.engine.clustering().report()}
        os.kill(victim, signal.SIGKILL)
        clusterer.add_many(rows[2000:])
        found |= {"victim": victim, "actors": list(actor_ids())}
        with Clusterer(workers=1) as other:
            found["other"] = other.add("Ferry fire").status
        found["killed"] = clusterer.report()
    found["home kept"] = home == sorted(Path.home().rglob("*"))
    return found | {"listening": [line.split()[3] for line in listening.splitlines()]}


def resumed(path, other):
    """Workers read two files into a state. One is killed, then the driver, and three workers do the rest."""
    state = Path(path).with_name("state")
    command = [*COMMAND, "cluster", path, other, "--state", state, "-f", "json", "--workers"]

    def once_saved(size):
        while sum(each.stat().st_size for each in state.glob("shares/*")) < size:
            assert run.poll() is None
            time.sleep(0.005)

    with subprocess.Popen(
        [*command, "2"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        once_saved(200_000)
        os.kill(next(actor_ids()), signal.SIGKILL)
        next(line for line in run.stderr if "was restarted" in line)
        once_saved(1_500_000)
        run.kill()
    done = subprocess.run([*command, "3"], capture_output=True, text=True, check=True)
    return {"report": json.loads(done.stdout), "said": done.stderr}


def _start_cluster(ray, cpus):
    return ray.init(
        address="local",
        num_cpus=cpus,
        include_dashboard=False,
        object_store_memory=100_000_000,
        _temp_dir=os.environ["HOME"] + "/t",
    ).address_info["gcs_address"]


def on_a_cluster(path, other):
    import ray

    def run(*arguments):
        done = subprocess.run([*COMMAND, *arguments, "--ray", address], capture_output=True, text=True)
        return {"status": done.returncode, "out": done.stdout, "error": done.stderr}

    try:
        address = _start_cluster(ray, cpus=2)
        return {
            "too many": run("cluster", path, "--workers", "3"),
            "cluster": run("cluster", path, other, "-f", "json"),
            "replay": run("replay", path, "--rate", "20000", "--window", "2000", "-f", "jsonl"),
            "tail": run("tail", path, "--once", "-f", "json"),
        }
    finally:
        ray.shutdown()


def without_a_cpu():
    """Another program's actor takes the CPU of a worker that has died."""
    import ray

    from streamclust import Clusterer
    from streamclust.errors import StreamclustError
    from streamclust.runtime.scale import actors

    try:
        _start_cluster(ray, cpus=1)
        with Clusterer(workers=1) as clusterer:
            clusterer.add("Ferry fire")
            other = ray.remote(num_cpus=1)(type("Other", (), {})).remote()
            time.sleep(2)  # until it is first in the queue
            os.kill(next(actor_ids()), signal.SIGKILL)
            ray.get(other.__ray_ready__.remote(), timeout=100)
            actors._LOOK_SECONDS, actors._LOOKS = 0.5, 3
            try:
                clusterer.add("Ferry on fire")
            except StreamclustError as error:
                return str(error)
    finally:
        ray.shutdown()


def left_open():
    """Finalizers that are older than Ray's exit handler run after it."""
    weakref.finalize(left_open, int)
    import ray

    import streamclust

    left_open.labels = streamclust.cluster(["Ferry fire in the harbour", "Harbour ferry on fire"], workers=2)
    ray.init = lambda: print("Ray was started again", file=sys.stderr)
    return {"rows": left_open.labels.rows, "folder": str(left_open.labels.clusterer.engine.files.folder)}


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
                "search": ask(f"api/search?q={quote(top['label'])}"),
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
