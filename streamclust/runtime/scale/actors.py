"""Shards as Ray actors. Ray places them, carries their messages and restarts them."""

import gc
import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from streamclust.core.config import Settings
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.scale.dispatch import Worker
from streamclust.runtime.scale.shard import Shard, warm_up

_OBJECT_STORE_BYTES = 100_000_000
_RETRIES = 3
_KNOCK_SECONDS = 10


@contextmanager
def started(settings: Settings, count: int | None, address: str | None) -> Iterator[list[Worker]]:
    """Workers on the cluster at `address`, or else on this machine. Without `count`, one for each free CPU."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not address:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, it keeps Ray on 127.0.0.1.
    try:
        import ray
    except ImportError:
        raise InputError("--workers and --ray need Ray. In the checkout, run: pip install '.[ray]'") from None

    # Ray has no setting that keeps its notices off standard output, where they would spoil the results.
    ray._private.worker.print_to_stdstream = _pass_on_notice
    with ExitStack() as stack:
        quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address:
            stack.callback(ray.shutdown)
            try:
                _knock(address)
                ray.init(address, **quiet)
            except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
                raise StreamclustError(
                    f"Cannot join the Ray cluster at {address}: {_first_line(error)}"
                ) from None
            free = int(ray.available_resources().get("CPU", 0))
            if (count := count or free) > free or not free:
                raise InputError(f"The cluster at {address} has {free} free CPUs. Each worker needs one.")
        else:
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
                    object_store_memory=_OBJECT_STORE_BYTES,
                    _temp_dir=f"{home}/t",
                    **quiet,
                )
        remote: Any = ray.remote(num_cpus=1, max_restarts=-1, max_task_retries=_RETRIES)(_Actor)
        actors = [remote.remote(settings) for _ in range(count or 1)]
        try:
            nodes = ray.get([actor.node.remote() for actor in actors])
            # One on each machine goes first, and compiles what the others then find in the cache.
            for turn in (dict(zip(nodes, actors, strict=True)).values(), actors):
                ray.get([actor.warm_up.remote() for actor in turn])
        except ray.exceptions.RayError as error:
            raise StreamclustError(
                f"A worker did not start ({_last_line(error)}). Install this version of streamclust on every machine."
            ) from None
        _collect_rarely()
        yield [partial(_ask, actor) for actor in actors]


class _Actor(Shard):
    def node(self) -> str:
        import ray

        return str(ray.get_runtime_context().get_node_id())

    def warm_up(self) -> None:
        warm_up(self)
        _collect_rarely()


def _knock(address: str) -> None:
    """Ray would try a closed port for minutes, deaf to Ctrl-C."""
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if host and port.isdecimal():
        socket.create_connection((host.strip("[]"), port), _KNOCK_SECONDS).close()


def _collect_rarely() -> None:
    """A job's objects are freed with it. The collector would only pass over them, and over numba's."""
    gc.freeze()
    gc.set_threshold(100_000, 10, 1000)


def _ask(actor: Any, request: bytes) -> "Future[bytes | None]":
    from ray.exceptions import RayActorError, RayTaskError

    def pass_on(done: "Future[bytes | None]") -> None:
        error = done.exception()
        cause = error.cause if isinstance(error, RayTaskError) else error
        if error is None or isinstance(error, RayActorError):
            answer.set_result(None if error else done.result())
        elif isinstance(cause, StreamclustError):
            answer.set_exception(cause)
        else:
            answer.set_exception(StreamclustError(f"A worker failed: {_last_line(error)}"))

    answer: Future[bytes | None] = Future()
    actor.answer.remote(request).future().add_done_callback(pass_on)
    return answer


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
        logging.getLogger(__name__).warning("Ray: %s", line.partition(". ")[0])


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _last_line(error: BaseException) -> str:
    return str(error).strip().rpartition("\n")[2]
