"""Workers as Ray actors. Ray places them, carries their messages and restarts them."""

import gc
import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from streamclust.core.config import MAX_WORKERS, is_count
from streamclust.core.cores import keep_to_one_core
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.scale.crew import Host
from streamclust.runtime.scale.share_engine import load_kernels

_OBJECT_STORE_BYTES, _BYTES_A_WORKER = 100_000_000, 50_000_000
_RETRIES = 3
_KNOCK_SECONDS = 10
_LOOK_SECONDS, _LOOKS = 15, 20
"""How often, and how many times, to find a worker without a process before giving up. A new machine takes minutes."""
_log = logging.getLogger(__name__)


class _Session:
    """A process has one connection to Ray, which all its workers share. It may be the program's own."""

    users, local, stack = 0, False, ExitStack()


@contextmanager
def started(count: int | None, address: str | None) -> Iterator["RayWorkers"]:
    """Workers on the cluster at `address`, or else on this machine. Without `count`, one for each free CPU."""
    if count is not None and not (is_count(count) and count <= MAX_WORKERS):
        raise InputError(f"The number of workers is {count!r}. Use a whole number from 1 to {MAX_WORKERS:,}.")
    if address in ("", "local"):
        raise InputError(
            "That is no address of a running Ray cluster. For this machine, give just the workers."
        )
    with _connected(count, address) as ray, ExitStack() as stack:
        if not _Session.local:
            free = int(ray.available_resources().get("CPU", 0))
            if (count := count or free) > free or not free:
                raise InputError(f"The Ray cluster has {free} free CPUs. Each worker needs one.")
        remote = ray.remote(num_cpus=int(not _Session.local), max_restarts=-1, max_task_retries=_RETRIES)(
            _Actor
        )
        actors = [remote.remote() for _ in range(count or 1)]
        stack.callback(actors.clear)
        for actor in actors:
            stack.callback(lambda actor: ray.is_initialized() and ray.kill(actor), actor)
        workers = RayWorkers(actors)
        try:
            nodes = [workers.wait_for(actor.node.remote()) for actor in actors]
            # One on each machine goes first, and compiles what the others then find in the cache.
            ray.get([actor.warm_up.remote() for actor in dict(zip(nodes, actors, strict=True)).values()])
        except ray.exceptions.RayError as error:
            raise StreamclustError(
                f"A worker did not start ({_last_line(error)}). Install this version of streamclust on every machine."
            ) from None
        yield workers


@contextmanager
def _connected(count: int | None, address: str | None) -> Iterator[Any]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not address:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, it keeps Ray on 127.0.0.1.
    try:
        import ray
    except ImportError:
        raise InputError("Workers need Ray. In the checkout, run: pip install '.[ray]'") from None
    _Session.users += 1
    try:
        if not ray.is_initialized():
            _connect(ray, count, address)
        yield ray
    finally:
        _Session.users -= 1
        if not _Session.users:
            _Session.local = False
            _Session.stack.close()


def _connect(ray: Any, count: int | None, address: str | None) -> None:
    # Ray has no setting that keeps its notices off standard output, where they would spoil the results.
    ray._private.worker.print_to_stdstream = _pass_on_notice
    quiet, stack, _Session.local = (
        {"logging_level": logging.ERROR, "log_to_driver": False},
        _Session.stack,
        not address,
    )
    if address:
        stack.callback(ray.shutdown)
        try:
            _knock(address)
            ray.init(address, **quiet)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise StreamclustError(
                f"Cannot join the Ray cluster at {address}: {_first_line(error)}"
            ) from None
        return
    # A Unix socket's path has to fit in about 100 bytes.
    short = os.environ.get("RAY_TMPDIR", "/tmp" if os.name == "posix" else None)
    home = stack.enter_context(tempfile.TemporaryDirectory(dir=short, ignore_cleanup_errors=True))
    stack.callback(ray.shutdown)
    with _at_home(home):
        ray.init(
            "local",
            num_cpus=count,
            resources={"TPU": 0},  # Ray would ask Google's metadata host about any that it found.
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES + _BYTES_A_WORKER * min(count or 1, os.cpu_count() or 1),
            _temp_dir=f"{home}/t",
            **quiet,
        )


class _Forwarder(logging.Handler):
    def __init__(self, warnings: list[str]) -> None:
        super().__init__(logging.WARNING)
        self._warnings = warnings

    def emit(self, record: logging.LogRecord) -> None:
        self._warnings.append(record.getMessage())


class _Actor(Host):
    def __init__(self) -> None:
        super().__init__()
        keep_to_one_core()
        logging.getLogger("streamclust").addHandler(_Forwarder(self.warnings))
        # A round's objects are freed with it or kept for long. The collector would only pass over them.
        gc.freeze()
        gc.set_threshold(1_000_000, 100, 1000)

    def node(self) -> str:
        import ray

        return str(ray.get_runtime_context().get_node_id())

    def warm_up(self) -> None:
        load_kernels()


class RayWorkers:
    """A handle is an object reference. Ray brings a parcel to the worker that needs it."""

    def __init__(self, actors: list[Any]) -> None:
        self._actors, self._count = actors, len(actors)

    def __len__(self) -> int:
        return self._count

    def _actor(self, shard: int) -> Any:
        import ray

        if not (
            self._actors and ray.is_initialized()
        ):  # A call would start Ray again, with its own defaults.
            raise StreamclustError(
                "The workers have been closed. Load a saved state, or make a new clusterer."
            )
        return self._actors[shard]

    def run(self, shard: int, call: bytes, parcels: Sequence[Any]) -> Any:
        return self._actor(shard).run.remote(call, *parcels)

    def deal(self, shard: int, call: bytes) -> Sequence[Any]:
        return self._actor(shard).deal.options(num_returns=len(self) + 1).remote(call, len(self))

    def get(self, handles: Sequence[Any]) -> list[bytes | None]:
        return list(map(self._fetched, handles))

    def wait_for(self, handle: Any) -> Any:
        """Ray starts a worker only where a CPU is free, and would wait for one without end or word."""
        import ray
        from ray.core.generated.gcs_pb2 import ActorTableData  # type: ignore[attr-defined]

        looks, settled = 0, (ActorTableData.ALIVE, ActorTableData.DEAD)
        while True:
            with suppress(ray.exceptions.GetTimeoutError):
                return ray.get(handle, timeout=_LOOK_SECONDS)
            waiting = [at for at, each in enumerate(self._actors) if each._get_local_state() not in settled]
            looks = looks + 1 if waiting and not _Session.local else 0
            if looks == 1:
                _log.warning("Worker %d is waiting for a free CPU in the Ray cluster.", waiting[0] + 1)
            if looks == _LOOKS:
                self._actors.clear()
                raise StreamclustError(
                    f"Worker {waiting[0] + 1} has found no free CPU in the Ray cluster. Add a machine, or run "
                    "again with fewer workers. With --state, the run goes on where it stopped."
                )

    def _fetched(self, handle: Any) -> bytes | None:
        from ray.exceptions import ObjectLostError, RayActorError, RayError, RayTaskError

        try:
            answer: bytes | None = self.wait_for(handle)
        except RayError as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            if isinstance(cause, RayActorError | ObjectLostError):
                return None
            if isinstance(cause, StreamclustError):
                raise cause from None
            raise StreamclustError(f"A worker failed: {_last_line(error)}") from None
        return answer


def _knock(address: str) -> None:
    """Ray would try a closed port for minutes, deaf to Ctrl-C."""
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if host and port.isdecimal():
        socket.create_connection((host.strip("[]"), port), _KNOCK_SECONDS).close()


@contextmanager
def _at_home(home: str) -> Iterator[None]:
    """Give the processes that start within a home of their own.

    Ray asks cloud metadata hosts who they are, even with usage reports off, unless it finds a cluster's
    configuration in its home. It also keeps its token there. Python's packages and caches stay where they were.
    """
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    token = Path(home, ".ray", "auth_token")
    token.parent.mkdir(0o700)
    token.touch(0o600)
    token.write_text(secrets.token_hex())
    os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    variable = "HOME" if os.name == "posix" else "USERPROFILE"
    own, os.environ[variable] = str(Path.home()), home
    try:
        yield
    finally:
        os.environ[variable] = own


def _pass_on_notice(data: Any, ignore_prefix: bool) -> None:
    for line in data["lines"]:
        _log.warning("Ray: %s", line.partition(". ")[0])


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _last_line(error: BaseException) -> str:
    return str(error).strip().rpartition("\n")[2]
