"""streamclust serve"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import click

from streamclust.cli.announcing import announce
from streamclust.cli.help import Sectioned
from streamclust.cli.options import field_names
from streamclust.cli.output import warn
from streamclust.cli.tail import live_options, open_run


@click.command(cls=Sectioned, common="port host token state webhook")
@click.argument("sources", metavar="[SOURCE...]", nargs=-1)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but a loopback address needs a token."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes a free one."
)
@click.option(
    "--token",
    envvar="STREAMCLUST_TOKEN",
    help="A secret that requests must bear. Prefer STREAMCLUST_TOKEN, which other users cannot see.",
)
@click.option(
    "--query-processes",
    type=click.IntRange(1),
    metavar="N",
    help="The most processes for POST /api/cluster and Carrot2's route.  [default: one for each core]",
)
@live_options
def serve(host: str, port: int, token: str | None, query_processes: int | None, **options: Any) -> None:
    """Serve a live dashboard and an HTTP API.

    Snippets come from posts, from files dropped on the page, and from any SOURCE that `tail` takes. Ctrl-C
    stops and prints the result.
    """
    # A request's matrix products would otherwise take every core from the stream. NumPy reads this at import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from streamclust.cli import results
    from streamclust.cli.signals import quitting_on_signal
    from streamclust.server.app import POLL_SECONDS, Server, check_exposure

    check_exposure(host, token)
    run, sources = open_run(options, once=False)
    announcer = announce(run, options, POLL_SECONDS)
    with quitting_on_signal():
        server = Server(
            run.consumer, announcer, [source.health for source in sources], token, query_processes
        )
    server.inbox.replace = options["ids"] == "replace"
    server.inbox.fields = field_names(options)
    server.inbox.encoding = options["encoding"]

    @asynccontextmanager
    async def serving() -> AsyncIterator[None]:
        async with server.listening(host, port) as address:
            warn(f"Serving on {address}/" + (" (add #token=YOUR_TOKEN for the dashboard)" if token else ""))
            yield

    run.services.append(serving())
    finish = results.prepare_stream(run.consumer, options)
    run.consume([server.inbox, *sources], view=None)
    if len(run.consumer.engine) or options["output_format"] == "json":
        finish()
