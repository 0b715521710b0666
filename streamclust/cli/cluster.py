"""streamclust cluster"""

from typing import Any

import click

from streamclust.cli.options import clustering_options, file_options, file_source, settings_from
from streamclust.cli.page import html_option, saving_page
from streamclust.cli.scaling import scaling_options, shared_out
from streamclust.cli.subclusters import parts_from, subclusters_option
from streamclust.errors import InputError


@click.command()
@clustering_options
@subclusters_option()
@click.option("--explain", metavar="ID", help="Show the words that put this snippet in its cluster.")
@scaling_options
@html_option
@file_options
def cluster(output_format: str, explain: str | None, **options: Any) -> None:
    """Cluster whole files and print the result.

    FILE is a table, feed, search reply or list of lines, or - for standard input. All snippets are kept
    unless --window says otherwise.
    """
    from streamclust.cli import results
    from streamclust.cli.run import Run

    if explain is not None and output_format == "csv":
        raise InputError("--explain has no CSV form. Use --format table or json.")
    source = file_source(options, in_time_order=False)
    options |= {"explain": explain, "output_format": output_format}
    run = Run(settings_from(options, query=source.query, window=None, recorded=source.settings), options)
    parts = parts_from(run.consumer.engine, options)
    if explain is None:
        finish = results.prepare(run.consumer, output_format, parts)
    else:
        finish = results.prepare_explanation(run.consumer.engine, output_format, explain)
    with saving_page(run.consumer, options):
        run.consume([shared_out(source, run.consumer, options)], view="progress")
    try:
        finish()
    finally:  # also if the signal has ended the reader of the output
        run.require_whole_input()
