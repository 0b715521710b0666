"""--workers and --ray"""

from contextlib import ExitStack
from typing import TYPE_CHECKING

import click

from streamclust.cli.options import Options, together
from streamclust.cli.saving import format_of
from streamclust.core.config import Settings
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.runtime.consumer import Consumer
    from streamclust.runtime.storage.recorder import Recorder
    from streamclust.sources.files import FileSource
    from streamclust.sources.protocol import Source

MAX_WORKERS = 4096

scaling_options = together(
    click.option(
        "--workers",
        metavar="N",
        type=click.IntRange(1, MAX_WORKERS),
        help="Share the clustering among N processes. Needs the `ray` extra.",
    ),
    click.option(
        "--ray",
        metavar="ADDRESS",
        help="Run the workers on this Ray cluster, by default one for each free CPU.",
    ),
)


def wants_workers(settings: Settings, options: Options) -> bool:
    """Refuse what cannot be done on workers, before Ray starts."""
    if not options.get("workers") and options.get("ray") is None:
        return False
    if options["ray"] in ("", "local"):
        raise InputError(
            "--ray needs the address of a running cluster. For this machine, use --workers N alone."
        )
    for name in settings.algorithms:
        if name != "hybrid":
            raise InputError(f"{name} cannot be sharded. Use hybrid, or run without --workers and --ray.")
    for option, used in {
        "--state": options.get("state"),
        "--explain": options.get("explain") is not None,
        "--model": settings.model,
        "--semantic": settings.semantic,
        "--side-field": settings.side_fields,
    }.items():
        if used:
            raise InputError(
                f"{option} does not work on workers. Drop it, or run without --workers and --ray."
            )
    return True


def sharded_consumer(
    settings: Settings, options: Options, recorder: "Recorder | None", stack: ExitStack
) -> "Consumer":
    """Ray runs until `stack` is closed."""
    from streamclust.runtime.scale.actors import started
    from streamclust.runtime.scale.consumer import ShardedConsumer
    from streamclust.runtime.scale.engine import ShardedEngine

    workers = stack.enter_context(started(settings, options["workers"], options["ray"]))
    return ShardedConsumer(ShardedEngine(settings, workers), recorder=recorder)


def shared_out(source: "FileSource", consumer: "Consumer", options: Options) -> "Source":
    """Leave the reading to the workers, unless the result depends on the order of the records or prints them."""
    if not options["workers"] and not options["ray"]:
        return source
    from streamclust.runtime.scale.engine import ShardedEngine
    from streamclust.runtime.scale.shared_files import SharedFiles

    engine = consumer.engine
    assert isinstance(engine, ShardedEngine)
    form = format_of(options["output"]) if options.get("output") else options["output_format"]
    in_order = engine.settings.window or form not in ("table", "json") or options["fetch_pages"]
    if in_order or not SharedFiles.suit(source, engine.coordinator.shards):
        return source
    return SharedFiles(source, engine)
