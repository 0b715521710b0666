"""streamclust tail"""

import os
from typing import TYPE_CHECKING, Any

import click

from streamclust.cli.announcing import announce, event_options
from streamclust.cli.help import Sectioned
from streamclust.cli.options import (
    clustering_options,
    field_names,
    field_options,
    saved_settings,
    settings_from,
    storage_options,
    together,
)
from streamclust.cli.saving import check_outputs, saves, saving_options
from streamclust.cli.scaling import scaling_options
from streamclust.core.batch import require_incremental
from streamclust.core.config import STREAM_WINDOW
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.cli.run import Run
    from streamclust.sources.live.base import LiveSource


interval_option = click.option(
    "--interval",
    metavar="SECONDS",
    type=click.FloatRange(0, 10**6, min_open=True),
    help="The wait between polls. Each kind of source has its own default.",
)
live_options = together(
    interval_option, clustering_options, scaling_options, storage_options, event_options, field_options
)


@click.command(cls=Sectioned, common="state alerts webhook window once")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--once", is_flag=True, help="Fetch the current results page by page, and exit.")
@saving_options
@live_options
def tail(**options: Any) -> None:
    """Follow feeds, searches, streams and growing files.

    \b
      streamclust tail https://example.org/feed.xml --state monitor --alerts

    `streamclust sources` lists what a SOURCE can be. Those that search look for --query. One that fails
    does not stop the others. Ctrl-C stops and prints the result.

    Some services want to know who is reading: set STREAMCLUST_CONTACT to your email address.
    """
    from streamclust.cli import results
    from streamclust.sources.live import require_survivor

    run, sources = open_run(options, once=options["once"])
    if len(sources) == 1 and run.may_go_untagged(sources[0]):
        sources[0].tag = ""
    announce(run, options)
    finish = results.prepare_stream(run.consumer, options)
    run.consume(sources, view=results.stream_view(run.consumer, options))
    if saves(options):
        require_survivor(sources)
        if options["once"] or not len(run.consumer.engine):
            run.require_whole_input()
    if len(run.consumer.engine) or any(source.health.state != "failed" for source in sources):
        finish()
    require_survivor(sources)


def open_run(options: dict[str, Any], *, once: bool) -> tuple["Run", list["LiveSource"]]:
    from dataclasses import replace

    from streamclust.cli.run import Run
    from streamclust.sources.live import open_sources
    from streamclust.sources.live.base import Options
    from streamclust.sources.pages.fetcher import Fetcher

    settings = settings_from(options, query=None, window=STREAM_WINDOW)
    if not once:
        require_incremental(settings.algorithms, "follow a stream, except with tail --once")
    fields = field_names(options)
    fetcher = Fetcher(options["allow_private"])
    shared = Options(settings.query, fields, once, options["interval"], fetcher, encoding=options["encoding"])
    sources = open_sources(options["sources"], shared)
    queries = {source.query for source in sources}
    if not settings.query and len(queries) == 1 and any(queries) and not saved_settings(options):
        settings = replace(settings, query=sources[0].query)

    check_outputs(options, [source.address.url for source in sources])
    record = options["record"]
    if record and any(os.path.realpath(source.address.url) == str(record.resolve()) for source in sources):
        raise InputError(f"{record} is both followed and recorded to. Record to another file.")

    run = Run(settings, options, fetcher)
    if state := run.consumer.state:
        for source in sources:
            if source.identity in state.cursors:  # as states were saved before names hid every parameter
                state.cursors.setdefault(source.name, state.cursors[source.identity])
    return run, sources
