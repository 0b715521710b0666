"""streamclust replay"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamclust.cli.announcing import announce, event_options
from streamclust.cli.help import Sectioned
from streamclust.cli.options import (
    Options,
    clustering_options,
    file_options,
    file_source,
    settings_from,
    storage_options,
)
from streamclust.cli.page import html_option, saving_page
from streamclust.cli.saving import check_outputs, saves, saving_options
from streamclust.cli.scaling import scaling_options
from streamclust.cli.subclusters import subclusters_option
from streamclust.core.config import STREAM_WINDOW
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.sources.files import FileSource


def _positive(_: click.Context, option: click.Parameter, spelled: str | None) -> float | None:
    if spelled is None:
        return None
    try:
        number = math.inf if spelled.lower() == "max" else float(spelled.lower().removesuffix("x"))
    except ValueError:
        number = math.nan
    if not number > 0:
        raise InputError(f"--{option.name} {spelled} is not a number above 0. Use one such as 60, or max.")
    return number


speed_option = click.option(
    "--speed", metavar="X|max", callback=_positive, help="Play X times faster than recorded, or flat out."
)
rate_option = click.option(
    "--rate", metavar="PER_SECOND", callback=_positive, help="Play at a steady rate, whatever was recorded."
)


@click.command(cls=Sectioned, common="speed rate alerts format")
@speed_option
@rate_option
@clustering_options
@subclusters_option()
@scaling_options
@storage_options
@event_options
@saving_options
@html_option
@file_options
def replay(**options: Any) -> None:
    """Play a file as a stream, and watch its clusters form.

    The recorded gaps are kept; a file without times runs at full speed, and a pipe (-) at its own. The latest
    100,000 snippets are kept unless --window says otherwise. Ctrl-C stops and prints the result.
    """
    source = file_source(options, in_time_order=True)
    check_outputs(options, source.paths)
    record = options["record"]
    if record and any(record.resolve() == Path(path).resolve() for path in source.paths):
        raise InputError(f"{record} is both replayed and recorded to. Record to another file.")
    play(source, options, usual_speed=None if source.live else 1.0, query=source.query)


def play(source: "FileSource", options: Options, *, usual_speed: float | None, query: str | None) -> None:
    from streamclust.cli import results
    from streamclust.cli.run import Run
    from streamclust.runtime.pacing import as_read, replayed, stamping
    from streamclust.sources.streams import PACED_CHUNK_BYTES

    speed, rate = options["speed"], options["rate"]
    if speed and rate:
        raise InputError("--speed and --rate both set the pace. Use one of them.")
    if math.inf in (speed, rate):
        speed = rate = None
    elif not rate:
        speed = speed or usual_speed
    pace = (
        as_read if source.live and not (speed or rate) else replayed(speed=speed, rate=rate, live=source.live)
    )
    if all(each.live for each in source.inputs):
        pace = stamping(pace)
    for each in source.inputs if speed or rate else ():
        each.stream.chunk_bytes = PACED_CHUNK_BYTES

    settings = settings_from(options, query=query, window=STREAM_WINDOW, recorded=source.settings)
    run = Run(settings, options)
    announce(run, options)
    finish = results.prepare_stream(run.consumer, options, reads="pipe" if source.live else "files")
    with saving_page(run.consumer, options):
        run.consume([source], pace, view=results.stream_view(run.consumer, options))
        if saves(options) and not (source.live and len(run.consumer.engine)):
            run.require_whole_input()
    finish()
