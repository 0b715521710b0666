"""streamclust cluster"""

from collections.abc import Collection, Iterable
from typing import Any

import click

from streamclust.cli.announcing import alert_rule_options, set_alert_rules
from streamclust.cli.help import Sectioned
from streamclust.cli.options import (
    clustering_options,
    field_options,
    file_source,
    saved_settings,
    settings_from,
    state_options,
)
from streamclust.cli.output import warn
from streamclust.cli.page import html_option, saving_page
from streamclust.cli.saving import check_outputs, saves, saving_options
from streamclust.cli.scaling import scaling_options, shared_out
from streamclust.cli.starting import quick_start
from streamclust.cli.subclusters import subclusters_option
from streamclust.errors import InputError


@click.command(cls=Sectioned, common="output format text-field granularity semantic state")
@clustering_options
@subclusters_option()
@click.option("--explain", metavar="ID", help="Show the words that put this snippet in its cluster.")
@scaling_options
@state_options
@alert_rule_options
@saving_options
@html_option
@click.argument("files", metavar="FILE...", nargs=-1)
@field_options
def cluster(output_format: str, explain: str | None, **options: Any) -> None:
    """Cluster whole files, and print or save the result.

    \b
      streamclust cluster tickets.csv -o tickets.xlsx

    FILE is a table, feed, search reply or list of lines, or - for standard input. All snippets are kept
    unless --window says otherwise.

    With --state, the files are added to the topics of earlier runs. With that and no FILE, any settings that
    are given are saved, and the state's own rows and clusters are printed.
    """
    if explain is not None and output_format == "csv":
        raise InputError("--explain has no CSV form. Use --format table or json.")
    if explain is not None and options["output"]:
        raise InputError("--explain prints its answer. Leave out --output.")
    with quick_start():
        from streamclust.cli import results
        from streamclust.cli.run import Run

        if not options["files"] and not saved_settings(options):
            missing = f"There is no saved state in {options['state']}. " if options["state"] else ""
            raise click.UsageError(f"{missing}Missing argument 'FILE...'.")
        source = file_source(options, in_time_order=False) if options["files"] else None
        options |= {"explain": explain, "output_format": output_format}
        check_outputs(options, options["files"])
        query, recorded = (source.query, source.settings) if source else (None, None)
        run = Run(settings_from(options, query=query, window=None, recorded=recorded), options)
    set_alert_rules(run.consumer, options)
    engine = run.consumer.engine
    earlier = set(engine.ids if engine.clustering().abilities.local else ())
    finish = results.prepare(run.consumer, options, reads="files" if source else "live")
    with saving_page(run.consumer, options):
        run.consume([shared_out(source, run.consumer, options)] if source else [], view="progress")
        if saves(options):
            run.require_whole_input()
    if earlier:
        _note_returned_ids(earlier, engine.ids)
    try:
        finish()
    finally:  # also if the signal has ended the reader of the output
        run.require_whole_input()


def _note_returned_ids(earlier: Collection[str], ids: Iterable[str]) -> None:
    """An export may hold edited rows, or number its rows from 1 each time. Only the user knows which."""
    keys = {id.rpartition("#")[0] for id in ids if id not in earlier}
    if (count := sum(key in earlier for key in keys)) > 1:
        warn(
            f"{count:,} ids from earlier runs came back with other text, and were added as further rows. "
            "If such rows are new versions of the earlier ones, use --ids replace."
        )
