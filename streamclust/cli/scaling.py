"""--workers and --ray"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamclust.cli.options import Options, together
from streamclust.cli.output import warn
from streamclust.cli.saving import format_of, save_table
from streamclust.core.config import MAX_WORKERS, Settings
from streamclust.core.records import Snippet
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine
    from streamclust.runtime.consumer import Consumer
    from streamclust.runtime.scale.store import SharedStore
    from streamclust.sources.files import FileSource
    from streamclust.sources.protocol import Source

scaling_options = together(
    click.option(
        "--workers",
        metavar="N",
        type=click.IntRange(1, MAX_WORKERS),
        help="Divide the snippets among N processes. Needs the `ray` extra.",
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
    from streamclust.runtime.scale.engine import require_shardable

    require_shardable(settings)
    if options.get("fixed_topics"):
        raise InputError(
            "--fixed-topics does not work on workers. Drop it, or run without --workers and --ray."
        )
    if options.get("subclusters") and in_shares(options):
        raise InputError("Rows that workers save have no --subclusters. Drop it, or the * from --output.")
    return True


def on_workers(settings: Settings, options: Options) -> "tuple[BaseEngine, SharedStore | None]":
    """The workers run until the command ends, since its result is read from them. The caller closes the state."""
    from streamclust.runtime.scale.actors import started
    from streamclust.runtime.scale.engine import ShardedEngine
    from streamclust.runtime.scale.store import SharedStore

    command = click.get_current_context()
    workers = command.with_resource(started(options["workers"], options["ray"]))
    if state := options.get("state"):
        store = SharedStore(state, settings, workers, options.get("retention"))
        return store.engine, store
    return command.with_resource(closing(ShardedEngine(settings, workers))), None


def in_shares(options: Options) -> bool:
    """Whether each worker is to save its own rows."""
    wanted = options.get("workers") or options.get("ray")
    return bool(wanted and (path := options.get("output")) and "*" in path.name and format_of(path) != "json")


def shared_out(source: "FileSource", consumer: "Consumer", options: Options) -> "Source":
    """Leave the reading to the workers, unless the driver needs the records, or their order matters."""
    if consumer.engine.clustering().abilities.local:
        return source
    from streamclust.runtime.sharing.cursors import key_of
    from streamclust.runtime.sharing.source import SharedFiles

    cursors = consumer.state.cursors if consumer.state else {}
    if consumer.engine.settings.window or _needs_records(options):
        return source
    wanted = in_shares(options) or SharedFiles.pay(source) or key_of(source.paths[0]) in cursors
    return SharedFiles(source, consumer) if wanted and SharedFiles.suit(source, cursors) else source


def with_shared_streams(
    sources: Sequence["Source"], consumer: "Consumer", options: Options
) -> Sequence["Source"]:
    """Leave two or more Redis streams to the workers, unless the driver needs their records."""
    if consumer.engine.clustering().abilities.local:
        return sources
    from streamclust.runtime.sharing.streams import SharedStreams
    from streamclust.sources.live.redis_stream import RedisStream

    streams = [source for source in sources if isinstance(source, RedisStream)]
    if len(streams) < 2 or _needs_records(options):
        return sources
    return [
        SharedStreams(streams, consumer),
        *(each for each in sources if not isinstance(each, RedisStream)),
    ]


def _needs_records(options: Options) -> bool:
    form = format_of(options["output"]) if options.get("output") else options["output_format"]
    announced = not options.get("output") and (options.get("events") or options.get("alerts"))
    rows = form not in ("table", "json") and not in_shares(options) and not (announced and form == "jsonl")
    return bool(rows or options["fetch_pages"] or options.get("record"))


def require_unshared(paths: Sequence[str], cursors: Mapping[str, Any]) -> None:
    """Workers note how far they have read a file in a way of their own, which no other reader can go on from."""
    if not any(name.startswith("shared ") for name in cursors):
        return
    from streamclust.runtime.sharing.cursors import key_of

    for path in (path for path in paths if key_of(path) in cursors):
        raise InputError(
            f"{path}: workers have read it into this state, so only they can go on with it. Give it to "
            "`streamclust cluster --workers N`, with no --window and for rows with -o 'rows-*.csv'; or leave it out."
        )


def save_shares(engine: "BaseEngine", path: Path, themes: Mapping[int | None, str]) -> None:
    from streamclust.runtime.scale.engine import ShardedEngine

    assert isinstance(engine, ShardedEngine)
    saved = engine.on_shares(_save_share, path.absolute(), engine.clustering().labels(), themes)
    warn(f"Saved {', '.join(saved) if len(saved) < 4 else f'{saved[0]} to {saved[-1]}'}.")


def _save_share(
    number: int,
    snippets: Iterable[tuple[str, Snippet]],
    homes: Sequence[int],
    pattern: Path,
    labels: Mapping[int, str],
    themes: Mapping[int | None, str],
) -> str:
    """This runs on each worker."""
    from streamclust.derived.tables import NOWHERE, Placing, Table, own_fields, row_table

    path = pattern.with_name(pattern.name.replace("*", str(number + 1)))
    placing = Placing("hybrid", ((id, labels[id]) if id in labels else NOWHERE for id in homes), themes)
    rows = row_table([own_fields(snippet, id) for id, snippet in snippets], [placing])
    save_table(path, rows, Table([], []) if format_of(path) == "xlsx" else None)
    return path.name
